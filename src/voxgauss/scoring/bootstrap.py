"""A confidence interval for the EER, by resampling speakers.

Trials that share a speaker are not independent, so resampling trials gives too narrow an interval.
Here a speaker drawn w times gives their target trials the weight w, and a non-target trial weighs
the product of its two speakers' draws.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float64, as_finite, as_numbers, number, whole
from voxgauss._extras import import_extra
from voxgauss._threads import in_threads
from voxgauss.errors import VoxgaussError
from voxgauss.scoring.roc import as_scores


def eer_interval(
    scores: ArrayLike,
    targets: ArrayLike,
    claimed: ArrayLike,
    actual: ArrayLike,
    confidence: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> tuple[float, float]:
    """Return the percentile interval of the EER, as fractions. Needs Numba.

    The first four arguments have a value for each trial: its score, whether it is a target, and
    the names or numbers of the speaker claimed and of the one who spoke.
    """
    tail = (1 - number(confidence, "confidence", 0.0, 1.0)) / 2
    values = as_finite(scores, "scores", 1)
    is_target = as_numbers(targets, "targets", 1).astype(bool)
    if not values.shape == is_target.shape == np.shape(claimed) == np.shape(actual):
        raise VoxgaussError(
            "scores, targets, claimed and actual must have one value for each trial"
        )
    thresholds = np.unique(as_scores(values[is_target], values[~is_target])[0])
    names, speakers = np.unique(np.concatenate([claimed, actual]), return_inverse=True)
    first, second = speakers.astype(np.int32).reshape(2, -1)
    passed = np.searchsorted(thresholds, values, "right").astype(np.int32)
    kernel = _compiled()

    def resampled_eer(draw: int) -> float:
        drawn = np.random.default_rng([seed, draw]).integers(len(names), size=len(names))
        weights = np.bincount(drawn, minlength=len(names)).astype(np.float64)
        return kernel(passed, is_target, first, second, weights, len(thresholds))

    whole(seed, "seed", 0)
    rates = np.fromiter(in_threads(resampled_eer, range(whole(resamples, "resamples"))), float)
    if np.isnan(rates).all():
        raise VoxgaussError("too few speakers to resample")
    low, high = np.nanquantile(rates, [tail, 1 - tail])
    return float(low), float(high)


def require_numba() -> Any:
    """Return Numba, or raise before long work if it is missing."""
    return import_extra("numba", "report", "a confidence interval")


@functools.cache
def _compiled() -> Callable[..., float]:
    kernel: Callable[..., float] = require_numba().njit(nogil=True)(_weighted_eer)
    return kernel


def _weighted_eer(
    passed: NDArray[np.int32],
    is_target: NDArray[np.bool_],
    first: NDArray[np.int32],
    second: NDArray[np.int32],
    weights: Float64,
    thresholds: int,
) -> float:
    """Return the EER with these speakers' `weights`; NaN if they leave a class empty.

    Trial i, between speakers `first[i]` and `second[i]`, reaches the lowest `passed[i]` thresholds.
    """
    # x[j] and y[j]: the weight of the targets and of the non-targets that threshold j rejects.
    x, y = np.zeros(thresholds + 1), np.zeros(thresholds + 1)
    for trial in range(len(passed)):
        if is_target[trial]:
            x[passed[trial]] += weights[first[trial]]
        else:
            y[passed[trial]] += weights[first[trial]] * weights[second[trial]]
    for j in range(thresholds):
        x[j + 1] += x[j]
        y[j + 1] += y[j]
    targets, nontargets = x[thresholds], y[thresholds]
    if targets == 0 or nontargets == 0:
        return np.nan

    # Andrew's monotone chain, in place: the first `size` points are the upper hull so far.
    size = 0
    for j in range(thresholds + 1):
        while size > 1 and (x[size - 1] - x[size - 2]) * (y[j] - y[size - 2]) >= (
            y[size - 1] - y[size - 2]
        ) * (x[j] - x[size - 2]):
            size -= 1
        x[size], y[size] = x[j], y[j]
        size += 1

    for j in range(1, size):
        after = x[j] / targets + y[j] / nontargets - 1  # P_miss - P_fa
        if after > 0:
            before = x[j - 1] / targets + y[j - 1] / nontargets - 1
            return float((x[j - 1] * after - x[j] * before) / ((after - before) * targets))
    return np.nan
