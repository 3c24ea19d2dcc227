"""The decision rule of `usm`: equations 3 to 6 of Djellali and Laskri."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.systems.voice.clients import Family
from voxgauss.systems.voice.gender import Gender

REJECTED = -1000.0  # the score of a claim whose gender clearly differs; all others are higher


class Terms(NamedTuple):
    """What the rule weighs, each (claims, tests). Ratios are means per frame, against `ubm`."""

    client: Float64
    family: Float64  # minus infinity for a client without one
    cohort_mean: Float64
    cohort_spread: Float64
    members: NDArray[np.object_]  # the Family
    ubm: NDArray[np.str_]
    rejected: NDArray[np.bool_]  # by gender; the ratios are then not computed

    def scores(self, usm_rule: bool, t_norm: bool) -> Float64:
        """The client's ratio or, by the USM rule, the family's where that is higher."""
        scores = np.maximum(self.client, self.family) if usm_rule else self.client
        if t_norm:
            scores = (scores - self.cohort_mean) / self.cohort_spread
        return np.where(self.rejected, REJECTED, np.maximum(scores, REJECTED + 1))

    def decided_by(self, usm_rule: bool) -> NDArray[np.str_]:
        by_family = usm_rule & (self.family >= self.client)
        return np.select([self.rejected, by_family], ["gender", "family"], "client")


class UsmDecision(NamedTuple):
    """One claim, and how it was decided."""

    accepted: bool
    score: float
    threshold: float
    decided_by: str  # "client", "family" (the USM) or "gender"
    gender: Gender  # of the test
    ubm: str  # the denominator: "f", "m" or "merged"
    family: Family  # the members of the USM that was tried, if any
    inside: dict[str, bool]  # whether each of the test's F0 to F4 lies in the client's interval

    @property
    def within_intervals(self) -> bool:
        return all(self.inside.values())


def equal_error_threshold(targets: Float64, nontargets: Float64) -> float:
    """Return the point between two scores where misses and false accepts are nearest to equal.

    If gender alone rejected a whole class, return 0: the client and the world are equally likely.
    """
    if not ((targets > REJECTED).any() and (nontargets > REJECTED).any()):
        return 0.0
    scores = np.unique(np.concatenate([targets, nontargets]))
    scores = scores[scores > REJECTED]
    between = np.append((scores[:-1] + scores[1:]) / 2, scores[-1])
    misses = np.searchsorted(np.sort(targets), between) / len(targets)
    false_accepts = 1 - np.searchsorted(np.sort(nontargets), between) / len(nontargets)
    return float(between[np.abs(misses - false_accepts).argmin()])
