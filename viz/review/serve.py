"""Starting and stopping a review."""

import gc
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import waitress
from flask import Flask

from mt_labels.errors import InputError
from mt_labels.formats.record import collector_paused
from mt_labels.io.files import StrPath
from mt_labels.results import Result
from mt_labels.sources import Reading, Source, read_dataset
from mt_labels.sources.options import paths_in
from mt_labels.sources.review.folder import held
from mt_labels.sources.review.read import conflict_notes
from mt_labels.sources.review.recipe import load_snapshot

from .app import make_app
from .editor import Editor
from .findings import Findings, read_findings
from .session import Recogniser, Session
from .source import snapshot_of

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True, eq=False, repr=False)
class Review(Result):
    address: str
    """Whoever has it can edit the set."""
    out: Path
    photos: int
    notes: Sequence[str]
    """How the source has changed, and the findings that were left out. The page shows them."""
    remarks: Sequence[str]
    """What reading guessed or left out."""
    _session: Session = field(repr=False)

    @property
    def findings_left(self) -> int:
        return len(self._session.queue.open)

    @property
    def photos_edited(self) -> int:
        return len(self._session.state.edited())


@contextmanager
def open_review(
    source: Source,
    out: StrPath,
    *,
    findings: Findings | Sequence[Findings] = (),
    recogniser: Recogniser | None = None,
    port: int = 0,
    on_note: Callable[[str], None] | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Review]:
    """Serve the page for as long as the block lasts. ``out`` reads as the corrected set.

    Args:
        out: A new or empty folder, or an earlier review of the source, which is resumed.
        findings: Results of ``check``, ``audit`` or ``eval``, or files of their ``--json``.
        recogniser: Gives a drawn outline its text.
        port: On 127.0.0.1. By default any free one.
        on_note: Hears each of the ``notes``. Those on a large set can come some seconds later.
        reading: As in `read_dataset`.
    """
    out, paths = Path(out), paths_in(source)
    given = [findings] if isinstance(findings, str | os.PathLike | Result) else findings
    reported = [finding for each in given for finding in read_findings(each)]
    notes: list[str] = []

    def tell(note: str) -> None:
        notes.append(note)
        if on_note:
            on_note(note)

    with _listening(port) as listener, ExitStack() as stack:
        with collector_paused():
            snapshot = snapshot_of(source, out, reading)
            stack.enter_context(held(out, snapshot, paths, tell))
            editor = Editor(out, snapshot or load_snapshot(out, read_dataset))
            session = Session(
                editor, reported, ", ".join(os.fspath(path) for path in paths) or "samples", notes
            )
            # The labels live as long as the page, which each search for garbage among them stalls.
            gc.freeze()
            stack.callback(gc.unfreeze)
        for note in (*conflict_notes(editor.state), *session.queue.notes()):
            tell(note)
        key = secrets.token_hex(16)
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{key}/"
        stack.enter_context(_serving(make_app(session, key, recogniser), listener))
        remarks = editor.state.snapshot.data.remarks()
        yield Review(address, out, len(editor.state.bases), notes, remarks, session)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError):
        raise InputError(f"port {port} is not free; choose another, or leave --port out") from None


@contextmanager
def _serving(app: Flask, listener: socket.socket) -> Iterator[None]:
    # A grid asks for more pictures at once than there are threads, and waitress would warn of each.
    logging.getLogger("waitress").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = waitress.create_server(app, channels, sockets=[listener], threads=8)
    thread = threading.Thread(target=server.run, name="review", daemon=True)
    thread.start()

    def close_all() -> None:
        for channel in list(channels.values()):
            channel.close()

    try:
        yield
    finally:
        server.task_dispatcher.shutdown()  # An edit that has begun is finished.
        with suppress(OSError):
            server.trigger.pull_trigger(close_all)
        thread.join()
