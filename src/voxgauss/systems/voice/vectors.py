"""Voice vectors: (F0, F1, F2, F3, F4) in Hz, for each voiced frame."""

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss.dsp.formants import FRAME_MS as FORMANT_FRAME_MS
from voxgauss.dsp.formants import formants
from voxgauss.dsp.pitch import pitch

RATE = 16000
NAMES = ("F0", "F1", "F2", "F3", "F4")
_FRAME_MS, _HOP_MS = 60, 50
_VECTORS_A_SECOND = 1000 // _HOP_MS


def voice_vectors(samples: Float32) -> Float32:
    """Return (n, 5) for audio at RATE. A voiced frame that lacks a formant is left out."""
    _, f0 = pitch(samples, RATE, _HOP_MS, frame_ms=_FRAME_MS)
    to_same_centre = RATE * (_FRAME_MS - FORMANT_FRAME_MS) // 2000
    _, hz = formants(samples[to_same_centre:], RATE, _HOP_MS)
    vectors = np.column_stack([f0, hz[: len(f0)]])
    complete: Float32 = vectors[np.isfinite(vectors).all(axis=1)]
    return complete


def typical(vectors: Float32) -> Float64:
    """Return the median of each value, (5,); NaN if nothing is voiced."""
    if not len(vectors):
        return np.full(len(NAMES), np.nan)
    return np.asarray(np.median(vectors, axis=0), np.float64)


def intervals(vectors: Float32) -> Float64:
    """Return the `extremes` of a recording's `typical` values, second by voiced second.

    The paper takes one value from each recording, which gives a single recording no width.
    """
    seconds = np.array_split(vectors, max(1, len(vectors) // _VECTORS_A_SECOND))
    return extremes(np.array([typical(part) for part in (vectors, *seconds)]))


def extremes(values: Float64) -> Float64:
    """Return the lowest and highest of each column, (2, 5); NaN counts only if it is alone."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def inside(vectors: Float32, intervals: Float64) -> dict[str, bool]:
    """Return whether each `typical` value lies in its interval."""
    values, (low, high) = typical(vectors), intervals
    return dict(zip(NAMES, ((low <= values) & (values <= high)).tolist(), strict=True))
