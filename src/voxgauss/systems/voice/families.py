"""Djellali and Laskri's two clusterings, on voice vectors scaled by the background's spread."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, Floats
from voxgauss._threads import spans
from voxgauss.gmm.kmeans import kmeans
from voxgauss.systems.voice.vectors import typical

Speaker = TypeVar("Speaker", bound=Hashable)
_SPEAKERS_AT_ONCE = 256


def two_centroids(vectors: Floats, spread: Float64) -> Float64:
    """Algorithm 1: k-means with k = 2. Return (2, 5) in Hz, the lower F0 first; NaN if none."""
    if len(vectors) < 2 or (vectors == vectors[0]).all():
        return np.tile(typical(vectors), (2, 1))
    scaled = vectors / spread
    # Random seeds often give one stray frame a cluster to itself; start along the widest axis.
    variances, axes = np.linalg.eigh(np.cov(scaled.T))
    axis = np.sqrt(variances[-1]) * axes[:, -1]
    centroids, _ = kmeans(scaled, 2, init=scaled.mean(axis=0) + np.outer([-1, 1], axis))
    return centroids[np.argsort(centroids[:, 0], kind="stable")] * spread


def family_centroids(members: Float64) -> Float64:
    """Return the two clusters of Algorithm 2, (2, 5), from the members' centroids, (n, 2, 5)."""
    ways = np.array([members, members[:, ::-1]])
    closer = np.einsum("wnkd,kd->wn", ways, members[0]).argmax(axis=0)
    centroids: Float64 = ways[closer, np.arange(len(members))].mean(axis=0)
    return centroids


def distortions(centroids: Float64, recordings: Sequence[Float64]) -> Float64:
    """Return how far each recording's scaled vectors lie from each pair of scaled centroids.

    That is the sum of squared distances to the nearer centroid: (n, 2, 5) to (n, recordings).
    """
    flat = centroids.reshape(-1, centroids.shape[2])
    norms = (flat**2).sum(axis=1, keepdims=True)
    sums = np.empty((len(centroids), len(recordings)))
    for column, x in enumerate(recordings):
        squares = norms - 2 * flat @ x.T + (x**2).sum(axis=1)
        sums[:, column] = np.minimum(squares[0::2], squares[1::2]).sum(axis=1)
    return sums


def form_families(
    centroids: Mapping[Speaker, Float64], size: int
) -> dict[Speaker, list[tuple[Speaker, ...]]]:
    """Algorithm 2: each speaker founds a family with the `size` - 1 nearest others.

    Two speakers are as far apart as k-means leaves their four scaled centroids when each cluster
    takes one from each: the centroids' squared distances, paired the closer way.

    Returns:
        the families that hold each speaker, their own first. One who is alone, or has no voiced
        speech, is left out.
    """
    speakers = tuple(who for who, pair in centroids.items() if np.isfinite(pair).all())
    if min(size, len(speakers)) < 2:
        return {}
    if size >= len(speakers):
        return {who: [speakers] for who in speakers}
    nearest = _nearest(np.array([centroids[who] for who in speakers]), size)
    founded = [tuple(speakers[i] for i in row) for row in np.sort(nearest).tolist()]
    holding = {founder: [family] for founder, family in zip(speakers, founded, strict=True)}
    for family in founded:
        for member in family:
            if family not in holding[member]:
                holding[member].append(family)
    return holding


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
