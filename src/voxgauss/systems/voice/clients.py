"""The clients of one UBM: their models, their families' models, and their trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from voxgauss._checks import Float64
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.systems.recordings import Features
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.systems.voice.families import distortions, family_centroids, form_families
from voxgauss.systems.voice.front_end import voice_in
from voxgauss.systems.voice.settings import UsmSettings

Family: TypeAlias = tuple[SpeakerModel, ...]


@dataclass(frozen=True)
class World:
    """A UBM, by the name under which speakers keep their statistics for it."""

    name: str
    ubm: GMM
    spread: Float64  # (5,): what voice vectors are divided by
    settings: UsmSettings

    def adapted(self, moments: Float64, prior: GMM | None = None) -> GMM:
        """Equations 1 and 2: mean = a E[x] + (1 - a) prior mean, where a = n / (n + relevance)."""
        stats = Stats(self.ubm.means, Order.MEANS, moments.copy())
        if prior:  # as if `relevance` frames had pulled the UBM's means to the prior's
            stats.first[:] += self.settings.relevance * (prior.means - self.ubm.means)
        return self.ubm.adapt(stats, self.settings.relevance)

    def families(
        self, claimed: Sequence[SpeakerModel], roster: Sequence[SpeakerModel]
    ) -> list[list[Family]]:
        """Return the families that hold each claimed speaker, whoever else is claimed."""
        if self.settings.members < 2:
            return [[] for _ in claimed]
        known = {model.fingerprint: model for model in roster}
        enrolled = self._cluster(known)
        return [
            enrolled.get(known[model.fingerprint], [])
            if model.fingerprint in known
            else self._cluster({**known, model.fingerprint: model}).get(model, [])
            for model in claimed
        ]

    def distances(self, families: Sequence[Family], tests: Sequence[Features]) -> Float64:
        """Return how far each test's voice vectors lie from each family: (families, tests)."""
        centroids = [family_centroids(np.array(list(map(self._centroids, f)))) for f in families]
        scaled = [voice_in(test).vectors / self.spread for test in tests]
        return distortions(np.array(centroids), scaled)

    def ratios(
        self,
        claimed: Sequence[SpeakerModel],
        roster: Sequence[SpeakerModel],
        tests: Sequence[Features],
    ) -> tuple[Float64, Float64]:
        """Return log-likelihood ratios to this UBM, each (claims, tests).

        The first are the clients' own. The second are those of the client's family that is nearest
        to the test, or minus infinity for a client without a family.
        """
        families = self.families(claimed, roster)
        distinct = list(dict.fromkeys(family for own in families for family in own))
        universal = {family: self.adapted(self._pooled(family)) for family in distinct}
        from_family = self.settings.prior == "family"
        clients = [
            self.adapted(self._pooled([model]), universal[own[0]] if own and from_family else None)
            for model, own in zip(claimed, families, strict=True)
        ]
        scores = llr(self.ubm, [*universal.values(), *clients], [test.frames for test in tests])
        of_family = np.full((len(claimed), len(tests)), -np.inf)
        if distinct:
            distances = self.distances(distinct, tests)
            place = {family: row for row, family in enumerate(distinct)}
            for claim, own in enumerate(families):
                if own:
                    rows = np.array([place[family] for family in own])
                    nearest = rows[distances[rows].argmin(axis=0)]
                    of_family[claim] = scores[nearest, np.arange(len(tests))]
        return scores[len(distinct) :], of_family

    def _pooled(self, speakers: Sequence[SpeakerModel]) -> Float64:
        moments: Float64 = np.sum([who.arrays[f"moments.{self.name}"] for who in speakers], axis=0)
        return moments

    def _centroids(self, speaker: SpeakerModel) -> Float64:
        scaled: Float64 = speaker.arrays["centroids"] / self.spread
        return scaled

    def _cluster(self, roster: dict[str, SpeakerModel]) -> dict[SpeakerModel, list[Family]]:
        ordered = [roster[fingerprint] for fingerprint in sorted(roster)]  # as the user's may vary
        return form_families({who: self._centroids(who) for who in ordered}, self.settings.members)
