"""Unit vectors at one byte a value, and their cosines.

A vector is stored with a length below 2^12, so by Cauchy-Schwarz every partial sum of a product is
a whole number below 2^24. Those are exact in float32: the kernel and any BLAS agree to the bit.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64, Floats
from voxgauss._native import kernels
from voxgauss._threads import for_spans, spans

Int8: TypeAlias = NDArray[np.int8]
Rows: TypeAlias = Int8 | Sequence[Int8]

_LONGEST = 3600.0  # leaves room for what rounding adds
_TYPICAL_VALUE = 20.0  # so that only a value beyond six deviations is clipped
_ROWS_PER_JOB = 1024
_ROWS_PER_PRODUCT = 256
_FEWEST_FOR_BLAS = 48


def unit(vectors: Floats) -> Floats:
    """Return the rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-30)[..., None]
    return scaled


def quantize(vectors: Floats) -> Int8:
    """Return the direction of each row."""
    scaled = unit(vectors)
    scaled *= _length(vectors.shape[-1])
    return np.rint(scaled, out=scaled).clip(-127, 127, out=scaled).astype(np.int8)


def dequantize(vectors: Rows) -> Float32:
    """Return rows of length 1, within rounding."""
    values = np.array(vectors, np.float32)
    values /= _length(values.shape[-1])
    return values


def cosines(rows: Rows, columns: Rows) -> Float64:
    """Return (rows, columns) for quantized vectors of one width. There must be a column."""
    products = np.empty((len(columns), len(rows)), np.float32)
    if len(columns) < _FEWEST_FOR_BLAS:
        kernel, vectors = kernels().quantized.products, np.array(columns, np.int16)

        def job(part: slice) -> None:
            for vector, out in zip(vectors, products, strict=True):
                kernel(rows[part], vector, out[part])

        for_spans(job, len(rows), _ROWS_PER_JOB)
    else:
        wide = np.array(columns, np.float32)
        for part in spans(len(rows), _ROWS_PER_PRODUCT):
            products[:, part] = wide @ np.array(rows[part], np.float32).T
    return products.T.astype(np.float64) / _length(len(columns[0])) ** 2


def _length(width: int) -> float:
    return min(_LONGEST, _TYPICAL_VALUE * float(np.sqrt(width)))
