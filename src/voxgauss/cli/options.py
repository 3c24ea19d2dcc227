"""The options that several commands share."""

import contextlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, require_writable

Command = TypeVar("Command", bound=Callable[..., None])

# The library, not Click, reports a path that cannot be used, so that the message is the same.
PATH = click.Path(path_type=Path, readable=False)


def path(*names: str, metavar: str = "FILE", **details: Any) -> Callable[[Command], Command]:
    """Return an option whose value is a path."""
    return click.option(*names, type=PATH, metavar=metavar, **details)


def corpus(name: str, help: str, required: bool = True) -> Callable[[Command], Command]:
    """Return an option whose value is a corpus."""
    return path(name, metavar="CORPUS", help=help, required=required)


def costs(command: Command) -> Command:
    """Add the three parameters of the detection cost."""
    for name, default, meaning in [
        ("--c-fa", 1.0, "The cost of a false accept"),
        ("--c-miss", 1.0, "The cost of a miss"),
        ("--p-target", 0.01, "The prior of a target trial"),
    ]:
        command = click.option(name, default=default, help=f"{meaning}, for the DCF.")(command)
    return command


def _as_settings(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    """Return {key: value}; the system converts and checks the values."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise VoxgaussError(f"--set takes KEY=VALUE, not {pair!r}")
        settings[key.strip().replace("-", "_")] = value
    return settings


json = click.option("--json", is_flag=True, help="Print the result as JSON.")
skip_bad = click.option(
    "--skip-bad", is_flag=True, help="Leave out unusable recordings, rather than stop."
)
settings = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_as_settings,
    help="A setting of the system; may be repeated.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."
)
channel = click.option(
    "--channel", type=int, metavar="N", help="Of several channels, the talker's, from 0."
)
audio = click.argument("audio", type=PATH, nargs=-1, required=True)
genders = path("--genders", help="The genders of the speakers to train on.")
trials = path("--trials", help="A list of the trials and their labels.")
background = corpus("--background", "Other speakers, to train on.")
enroll = corpus("--enroll", "The speakers to enrol.")
test = corpus("--test", "The recordings to test.")


def require_outputs(outputs: Sequence[Path | None], inputs: Sequence[FilePath | None]) -> None:
    """Raise before long work if an output cannot be written, or would replace another file."""
    taken = {os.path.realpath(file) for file in inputs if file}
    for file in filter(None, outputs):
        require_writable(file)
        if os.path.realpath(file) in taken:
            raise VoxgaussError(f"{file}: is given twice; write the result to another file")
        taken.add(os.path.realpath(file))


def running_on(scheduler: str | None) -> contextlib.AbstractContextManager[object]:
    """Return a context in which jobs run on the `--scheduler`, or here if there is none."""
    if scheduler is None:
        return contextlib.nullcontext()
    from voxgauss.dask import cluster

    return cluster(scheduler)
