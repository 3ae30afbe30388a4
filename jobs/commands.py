"""The commands. Each has settings in `jobs.settings` and a module in `jobs.steps`, both under its name."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jobs.settings.common import Settings

COMMANDS = {
    "demo": "Run the whole flow on a little real data",
    "run": "Run the steps of a job file",
    "ingest": "Turn Wikipedia dumps or your own documents into a corpus",
    "index": "Tokenise a corpus and write its postings",
    "search": "Rank a corpus's documents for a query",
    "subcorpus": "Choose the documents that suit a query or a set of texts",
    "build": "Build a semantic space from corpora",
    "score": "Score how similar texts are",
    "evaluate": "Compare scores with people's ratings",
    "info": "Describe a corpus, a space, scores or a job's folder",
}


def settings_of(command: str) -> type["Settings"]:
    settings: type[Settings] = getattr(import_module(f"jobs.settings.{command}"), command.title())
    return settings


def step_of(command: str) -> ModuleType:
    """A module with `run(settings, runners)`, and `show(value)` to print what that returns."""
    return import_module(f"jobs.steps.{command}")


def execute(command: str, values: dict[str, Any]) -> Any:
    settings = settings_of(command).parse(values)
    from jobs.runners import Runners

    with Runners(settings) as runners:
        return step_of(command).run(settings, runners)
