"""The `voxgauss` command. It parses and prints; the work is done by the library.

A command is a plain function, imported only when it runs. Exit status 1 means "rejected", so every
failure, expected or not, exits with 2.
"""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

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
        command = typer.main.get_command(_application(arguments))
        with (
            output.c_libraries_silenced(),
            progress.shown(sys.stderr.isatty()),
            command.make_context("voxgauss", [*arguments] or ["--help"]) as context,
        ):
            command.invoke(context)
    except typer.Exit as request:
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
    if hasattr(error, "format_message"):  # a usage error, whose class differs between Typers
        return f"{error.format_message().rstrip('.')}; see --help"
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {error!r}; set VOXGAUSS_TRACEBACK=1 to see where"


def _application(arguments: Sequence[str]) -> typer.Typer:
    """Return the application with the command that was asked for, or else with all of them."""
    asked = [name for name in COMMANDS if name.split() == [*arguments[: len(name.split())]]]
    application = typer.Typer(
        callback=_voxgauss,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    papers = typer.Typer(help="Rebuild a paper's tables and figures on a corpus of your own.")
    application.add_typer(papers, name="reproduce")
    for name in asked or COMMANDS:
        *group, word = name.split()
        module = importlib.import_module(f"voxgauss.cli.{COMMANDS[name]}")
        (papers if group else application).command(word)(getattr(module, word))
    return application


def _print_version(asked: bool) -> None:
    if asked:
        output.say(f"voxgauss {__version__}")
        raise typer.Exit


def _voxgauss(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Fast classical speaker verification. Start with `voxgauss demo`."""
