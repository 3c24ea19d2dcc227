"""Score normalisation against a cohort of other speakers.

Scores are (M, T): M models by T tests. `model_cohort` (M, C) holds each model's scores on C cohort
recordings, and `test_cohort` (C, T) the scores of C cohort models on each test.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float64, as_finite, require_finite, whole
from voxgauss.errors import VoxgaussError

Moments: TypeAlias = tuple[Float64, Float64]  # means and standard deviations

# A cohort whose scores are all alike gives no scale; this keeps the result finite.
_SMALLEST_SPREAD = 1e-12


def z_norm(scores: ArrayLike, model_cohort: ArrayLike) -> Float64:
    """Return (score - mean) / deviation, with the moments of each model's cohort scores."""
    return standardize(scores, models=cohort_moments(model_cohort, 1))


def t_norm(scores: ArrayLike, test_cohort: ArrayLike) -> Float64:
    """Return (score - mean) / deviation, with the moments of each test's cohort scores."""
    return standardize(scores, tests=cohort_moments(test_cohort, 0))


def s_norm(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike) -> Float64:
    """Return the mean of `z_norm` and `t_norm`."""
    return as_norm(scores, model_cohort, test_cohort, None)


def as_norm(
    scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, top: int | None = 100
) -> Float64:
    """Return adaptive S-norm: `s_norm` on the `top` cohort scores of each model and each test."""
    return standardize(
        scores, cohort_moments(model_cohort, 1, top), cohort_moments(test_cohort, 0, top)
    )


def cohort_moments(cohort_scores: ArrayLike, axis: int, top: int | None = None) -> Moments:
    """Return the mean and standard deviation along `axis`, of the `top` highest scores if given."""
    cohort = np.moveaxis(as_finite(cohort_scores, "the cohort's scores", 2), axis, 1)
    size = cohort.shape[1]
    if size < 2:
        raise VoxgaussError(f"a cohort needs at least 2 members, not {size}")
    if top is not None and (kept := whole(top, "top", 2)) < size:
        cohort = np.partition(cohort, size - kept, axis=1)[:, -kept:]
    with np.errstate(all="ignore"):
        spread = cohort.std(axis=1)
    require_finite(spread, "the spread of the cohort's scores")
    return cohort.mean(axis=1), np.maximum(spread, _SMALLEST_SPREAD)


def standardize(
    scores: ArrayLike, models: Moments | None = None, tests: Moments | None = None
) -> Float64:
    """Apply `cohort_moments` of the models (Z-norm), of the tests (T-norm), or both (S-norm)."""
    raw = as_finite(scores, "scores (models x tests)", 2)
    sides = [
        _standardized(raw, moments, axis)
        for axis, moments in enumerate([models, tests])
        if moments is not None
    ]
    return (sides[0] + sides[1]) / 2 if len(sides) == 2 else sides[0] if sides else raw


def _standardized(scores: Float64, moments: Moments, axis: int) -> Float64:
    mean, spread = (np.expand_dims(moment, 1 - axis) for moment in moments)
    if mean.size != scores.shape[axis]:
        side = ("models", "tests")[axis]
        raise VoxgaussError(
            f"the scores have {scores.shape[axis]} {side}, but the cohort's scores have {mean.size}"
        )
    with np.errstate(all="ignore"):
        result: Float64 = (scores - mean) / spread
    require_finite(result, "the normalised scores")
    return result
