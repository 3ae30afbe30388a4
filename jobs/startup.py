"""Keeping a process of our own quick to start."""

import atexit
import gc
import os
import sys
import threading
import time


def collect_garbage_seldom() -> None:
    """Imports make many objects that stay, which the collector would go through again and again."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def keep_pandas_out_of_arrow() -> None:
    """Arrow imports pandas to make its first array, which takes longer than a search does.

    It only tries once. So this is for processes that are wikisem's alone, and never for a user's program.
    """
    import pyarrow

    sys.meta_path.insert(0, refusal := _RefusePandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(refusal)


def start_worker(driver: int) -> None:
    def end_with_driver() -> None:
        """A driver that is killed cannot end its workers."""
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_driver, daemon=True).start()
    collect_garbage_seldom()
    keep_pandas_out_of_arrow()


class _RefusePandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
