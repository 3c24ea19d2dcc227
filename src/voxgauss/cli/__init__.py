"""The `voxgauss` command. It parses and prints; the work is done by the library.

A command is imported only when it runs. Exit status 1 means "rejected", so every failure,
expected or not, exits with 2.
"""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from voxgauss import __version__
from voxgauss.cli import output, progress
from voxgauss.errors import VoxgaussError

# The words of each command, and the module whose function has the name of the last word.
COMMANDS = {
    "demo": "demo",
    "enroll": "database",
    "verify": "database",
    "identify": "database",
    "speakers": "database",
    "remove": "database",
    "calibrate": "database",
    "evaluate": "evaluate",
    "train": "train",
    "metrics": "metrics",
    "voice": "voice",
    "info": "info",
    "reproduce clafic": "reproduce_clafic",
    "reproduce usm": "reproduce_usm",
}
FAILED, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command that `arguments` (by default the process's) name, and exit."""
    sys.exit(run(sys.argv[1:] if arguments is None else arguments))


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    try:
        command = _application(arguments)
        with (
            output.c_libraries_silenced(),
            progress.shown(sys.stderr.isatty()),
            command.make_context("voxgauss", [*arguments] or ["--help"]) as context,
        ):
            command.invoke(context)
    except click.exceptions.Exit as request:
        return request.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        if os.environ.get("VOXGAUSS_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        output.note(f"error: {_cause(error)}")
        return FAILED
    return 0


def _cause(error: Exception) -> str:
    if isinstance(error, VoxgaussError | OSError):
        return str(error)
    if isinstance(error, click.UsageError):
        return f"{error.format_message()} (see --help)"
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {error!r}; set VOXGAUSS_TRACEBACK=1 to see where"


def _application(arguments: Sequence[str]) -> click.Group:
    """Return the application with the command that was asked for, or else with all of them."""
    application = click.Group(
        help="Fast classical speaker verification. Start with `voxgauss demo`.",
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
    click.version_option(__version__, message="voxgauss %(version)s")(application)
    papers = click.Group(
        "reproduce",
        help="Rebuild a paper's tables and figures on your corpus.",
        no_args_is_help=False,
    )
    application.add_command(papers)
    asked = [name for name in COMMANDS if name.split() == [*arguments[: len(name.split())]]]
    for name in asked or COMMANDS:
        *group, word = name.split()
        module = importlib.import_module(f"voxgauss.cli.{COMMANDS[name]}")
        (papers if group else application).add_command(getattr(module, word))
    return application
