import argparse
from typing import Literal, get_args, get_origin

import shtab

from engine.models import MODELS
from jobs.cli import parser_of
from jobs.commands import COMMANDS, settings_of
from jobs.runners import Runners
from jobs.settings.completion import Completion

show = print


def run(settings: Completion, runners: Runners) -> str:
    """The script."""
    parser = argparse.ArgumentParser("wikisem")
    commands = parser.add_subparsers()
    for command, summary in COMMANDS.items():
        options, fields = parser_of(command), settings_of(command).model_fields
        for action in options._actions:
            if action.nargs == 0:
                continue
            if action.dest == "model":
                action.choices = MODELS
            elif get_origin(annotation := fields[action.dest].annotation) is Literal:
                action.choices = get_args(annotation)
            else:
                action.complete = shtab.FILE  # type: ignore[attr-defined]
        commands.add_parser(command, help=summary, description=summary, parents=[options], add_help=False)
    return str(shtab.complete(parser, settings.shell))
