"""The LPC, cepstrum and likelihood kernels for `@njit` code. Needs the `numba` extra.

Each function has the arguments and results of its namesake in `voxgauss`, and runs on the calling
thread. The kernels are linked by name and not by address, which keeps `cache=True` working.
"""

# Numba's signatures and compiled bodies are typed when it compiles them, not by annotations.
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators

import functools

import numpy as np
from numpy.typing import ArrayLike

import voxgauss.dsp.lpc as python
from voxgauss import capi, limits
from voxgauss._checks import Float32
from voxgauss._extras import import_extra
from voxgauss.capi import Status
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.model import GMM

import_extra("numba", "numba", "voxgauss.numba")

from llvmlite.binding import add_symbol  # noqa: E402
from numba import TypingError, types  # noqa: E402
from numba.extending import get_cython_function_address, overload, register_jitable  # noqa: E402

__all__ = ["autocorrelation", "levinson", "log_likelihood", "lpc_to_cepstrum", "lpcc"]


def _linked(name, *arguments, result=types.intc):
    """Return the function of `voxgauss.capi`, for compiled code to call."""
    add_symbol(f"voxgauss_{name}", get_cython_function_address(capi.__name__, name))
    return types.ExternalFunction(f"voxgauss_{name}", result(*arguments))


_size, _floats, _doubles = types.intp, types.CPointer(types.float32), types.CPointer(types.float64)
_mixture = _size, _size, _size, _doubles, _doubles, _doubles, types.intc
_frame_count = _linked("frame_count", _size, _size, _size, result=_size)
_autocorrelation = _linked("autocorrelation", _doubles, _size, _size, _size, _doubles)
_levinson = _linked("levinson", _doubles, _size, _size, _doubles, _doubles, _doubles)
_lpc_to_cepstrum = _linked("lpc_to_cepstrum", _doubles, _size, _size, _size, _floats)
_lpcc = _linked("lpcc", _floats, _size, _size, _size, types.float64, _size, _size, _floats)
_log_likelihood = _linked("log_likelihood", _floats, *_mixture, _floats)
_log_likelihood_double = _linked("log_likelihood_double", _doubles, *_mixture, _doubles)

_ORDERS = f"the order must be from 1 to {limits.MAX_LPC_ORDER}"
_CEPSTRA = f"n_ceps must be from 1 to {limits.MAX_DIMENSIONS}"
_LENGTHS = f"a frame must hold from 1 to {limits.MAX_FRAME_SAMPLES} samples"


def _compiled_form_of(original):
    """Make a function that is `original` in Python, and the decorated overload in `@njit` code.

    It is a new function, so that code which calls it has to import this module: a cached function
    whose kernels were never registered would abort the process.
    """

    def decorate(choose):
        function = functools.wraps(choose)(lambda *given, **named: original(*given, **named))
        function.__doc__ = original.__doc__
        overload(function)(choose)
        return function

    return decorate


def _require_array(given, name, *ndims):
    """Refuse, while compiling, a type that is not an array of real numbers."""
    real = (
        isinstance(given, types.Array) and given.dtype in types.integer_domain | types.real_domain
    )
    if not (real and given.ndim in ndims):
        shapes = " or ".join(f"{ndim}-D" for ndim in ndims)
        raise TypingError(f"{name} must be a {shapes} array of real numbers, not {given}")


@register_jitable
def _contiguous(values, dtype):
    return np.ascontiguousarray(np.asarray(values, dtype))


@register_jitable
def _rows(values):
    return _contiguous(np.atleast_2d(values), np.float64)


@register_jitable
def _empty(rows, width, dtype):
    """Make no room for a width that the kernel is about to refuse."""
    return np.empty((rows, width if 0 <= width <= limits.MAX_FRAME_SAMPLES + 1 else 0), dtype)


@register_jitable
def _check(status, sizes, values):
    """Raise for a kernel's status, given its rules for `sizes` and for `values`."""
    if status == Status.NO_MEMORY:
        raise MemoryError
    if status == Status.BAD_MODEL:
        raise VoxgaussError(
            "the model must be finite, with weights that sum to 1 and positive-definite covariances"
        )
    if status == Status.BAD_SIZE:
        raise VoxgaussError(sizes)
    if status == Status.BAD_VALUE:  # one raise that chooses between the two crashes Numba 0.62
        raise VoxgaussError(values)


@_compiled_form_of(python.autocorrelation)
def autocorrelation(frames, order):
    _require_array(frames, "frames", 1, 2)
    sizes = f"{_LENGTHS}, and the order must be from 0 to {limits.MAX_FRAME_SAMPLES}"

    def compiled(frames, order):
        x = _rows(frames)
        r = _empty(len(x), order + 1, np.float64)
        status = _autocorrelation(x.ctypes, len(x), x.shape[1], order, r.ctypes)
        _check(status, sizes, "frames hold NaN or infinity, or their energy overflows")
        return r.reshape(frames.shape[:-1] + r.shape[1:])

    return compiled


