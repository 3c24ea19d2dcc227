"""`voxgauss evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from voxgauss import evaluation
from voxgauss._checks import one_of
from voxgauss.cli import options, output
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation.plots import require_matplotlib
from voxgauss.io.corpus import read_corpus
from voxgauss.scoring.bootstrap import require_numba
from voxgauss.systems.registry import SYSTEMS, load


def evaluate(
    enroll: options.Enroll,
    test: options.Test,
    background: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="Train the system on these speakers.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="FILE", help="A trained system, wideband or telephone.")
    ] = None,
    system: Annotated[str | None, typer.Option(metavar="NAME", help=", ".join(SYSTEMS))] = None,
    settings: options.Settings = None,
    trials: options.TrialList = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every trial's score here.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report with plots here.")
    ] = None,
    genders: options.Genders = None,
    skip_bad: options.SkipBad = False,
    p_target: options.PTarget = 0.01,
    c_miss: options.CMiss = 1.0,
    c_fa: options.CFa = 1.0,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Enrol speakers, score test recordings, and print the error rates.

    With neither --background nor --model, the shipped wideband system is used.
    """
    if background and model:
        raise VoxgaussError("give --background to train a system or --model to load one, not both")
    if genders and not background:
        raise VoxgaussError("--genders labels the speakers to train on; give --background too")
    options.require_outputs([scores, report], [enroll, test, background, model, trials, genders])
    if report:
        require_matplotlib()
        require_numba()
    name = one_of("default" if system is None else system, "the system", SYSTEMS)
    loaded = load(model) if model is not None else None
    if loaded and system and loaded.name != system:
        raise VoxgaussError(f"{model} holds a {loaded.name} system, but --system is {system}")
    with options.running_on(scheduler):
        result = evaluation.evaluate(
            loaded or name,
            enroll,
            test,
            background=background and read_corpus(background, genders),
            settings=options.parse_settings(settings),
            trials=trials,
            skip_bad=skip_bad,
            p_target=p_target,
            c_miss=c_miss,
            c_fa=c_fa,
        )
    output.note_skipped(result.skipped)
    if scores:
        result.write_scores(scores)
    if report:
        result.write_report(report)
    if json:
        output.say_json(result.as_dict())
    else:
        output.say_fields(result.in_words())
