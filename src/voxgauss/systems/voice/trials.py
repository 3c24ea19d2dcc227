"""The decision rule of `usm`: equations 3 to 6 of Djellali and Laskri."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64

REJECTED = -1000.0  # the score of a claim whose gender clearly differs; all others are higher


class Trials(NamedTuple):
    """Each field is (claims, tests). Scores are mean log-likelihood ratios to `ubm`."""

    client: Float64
    family: Float64  # minus infinity for a client without one
    cohort_mean: Float64
    cohort_spread: Float64
    members: NDArray[np.object_]  # the family's speakers
    ubm: NDArray[np.str_]
    rejected: NDArray[np.bool_]

    @classmethod
    def empty(cls, *shape: int) -> "Trials":
        return cls(
            np.zeros(shape), np.zeros(shape), np.zeros(shape), np.ones(shape),
            np.empty(shape, object), np.empty(shape, "U6"), np.zeros(shape, bool),
        )  # fmt: skip

    def scores(self, usm: bool, t_norm: bool) -> Float64:
        """The client's ratio, or with `usm` the family's where that is higher."""
        scores = np.maximum(self.client, self.family) if usm else self.client
        if t_norm:
            scores = (scores - self.cohort_mean) / self.cohort_spread
        return np.where(self.rejected, REJECTED, np.maximum(scores, REJECTED + 1))

    def decided_by(self) -> NDArray[np.str_]:
        return np.where(
            self.rejected, "gender", np.where(self.client > self.family, "client", "family")
        )


def equal_error_threshold(targets: Float64, nontargets: Float64) -> float:
    """Return the point between two scores where misses and false accepts are nearest to equal."""
    scores = np.unique(np.concatenate([targets, nontargets]))
    scores = scores[scores > REJECTED]
    if len(scores) < 2:
        return 0.0
    between = (scores[:-1] + scores[1:]) / 2
    misses = np.searchsorted(np.sort(targets), between) / len(targets)
    false_accepts = 1 - np.searchsorted(np.sort(nontargets), between) / len(nontargets)
    return float(between[np.abs(misses - false_accepts).argmin()])
