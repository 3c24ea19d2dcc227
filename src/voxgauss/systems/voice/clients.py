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
from voxgauss.systems.voice.families import Families, distortions, two_centroids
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
        known = {model.fingerprint: model for model in roster} if size > 1 else {}
        enrolled = self._cluster(known, size)
        found = []
        for model in claimed:
            if known and model.fingerprint not in known:
                found.append(
                    self._cluster({**known, model.fingerprint: model}, size).holding(model)
                )
            else:
                found.append(enrolled.holding(known[model.fingerprint]) if known else [])
        return found

    def ratios(
        self,
        claimed: Sequence[SpeakerModel],
        families: Sequence[list[Family]],
        features: Sequence[Features],
        family_prior: bool,
    ) -> Ratios:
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

    def _centroids(self, model: SpeakerModel) -> Float64:
        scaled: Float64 = model.arrays["centroids"] / self.spread
        return scaled

    def _cluster(self, roster: dict[str, SpeakerModel], size: int) -> Families[SpeakerModel]:
        in_any_order = [roster[fingerprint] for fingerprint in sorted(roster)]
        return Families({model: self._centroids(model) for model in in_any_order}, size)

    def _distances(self, families: Sequence[Family], features: Sequence[Features]) -> Float64:
        pooled = (
            np.concatenate([self._centroids(model) for model in family]) for family in families
        )
        centroids = np.reshape(
            [two_centroids(points) for points in pooled], (-1, 2, len(self.spread))
        )
        return distortions(centroids, [voice_in(part).vectors / self.spread for part in features])
