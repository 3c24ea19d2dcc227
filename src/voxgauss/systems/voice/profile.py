"""One recording as the voice module sees it: pitch, formants, gender and seconds of speech."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64
from voxgauss.dsp.speech import detect_speech
from voxgauss.io.audio import Audio, read_recording, resample
from voxgauss.systems import registry
from voxgauss.systems.bandwidth import lacks_band
from voxgauss.systems.settings import naming
from voxgauss.systems.usm import USM
from voxgauss.systems.voice.families import two_centroids
from voxgauss.systems.voice.gender import Gender, Voice
from voxgauss.systems.voice.vectors import voice_tracks, vowel_vectors

WIDEBAND_RATE = 16000
_HOP_MS, _FRAME_MS = 10, 40
_FEWEST_VOICED_FRAMES = 10


@dataclass(frozen=True, eq=False)
class VoiceProfile:
    """Frequencies are medians over the voiced frames, in Hz; NaN if most of those lack one."""

    f0: float
    formants: tuple[float, ...]  # F1 to F4
    gender: Gender
    speech_seconds: float
    centroids: Float64 = field(repr=False)  # (2, 5): F0 to F4 of two clusters, the lower F0 first
    times: Float64 = field(repr=False)  # (n,), every 10 ms
    tracks: Float32 = field(repr=False)  # (n, 5): F0 to F4, NaN where unvoiced
    clusters: NDArray[np.intp] = field(repr=False)  # (n,): the nearer centroid, or -1 if no vowel


def describe_voice(recording: Audio) -> VoiceProfile:
    """Measure a path or (samples, rate).

    A steady sound, such as a held vowel, has its pitch and formants but no speech and no gender.
    """
    samples, original_rate = read_recording(recording, WIDEBAND_RATE)
    system = _gender_system(_band_of(samples, original_rate))
    rate = system.settings.sample_rate
    samples = resample(samples, WIDEBAND_RATE, rate)
    speech = detect_speech(samples, rate)
    steady = not speech.any()
    times, tracks = voice_tracks(samples, rate, speech | steady, _HOP_MS, _FRAME_MS)
    voiced = tracks[np.isfinite(tracks[:, 0])]
    if steady and len(voiced) >= max(len(tracks) // 2, _FEWEST_VOICED_FRAMES):
        gender = Gender(0.0)
    else:
        with naming(recording):
            gender = system.gender_model(Voice.of(samples, rate))
    seconds = int(speech.sum()) * _HOP_MS / 1000
    f0, *formants = map(_median, voiced.T)
    spread = system.arrays["spread"]
    rows, vectors = vowel_vectors(tracks, rate)
    centroids = two_centroids(vectors, spread)
    clusters = np.full(len(tracks), -1)
    clusters[rows] = np.linalg.norm((vectors[:, None] - centroids) / spread, axis=2).argmin(axis=1)
    return VoiceProfile(f0, tuple(formants), gender, seconds, centroids, times, tracks, clusters)


def _band_of(samples: Float32, original_rate: int) -> str:
    return "telephone" if lacks_band(samples, original_rate, WIDEBAND_RATE) else "wideband"


@functools.cache
def _gender_system(band: str) -> USM:
    """A shipped `usm` with UBMs of one component: only its voice module is of use."""
    return cast(USM, registry.load(Path(__file__).parents[2] / "models" / f"gender-{band}.npz"))


def _median(values: Float32) -> float:
    found = values[np.isfinite(values)]
    return float(np.median(found)) if 2 * len(found) > len(values) else np.nan
