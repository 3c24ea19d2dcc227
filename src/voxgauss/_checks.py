"""The gate between users' values and the kernels: every array and number is checked here."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss import limits
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.errors import VoxgaussError

Float32: TypeAlias = NDArray[np.float32]
Float64: TypeAlias = NDArray[np.float64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Choice = TypeVar("Choice")

# Samples up to 2^40 (32-bit PCM cast to float is 2^31) leave float32 room for a frame's power.
LOUDEST_SAMPLE = 2.0**40
_REAL = int | numbers.Real  # the abstract class alone is slow to check
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def as_numbers(values: ArrayLike, name: str, ndim: int | None = None) -> NDArray[Any]:
    """View `values` as an array of real numbers, without a copy where it is one already."""
    if type(values) is not np.ndarray:
        if hasattr(values, "mask") and np.ma.is_masked(values):
            raise VoxgaussError(f"{name} has masked values; fill or drop them first")
        try:
            only_dlpack = hasattr(values, "__dlpack__") and not hasattr(values, "__array__")
            values = np.from_dlpack(cast(Any, values)) if only_dlpack else np.asarray(values)
        except (ValueError, TypeError, RuntimeError, BufferError) as error:
            raise VoxgaussError(f"{name} is not an array of numbers: {error}") from error
    if values.dtype.kind not in "fiub":
        raise VoxgaussError(f"{name} must hold real numbers, not {values.dtype}")
    if ndim is not None and values.ndim != ndim:
        raise VoxgaussError(f"{name} must be {ndim}-D, but has shape {values.shape}")
    return values


def native(values: NDArray[Any], dtype: np.dtype[Any] | type | None = None) -> NDArray[Any]:
    """Return `values` contiguous, aligned and in this machine's byte order.

    With no `dtype`, float32 and narrower floats give float32 and all else float64.
    """
    if dtype is None:
        dtype = _FLOAT32 if values.dtype.kind == "f" and values.itemsize <= 4 else _FLOAT64
    flags = values.flags
    if values.dtype is dtype and flags.c_contiguous and flags.aligned:
        return values
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        return np.require(values, np.dtype(dtype).type, ("C", "A", "E"))


def require_finite(values: NDArray[Any], name: str) -> None:
    """Raise if `values` holds NaN or infinity, with no temporary of its size."""
    if values.size and not (math.isfinite(values.min()) and math.isfinite(values.max())):
        raise VoxgaussError(f"{name} holds NaN or infinity")


def as_finite(values: ArrayLike, name: str, ndim: int | None = None) -> Float64:
    """Return `values` as a contiguous float64 array with no NaN or infinity."""
    array = native(as_numbers(values, name, ndim), _FLOAT64)
    require_finite(array, name)
    return array


def as_samples(samples: ArrayLike) -> Float32:
    """Return mono audio as contiguous float32. Integer PCM is scaled so that full scale is 1."""
    array = as_numbers(samples, "samples")
    if array.ndim != 1:
        raise VoxgaussError(
            f"samples must be 1-D (mono), but have shape {array.shape}; choose one channel"
        )
    signal: Float32 = native(array, _FLOAT32)
    if array.dtype.kind in "iu":
        # Python's integers become int64, which no recorder writes: read them as 16-bit PCM.
        bits = 16 if array.itemsize == 8 else 8 * array.itemsize
        if array.dtype.kind == "u":
            signal -= 2.0 ** (bits - 1)
        signal *= 2.0 ** (1 - bits)
        return signal

    def check(part: slice) -> None:
        if not kernels().spectral.within(signal[part], LOUDEST_SAMPLE):
            require_finite(array, "the signal")
            raise VoxgaussError(f"samples exceed {LOUDEST_SAMPLE:.0e}; full scale is 1.0")

    for_spans(check, len(signal), 2**21)
    return signal


def as_frames(frames: ArrayLike, dims: int | None = None) -> NDArray[Any]:
    """View features as (n, dims). Their values are neither copied nor read."""
    array = as_numbers(frames, "features (frames x dimensions)", 2)
    columns = array.shape[1]
    if dims is not None and columns != dims:
        raise VoxgaussError(f"features have {columns} columns, but {dims} are expected")
    if not 1 <= columns <= limits.MAX_DIMENSIONS:
        raise VoxgaussError(
            f"features have {columns} columns; 1 to {limits.MAX_DIMENSIONS} are supported"
        )
    return array


def whole(value: object, name: str, low: int = 1, high: int = 2**62) -> int:
    """Return `value` as an int in [low, high]. A float such as 16000.0 is accepted."""
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise VoxgaussError(f"{name} must be a whole number, not {value!r}")
    integer = int(cast(float, value))
    if not low <= integer <= high:
        bound = f"at least {low}" if integer < low else f"at most {high}"
        raise VoxgaussError(f"{name} must be {bound}, not {value}")
    return integer


def number(value: object, name: str, low: float = 0.0, high: float = math.inf) -> float:
    """Return `value` as a finite float in [low, high]."""
    if type(value) is not float:
        real = isinstance(value, _REAL) and not isinstance(value, bool)
        if not real or (isinstance(value, int) and value.bit_length() > 1023):
            raise VoxgaussError(f"{name} must be a finite number, not {value!r}")
        value = float(cast(float, value))
    if not math.isfinite(value):
        raise VoxgaussError(f"{name} must be a finite number, not {value}")
    if not low <= value <= high:
        bound = f"at least {low:g}" if value < low else f"at most {high:g}"
        raise VoxgaussError(f"{name} must be {bound}, not {value:g}")
    return value


def one_of(value: Choice, name: str, choices: Collection[object]) -> Choice:
    """Return `value` if it is among `choices`."""
    if not isinstance(value, str | int | None) or value not in choices:
        raise VoxgaussError(f"{name} must be one of {', '.join(map(str, choices))}; got {value!r}")
    return value


def as_rate(rate: object) -> int:
    """Return a sample rate in Hz."""
    return whole(rate, "the sample rate", 1, limits.MAX_SAMPLE_RATE)
