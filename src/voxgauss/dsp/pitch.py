"""The fundamental frequency of speech, by autocorrelation and a path search."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float32, Float64, as_samples, number
from voxgauss._native import Build, kernels
from voxgauss._threads import for_spans
from voxgauss.dsp.framing import Framing
from voxgauss.dsp.tracks import frame_centres, low_pass, voice_rate

LOW_HZ, HIGH_HZ = 60, 500
_LEAST_ANALYSIS_RATE = 3900
_CUTOFF_HZ = 1300
_TILT_HZ = 600
_RUMBLE_HZ = 50
_SAMPLES_PER_JOB = 2**19
_PATH_FRAMES_PER_JOB = 16_384
_PATH_MARGIN_FRAMES = 1024


def pitch(
    samples: ArrayLike, rate: int, hop_ms: float = 10, *, frame_ms: float = 40
) -> tuple[Float64, Float32]:
    """Return frame centres in seconds, (n,), and F0 in Hz from 60 to 500, NaN where unvoiced.

    Each frame offers the four strongest peaks of its normalised autocorrelation, interpolated
    between lags. A Viterbi search picks one of them or "unvoiced", at a cost for each change of
    voicing and each octave jumped. Levels count only against each other, so gain changes nothing.

    Args:
        frame_ms: from 35 to 200. Longer frames resist noise, and blur where voicing starts.
    """
    signal = as_samples(samples)
    rate = voice_rate(rate)
    framing = Framing.from_ms(rate, number(frame_ms, "frame_ms", 35, 200), hop_ms)
    build = kernels()
    candidates = _candidates(build, signal, rate, framing)
    f0 = np.empty(len(candidates), np.float32)

    def search(frames: slice) -> None:
        first = max(frames.start - _PATH_MARGIN_FRAMES, 0)
        context = candidates[first : frames.stop + _PATH_MARGIN_FRAMES]
        build.voice.pitch_contour(context, framing.hop / rate, frames.start - first, f0[frames])

    for_spans(search, len(f0), _PATH_FRAMES_PER_JOB)
    return frame_centres(framing, rate, len(f0)), f0


def _candidates(build: Build, signal: Float32, rate: int, framing: Framing) -> Float32:
    """Return each frame's strengths, their pitches in log2 Hz, and its level in dB."""
    analyser, hop = _analyser(build, rate, framing.length), framing.hop
    out = np.empty((framing.count(len(signal)), build.voice.CANDIDATE_COLUMNS), np.float32)
    run = 16 * max(1, _SAMPLES_PER_JOB // (16 * hop))  # overlapping frames share their filtering
    for_spans(lambda rows: analyser.run(signal, rows.start * hop, hop, out[rows]), len(out), run)
    return out


@functools.lru_cache(maxsize=32)
def _analyser(build: Build, rate: int, length: int) -> Any:
    step = max(1, rate // _LEAST_ANALYSIS_RATE)
    voice = build.voice
    decimator = voice.Decimator(low_pass(min(_CUTOFF_HZ / rate, 0.35), 3 * step), step)
    shaper = voice.Decimator(_shaping_filter(rate / step), 1)
    return voice.PitchAnalyser(
        decimator, shaper, rate / step, round(length / step), LOW_HZ, HIGH_HZ
    )


def _shaping_filter(rate: float) -> Float32:
    """Return taps that remove DC and rumble, and favour low harmonics over the first formant."""
    reach = round(0.008 * rate)
    hz = np.fft.rfftfreq(1024, 1 / rate)
    response = np.fft.irfft((hz > _RUMBLE_HZ) / np.hypot(1, hz / _TILT_HZ))
    window = np.hamming(2 * reach + 1)
    taps = response[np.arange(-reach, reach + 1)] * window
    without_dc: Float32 = (taps - window * taps.sum() / window.sum()).astype(np.float32)
    return without_dc
