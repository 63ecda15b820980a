"""The routes. A photo is asked for by its number, so no request ever names a file."""

import mimetypes
import threading
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from flask import Blueprint, Flask, Response, abort, request, send_file

from mt_labels.errors import InputError, MtLabelsError

from .edits import ConflictError, checked_points, field
from .guard import HEADERS, refusal
from .listing import Filter
from .overlays import OVERLAYS, overlay
from .pictures import LONGEST_SIDE
from .session import Json, Recogniser, Session

_REPORTS_LOOK = Path(__file__).parents[1] / "reports" / "templates" / "report.css"
_MOST_CASES = 200
_LONGEST_REQUEST = 32 << 20


def make_app(session: Session, key: str, recogniser: Recogniser | None) -> Flask:
    # Windows may map .js to plain text, and browsers then refuse it as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__, static_url_path=f"/{key}/static")
    app.config["MAX_CONTENT_LENGTH"] = _LONGEST_REQUEST
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(lambda: refusal(request, key))
    app.add_url_rule(f"/{key}/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule(f"/{key}/report.css", "look", lambda: send_file(_REPORTS_LOOK))
    lock = threading.Lock()
    for routes in (_labels(session, lock, recogniser), _pictures(session, lock, recogniser)):
        app.register_blueprint(routes, url_prefix=f"/{key}")

    @app.url_value_preprocessor
    def check_row(_: str | None, values: dict[str, Any] | None) -> None:
        if values and values.get("row", 0) >= len(session.state.bases):
            abort(404)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(MtLabelsError)
    def refuse(error: MtLabelsError) -> tuple[Json, int]:
        return {"error": str(error)}, 409 if isinstance(error, ConflictError) else 400

    @app.errorhandler(OSError)
    def fail(error: OSError) -> tuple[Json, int]:
        return {"error": f"cannot write to {session.state.home}: {error.strerror}"}, 507

    return app


def _labels(session: Session, lock: threading.Lock, recogniser: Recogniser | None) -> Blueprint:
    routes = Blueprint("labels", __name__)

    @routes.get("/about")
    def about() -> Json:
        with lock:
            return session.about() | {"reads": recogniser is not None}

    @routes.get("/cases")
    def cases() -> Json:
        wanted = Filter(**{each.name: request.args.get(each.name, "") for each in fields(Filter)})
        start, count = request.args.get("start", 0, int), _number("count", _MOST_CASES)
        with lock:
            visit = request.args.get("visit", "")
            return session.cases(wanted, visit, start, count, skip="skip" in request.args)

    @routes.get("/photos/<int:row>")
    def photo(row: int) -> Json:
        with lock:
            return session.photo(row)

    @routes.post("/photos/<int:row>")
    def edit(row: int) -> Json:
        body = request.get_json()
        with lock:
            return session.edit(row, body)

    @routes.post("/revert")
    def revert() -> Json:
        body = request.get_json()
        with lock:
            return session.revert(body)

    return routes


def _pictures(session: Session, lock: threading.Lock, recogniser: Recogniser | None) -> Blueprint:
    """Slow work, which is done outside the lock so that saving never waits for it."""
    routes, pictures = Blueprint("pictures", __name__), session.pictures

    @routes.get("/photos/<int:row>/picture")
    def picture(row: int) -> Response:
        longest = _number("longest", LONGEST_SIDE)
        if "window" not in request.args:
            return _jpeg(pictures.whole(row, longest))
        try:
            left, top, right, bottom = map(int, request.args["window"].split(","))
        except ValueError:
            raise InputError("a window is four whole numbers") from None
        return _jpeg(pictures.crop(row, (left, top, right, bottom), longest))

    @routes.get("/photos/<int:row>/overlay")
    def targets(row: int) -> Response:
        if (name := request.args["name"]) not in OVERLAYS:
            abort(404)
        with lock:
            sample = session.state.sample(row)
        made = overlay(name, sample, pictures.frame(row), session.settings)
        return Response(made, mimetype="image/png")

    @routes.post("/photos/<int:row>/read")
    def read(row: int) -> Json:
        outline = np.array(checked_points(field(request.get_json(), "polygon", list)))
        return {"text": recogniser(pictures.pixels(row), outline) if recogniser else ""}

    return routes


def _number(name: str, most: int) -> int:
    return min(max(request.args.get(name, most, int), 1), most)


def _jpeg(data: bytes) -> Response:
    # The key in the address is new at each start, so a kept copy is never another set's.
    return Response(data, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
