"""Kaldi's diagonal GMM files, binary and text.

Kaldi stores weights, means / variances and 1 / variances, with each component's constant
log weight - (D log 2 pi + sum(log variance + mean^2 / variance)) / 2.
"""

import codecs
import math
import re
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float64, as_finite
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, read_model_file, write_atomically

_BINARY_MARK = b"\0B"
_TOKEN = re.compile(rb"\s*<(/?\w{1,32})>\s?")
_BINARY_TYPE = re.compile(rb"([FD])([VM]) ")
_BINARY_SIZE = struct.Struct("<BI")  # the width of the integer (4), then its value
_TEXT_ARRAY = re.compile(rb"\s*\[([^\]]*)\]")
# Early versions of Kaldi wrote the second spelling of each.
_OPENING, _CLOSING = ("DiagGMM", "DiagGMMBegin"), ("/DiagGMM", "DiagGMMEnd")


def read_diagonal_gmm(path: FilePath) -> tuple[Float64, Float64, Float64]:
    """Return the weights (K,), means (K, D) and variances (K, D) of a Kaldi `DiagGMM`."""
    data = read_model_file(path).removeprefix(codecs.BOM_UTF8)
    try:
        with np.errstate(all="ignore"):
            return _parameters(_fields(data))
    except (ValueError, OverflowError, struct.error) as error:
        raise VoxgaussError(f"{path}: not a whole Kaldi diagonal GMM: {error}") from error


def write_diagonal_gmm(
    path: FilePath, weights: ArrayLike, means: ArrayLike, variances: ArrayLike, binary: bool = True
) -> None:
    """Write a `DiagGMM` in float32, as Kaldi's own programs do."""
    weights, means = as_finite(weights, "weights", 1), as_finite(means, "means", 2)
    variances = as_finite(variances, "the variances of a diagonal GMM", 2)
    with np.errstate(all="ignore"):
        spread = np.log(2 * np.pi * variances) + means**2 / variances
        fields = {
            "GCONSTS": np.log(weights) - spread.sum(axis=1) / 2,
            "WEIGHTS": weights,
            "MEANS_INVVARS": means / variances,
            "INV_VARS": 1 / variances,
        }
        narrowed = {name: values.astype("<f4") for name, values in fields.items()}
        try:
            _parameters(narrowed)
        except ValueError as error:
            raise VoxgaussError(f"the model does not fit Kaldi's float32: {error}") from error
    mark, encode = (_BINARY_MARK, _to_binary) if binary else (b"", _to_text)
    body = b"".join(f"<{name}> ".encode() + encode(values) for name, values in narrowed.items())
    write_atomically(path, mark + b"<DiagGMM> " + body + b"</DiagGMM> ")


def _to_binary(values: NDArray[Any]) -> bytes:
    sizes = b"".join(_BINARY_SIZE.pack(4, size) for size in values.shape)
    return (b"FV " if values.ndim == 1 else b"FM ") + sizes + values.tobytes()


def _to_text(values: NDArray[Any]) -> bytes:
    rows = "\n  ".join(" ".join(f"{x:.9g}" for x in row) for row in np.atleast_2d(values).tolist())
    return (f" [ {rows} ]\n" if values.ndim == 1 else f" [\n  {rows} ]\n").encode()


def _fields(data: bytes) -> dict[str, NDArray[Any]]:
    binary = data.startswith(_BINARY_MARK)
    read_array = _binary_array if binary else _text_array
    token, at = _token(data, len(_BINARY_MARK) if binary else 0)
    if token not in _OPENING:
        raise ValueError(f"it holds a <{token}>")
    fields = {}
    token, at = _token(data, at)
    while token not in _CLOSING:
        fields[token], at = read_array(data, at)
        token, at = _token(data, at)
    return fields


def _expect(pattern: re.Pattern[bytes], what: str, data: bytes, at: int) -> re.Match[bytes]:
    if match := pattern.match(data, at):
        return match
    raise ValueError(f"expected {what} at byte {at} of {len(data)}")


def _token(data: bytes, at: int) -> tuple[str, int]:
    match = _expect(_TOKEN, "a <token>", data, at)
    return match[1].decode(), match.end()


def _binary_array(data: bytes, at: int) -> tuple[NDArray[Any], int]:
    match = _expect(_BINARY_TYPE, "a vector or matrix", data, at)
    dtype = np.dtype("<f4" if match[1] == b"F" else "<f8")
    at, shape = match.end(), []
    for _ in range(1 if match[2] == b"V" else 2):
        shape.append(_BINARY_SIZE.unpack_from(data, at)[1])
        at += _BINARY_SIZE.size
    end = at + math.prod(shape) * dtype.itemsize
    if end > len(data):
        raise ValueError(f"it ends inside an array of shape {tuple(shape)}")
    return np.frombuffer(data, dtype, math.prod(shape), at).reshape(shape), end


def _text_array(data: bytes, at: int) -> tuple[NDArray[Any], int]:
    match = _expect(_TEXT_ARRAY, "numbers in [ ]", data, at)
    rows = [list(map(float, line.split())) for line in match[1].splitlines() if line.strip()]
    return np.array(rows), match.end()


def _parameters(fields: dict[str, NDArray[Any]]) -> tuple[Float64, Float64, Float64]:
    names = ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
    if missing := [name for name in names if name not in fields]:
        raise ValueError(f"it has no <{missing[0]}>")
    weights, scaled_means, precisions = (as_finite(fields[name], f"<{name}>") for name in names)
    weights = weights.ravel()
    shape = len(weights), precisions.shape[-1]
    if not precisions.size or not scaled_means.shape == precisions.shape == shape:
        raise ValueError("the shapes of its weights, means and variances disagree")
    if precisions.min() <= 0 or weights.min() < 0 or abs(weights.sum() - 1) > 1e-3:
        raise ValueError("its variances must be positive and its weights must sum to 1")
    means = as_finite(scaled_means / precisions, "a mean")
    return weights / weights.sum(), means, as_finite(1 / precisions, "a variance")