@_compiled_form_of(python.levinson)
def levinson(r):
    _require_array(r, "r", 1, 2)

    def compiled(r):
        lags = _rows(r)
        n, order = len(lags), lags.shape[1] - 1
        a, error, reflection = np.empty(lags.shape), np.empty(n), _empty(n, order, np.float64)
        status = _levinson(lags.ctypes, n, order, a.ctypes, error.ctypes, reflection.ctypes)
        _check(status, _ORDERS, "r holds NaN or infinity, or r[0] is negative")
        each = r.shape[:-1]
        return (
            a.reshape(r.shape),
            error.reshape(each),
            reflection.reshape(each + reflection.shape[1:]),
        )

    return compiled


@_compiled_form_of(python.lpc_to_cepstrum)
def lpc_to_cepstrum(a, n_ceps):
    _require_array(a, "a", 1, 2)
    sizes = f"{_CEPSTRA}, and a row of a must hold from 1 to {limits.MAX_LPC_ORDER + 1} values"

    def compiled(a, n_ceps):
        filters = _rows(a)
        c = _empty(len(filters), n_ceps, np.float32)
        status = _lpc_to_cepstrum(filters.ctypes, len(c), filters.shape[1] - 1, n_ceps, c.ctypes)
        _check(status, sizes, "a must start with 1, and it and its cepstrum must be finite")
        return c.reshape(a.shape[:-1] + c.shape[1:])

    return compiled


@_compiled_form_of(python.lpcc)
def lpcc(samples, rate, order=20, frame_ms=30, hop_ms=10, preemphasis=0.97, n_ceps=None):
    _require_array(samples, "samples", 1)
    sizes = f"{_LENGTHS} and a hop at least 1; {_ORDERS} and below the frame's length; {_CEPSTRA}"
    # Cepstra ignore the gain of integer PCM, but not the offset of unsigned PCM.
    unsigned = samples.dtype in types.unsigned_domain
    offset = np.float32(2.0 ** (samples.dtype.bitwidth - 1) if unsigned else 0)

    def compiled(samples, rate, order=20, frame_ms=30, hop_ms=10, preemphasis=0.97, n_ceps=None):
        x = _contiguous(samples, np.float32)
        if offset:
            x = x - offset
        length, hop = round(rate * frame_ms / 1000), round(rate * hop_ms / 1000)
        width = order if n_ceps is None else n_ceps
        c = _empty(_frame_count(len(x), length, hop), width, np.float32)
        status = _lpcc(x.ctypes, len(x), length, hop, preemphasis, order, width, c.ctypes)
        _check(status, sizes, "samples must be finite and below 1e12, and preemphasis from 0 to 1")
        return c

    return compiled


def _python_log_likelihood(
    frames: ArrayLike, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike
) -> Float32:
    """Return ln p(x) for each frame, (n, D) to (n,), under `GMM(weights, means, covariances)`."""
    return GMM(weights, means, covariances).log_likelihood(frames)


@_compiled_form_of(_python_log_likelihood)
def log_likelihood(frames, weights, means, covariances):
    _require_array(frames, "frames", 2)
    _require_array(weights, "weights", 1)
    _require_array(means, "means", 2)
    _require_array(covariances, "covariances", 2, 3)
    single, full = frames.dtype == types.float32, covariances.ndim == 3
    kernel, dtype = (
        (_log_likelihood, np.float32) if single else (_log_likelihood_double, np.float64)
    )
    sizes = (
        f"a model has from 1 to {limits.MAX_COMPONENTS} components "
        f"and from 1 to {limits.MAX_DIMENSIONS} dimensions"
    )

    def compiled(frames, weights, means, covariances):
        count, dims = means.shape
        if frames.shape[1] != dims:
            raise VoxgaussError("the frames and the means have different numbers of columns")
        if len(weights) != count or covariances.shape[:2] != means.shape:
            raise VoxgaussError("the weights and covariances must have the shapes of the means")
        if covariances.shape[-1] != dims:
            raise VoxgaussError("a covariance matrix must be square")
        out = np.empty(len(frames), dtype)
        status = kernel(
            _contiguous(frames, dtype).ctypes,
            len(frames),
            dims,
            count,
            _contiguous(weights, np.float64).ctypes,
            _contiguous(means, np.float64).ctypes,
            _contiguous(covariances, np.float64).ctypes,
            full,
            out.ctypes,
        )
        scores = np.asarray(out, np.float32)
        if status == Status.OK and not np.isfinite(scores).all():
            status = Status.BAD_VALUE.value
        _check(status, sizes, "the frames hold NaN or infinity, or their squares overflow")
        return scores

    return compiled
