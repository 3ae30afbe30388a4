"""wikisem's commands as Python functions, with the same names and settings as on the command line.

>>> import jobs
>>> space = jobs.build("corpus", model="lsa", dims=100, out="space")
>>> scores = jobs.score(space, ["a cat", "a kitten", "a tax"], out="scores.parquet")
"""

from collections.abc import Callable
from typing import Any

from jobs.commands import COMMANDS, function_of

__all__ = list(COMMANDS)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return function_of(name)


def __dir__() -> list[str]:
    return __all__
