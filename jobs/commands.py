"""The commands. Each has settings in `jobs.settings` and a module in `jobs.steps`, both under its name."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, get_origin

if TYPE_CHECKING:
    from jobs.settings.common import Settings

COMMANDS = {
    "demo": "Run the whole flow on a little real data",
    "run": "Run the steps of a job file",
    "ingest": "Turn Wikipedia dumps or your own documents into a corpus",
    "index": "Tokenise a corpus and write its postings",
    "search": "Rank a corpus's documents for a query",
    "subcorpus": "Choose the documents that suit a query or a set of texts",
    "keywords": "Find texts' keywords, or turn people's rankings into keyness",
    "build": "Build a semantic space from corpora",
    "score": "Score how similar texts are",
    "evaluate": "Compare scores with people's ratings",
    "restore": "Make an earlier version of a job current again",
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


@cache
def function_of(command: str) -> Callable[..., Any]:
    """A command as a function whose arguments are its settings."""
    settings = settings_of(command)

    def function(*arguments: Any, **values: Any) -> Any:
        takes_many = any(
            get_origin(settings.model_fields[name].annotation) is list for name in settings.positional
        )
        if takes_many and len(arguments) > 1:
            arguments = (list(arguments),)
        if len(arguments) > len(settings.positional):
            raise TypeError(
                f"{command}() takes only {' and '.join(settings.positional) or 'nothing'} by position"
            )
        return execute(command, dict(zip(settings.positional, arguments, strict=False)) | values)

    described = (f"{name}: {field.description}" for name, field in settings.model_fields.items())
    function.__name__ = function.__qualname__ = command
    function.__doc__ = "\n".join([f"{COMMANDS[command]}.\n", *described])
    return function
