"""Who may talk to the server: a page that it served itself, opened from the printed address."""

import hmac
import re

from flask import Request, Response

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Any port, since a tunnel may end on another. A name that was made to point here is neither.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")


def refusal(request: Request, key: str) -> Response | None:
    """The key leads each path. A cookie would also go to every other server on this machine."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    given = request.path.lstrip("/").partition("/")[0]
    if not _LOOPBACK.fullmatch(host):
        why = "This page is only served as 127.0.0.1 or localhost."
    elif origin not in (None, f"http://{host}") or (origin is None and request.method == "POST"):
        why = "Only the review's own page may ask for this."
    elif not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
        why = "Open the whole address that mt-labels review printed. It is new at each start."
    else:
        return None
    return Response(why, 403, mimetype="text/plain")
