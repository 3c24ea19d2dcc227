"""Long vectors at one byte a value, and their matrix products.

No product depends on the thread count, or on which other rows are computed with it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64, Floats
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.errors import VoxgaussError

Int8: TypeAlias = NDArray[np.int8]

_TERMS_PER_JOB = 2**24
_LEAST_PER_JOB = 64
_TINY = 1e-30


class Quantized(NamedTuple):
    """A matrix (n, W) whose row i is scales[i] values[i]."""

    values: Int8
    scales: Float32

    @classmethod
    def of(cls, vectors: Float32) -> "Quantized":
        scales = np.maximum(np.maximum(vectors.max(axis=1), -vectors.min(axis=1)), _TINY) / 127
        scaled = vectors * (1 / scales[:, None])
        return cls(np.rint(scaled, out=scaled).astype(np.int8), scales)

    @classmethod
    def stacked(cls, parts: Iterable["Quantized"]) -> "Quantized":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> "Quantized":
        values, scales = arrays[name], arrays[f"{name}_scales"]
        if values.dtype != np.int8 or values.shape[:-1] != scales.shape or values.ndim != 2:
            raise VoxgaussError(f"the model's {name} array is damaged")
        return cls(values, scales)

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {name: self.values, f"{name}_scales": self.scales}

    def floats(self) -> Float32:
        return self.values * self.scales[:, None]


class Scattered(NamedTuple):
    """The same, with rows that stay where they are: ten thousand speakers' are slow to copy."""

    values: Sequence[Int8]
    scales: Float32


def products(rows: Quantized | Scattered, columns: Quantized) -> Float64:
    """Return rows columns', (n, m), for (n, W) and (m, W)."""
    out = np.zeros((len(rows.scales), len(columns.scales)))
    kernel, wide = kernels().quantized.products, columns.values.astype(np.int16)
    for_spans(lambda i: kernel(rows.values[i], wide, out[i]), len(out), _job_size(wide.size))
    out *= rows.scales[:, None]
    out *= columns.scales
    return out


def combine(weights: Floats, rows: Quantized) -> Float32:
    """Return weights rows, (m, W), for (m, n) and (n, W)."""
    out = np.zeros((len(weights), rows.values.shape[1]), np.float32)
    kernel = kernels().quantized.combine
    scaled = np.ascontiguousarray(weights * rows.scales, np.float32)
    size = 8 * _job_size(scaled.size)
    for_spans(lambda j: kernel(scaled, rows.values[:, j], out[:, j]), out.shape[1], size)
    return out


def unit(vectors: Float32) -> Float32:
    """Return the rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    scaled: Float32 = vectors * (1 / np.maximum(lengths, _TINY))[..., None]
    return scaled


def _job_size(terms: int) -> int:
    return (_TERMS_PER_JOB // max(terms, 1) // _LEAST_PER_JOB + 1) * _LEAST_PER_JOB
