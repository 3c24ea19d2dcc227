"""A recording as one long vector: how far it moves each mean of a background model."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64, Floats
from voxgauss._native import Build, kernels
from voxgauss.errors import VoxgaussError

if TYPE_CHECKING:
    from voxgauss._native.supervectors import Encoder

_PARAMETERS = ("centre", "scale", "centroids", "means", "deviations")
_LLOYD_STEPS = 10
_SOFTNESS = 3.0
_LEAST_VARIANCE = 1e-3


class Supervectors:
    """Soft clusters of frames y = (x - centre) / scale, and the vectors that they give.

    A frame's posteriors are g_tk ~ exp(-|y_t - centroid_k|^2 / 2), and sum over time to n_k. The
    vector joins the shifts of the means, like MAP's but evened out so that no one sound outweighs
    the rest, and has length 1:

        s_k = sum_t g_tk (y_t - mean_k) / deviation_k / (n_k + 2)^0.75
        v_k ~ s_k / (|s_k|^2 + 0.3 mean_j |s_j|^2)^0.35

    Args:
        centre, scale: (D,).
        centroids: (K, D).
        means, deviations: (K, D), of the background's frames under those posteriors.
    """

    def __init__(
        self,
        centre: Float64,
        scale: Float64,
        centroids: Float64,
        means: Float64,
        deviations: Float64,
    ) -> None:
        shapes = {centroids.shape, means.shape, deviations.shape}
        if shapes != {(len(means), len(centre))} or not means.size:
            raise VoxgaussError("the model's clusters are damaged: their arrays do not fit")
        self.centre, self.scale, self.centroids = centre, scale.reshape(centre.shape), centroids
        self.means, self.deviations = means, deviations
        self._kernels: dict[Build, Encoder] = {}

    @classmethod
    def fit(cls, frames: Floats, components: int, whitening: float, seed: int) -> "Supervectors":
        """Cluster `frames`, (n, D), after dividing each column by its deviation^whitening.

        Components get three times their clusters' variance, so that a few seconds of speech reach
        most of them.
        """
        from voxgauss.gmm.frames import as_local
        from voxgauss.gmm.kmeans import kmeans, spread
        from voxgauss.gmm.model import GMM

        centre, variance = spread(as_local(frames))
        scale = np.where(variance > 0, variance, 1) ** (whitening / 2)
        y = ((frames - centre) / scale).astype(np.float32)
        centroids, nearest = kmeans(y, components, seed, max_iter=_LLOYD_STEPS)
        within = float(np.mean((y - centroids.astype(np.float32)[nearest]) ** 2))
        width = math.sqrt(_SOFTNESS * max(within, _LEAST_VARIANCE))
        clusters = GMM(
            np.full(components, 1 / components), centroids, np.full_like(centroids, width**2)
        )
        stats = clusters.stats(y)
        counts = np.maximum(stats.counts, 1)[:, None]
        offsets = stats.first / counts
        deviations = np.sqrt(np.maximum(stats.second / counts - offsets**2, _LEAST_VARIANCE))
        means = centroids + offsets
        return cls(centre, scale * width, centroids / width, means / width, deviations / width)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "Supervectors":
        return cls(*(arrays[prefix + name] for name in _PARAMETERS))

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {prefix + name: getattr(self, name) for name in _PARAMETERS}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.arrays("").values())

    def __call__(self, recordings: Iterable[Floats], count: int) -> Float32:
        """Return (count, D K), for that many C-contiguous arrays (n, D)."""
        vectors, kernel = np.empty((count, self.means.size), np.float32), self._kernel()
        for frames, vector in zip(recordings, vectors, strict=True):
            if frames.shape[1] != len(self.centre):
                raise VoxgaussError(f"expected {len(self.centre)} columns, not {frames.shape[1]}")
            if not math.isfinite(kernel.run(frames, vector)):
                raise VoxgaussError("the features are too large: their squares overflow")
        return vectors

    def _kernel(self) -> "Encoder":
        build = kernels()
        if build not in self._kernels:
            biases = -0.5 * np.sum(self.centroids**2, axis=1)
            slopes = np.vstack([self.centroids.T, biases]) / math.log(2)
            self._kernels[build] = build.supervectors.Encoder(
                self.centre, self.scale, slopes, self.means.T, self.deviations.T
            )
        return self._kernels[build]
