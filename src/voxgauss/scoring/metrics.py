"""Error rates and costs of a detector, from its scores on target and non-target trials.

A trial is accepted when its score is at or above the threshold. Tied scores move together.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float64, Floats, number
from voxgauss._threads import spans
from voxgauss.errors import VoxgaussError
from voxgauss.scoring.roc import Point, Roc, as_scores

__all__ = ["act_dcf", "cllr", "det", "eer", "min_cllr", "min_dcf"]

_SCORES_IN_CACHE = 8192


def eer(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """Return the equal error rate, as a fraction, on the convex hull of the ROC."""
    roc = Roc(target_scores, nontarget_scores)

    def excess(point: Point) -> int:  # P_miss - P_fa, in whole numbers
        return point.misses * roc.nontargets - point.false_accepts * roc.targets

    left, right = next(roc.hull(lambda left, right: excess(left) < 0 <= excess(right)))
    misses = left.misses * excess(right) - right.misses * excess(left)
    return misses / ((excess(right) - excess(left)) * roc.targets)


def min_dcf(
    target_scores: ArrayLike,
    nontarget_scores: ArrayLike,
    p_target: float = 0.01,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """Return the detection cost at the best threshold; 1 is the cost of ignoring the scores.

    DCF = (c_miss p P_miss + c_fa (1 - p) P_fa) / min(c_miss p, c_fa (1 - p)), with p = `p_target`.
    """
    miss_cost, fa_cost = _costs(p_target, c_miss, c_fa)
    roc = Roc(target_scores, nontarget_scores)
    best = roc.cheapest(miss_cost / roc.targets, fa_cost / roc.nontargets)
    return miss_cost * (best.misses / roc.targets) + fa_cost * (best.false_accepts / roc.nontargets)


def act_dcf(
    target_scores: ArrayLike,
    nontarget_scores: ArrayLike,
    p_target: float = 0.01,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """Return the cost of `min_dcf` at the Bayes threshold, for log-likelihood ratios (base e)."""
    miss_cost, fa_cost = _costs(p_target, c_miss, c_fa)
    targets, nontargets = as_scores(target_scores, nontarget_scores)
    threshold = np.float64(math.log(fa_cost / miss_cost))
    p_miss, p_fa = np.mean(targets < threshold), np.mean(nontargets >= threshold)
    return float(miss_cost * p_miss + fa_cost * p_fa)


def cllr(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """Return the cost of the scores as log-likelihood ratios (base e), in bits.

    Cllr = (mean log2(1 + e^-target) + mean log2(1 + e^nontarget)) / 2.
    """
    targets, nontargets = as_scores(target_scores, nontarget_scores)
    return (_mean_softplus(-targets) / 2 + _mean_softplus(nontargets) / 2) / math.log(2)


def min_cllr(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """Return `cllr` after the best calibration that keeps the order of the scores.

    That calibration gives each edge of the ROC's convex hull its slope as a likelihood ratio.
    """
    roc = Roc(target_scores, nontarget_scores)
    left, right = np.array(list(roc.hull())).transpose(1, 2, 0)
    shares = abs(right - left) / [[roc.targets], [roc.nontargets]]
    mixed = shares[:, shares.all(axis=0)]
    return float(np.sum(mixed * np.log2(mixed.sum(axis=0) / mixed)) / 2)


def det(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> tuple[Float64, Float64, Float64]:
    """Return the DET curve: false-accept rates, miss rates, and the thresholds that give them.

    The thresholds are the distinct scores in rising order, then infinity, which rejects all.
    """
    targets, nontargets = map(np.sort, as_scores(target_scores, nontarget_scores))
    thresholds = np.unique(np.concatenate([targets, nontargets, [np.inf]]))
    p_fa = (len(nontargets) - np.searchsorted(nontargets, thresholds)) / len(nontargets)
    return p_fa, np.searchsorted(targets, thresholds) / len(targets), thresholds


def _costs(p_target: float, c_miss: float, c_fa: float) -> tuple[float, float]:
    """Return the weights of P_miss and P_fa, scaled so that the smaller is 1."""
    prior = number(p_target, "p_target", 0.0, 1.0)
    miss, false_accept = prior * number(c_miss, "c_miss"), (1 - prior) * number(c_fa, "c_fa")
    smaller = min(miss, false_accept)
    if not smaller or math.isinf(max(miss, false_accept) / smaller):
        raise VoxgaussError("p_target must lie between 0 and 1, and both costs must be positive")
    return miss / smaller, false_accept / smaller


def _mean_softplus(scores: Floats) -> float:
    """Return the mean of log(1 + e^score). np.logaddexp is not vectorised, and takes 5x as long."""

    def share(part: slice) -> float:
        x = scores[part].astype(np.float64, copy=False)
        with np.errstate(under="ignore"):
            return float(np.sum((np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))) / len(scores)))

    return sum(map(share, spans(len(scores), _SCORES_IN_CACHE)))
