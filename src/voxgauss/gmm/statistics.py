"""Sufficient statistics: a value that adds."""

import enum

import numpy as np

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError


class Order(enum.IntEnum):
    """How much the statistics can estimate."""

    MEANS = 1
    VARIANCES = 2
    COVARIANCES = 3

    def row_length(self, dims: int) -> int:
        return 1 + dims + (0, dims, dims * dims)[self - 1]


class Stats:
    """What frames x_t with posteriors g_tk tell a mixture. Those of one model add with `+`.

    Moments are taken about the model's own means, so that nothing cancels.

    Attributes:
        origin: (K, D), those means.
        moments: (K, ...), `counts`, `first` and `second` side by side.
        log_likelihood: sum_t ln p(x_t).
        n_frames: the number of frames, whatever their weights.
    """

    __slots__ = ("log_likelihood", "moments", "n_frames", "order", "origin")

    def __init__(
        self,
        origin: Float64,
        order: Order,
        moments: Float64,
        log_likelihood: float = 0.0,
        n_frames: int = 0,
    ) -> None:
        self.origin, self.order, self.moments = origin, order, moments
        self.log_likelihood, self.n_frames = log_likelihood, n_frames

    @property
    def counts(self) -> Float64:
        """(K,): sum_t g_tk."""
        return self.moments[:, 0]

    @property
    def first(self) -> Float64:
        """(K, D): sum_t g_tk (x_t - mean_k)."""
        return self.moments[:, 1 : 1 + self.origin.shape[1]]

    @property
    def second(self) -> Float64:
        """(K, D) or (K, D, D): sum_t g_tk (x_t - mean_k)^2, or the outer products."""
        components, dims = self.origin.shape
        if self.order == Order.MEANS:
            raise VoxgaussError("these statistics were gathered without second moments")
        second = self.moments[:, 1 + dims :]
        return second if self.order == Order.VARIANCES else second.reshape(components, dims, dims)

    def require_origin(self, means: Float64) -> None:
        """Raise unless the statistics were gathered with a model of these means."""
        if means is not self.origin and not np.array_equal(means, self.origin):
            raise VoxgaussError("these statistics were gathered with another model")

    def __add__(self, other: "Stats") -> "Stats":
        if not isinstance(other, Stats):
            return NotImplemented
        other.require_origin(self.origin)
        if other.order != self.order:
            raise VoxgaussError("these statistics hold different moments and cannot be added")
        return Stats(
            self.origin,
            self.order,
            self.moments + other.moments,
            self.log_likelihood + other.log_likelihood,
            self.n_frames + other.n_frames,
        )

    def __radd__(self, other: int) -> "Stats":
        return self if other == 0 else NotImplemented  # so that sum() works

    def __repr__(self) -> str:
        return f"<Stats of {self.n_frames} frames for {len(self.origin)} components>"
