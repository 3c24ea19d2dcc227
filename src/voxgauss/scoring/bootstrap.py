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
from voxgauss._threads import in_threads
from voxgauss.errors import VoxgaussError
from voxgauss.scoring.roc import as_scores, convex_hull, equal_error


def eer_interval(
    scores: ArrayLike,
    targets: ArrayLike,
    claimed: ArrayLike,
    actual: ArrayLike,
    confidence: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> tuple[float, float]:
    """Return the percentile interval of the EER, as fractions. Needs the `numba` extra.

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
    weigh = _compiled()

    def resampled_eer(draw: int) -> float:
        drawn = np.random.default_rng([seed, draw]).integers(len(names), size=len(names))
        weights = np.bincount(drawn, minlength=len(names)).astype(np.float64)
        counts = np.zeros((2, len(thresholds) + 1))
        weigh(passed, is_target, first, second, weights, counts)
        return _eer_of_counts(counts)

    whole(seed, "seed", 0)
    rates = np.fromiter(in_threads(resampled_eer, range(whole(resamples, "resamples"))), float)
    if np.isnan(rates).all():
        raise VoxgaussError("too few speakers to resample")
    low, high = np.nanquantile(rates, [tail, 1 - tail])
    return float(low), float(high)


def _weigh(
    passed: NDArray[np.int32],
    is_target: NDArray[np.bool_],
    first: NDArray[np.int32],
    second: NDArray[np.int32],
    weights: Float64,
    counts: Float64,
) -> None:
    """Add each trial's weight to counts[its class, the number of thresholds that it passes]."""
    for trial in range(len(passed)):
        weight = weights[first[trial]]
        if is_target[trial]:
            counts[1, passed[trial]] += weight
        else:
            counts[0, passed[trial]] += weight * weights[second[trial]]


@functools.cache
def _compiled() -> Callable[..., Any]:
    try:
        import numba
    except ImportError as error:
        raise VoxgaussError(
            "a confidence interval needs Numba: pip install 'voxgauss[report]'"
        ) from error
    kernel: Callable[..., Any] = numba.njit(nogil=True)(_weigh)
    return kernel


def _eer_of_counts(counts: Float64) -> float:
    """Return the EER of `_weigh`'s counts; NaN if the draw left a class empty."""
    rejected = np.cumsum(counts, axis=1)
    if not rejected[:, -1].all():
        return np.nan
    nontargets, targets = rejected / rejected[:, -1:]
    return equal_error(*convex_hull(np.r_[0.0, targets], np.r_[1.0, 1 - nontargets]))
