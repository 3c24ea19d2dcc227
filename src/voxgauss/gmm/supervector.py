"""A recording as one long vector: how far it moves each mean of a background model."""

import numpy as np

from voxgauss._checks import Float32, Floats
from voxgauss.gmm.model import GMM


class Supervectors:
    """v_k = sqrt(w_k) (adapted mean_k - mean_k) / sigma_k, joined over the components k.

    With this scale, half the squared distance between two vectors bounds the divergence between
    their adapted mixtures (Campbell, Sturim and Reynolds, 2006).
    """

    def __init__(self, ubm: GMM, relevance: float) -> None:
        self.ubm, self.relevance = ubm, relevance
        self.width = ubm.means.size
        self._scale = np.sqrt(ubm.weights[:, None] / ubm.covariances)

    def __call__(self, frames: Floats) -> Float32:
        """(n, D) to (K D,)."""
        stats = self.ubm.stats(frames, second=False)
        shifts = stats.first / (stats.counts[:, None] + self.relevance)
        return (shifts * self._scale).astype(np.float32).ravel()
