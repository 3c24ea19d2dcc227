"""Voice vectors: (F0, F1, F2, F3, F4) in Hz, for each voiced frame."""

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64, Floats
from voxgauss.dsp.formants import FRAME_MS as FORMANT_FRAME_MS
from voxgauss.dsp.formants import formants
from voxgauss.dsp.pitch import pitch

NAMES = ("F0", "F1", "F2", "F3", "F4")
_FRAME_MS, _HOP_MS = 60, 50
_VECTORS_A_SECOND = 1000 // _HOP_MS
_HIGHEST_F1_HZ, _HIGHEST_F4_HZ = 1300, 5000
_MOST_F4_RISE = 1.18  # over its median in the recording


def voice_tracks(
    samples: Float32, rate: int, speech: NDArray[np.bool_], hop_ms: float, frame_ms: float
) -> tuple[Float64, Float32]:
    """Return times, (n,), and F0 to F4, (n, 5): NaN where missing, and all NaN if unvoiced.

    Args:
        speech: flags spread evenly over the audio. A hum in a pause has a pitch, but is no voice.
    """
    times, f0 = pitch(samples, rate, hop_ms, frame_ms=frame_ms)
    to_same_centre = int(rate * (frame_ms - FORMANT_FRAME_MS) / 2000)
    _, hz = formants(samples[to_same_centre:], rate, hop_ms)
    tracks = np.column_stack([f0, hz[: len(f0)]])
    spoken = speech[(times * rate * len(speech) / len(samples)).astype(np.intp)]
    tracks[np.isnan(f0) | ~spoken] = np.nan
    return times, tracks


def voice_vectors(samples: Float32, rate: int, speech: NDArray[np.bool_]) -> Float32:
    """Return (n, 5), from the paper's 60 ms frames every 50 ms."""
    return vowel_vectors(voice_tracks(samples, rate, speech, _HOP_MS, _FRAME_MS)[1], rate)[1]


def vowel_vectors(tracks: Float32, rate: int) -> tuple[NDArray[np.intp], Float32]:
    """Return the frames whose five values can be trusted: their numbers, and those values.

    A nasal or a voiced fricative often hides a formant, which moves each higher one up a place.
    Left in, such frames take one of a speaker's two clusters. An F4 above the band is put at its
    edge.
    """
    if rate / 2 < _HIGHEST_F4_HZ:
        tracks = np.column_stack([tracks[:, :4], np.nan_to_num(tracks[:, 4], nan=rate / 2)])
    rows = np.flatnonzero(np.isfinite(tracks).all(axis=1) & (tracks[:, 1] < _HIGHEST_F1_HZ))
    rows = rows[tracks[rows, 4] < _MOST_F4_RISE * typical(tracks[rows])[4]]
    return rows, tracks[rows]


def typical(vectors: Floats) -> Float64:
    """Return the median of each value, (5,); NaN if nothing is voiced."""
    if not len(vectors):
        return np.full(len(NAMES), np.nan)
    return np.asarray(np.median(vectors, axis=0), np.float64)


def intervals(vectors: Float32) -> Float64:
    """Return the `extremes` of a recording's `typical` values, second by voiced second.

    The paper takes one value from each recording, which gives a single recording no width.
    """
    whole = len(vectors) - len(vectors) % _VECTORS_A_SECOND
    seconds = vectors[:whole].reshape(-1, _VECTORS_A_SECOND, len(NAMES))
    return extremes(np.vstack([typical(vectors), np.median(seconds, axis=1)]))


def extremes(values: Float64) -> Float64:
    """Return the lowest and highest of each column, (2, 5); NaN counts only if it is alone."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def inside(vectors: Float32, intervals: Float64) -> dict[str, bool]:
    """Return whether each `typical` value lies in its interval."""
    values, (low, high) = typical(vectors), intervals
    return dict(zip(NAMES, ((low <= values) & (values <= high)).tolist(), strict=True))
