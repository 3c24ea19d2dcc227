"""`voxgauss evaluate`."""

from pathlib import Path

import click

from voxgauss import evaluation
from voxgauss._checks import one_of
from voxgauss.cli import options, output
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation.plots import require_matplotlib
from voxgauss.io.corpus import read_corpus
from voxgauss.scoring.bootstrap import require_numba
from voxgauss.systems.registry import SYSTEMS, load


@click.command()
@options.enroll
@options.test
@options.corpus("--background", "Train the system on these other speakers.", required=False)
@click.option("--model", metavar="FILE", help="A trained system's file, wideband or telephone.")
@click.option("--system", metavar="NAME", help=f"The system to train: {', '.join(SYSTEMS)}.")
@options.settings
@options.trials
@options.path("--scores", help="Write every trial's score here.")
@options.path("--report", metavar="FILE.html", help="Write a report with plots here.")
@options.genders
@options.skip_bad
@options.costs
@options.scheduler
@options.json
def evaluate(
    enroll: Path,
    test: Path,
    background: Path | None,
    model: str | None,
    system: str | None,
    settings: dict[str, str],
    trials: Path | None,
    scores: Path | None,
    report: Path | None,
    genders: Path | None,
    skip_bad: bool,
    scheduler: str | None,
    json: bool,
    **costs: float,
) -> None:
    """Enrol speakers, score recordings, and print the error rates.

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
            settings=settings,
            trials=trials,
            skip_bad=skip_bad,
            **costs,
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
