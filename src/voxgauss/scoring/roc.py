"""The ROC and its convex hull, from which the metrics that ignore calibration follow."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Floats, as_numbers, native, require_finite
from voxgauss._threads import in_threads
from voxgauss.errors import VoxgaussError

_SORT_SIDE_BY_SIDE = 100_000
_BLOCK = 128  # thresholds that one bound can rule out together


class Point(NamedTuple):
    """The errors at one threshold."""

    misses: int
    false_accepts: int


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


class Roc:
    """The errors at each threshold, counted only where a search needs them.

    The best threshold for any costs is a target's score or rejects all, so a threshold is named
    by its number of misses. Within a run of ties, all but the first overstate their misses and
    are never the cheapest.
    """

    def __init__(self, target_scores: ArrayLike, nontarget_scores: ArrayLike) -> None:
        classes = as_scores(target_scores, nontarget_scores)
        dtype = np.result_type(*classes)
        run = in_threads if min(map(len, classes)) > _SORT_SIDE_BY_SIDE else map
        self._targets, self._nontargets = run(
            np.sort, [scores.astype(dtype, copy=False) for scores in classes]
        )
        self.targets, self.nontargets = map(len, classes)
        self._marks = np.r_[0 : self.targets : _BLOCK, self.targets]
        self._at_marks = self._false_accepts(self._marks)

    def cheapest(self, miss_cost: float, fa_cost: float) -> Point:
        """Return the point with the least miss_cost * misses + fa_cost * false accepts."""
        marks, at_marks = self._marks, self._at_marks
        costs = miss_cost * marks + fa_cost * at_marks
        best = costs.argmin()
        # No point in a block has fewer misses than its start, or fewer false accepts than its end.
        hopeful = marks[:-1][miss_cost * marks[:-1] + fa_cost * at_marks[1:] < costs[best]]
        misses = np.append(marks[best], hopeful[:, None] + np.arange(_BLOCK))
        false_accepts = self._false_accepts(misses)
        best = (miss_cost * misses + fa_cost * false_accepts).argmin()
        return Point(int(misses[best]), int(false_accepts[best]))

    def hull(
        self, wanted: Callable[[Point, Point], bool] = lambda left, right: True
    ) -> Iterator[tuple[Point, Point]]:
        """Yield the edges of the convex hull, from accept-all to reject-all (Quickhull).

        The arc between two vertices is explored only if it is `wanted`.
        """
        pending = [(Point(0, self.nontargets), Point(self.targets, 0))]
        while pending:
            left, right = pending.pop()
            if not wanted(left, right):
                continue
            fall, run = left.false_accepts - right.false_accepts, right.misses - left.misses
            point = self.cheapest(fall, run)
            if fall * (point.misses - left.misses) < run * (
                left.false_accepts - point.false_accepts
            ):
                pending += [(point, right), (left, point)]
            else:
                yield left, right

    def _false_accepts(self, misses: NDArray[np.int64]) -> NDArray[np.int64]:
        rejected = np.searchsorted(self._nontargets, self._targets.take(misses, mode="clip"))
        return np.where(misses < self.targets, self.nontargets - rejected, 0)
