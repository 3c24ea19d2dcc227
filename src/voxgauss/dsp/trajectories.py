"""Operations along time on features of shape (n, D): derivatives and channel compensation."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float32, Floats, as_frames, native, number, require_finite, whole
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.errors import VoxgaussError

_LARGEST = 1e33  # leaves float32 room for the sums of the widest derivative
_WARPED_FRAMES_PER_JOB = 1024


def add_deltas(features: ArrayLike, order: int = 2, width: int = 2) -> Float32:
    """Append `order` derivatives, each the slope of the one before: (n, (order + 1) D).

    d[t] = sum_k k (c[t + k] - c[t - k]) / (2 sum_k k^2) for k = 1..width; the end frames repeat.
    """
    x = _checked(features)
    n, dims = x.shape
    out = np.empty((n, (whole(order, "order", 0, 8) + 1) * dims), np.float32)
    out[:, :dims] = _narrowed_differences(x)
    kernels().spectral.deltas(out, dims, whole(width, "width", 1, 100))
    if x.dtype == np.float64:
        out[:, :dims] = native(x, np.float32)
    return out


def normalize(features: ArrayLike, variance: bool = False, window: int | None = None) -> Float32:
    """Subtract each column's mean and, with `variance`, divide by its standard deviation.

    Args:
        window: use this many frames around each frame, not the whole recording. At the ends
            the window slides inward. A constant column becomes 0.
    """
    x = _checked(features)
    span = len(x) if window is None else min(whole(window, "window"), len(x))
    out = np.empty(x.shape, np.float32)
    kernels().spectral.normalize(x, span, bool(variance), out)
    return out


def warp(features: ArrayLike, window: int = 301) -> Float32:
    """Map each value to the normal quantile of its rank among `window` frames around it.

    y = Phi^-1((rank - 1/2) / window), with tied values sharing their mean rank (Pelecanos and
    Sridharan's feature warping).
    """
    x = _checked(features)
    narrow = x if x.dtype == np.float32 else normalize(x)
    quantiles = _normal_quantiles(min(whole(window, "window", 1, 100_000), len(x)))
    out = np.empty(x.shape, np.float32)
    kernel = kernels().spectral.warp
    for_spans(lambda t: kernel(narrow, t.start, quantiles, out[t]), len(x), _WARPED_FRAMES_PER_JOB)
    return out


def rasta(features: ArrayLike, pole: float = 0.98) -> Float32:
    """Band-pass each column with 0.1 (2 + z^-1 - z^-3 - 2 z^-4) / (1 - pole z^-1).

    The filter starts as if the first frame had always been there, so a constant gives 0.
    """
    x = _narrowed_differences(_checked(features))
    out = np.empty(x.shape, np.float32)
    kernels().spectral.rasta(x, number(pole, "pole", 0, 1), out)
    return out


def _checked(features: ArrayLike) -> Floats:
    x = native(as_frames(features))
    if x.size and not -_LARGEST < x.min() <= x.max() < _LARGEST:
        require_finite(x, "features")
        raise VoxgaussError(f"features exceed {_LARGEST:.0e}, too large for a float32 result")
    return x


def _narrowed_differences(x: Floats) -> Floats:
    """Return float32 for a filter that ignores an offset: float64 loses its offset first."""
    return x if x.dtype == np.float32 else native(x - x[:1], np.float32)


@functools.lru_cache(maxsize=32)
def _normal_quantiles(window: int) -> Float32:
    """Return the quantile of each rank 1, 1.5, ..., window."""
    from statistics import NormalDist

    quantile = NormalDist().inv_cdf
    return np.array([quantile(i / (2 * window)) for i in range(1, 2 * window)], np.float32)
