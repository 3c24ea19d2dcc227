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
from voxgauss.scoring.calibration import threshold_for_false_accepts
from voxgauss.scoring.metrics import det

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from voxgauss.evaluation.result import Evaluation

_WORST_TRIALS = 10
_FALSE_ACCEPT_RATES = (0.1, 0.01, 0.001, 0.0001)
_DET_TICKS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60]) / 100
_DET_STEP = 0.005  # in normal deviates; finer steps of the curve cannot be seen
_BLUE, _ORANGE = "#1f63a8", "#e07b24"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.05rem; margin: 1.8rem 0 .4rem }
p, dt, small, th, footer { color: #566070 } p { margin: .2rem 0 } footer { margin-top: 2rem }
dl { display: flex; flex-wrap: wrap; gap: .8rem; margin: 1.2rem 0 0 }
dl div { flex: 1 1 13rem; background: #f2f5f9; border-radius: .5rem; padding: .7rem 1rem }
dd { margin: 0 } dd b { display: block; font-size: 1.7rem; line-height: 1.25 }
main { display: grid; gap: 0 2.5rem;
       grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
img { width: 100% }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2rem .8rem .2rem 0; border-bottom: 1px solid #e2e6ec }
th { font-weight: 500 } td { overflow-wrap: anywhere } td:first-child { min-width: 5rem }
table:has(th) :is(th, td):last-child { text-align: right; white-space: nowrap; padding-right: 0 }
"""


def write_report(path: FilePath, result: "Evaluation") -> None:
    """Write the metrics, DET curve, score histograms, worst trials, settings and timings."""
    low, high = result.eer_interval()
    words, title = result.in_words(), f"Evaluation of {result.system.name}"
    cards = [
        ("EER", f"{result.eer:.2%}", f"95% confidence interval {low:.2%} to {high:.2%}"),
        ("minDCF", f"{result.min_dcf:.3f}", result.costs_in_words()),
        ("minCllr", f"{result.min_cllr:.3f}", "bits, after the best calibration"),
    ]
    settings = dataclasses.asdict(result.system.settings)
    sections = {
        "DET curve": _image(_det_curve(result, low, high), "Misses against false accepts"),
        "Scores": _image(_histograms(result), "Histograms of target and non-target scores"),
        "Thresholds": _operating_points(result),
        "Scores read as log-likelihood ratios": _table(
            [("actDCF", f"{result.act_dcf:.3f}"), ("Cllr", f"{result.cllr:.3f}")]
        )
        + "<p><small>These approach the minima only if the scores are calibrated.</small></p>",
        "Lowest target scores": _worst(result.trials, target=True),
        "Highest non-target scores": _worst(result.trials, target=False),
        "Settings": _table([*settings.items(), ("fingerprint", result.system.fingerprint)]),
        "Timings": _table((stage, f"{time:.2f} s") for stage, time in result.seconds.items()),
    }
    if result.skipped:
        sections["Skipped recordings"] = _table([cause] for cause in result.skipped)
    head = "".join(
        f"<div><dt>{name}</dt><dd><b>{value}</b><small>{remark}</small></dd></div>"
        for name, value, remark in cards
    )
    body = "\n".join(f"<section><h2>{name}</h2>{part}</section>" for name, part in sections.items())
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<style>{_STYLE}</style>
<h1>{html.escape(title)}</h1>
<p>{words["Data"]}; {words["Trials"]} trials.</p>
<dl>{head}</dl>
<main>{body}</main>
<footer>voxgauss {__version__}. The confidence interval resamples speakers, not trials.</footer>
</html>
"""
    write_atomically(path, page.encode(errors="backslashreplace"))


def _table(rows: Iterable[Sequence[object]], columns: Sequence[str] = ()) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(str(c))}</{tag}>' for c in cells)}</tr>\n"

    header = line(columns, "th") if columns else ""
    return f"<table>{header}{''.join(line(row, 'td') for row in rows)}</table>"


def _operating_points(result: "Evaluation") -> str:
    """List the misses at each false-accept rate that there are enough trials to show."""
    targets, nontargets, rows = result.target_scores, result.nontarget_scores, []
    for rate in _FALSE_ACCEPT_RATES:
        if rate * len(nontargets) >= 1:
            threshold = threshold_for_false_accepts(nontargets, rate)
            rows.append(
                [f"{100 * rate:g}%", f"{np.mean(targets < threshold):.1%}", f"{threshold:.3f}"]
            )
    return _table(rows, ["False accepts", "Misses", "Threshold"])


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
            f"{scores[place]:.3f}",
        )
        for place in places[order[:_WORST_TRIALS]]
    ]
    return _table(rows, ["Claimed speaker", "Test recording", "Score"])


def _deviates(rates: ArrayLike) -> Float64:
    """Return the DET plot's coordinate: the normal deviate with this probability below it."""
    from scipy.special import ndtri

    deviates: Float64 = ndtri(np.clip(rates, 1e-9, 1 - 1e-9))
    return deviates


def _det_curve(result: "Evaluation", low: float, high: float) -> "Figure":
    curve = _deviates(det(result.target_scores, result.nontarget_scores)[:2])
    moves = np.diff(np.round(curve / _DET_STEP), prepend=np.inf).any(axis=0)
    ticks, labels = _deviates(_DET_TICKS), [f"{100 * rate:g}" for rate in _DET_TICKS]
    figure = new_figure(5.2, 4.4)
    axes = figure.subplots()
    axes.plot(ticks, ticks, ":", color="grey", linewidth=1)
    interval = _deviates([low, high])
    axes.plot(interval, interval, color=_ORANGE, alpha=0.35, linewidth=6, label="95% interval")
    axes.plot(*curve[:, moves], color=_BLUE)
    axes.plot(*_deviates([result.eer] * 2), "o", color=_ORANGE, label=f"EER {result.eer:.2%}")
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
    top = max(map(np.max, classes.values()))
    anchor = min(np.percentile(scores, 90) for scores in classes.values())
    shown = [scores[scores >= anchor - 3 * (top - anchor)] for scores in classes.values()]
    edges = np.histogram_bin_edges([min(map(np.min, shown)), top], 60)
    figure = new_figure(5.2, 4.4)
    axes = figure.subplots()
    for (label, scores), part, colour in zip(classes.items(), shown, [_BLUE, _ORANGE], strict=True):
        if hidden := len(scores) - len(part):
            label += f" ({hidden:,} more to the left)"
        shares = 100 * np.histogram(part, edges)[0] / len(scores)
        axes.stairs(shares, edges, fill=True, alpha=0.6, color=colour, label=label)
    axes.set(xlabel="Score", ylabel="Share of the class (%)")
    axes.margins(y=0.2)
    axes.legend(loc="upper left")
    return figure
