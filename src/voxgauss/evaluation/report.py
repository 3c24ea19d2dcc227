"""An evaluation as one HTML page, with no script and nothing to fetch."""

import base64
import dataclasses
import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from voxgauss import __version__
from voxgauss._checks import Float64
from voxgauss.evaluation.plots import new_figure, render
from voxgauss.io.files import FilePath, write_atomically
from voxgauss.io.trials import Trials
from voxgauss.scoring.metrics import det

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from voxgauss.evaluation.result import Evaluation

_WORST_TRIALS = 10
_DET_TICKS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60]) / 100
_DET_STEP = 0.005  # in normal deviates; finer steps of the curve cannot be seen
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem }
p, footer { color: #566070 } footer { margin-top: 2rem }
main { display: grid; gap: 0 2.5rem;
       grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
img { width: 100% }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2rem .8rem .2rem 0; border-bottom: 1px solid #e2e6ec }
td { overflow-wrap: anywhere } td:first-child { min-width: 5rem }
"""


def write_report(path: FilePath, result: "Evaluation") -> None:
    """Write the metrics, DET curve, score histograms, worst trials, settings and timings."""
    low, high = result.eer_interval()
    title = html.escape(f"{result.system.name}: {result.eer:.2%} equal error rate")
    settings = dataclasses.asdict(result.system.settings)
    sections = {
        "DET curve": _image(_det_curve(result), "Misses against false accepts"),
        "Scores": _image(_histograms(result), "Histograms of target and non-target scores"),
        "Lowest target scores": _worst(result.trials, target=True),
        "Highest non-target scores": _worst(result.trials, target=False),
        "Results": _table(result.in_words().items()),
        "Settings": _table([*settings.items(), ("fingerprint", result.system.fingerprint)]),
    }
    if result.skipped:
        sections["Skipped recordings"] = _table([cause] for cause in result.skipped)
    body = "\n".join(f"<section><h2>{name}</h2>{part}</section>" for name, part in sections.items())
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>
<p>95% confidence interval {low:.2%} to {high:.2%}, by resampling speakers.</p>
<main>{body}</main>
<footer>voxgauss {__version__}</footer>
</html>
"""
    write_atomically(path, page.encode(errors="backslashreplace"))


def _table(rows: Iterable[Sequence[object]], columns: Sequence[str] = ()) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(str(c))}</{tag}>' for c in cells)}</tr>\n"

    header = line(columns, "th") if columns else ""
    return f"<table>{header}{''.join(line(row, 'td') for row in rows)}</table>"


def _image(figure: "Figure", description: str) -> str:
    data = base64.b64encode(render(figure, "svg")).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'


def _worst(trials: Trials, target: bool) -> str:
    scores, is_target = trials.labelled_scores()
    places = np.flatnonzero(is_target == target)
    order = np.argsort(scores[places] if target else -scores[places], kind="stable")
    rows = [
        (
            trials.speakers[trials.speaker_index[place]],
            trials.tests[trials.test_index[place]],
            f"{scores[place]:.4g}",
        )
        for place in places[order[:_WORST_TRIALS]]
    ]
    return _table(rows, ["Claimed speaker", "Test recording", "Score"])


def _deviates(rates: ArrayLike) -> Float64:
    """Return the DET plot's coordinate: the normal deviate with this probability below it."""
    from scipy.special import ndtri

    deviates: Float64 = ndtri(np.clip(rates, 1e-9, 1 - 1e-9))
    return deviates


def _det_curve(result: "Evaluation") -> "Figure":
    curve = _deviates(det(result.target_scores, result.nontarget_scores)[:2])
    moves = np.diff(np.round(curve / _DET_STEP), prepend=np.inf).any(axis=0)
    ticks, labels = _deviates(_DET_TICKS), [f"{100 * rate:g}" for rate in _DET_TICKS]
    figure = new_figure(5.2, 4.4)
    axes = figure.subplots()
    axes.plot(ticks, ticks, ":", color="grey", linewidth=1)
    axes.plot(*curve[:, moves])
    axes.plot(*_deviates([result.eer] * 2), "o", label=f"EER {result.eer:.2%}")
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]])
    axes.set(xlabel="False accepts (%)", ylabel="Misses (%)")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    return figure


def _histograms(result: "Evaluation") -> "Figure":
    classes = {"Target": result.target_scores, "Non-target": result.nontarget_scores}
    # A claim rejected by rule scores far below the rest, and must not set the scale.
    quartiles = np.array([np.percentile(scores, [25, 75]) for scores in classes.values()])
    reach = 3 * np.ptp(quartiles[0]) + np.ptp(quartiles[:, 1]) or 1.0
    low = max(min(map(np.min, classes.values())), quartiles[:, 1].min() - reach)
    edges = np.histogram_bin_edges([low, max(map(np.max, classes.values()))], 70)
    figure = new_figure(5.2, 4.4)
    axes = figure.subplots()
    for label, scores in classes.items():
        counts = np.histogram(np.maximum(scores, edges[0]), edges)[0]
        axes.stairs(100 * counts / len(scores), edges, fill=True, alpha=0.6, label=label)
    axes.set(xlabel="Score", ylabel="Share of the class (%)")
    axes.legend()
    return figure
