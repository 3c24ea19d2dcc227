"""A recording as one long vector: how far it moves each mean of a background model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64, Floats
from voxgauss.gmm.kmeans import kmeans
from voxgauss.gmm.model import GMM

_LLOYD_STEPS = 10
_SOFTNESS = 3.0
_RELEVANCE = 2.0
_LEAST_VARIANCE = 1e-3  # as a share of the feature's own


class Supervectors:
    """MAP shifts s_k = sum_t g_tk (x_t - mean_k) / ((n_k + r) sigma_k), joined over components k.

    The posteriors g_tk, which sum to n_k, come from `aligner`. Its components are wider than their
    clusters, so that a few seconds of speech reach most of them. Each shift is divided by the root
    of its length, so that no one sound outweighs the rest.

    Args:
        means, deviations: (K, D), of the background's frames under those posteriors.
    """

    def __init__(self, aligner: GMM, means: Float64, deviations: Float64) -> None:
        self.aligner, self.means, self.deviations = aligner, means, deviations
        self._offsets = ((means - aligner.means) / deviations).astype(np.float32)
        self._scales = 1 / deviations

    @classmethod
    def fit(cls, frames: Floats, components: int, whitening: float, seed: int) -> "Supervectors":
        """Cluster `frames`, (n, D), after dividing each column by its deviation^whitening."""
        centre, spread = frames.mean(axis=0, dtype=np.float64), frames.std(axis=0, dtype=np.float64)
        scale = np.where(spread > 0, spread, 1) ** whitening
        scaled = ((frames - centre) / scale).astype(np.float32)
        centroids, nearest = kmeans(scaled, components, seed, max_iter=_LLOYD_STEPS)
        within = np.mean((scaled - centroids.astype(np.float32)[nearest]) ** 2, dtype=np.float64)
        variances = np.tile(_SOFTNESS * max(within, _LEAST_VARIANCE) * scale**2, (components, 1))
        aligner = GMM(np.full(components, 1 / components), centre + centroids * scale, variances)
        stats = aligner.stats(frames)
        counts = np.maximum(stats.counts, 1)[:, None]
        offsets = stats.first / counts
        variances = np.maximum(stats.second / counts - offsets**2, _LEAST_VARIANCE * scale**2)
        return cls(aligner, aligner.means + offsets, np.sqrt(variances))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "Supervectors":
        aligner = GMM.from_arrays(arrays, f"{prefix}aligner.")
        return cls(aligner, arrays[f"{prefix}means"], arrays[f"{prefix}deviations"])

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        own = {f"{prefix}means": self.means, f"{prefix}deviations": self.deviations}
        return self.aligner.arrays(f"{prefix}aligner.") | own

    def __call__(self, frames: Floats) -> Float32:
        """(n, D) to (K D,), of length 1."""
        stats = self.aligner.stats(frames, second=False)
        counts = stats.counts.astype(np.float32)
        sums: Float32 = (stats.first * self._scales).astype(np.float32)
        sums -= counts[:, None] * self._offsets
        gains = (counts + _RELEVANCE) ** -P
        energies = np.einsum("kd,kd->k", sums, sums) * gains**2
        evening = (energies + FLOOR * energies.mean() + 1e-20) ** -Q
        length = np.sqrt(np.sum(energies * evening**2)) + 1e-20
        sums *= (gains * evening / length)[:, None]
        return sums.ravel()


P, FLOOR, Q = 0.75, 0.3, 0.35
