"""The options that several commands share."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, require_writable

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Leave out unusable recordings, rather than stop.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the system; may be repeated."),
]
Genders = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The genders of the speakers to train on.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]
Background = Annotated[Path, typer.Option(metavar="CORPUS", help="Other speakers, to train on.")]
Enroll = Annotated[Path, typer.Option(metavar="CORPUS", help="The speakers to enrol.")]
Test = Annotated[Path, typer.Option(metavar="CORPUS", help="The recordings to test.")]
TrialList = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A list of the trials and their labels.")
]
PTarget = Annotated[float, typer.Option(help="The prior of a target trial, for the DCF.")]
CMiss = Annotated[float, typer.Option(help="The cost of a miss, for the DCF.")]
CFa = Annotated[float, typer.Option(help="The cost of a false accept, for the DCF.")]


def parse_settings(pairs: Sequence[str] | None) -> dict[str, str]:
    """Return the `--set` options as {key: value}; the system converts and checks the values."""
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise VoxgaussError(f"--set takes KEY=VALUE, not {pair!r}")
        settings[key.strip().replace("-", "_")] = value
    return settings


def require_outputs(outputs: Sequence[Path | None], inputs: Sequence[FilePath | None]) -> None:
    """Raise before long work if an output cannot be written, or would replace another file."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        require_writable(path)
        if os.path.realpath(path) in taken:
            raise VoxgaussError(f"{path}: is given twice; write the result to another file")
        taken.add(os.path.realpath(path))


def running_on(scheduler: str | None) -> contextlib.AbstractContextManager[object]:
    """Return a context in which jobs run on the `--scheduler`, or here if there is none."""
    if scheduler is None:
        return contextlib.nullcontext()
    from voxgauss.dask import cluster

    return cluster(scheduler)
