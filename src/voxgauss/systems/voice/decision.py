"""The decision rule of `usm`: equations 3 to 6 of Djellali and Laskri."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.systems.voice.gender import Gender

REJECTED = -1000.0  # the score of a claim whose gender clearly differs; all others are higher


class Terms(NamedTuple):
    """What the rule weighs, each (claims, tests). Ratios are means per frame."""

    client: Float64  # equations 3 and 4
    family: Float64  # equations 5 and 6; minus infinity for a client without one
    cohort_mean: Float64
    cohort_spread: Float64
    rejected: NDArray[np.bool_]  # by gender; the ratios then mean nothing

    def scores(self, usm_rule: bool, t_norm: bool) -> Float64:
        """The client's ratio or, by the USM rule, the family's where that is higher."""
        scores = np.maximum(self.client, self.family) if usm_rule else self.client
        if t_norm:
            scores = (scores - self.cohort_mean) / self.cohort_spread
        return np.where(self.rejected, REJECTED, np.maximum(scores, REJECTED + 1))

    def decided_by(self, usm_rule: bool) -> NDArray[np.str_]:
        by_family = usm_rule & (self.family >= self.client)
        return np.select([self.rejected, by_family], ["gender", "family"], "client")


@dataclass(frozen=True)
class UsmDecision:
    """One claim, and how it was decided. A rejection is false in an `if`."""

    accepted: bool
    score: float
    threshold: float
    decided_by: str  # "client", "family" (the USM) or "gender"
    gender: Gender  # of the test
    ubm: str  # the denominator: "f", "m" or "merged"
    relatives: tuple[str | int, ...]  # the others in the USM that was tried, as `among` names them
    inside: dict[str, bool]  # whether each of the test's F0 to F4 lies in the client's interval

    @property
    def within_intervals(self) -> bool:
        return all(self.inside.values())

    def __bool__(self) -> bool:
        return self.accepted
