"""`voxgauss metrics`."""

from pathlib import Path
from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.evaluation import Summary
from voxgauss.io.scores import read_scores


def metrics(
    scores: Annotated[Path, typer.Argument(help="A score file, from voxgauss or any other tool.")],
    trials: options.TrialList = None,
    p_target: options.PTarget = 0.01,
    c_miss: options.CMiss = 1.0,
    c_fa: options.CFa = 1.0,
    json: options.Json = False,
) -> None:
    """Print the error rates and costs of a file of scores."""
    summary = Summary.of(read_scores(scores, trials), p_target, c_miss, c_fa)
    if json:
        output.say_json(summary.as_dict())
    else:
        output.say_fields(summary.in_words())
