"""The clients of one UBM: their models, their families' models, and their trials."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.systems.recordings import Features
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.systems.voice.families import distortions, form_families, two_centroids
from voxgauss.systems.voice.front_end import voice_in

Family: TypeAlias = tuple[SpeakerModel, ...]


class Ratios(NamedTuple):
    """Log-likelihood ratios to the clients' own UBM, each (claims, tests)."""

    client: Float64
    family: Float64  # of the family nearest to the test; minus infinity if there is none
    members: NDArray[np.object_]  # that Family


class World(NamedTuple):
    """A UBM, by the name under which speakers keep their statistics for it."""

    name: str
    ubm: GMM
    relevance: float
    spread: Float64

    def adapted(self, moments: Float64, prior: GMM | None = None) -> GMM:
        """Equation 1: mean = a E[x] + (1 - a) prior mean, where a = n / (n + relevance)."""
        stats = Stats(self.ubm.means, Order.MEANS, moments.copy())
        if prior:
            stats.first[:] += self.relevance * (prior.means - self.ubm.means)
        return self.ubm.adapt(stats, self.relevance)

    def families(
        self, claimed: Sequence[SpeakerModel], roster: Sequence[SpeakerModel], size: int
    ) -> list[list[Family]]:
        """Return the families that hold each claimed speaker, whoever else is claimed."""
        if size < 2 or not roster:
            return [[] for _ in claimed]
        known = {model.fingerprint: model for model in roster}
        enrolled = self._cluster(known, size)
        return [
            enrolled.get(known[model.fingerprint], [])
            if model.fingerprint in known
            else self._cluster({**known, model.fingerprint: model}, size).get(model, [])
            for model in claimed
        ]

    def ratios(
        self,
        claimed: Sequence[SpeakerModel],
        families: Sequence[list[Family]],
        features: Sequence[Features],
        family_prior: bool,
    ) -> Ratios:
        """With `family_prior`, a client adapts from the model of the family that they founded."""
        distinct = list(dict.fromkeys(family for own in families for family in own))
        place = {family: row for row, family in enumerate(distinct)}
        universal = [self.adapted(self._pooled(family)) for family in distinct]
        clients = [
            self.adapted(
                self._pooled([model]), universal[place[own[0]]] if own and family_prior else None
            )
            for model, own in zip(claimed, families, strict=True)
        ]
        scores = llr(self.ubm, [*universal, *clients], [part.frames for part in features])
        client = scores[len(universal) :]
        ratios = Ratios(client, np.full_like(client, -np.inf), np.empty(client.shape, object))
        ratios.members.fill(())
        distances = self._distances(distinct, features)
        members = np.fromiter(distinct, object, len(distinct))
        for row, own in enumerate(families):
            if own:
                rows = np.array([place[family] for family in own])
                nearest = rows[distances[rows].argmin(axis=0)]
                ratios.family[row] = scores[nearest, np.arange(len(features))]
                ratios.members[row] = members[nearest]
        return ratios

    def _pooled(self, speakers: Sequence[SpeakerModel]) -> Any:
        return sum(model.arrays[f"moments.{self.name}"] for model in speakers)

    def _cluster(
        self, roster: dict[str, SpeakerModel], size: int
    ) -> dict[SpeakerModel, list[Family]]:
        ordered = [roster[fingerprint] for fingerprint in sorted(roster)]  # as the user's may vary
        return form_families({who: who.arrays["centroids"] / self.spread for who in ordered}, size)

    def _distances(self, families: Sequence[Family], features: Sequence[Features]) -> Float64:
        pooled = (np.vstack([who.arrays["centroids"] for who in family]) for family in families)
        centroids = np.array([two_centroids(points, self.spread) for points in pooled])
        tests = [voice_in(part).vectors / self.spread for part in features]
        return distortions(centroids.reshape(-1, 2, len(self.spread)) / self.spread, tests)
