"""One build at a time for each cache. A killed build never leaves it locked."""

import json
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from mt_labels.errors import CacheError
from mt_labels.io.output import LOCK, hold

from .manifest import MARKER, MARKER_KEY
from .store import PARTS, Folder, Store

LEASE_SECONDS = 60.0
"""How long a build on another machine may stay silent before it counts as dead."""


def lock(store: Store) -> AbstractContextManager[Callable[[], None]]:
    """Mark the place as ours and hold it. The yielded function raises if the hold was lost."""
    return _file_lock(store) if isinstance(store, Folder) else _lease(store)


@contextmanager
def _file_lock(store: Folder) -> Iterator[Callable[[], None]]:
    folder = Path(store.root)
    with hold(folder, _busy(store, "")):
        held = (folder / LOCK).stat()

        def confirm() -> None:
            if not (folder / LOCK).exists() or not os.path.samestat((folder / LOCK).stat(), held):
                raise CacheError(f"{store.root} was removed during the build. Build it again.")

        if store.read(MARKER_KEY) != MARKER:
            store.write({MARKER_KEY: [MARKER]})
        yield confirm


@contextmanager
def _lease(store: Store) -> Iterator[Callable[[], None]]:
    """Object stores have no locks. Each build announces itself, then looks for the others.

    Of two that overlap, at least the later sees the earlier, and gives way.
    """
    key = f"{PARTS}/lease-{uuid.uuid4().hex}"
    renewed = time.time()
    done = threading.Event()

    def announce() -> None:
        nonlocal renewed
        now = time.time()
        lease = {"machine": _machine(), "pid": os.getpid(), "time": now}
        store.write({key: [json.dumps(lease).encode()]})
        if time.time() - renewed < LEASE_SECONDS:
            renewed = now

    def confirm() -> None:
        if time.time() - renewed > LEASE_SECONDS * 0.75 or store.read(key) is None:
            raise CacheError(
                f"this build lost its hold on {store.root}, so another may have taken over. "
                "Run the same command again to resume."
            )

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with suppress(CacheError, OSError):
                if store.read(key) is not None:
                    announce()

    store.write({MARKER_KEY: [MARKER]})
    heart = threading.Thread(target=renew, daemon=True)
    heart.start()
    try:
        # Two that start together both give way, so each tries again after a pause of its own.
        for tries_left in (2, 1, 0):
            announce()
            if not _rival(store, key):
                break
            store.remove(key)
            if not tries_left:
                raise _busy(store, f" If it was killed, its hold ends in {LEASE_SECONDS:.0f} s.")
            time.sleep(random.SystemRandom().random() / 2)
        yield confirm
    finally:
        done.set()
        heart.join()
        with suppress(CacheError):
            store.remove(key)


def _rival(store: Store, own: str) -> bool:
    """Whether another build is alive. The leases of dead ones are removed."""
    for key in (f"{PARTS}/{name}" for name in store.names(PARTS) if name.startswith("lease-")):
        if key != own:
            if _alive(store.read(key)):
                return True
            store.remove(key)
    return False


def _alive(document: bytes | None) -> bool:
    try:
        lease = json.loads(document or b"")
        if lease["machine"] == _machine() and os.name == "posix":
            with suppress(PermissionError):
                os.kill(lease["pid"], 0)
        return time.time() - lease["time"] < LEASE_SECONDS
    except (ProcessLookupError, ValueError, KeyError):
        return False


def _machine() -> str:
    """Names the space that process numbers belong to: containers can share a host name."""
    space = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {space.stat().st_ino if space.exists() else ''}"


def _busy(store: Store, hint: str) -> CacheError:
    return CacheError(f"another build is writing {store.root}. Wait for it to end.{hint}")
