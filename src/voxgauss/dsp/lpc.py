"""Linear prediction and its cepstrum.

The predictor is A(z) = 1 + a_1 z^-1 + ... + a_p z^-p, as `scipy.signal.lfilter` takes it. Each
step accepts one frame (1-D) or many (2-D).
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss import limits
from voxgauss._checks import (
    Float32,
    Float64,
    as_numbers,
    as_samples,
    native,
    number,
    require_finite,
    whole,
)
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.dsp.extractor import Extractor
from voxgauss.dsp.framing import Framing, window_of
from voxgauss.errors import VoxgaussError

_ROWS_PER_JOB = 8192


def autocorrelation(frames: ArrayLike, order: int) -> Float64:
    """Return r[k] = sum_j x[j] x[j + k] for k = 0..order: (n, length) to (n, order + 1)."""
    x, shape = _as_rows(frames, "frames", 1, limits.MAX_FRAME_SAMPLES)
    r = np.empty((len(x), whole(order, "order", 0, limits.MAX_FRAME_SAMPLES) + 1))
    kernel = kernels().predictive.autocorrelation
    for_spans(lambda rows: kernel(native(x[rows]), r[rows]), len(x), _ROWS_PER_JOB)
    if not np.isfinite(r[:, 0]).all():
        require_finite(x, "frames")
        raise VoxgaussError("frames are too large: their energy overflows")
    return r.reshape(*shape, r.shape[1])


def levinson(r: ArrayLike) -> tuple[Float64, Float64, Float64]:
    """Solve sum_j a_j r[|i - j|] = 0 for i = 1..p by the Levinson-Durbin recursion.

    A frame that is predicted perfectly at a lower order (silence, a pure tone) keeps that
    order's filter, so 1/A(z) is always stable.

    Args:
        r: (n, p + 1) autocorrelation.

    Returns:
        a, (n, p + 1) with a[:, 0] = 1; the prediction error, (n,); and the reflection
        coefficients, (n, p), where the m-th is a_m of the order-m filter.
    """
    lags, shape = _as_rows(r, "r", 2, limits.MAX_LPC_ORDER + 1)
    lags = native(lags, np.float64)
    require_finite(lags, "r")
    if (lags[:, 0] < 0).any():
        raise VoxgaussError("r is not an autocorrelation: r[0] is negative")
    n, width = lags.shape
    a, error, reflection = np.empty((n, width)), np.empty(n), np.empty((n, width - 1))
    kernel = kernels().predictive.levinson
    for_spans(lambda i: kernel(lags[i], a[i], error[i], reflection[i]), n, _ROWS_PER_JOB)
    return a.reshape(*shape, width), error.reshape(shape), reflection.reshape(*shape, width - 1)


def lpc_to_cepstrum(a: ArrayLike, n_ceps: int) -> Float32:
    """Return c_1..c_n_ceps of 1/A(z): c_n = -a_n - sum_{k<n} (k / n) c_k a_{n-k}.

    Args:
        a: (n, p + 1), with a[:, 0] = 1.
    """
    filters, shape = _as_rows(a, "a", 1, limits.MAX_LPC_ORDER + 1)
    filters = native(filters, np.float64)
    require_finite(filters, "a")
    if (filters[:, 0] != 1).any():
        raise VoxgaussError("a must start with 1, as in A(z) = 1 + a_1 z^-1 + ...")
    c = np.empty((len(filters), whole(n_ceps, "n_ceps", 1, limits.MAX_DIMENSIONS)), np.float32)
    kernel = kernels().predictive.cepstrum
    for_spans(lambda rows: kernel(filters[rows], c[rows]), len(c), _ROWS_PER_JOB)
    require_finite(c, "the cepstrum of this unstable filter")
    return c.reshape(*shape, c.shape[1])


def lpcc(
    samples: ArrayLike,
    rate: int,
    order: int = 20,
    frame_ms: float = 30,
    hop_ms: float = 10,
    preemphasis: float = 0.97,
    n_ceps: int | None = None,
) -> Float32:
    """Return LPC cepstra c_1..c_n_ceps, (n, n_ceps); by default n_ceps = order.

    This is `preemphasize`, `frame` with a Hamming window, `autocorrelation`, `levinson` and
    `lpc_to_cepstrum` in one pass, in float64 throughout.
    """
    return lpcc_extractor(rate, order, frame_ms, hop_ms, preemphasis, n_ceps)(as_samples(samples))


def lpcc_extractor(
    rate: int,
    order: int = 20,
    frame_ms: float = 30,
    hop_ms: float = 10,
    preemphasis: float = 0.97,
    n_ceps: int | None = None,
) -> Extractor:
    """Return `lpcc` with its settings checked and fixed."""
    framing = Framing.from_ms(rate, frame_ms, hop_ms)
    order = whole(order, "order", 1, limits.MAX_LPC_ORDER)
    if order >= framing.length:
        raise VoxgaussError(f"order {order} needs frames of more than {framing.length} samples")
    width = order if n_ceps is None else whole(n_ceps, "n_ceps", 1, limits.MAX_DIMENSIONS)
    preemphasis = number(preemphasis, "preemphasis", 0, 1)
    window = window_of("hamming", framing.length)

    def kernel(signal: Float32, start: int, out: Float32) -> None:
        kernels().predictive.lpcc(signal, start, framing.hop, window, preemphasis, order, out)

    return Extractor(framing, width, kernel)


def _as_rows(
    values: ArrayLike, name: str, narrowest: int, widest: int
) -> tuple[NDArray[Any], tuple[int, ...]]:
    """Return `values` as 2-D, and the shape that one result per row should have."""
    array = as_numbers(values, name)
    if array.ndim not in (1, 2):
        raise VoxgaussError(f"{name} must be 1-D or 2-D, but has shape {array.shape}")
    whole(array.shape[-1], f"the length of a row of {name}", narrowest, widest)
    return np.atleast_2d(array), array.shape[:-1]
