"""`voxgauss reproduce clafic`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from voxgauss.cli import options, output
from voxgauss.evaluation import clafic as experiment
from voxgauss.evaluation.clafic import PAPER_MATRIX, PAPER_SECONDS, ClaficStudy, Run
from voxgauss.evaluation.plots import require_matplotlib, save_figure
from voxgauss.io.files import accessing


@click.command()
@options.background
@options.enroll
@options.test
@click.option(
    "--dims",
    default=experiment.DIMENSIONS,
    multiple=True,
    metavar="N",
    help="A size of subspace; may be repeated.",
)
@click.option(
    "--components",
    default=experiment.COMPONENTS,
    multiple=True,
    metavar="N",
    help="A size of mixture in Figure 2; may be repeated.",
)
@options.path("--figures", metavar="FOLDER", help="Also draw the two figures here, as PNG.")
@options.settings
@options.skip_bad
@options.json
def clafic(
    background: Path,
    enroll: Path,
    test: Path,
    dims: tuple[int, ...],
    components: tuple[int, ...],
    figures: Path | None,
    settings: dict[str, str],
    skip_bad: bool,
    json: bool,
) -> None:
    """Rebuild Chong and Teoh's Table I and Figures 1 and 2."""
    files = [figures / f"clafic-figure-{number}.png" for number in (1, 2)] if figures else []
    if figures:
        require_matplotlib()
        with accessing(figures, "write"):
            figures.mkdir(parents=True, exist_ok=True)
        options.require_outputs(files, [])
    study = experiment.study_clafic(
        background, enroll, test, dims=dims, components=components,
        settings=settings, skip_bad=skip_bad,
    )  # fmt: skip
    output.note_skipped(study.skipped)
    if json:
        output.say_json(_as_dict(study))
    else:
        _say_table_1(study)
        _say_curves("Figure 1: EER %, and the paper's in brackets", study.figure_1, _system)
        _say_curves("Figure 2: EER % of p2d-clafic", study.figure_2, _mixture)
    for file, draw in zip(files, (study.draw_figure_1, study.draw_figure_2), strict=False):
        save_figure(draw(), file)


def _as_dict(study: ClaficStudy) -> dict[str, Any]:
    result = {**study._asdict(), "skipped": len(study.skipped)}
    for part in ("table_1", "figure_1", "figure_2"):
        result[part] = [{**run._asdict(), "paper_eer": run.paper_eer} for run in result[part]]
    for row in result["table_1"]:
        row["matrix"] = study.order if row["system"] in PAPER_MATRIX else None
        row["paper_matrix"] = PAPER_MATRIX.get(row["system"])
        row["paper_seconds"] = PAPER_SECONDS[row["system"]]
    return result


def _say_table_1(study: ClaficStudy) -> None:
    def square(size: int | None) -> str:
        return f"{size} x {size}" if size else "-"

    rows = [
        (
            run.system,
            run.dims,
            f"{100 * run.eer:.2f}",
            f"{100 * run.paper_eer:.2f}" if run.paper_eer else "-",
            f"{run.seconds:.2f}",
            PAPER_SECONDS[run.system],
            square(study.order if run.system in PAPER_MATRIX else None),
            square(PAPER_MATRIX.get(run.system)),
        )
        for run in study.table_1
    ]
    columns = ["System", "Dims", "EER %", "paper", "Training s", "paper", "Matrix", "paper"]
    output.say_table(columns, rows, f"Table I: {study.speakers:,} speakers")
    output.say(
        "The paper trained 138 speakers of YOHO on a 3 GHz Pentium IV.\n"
        f"Our times leave out features and the background model ({study.background_seconds:.1f} s)."
    )


def _say_curves(title: str, runs: Sequence[Run], label: Callable[[Run], str]) -> None:
    cells = {
        (label(run), run.dims): f"{100 * run.eer:.2f}"
        + (f" ({100 * run.paper_eer:.2f})" if run.paper_eer else "")
        for run in runs
    }
    curves = list(dict.fromkeys(map(label, runs)))
    rows = [
        [size, *(cells.get((curve, size), "") for curve in curves)]
        for size in sorted({run.dims for run in runs})
    ]
    output.say_table(["Dims", *curves], rows, f"\n{title}")


def _system(run: Run) -> str:
    return run.system


def _mixture(run: Run) -> str:
    return f"{run.components} components"
