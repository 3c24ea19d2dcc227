"""`voxgauss metrics`."""

from pathlib import Path

import click

from voxgauss.cli import options, output
from voxgauss.evaluation import Summary
from voxgauss.io.scores import read_scores


@click.command()
@click.argument("scores", type=options.PATH)
@options.trials
@options.costs
@options.json
def metrics(scores: Path, trials: Path | None, json: bool, **costs: float) -> None:
    """Print the error rates of any tool's file of SCORES."""
    summary = Summary.of(read_scores(scores, trials), **costs)
    if json:
        output.say_json(summary.as_dict())
    else:
        output.say_fields(summary.in_words())
