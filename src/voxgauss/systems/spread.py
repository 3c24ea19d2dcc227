"""A speaker's frames as a count, a mean and a scatter, which more speech can add to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.gmm.frames import LocalFrames
from voxgauss.gmm.mixture import Centroids
from voxgauss.gmm.statistics import Order
from voxgauss.io.archive import Arrays
from voxgauss.subspace import scatter


class Spread(NamedTuple):
    n_frames: int
    mean: Float64  # (D,)
    scatter: Float64  # (D, D): the sum of (x - mean)(x - mean)'

    @classmethod
    def of(cls, utterances: Sequence[Floats], mean: str = "pooled") -> "Spread":
        frames = LocalFrames(utterances)
        origin = frames.read(slice(0, 1)).astype(np.float64)
        stats = frames.stats(Centroids(origin, double=True), Order.COVARIANCES)
        shift = stats.first[0] / frames.n
        if mean == "matrix" and len(utterances) > 1:  # a lone utterance equals its mean matrix
            phi = scatter(utterances, mean) * len(utterances)
        else:
            phi = stats.second[0] - frames.n * (shift[:, None] * shift)
        return cls(frames.n, origin[0] + shift, phi)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Spread":
        return cls(int(arrays["n_frames"]), arrays["frame_mean"], arrays["scatter"])

    def arrays(self) -> Arrays:
        return {
            "n_frames": np.array(self.n_frames),
            "frame_mean": self.mean,
            "scatter": self.scatter,
        }

    def joined(self, other: "Spread") -> "Spread":
        n, gap = self.n_frames + other.n_frames, other.mean - self.mean
        between = np.outer(gap, gap) * (self.n_frames * other.n_frames / n)
        return Spread(
            n, self.mean + gap * (other.n_frames / n), self.scatter + other.scatter + between
        )

    def uncentred(self) -> Float64:
        return self.scatter + self.n_frames * np.outer(self.mean, self.mean)
