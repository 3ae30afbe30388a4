"""Semantic spaces from Wikipedia and other large corpora. Each command is a function of the same name.

>>> import wikisem
>>> space = wikisem.build("corpus", dims=100, out="space")
>>> wikisem.score(space, ["a cat", "a kitten", "a tax"]).to_pandas()
"""

from importlib import import_module
from typing import Any

import jobs
from engine import __version__ as __version__

_CLASSES = {
    "Result": "engine.store.output",
    "SpaceVectorizer": "jobs.vectorizer",
    "Unsaved": "engine.store.tables",
    "UserError": "engine.errors",
}
__all__ = [*jobs.__all__, *_CLASSES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_CLASSES.get(name, "jobs")), name)


def __dir__() -> list[str]:
    return __all__
