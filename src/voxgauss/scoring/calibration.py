"""From scores to decisions: a threshold for a false-accept rate, and log-likelihood ratios."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float64, as_finite, number
from voxgauss.errors import VoxgaussError
from voxgauss.scoring.roc import as_class_scores, as_scores

_MOST_NEWTON_STEPS = 100
_REACH = 5  # beyond the range in which decisions are made, in widths of that range


def threshold_for_false_accepts(nontarget_scores: ArrayLike, rate: float) -> float:
    """Return the lowest threshold that at most `rate` of these non-target scores reach.

    Fewer than 1 / `rate` scores cannot show that rate, and are refused.
    """
    scores = as_class_scores(nontarget_scores, "non-target")
    if not 0 < number(rate, "the false-accept rate") < 1:
        raise VoxgaussError(f"the false-accept rate must lie between 0 and 1, not {rate}")
    allowed = min(math.floor(rate * len(scores) + 1e-9), len(scores) - 1)
    if not allowed:
        raise VoxgaussError(
            f"a false-accept rate of {rate:g} needs at least {np.ceil(1 / rate):.0f} "
            f"non-target scores; there are {len(scores)}"
        )
    highest_rejected = np.partition(scores, -allowed - 1)[-allowed - 1]
    return math.nextafter(float(highest_rejected), math.inf)


class Calibration(NamedTuple):
    """A map from scores to log-likelihood ratios (base e): scale * score + offset."""

    scale: float
    offset: float

    def __call__(self, scores: ArrayLike) -> Float64:
        """Return the log-likelihood ratios of `scores`, in their shape."""
        return self.scale * as_finite(scores, "scores") + self.offset


def fit_calibration(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> Calibration:
    """Return the linear map of least Cllr, by logistic regression with the classes weighed alike.

    Platt's soft labels, (n + 1) / (n + 2) for a class of n trials, keep the scale finite when the
    classes do not overlap. Scores far from all the rest, as of claims rejected by rule, are drawn
    in first, or they would flatten the line.
    """
    classes = as_scores(target_scores, nontarget_scores)
    counts = np.array([len(scores) for scores in classes])
    bulk = np.r_[np.percentile(classes[0], [25, 75]), np.percentile(classes[1], 90)]
    reach = _REACH * np.ptp(bulk) or np.inf
    scores = np.concatenate(classes, dtype=np.float64).clip(bulk.min() - reach, bulk.max() + reach)
    centre, spread = float(np.median(scores)), float(np.ptp(scores)) or 1.0
    confidence = (counts + 1) / (counts + 2)
    labels = np.repeat([confidence[0], 1 - confidence[1]], counts)
    with np.errstate(under="ignore"):
        slope, intercept = _logistic_regression(
            (scores - centre) / spread, labels, np.repeat(0.5 / counts, counts)
        )
    return Calibration(slope / spread, intercept - slope * centre / spread)


def _logistic_regression(x: Float64, labels: Float64, weights: Float64) -> tuple[float, float]:
    """Minimise the weighted cross-entropy by Newton's method, halving a step that overshoots."""
    design = np.array([x, np.ones_like(x)])

    def loss(line: Float64) -> float:
        logits = line @ design
        return float(weights @ (np.logaddexp(0, logits) - labels * logits))

    line = np.zeros(2)
    for _ in range(_MOST_NEWTON_STEPS):
        posterior = (1 + np.tanh(line @ design / 2)) / 2
        gradient = design @ (weights * (posterior - labels))
        hessian = (design * (weights * posterior * (1 - posterior))) @ design.T
        step = np.linalg.lstsq(hessian, gradient, rcond=None)[0]
        if gradient @ step < 1e-14:
            break
        current = loss(line)
        while loss(line - step) > current:
            step /= 2
        line -= step
    return float(line[0]), float(line[1])
