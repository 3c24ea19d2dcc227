"""Djellali and Laskri's two clusterings, on voice vectors scaled by the background's spread."""

from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss._threads import spans
from voxgauss.gmm.kmeans import kmeans

Speaker = TypeVar("Speaker", bound=Hashable)
_SPEAKERS_AT_ONCE = 256


def two_centroids(vectors: Float64) -> Float64:
    """Algorithm 1: k-means with k = 2. Return (2, 5), the lower F0 first; NaN for no vectors."""
    if len(vectors) < 2:
        return np.tile(vectors if len(vectors) else np.full(vectors.shape[1], np.nan), (2, 1))
    centroids, _ = kmeans(vectors, 2)
    return centroids[np.argsort(centroids[:, 0], kind="stable")]


def distortions(centroids: Float64, recordings: Sequence[Float64]) -> Float64:
    """Return how far each recording's vectors lie from each set of centroids.

    That is the sum of squared distances to the nearer centroid: (n, 2, 5) to (n, recordings).
    """
    flat = centroids.reshape(-1, centroids.shape[2])
    norms = (flat**2).sum(axis=1, keepdims=True)
    sums = np.empty((len(centroids), len(recordings)))
    for column, x in enumerate(recordings):
        squares = norms - 2 * flat @ x.T + (x**2).sum(axis=1)
        sums[:, column] = np.minimum(squares[0::2], squares[1::2]).sum(axis=1)
    return sums


class Families(Generic[Speaker]):
    """Algorithm 2: each speaker founds a family with the `size` - 1 nearest others.

    The distance between two speakers is that between their centroids, paired the closer way.

    Args:
        centroids: (2, 5) for each speaker of one gender.
    """

    def __init__(self, centroids: dict[Speaker, Float64], size: int) -> None:
        self._centroids = {who: pair for who, pair in centroids.items() if np.isfinite(pair).all()}
        self._holding: dict[Speaker, list[tuple[Speaker, ...]]] = {}
        speakers = tuple(self._centroids)
        if min(size, len(speakers)) < 2:
            return
        if size >= len(speakers):
            self._holding = dict.fromkeys(speakers, [speakers])  # noqa: RUF024 (never changed)
            return
        nearest = _nearest(np.array(list(self._centroids.values())), size)
        founded = [tuple(speakers[i] for i in sorted(row)) for row in nearest]
        self._holding = {
            founder: [family] for founder, family in zip(speakers, founded, strict=True)
        }
        for family in founded:
            for member in family:
                if family not in self._holding[member]:
                    self._holding[member].append(family)

    def holding(self, speaker: Speaker) -> list[tuple[Speaker, ...]]:
        """Return the families that hold `speaker`, their own first. A lone speaker has none."""
        return self._holding.get(speaker, [])


def _nearest(centroids: Float64, size: int) -> NDArray[np.intp]:
    """Return each speaker's `size` nearest speakers, counting themself."""
    straight, crossed = (pairs.reshape(len(pairs), -1) for pairs in (centroids, centroids[:, ::-1]))
    norms = (straight**2).sum(axis=1)
    nearest = np.empty((len(centroids), size), np.intp)
    for rows in spans(len(centroids), _SPEAKERS_AT_ONCE):
        distances = norms - 2 * np.maximum(straight[rows] @ straight.T, straight[rows] @ crossed.T)
        np.fill_diagonal(distances[:, rows], -np.inf)
        nearest[rows] = np.argpartition(distances, size - 1)[:, :size]
    return nearest
