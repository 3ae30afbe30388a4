"""One run at a time holds an output."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from engine.errors import UserError
from engine.store import files

LOCK = "_lock"

log = logging.getLogger("wikisem")


@contextmanager
def holding(folder: str, *, wait: bool) -> Iterator[None]:
    """Hold a folder against other runs. The operating system frees it if this process dies."""
    import filelock

    if not files.is_local(folder):
        files.write_bytes(f"{folder}/{LOCK}", b"")
        yield
        return
    files.make_folder(folder)
    lock = filelock.FileLock(f"{folder}/{LOCK}")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        if not wait:
            raise UserError(
                f"Another run is writing {folder}. Wait for it, or choose another --out."
            ) from None
        log.info("Waiting for the run that is writing %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
