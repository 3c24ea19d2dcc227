"""The ROC and its convex hull, from which the metrics that ignore calibration follow."""

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float64, Floats, as_numbers, native, require_finite
from voxgauss._threads import in_threads
from voxgauss.errors import VoxgaussError

_SORT_SIDE_BY_SIDE = 100_000


def as_class_scores(scores: ArrayLike, name: str) -> Floats:
    """Return the scores of one class of trials as a flat, finite array that is not empty."""
    array: Floats = native(as_numbers(scores, f"{name} scores")).ravel()
    if not array.size:
        raise VoxgaussError(f"there are no {name} scores")
    require_finite(array, f"the array of {name} scores")
    return array


def as_scores(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> tuple[Floats, Floats]:
    """Return both classes of scores, checked."""
    return as_class_scores(target_scores, "target"), as_class_scores(nontarget_scores, "non-target")


def corners(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> tuple[Float64, Float64]:
    """Return (P_miss, P_fa) at each threshold that could be the best for some costs.

    They run from accept-all to reject-all. Only the scores of the smaller class need be tried,
    since between two of them one error rate is constant and the other moves one way.
    """
    classes = as_scores(target_scores, nontarget_scores)
    run = in_threads if min(map(len, classes)) > _SORT_SIDE_BY_SIDE else map
    targets, nontargets = run(np.sort, classes)
    if len(targets) <= len(nontargets):
        misses = np.flatnonzero(np.r_[True, targets[1:] != targets[:-1]])
        rejected = np.searchsorted(nontargets, targets[misses])
    else:
        rejected = np.flatnonzero(np.r_[nontargets[1:] != nontargets[:-1], True]) + 1
        misses = np.searchsorted(targets, nontargets[rejected - 1], "right")
    p_fa = (len(nontargets) - rejected) / len(nontargets)
    return np.r_[0.0, misses / len(targets), 1.0], np.r_[1.0, p_fa, 0.0]


def convex_hull(p_miss: Float64, p_fa: Float64) -> tuple[Float64, Float64]:
    """Return the vertices of the lower convex hull of `corners`, in the same order (Quickhull)."""
    vertices, pending = [0], [(0, len(p_miss) - 1)]
    while pending:
        first, last = pending.pop()
        inside = slice(first + 1, last)
        run, fall = p_miss[last] - p_miss[first], p_fa[first] - p_fa[last]
        cost = fall * p_miss[inside] + run * p_fa[inside]
        if cost.size and cost[lowest := int(cost.argmin())] < (
            fall * p_miss[first] + run * p_fa[first]
        ):
            pending += [(first + 1 + lowest, last), (first, first + 1 + lowest)]
        else:
            vertices.append(last)
    return p_miss[vertices], p_fa[vertices]


def equal_error(p_miss: Float64, p_fa: Float64) -> float:
    """Return the rate at which a curve from (0, 1) to (1, 0) has P_miss = P_fa."""
    return float(np.interp(0.0, p_miss - p_fa, p_miss))
