"""wikisem's commands as Python functions, with the same names and settings as on the command line.

Users import them from `wikisem`.
"""

from collections.abc import Callable
from typing import Any

from jobs.commands import COMMANDS

__all__ = list(COMMANDS)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from jobs.functions import function_of

    return function_of(name)


def __dir__() -> list[str]:
    return __all__
