"""The command line, generated from the commands' settings."""

import argparse
import dataclasses
import inspect
import json
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NoReturn, get_origin

import engine
from engine.errors import UserError, did_you_mean
from jobs.commands import COMMANDS, execute, fields_of, settings_of, step_of
from jobs.startup import collect_garbage_seldom, keep_pandas_out_of_arrow
from jobs.stopping import Status, VersionRefused, ending_of, unwinding_on_sigterm
from jobs.terminal import log, log_to_stderr

_JSON_LOGS = "--json-logs"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith("QUERY"):
            message += ". Put -- before a query that starts with a minus"
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _overview() -> _Parser:
    listing = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="wikisem",
        usage="wikisem COMMAND [options]",
        description=f"Semantic spaces from large corpora, checked against people's ratings.\n\n{listing}",
        epilog="Start with `wikisem demo`. `wikisem COMMAND --help` gives a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"wikisem {engine.__version__}")
    return parser


def parser_of(command: str) -> _Parser:
    settings = settings_of(command)
    parser = _Parser(
        prog=f"wikisem {command}",
        usage=" ".join(["%(prog)s", *map(str.upper, settings.positional), "[options]"]),
        description=f"{COMMANDS[command]}.\n\n{inspect.cleandoc(settings.__doc__ or '')}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for name, field in fields_of(settings).items():
        text = (field.description or "").replace("%", "%%")
        if not field.is_required() and field.default not in (None, [], ""):
            text += f" Default: {field.default}." if field.default is not False else ""
        many = get_origin(field.annotation) is list or name == "set"
        flag = f"--{name.replace('_', '-')}"
        if name in settings.positional:
            count = "+" if many else None if field.is_required() else "?"
            parser.add_argument(name, nargs=count, metavar=name.upper(), help=text)
        elif field.annotation in (bool, bool | None):
            switch = "store_true" if field.default is False else argparse.BooleanOptionalAction
            parser.add_argument(flag, action=switch, help=text)
        elif many:
            parser.add_argument(flag, action="extend", nargs="+" if name != "set" else 1, help=text)
        else:
            parser.add_argument(flag, help=text)
    parser.add_argument("--json", action="store_true", help="Print the result as one JSON value.")
    parser.add_argument(_JSON_LOGS, action="store_true", help="Write messages as JSON, one object a line.")
    return parser


def _parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    command, *rest = arguments or ["--help"]
    if command not in COMMANDS:
        _overview().parse_known_args([command])
        raise UserError(f"There is no command {command!r}. {did_you_mean(command, COMMANDS)}")
    values, unknown = parser_of(command).parse_known_intermixed_args(rest)
    for word in unknown:
        if word.startswith("--"):
            flags = [f"--{name.replace('_', '-')}" for name in settings_of(command).model_fields]
            raise UserError(f"`wikisem {command}` has no option {word}. {did_you_mean(word, flags)}")
    if unknown:
        raise UserError(f"Unexpected argument {unknown[0]!r}. Put quotes around a value that has spaces.")
    return command, vars(values)


def _jsonable(value: Any) -> Any:
    """JSON has no NaN, and knows nothing of dataclasses, Arrow or numpy."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("to_pylist", "tolist"):
        if hasattr(value, method):
            value = getattr(value, method)()
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and value - value != 0 else value


def _run(arguments: Sequence[str], is_whole_process: bool) -> None:
    if is_whole_process:
        collect_garbage_seldom()
    command, values = _parse(arguments)
    as_json = values.pop("json", False)
    values.pop("json_logs", None)
    if is_whole_process:
        keep_pandas_out_of_arrow()
    try:
        value = execute(command, values)
    except VersionRefused as error:
        if as_json:
            _print(command, error.summary, as_json)
        raise
    _print(command, value, as_json)


def _print(command: str, value: Any, as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps(_jsonable(value), default=str))
        else:
            step_of(command).show(value)
        sys.stdout.flush()
    except BrokenPipeError:  # As with `| head`. A broken connection to a cluster is no such success.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    is_whole_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    # Looked for by itself, so that a mistake in the other arguments is logged as JSON too.
    with log_to_stderr(as_json=_JSON_LOGS in arguments):
        try:
            with unwinding_on_sigterm() if is_whole_process else nullcontext():
                _run(arguments, is_whole_process)
        except (Exception, KeyboardInterrupt) as error:
            status, message = ending_of(error)
            log.error("%s", message, exc_info=status == Status.BUG, extra={"data": {"status": status}})
            return status.value
    return Status.DONE.value
