"""A mixture's parameters, and the kernel that evaluates them."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, Floats, native, require_finite
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.statistics import Order, Stats

if TYPE_CHECKING:
    from voxgauss._native.mixtures import Kernel

# float32 rounds a term of W x to 6e-8 of its size. Past this size, use float64.
WORST_CONDITIONING = 1000.0
_TERMS_PER_JOB = 2**25
_TERMS_TO_LOAD_FRAME = 256  # what a frame costs whatever the model


class Mixture:
    """Unchecked parameters, as training passes them from step to step. `GMM` is the public face.

    `double` asks for float64 arithmetic; otherwise it is used only where float32 would lose
    accuracy.
    """

    __slots__ = ("_kernels", "covariances", "double", "means", "weights")

    def __init__(
        self, weights: Float64, means: Float64, covariances: Float64, double: bool = False
    ) -> None:
        self.weights, self.means, self.covariances = weights, means, covariances
        self.double = double
        self._kernels: dict[object, Kernel] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights, self.means, self.covariances, self.double)

    @property
    def full(self) -> bool:
        return self.covariances.ndim == 3

    @property
    def order(self) -> Order:
        """The statistics that re-estimate every parameter."""
        return Order.COVARIANCES if self.full else Order.VARIANCES

    @property
    def variances(self) -> Float64:
        """(K, D), for either kind of covariance."""
        return self.covariances.diagonal(axis1=1, axis2=2) if self.full else self.covariances

    @property
    def frames_per_job(self) -> int:
        return _frames_per_job(self.covariances.size)

    def kernel(self, double: bool = False) -> "Kernel":
        """Return the parameters laid out for the kernel build in use."""
        build = kernels()
        module = build.mixtures_double if double or self.double else build.mixtures
        if (kernel := self._kernels.get(module)) is None:
            try:
                kernel = module.Kernel(self.weights, self.means, self.covariances)
            except ArithmeticError as error:
                raise VoxgaussError(str(error)) from None
            if module is build.mixtures and not kernel.conditioning <= WORST_CONDITIONING:
                kernel = self.kernel(double=True)
            self._kernels[module] = kernel
        return kernel

    def kernel_for(self, x: NDArray[Any]) -> "Kernel":
        # Full covariances of float64 data may be too near singular for float32 sums.
        return self.kernel(double=self.full and x.itemsize > 4)

    def score(
        self, x: NDArray[Any], dtype: type, posteriors: bool = False
    ) -> tuple[Floats, Floats]:
        """Return ln p(x), (n,), and the posteriors, (n, K), or (n, 0) if they are not wanted."""
        log_likelihood: Floats = np.empty(len(x), dtype)
        shares: Floats = np.empty((len(x), len(self.means) if posteriors else 0), dtype)
        kernel = self.kernel_for(x)

        def job(rows: slice) -> None:
            kernel.score(native(x[rows]), log_likelihood[rows], shares[rows])
            if not math.isfinite(log_likelihood[rows].min()):
                refuse(x[rows])

        for_spans(job, len(x), self.frames_per_job)
        return log_likelihood, shares

    def label(self, x: NDArray[Any]) -> NDArray[np.intp]:
        """Return the most probable component of each frame, (n,)."""
        labels, kernel = np.empty(len(x), np.intp), self.kernel_for(x)
        for_spans(lambda i: kernel.label(native(x[i]), labels[i]), len(x), self.frames_per_job)
        if (labels < 0).any():
            refuse(x)
        return labels

    def gather(self, x: Floats, weights: Float64 | None, order: Order) -> Stats:
        """Return the statistics of one job's worth of contiguous frames."""
        return gather(self.kernel_for(x), self.means, x, weights, order)


class Centroids(NamedTuple):
    """A mixture that gives each frame wholly to the nearest mean."""

    means: Float64
    double: bool
    variances: Float64 | None = None  # (1, D): the unit of each feature's squared distance

    @property
    def frames_per_job(self) -> int:
        return _frames_per_job(self.means.size // 2 + 1)

    def kernel(self) -> "Kernel":
        module = kernels().mixtures_double if self.double else kernels().mixtures
        kernel: Kernel = module.Kernel(None, self.means, self.variances)
        return kernel

    def gather(self, x: Floats, weights: Float64 | None, order: Order) -> Stats:
        return gather(self.kernel(), self.means, x, weights, order)


def gather(
    kernel: "Kernel", means: Float64, x: Floats, weights: Float64 | None, order: Order
) -> Stats:
    moments = np.zeros((len(means), order.row_length(x.shape[1])))
    if len(x) == 0:
        total = 0.0
    elif weights is None:
        total = kernel.accumulate(x, None, order, moments)
    else:
        scale = float(weights.max()) or 1.0  # so that weights of any size fit in float32
        total = scale * kernel.accumulate(x, weights / scale, order, moments)
        moments *= scale
    if not math.isfinite(total):
        refuse(x)
    return Stats(means, order, moments, total, len(x))


def _frames_per_job(terms: int) -> int:
    """Enough work to hand to a thread, but little enough to interrupt."""
    frames = _TERMS_PER_JOB // (terms + _TERMS_TO_LOAD_FRAME) // 512 * 512
    return max(frames, 2048 if terms < 2**20 else 128)


def refuse(x: NDArray[Any]) -> NoReturn:
    """Say why frames gave no finite result. Kernels let NaN through, which saves a pass."""
    require_finite(x, "the feature array")
    raise VoxgaussError("the features are too large: their squares overflow")
