"""Finding speech by energy and zero crossings."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float32, as_samples, number
from voxgauss._native import kernels
from voxgauss.dsp.framing import Framing

_DIGITAL_SILENCE_DB = -300
_LEAST_CONTRAST_DB = 5  # speech rises this far above its pauses; steady noise does not
_LEAST_MOVEMENT_DB = 2  # and its level keeps moving, unlike a noise that is switched on
_BLOCK_MS, _FEWEST_BLOCKS, _LEAST_BLOCK_CONTRAST_DB = 160, 7, 4
_ABOVE_NOISE_DB = 3
_FRICATIVE_EXTRA_DB = 10
_RUMBLE_HZ = 150
_FRICATIVE_HZ = 2000
_SYLLABLE_MS = 60
_FRICATIVE_REACH_MS = 100


def detect_speech(
    samples: ArrayLike, rate: int, frame_ms: float = 25, hop_ms: float = 10, range_db: float = 30
) -> NDArray[np.bool_]:
    """Return which frames hold speech, (n,), for the frames that `mfcc` and `lpcc` use.

    A frame is speech if it stands above the recording's noise and lies within `range_db` of its
    loud passages. A weaker frame next to speech counts if it crosses zero as often as a fricative.
    Every threshold is relative, so gain changes nothing. Silence, steady noise, a hum and a lone
    click have no speech at all.
    """
    signal = as_samples(samples)
    framing = Framing.from_ms(rate, frame_ms, hop_ms)
    range_db = number(range_db, "range_db")
    level, frequency = _measure(signal, rate, framing)
    nothing = np.zeros(len(level), bool)
    audible = level[level > _DIGITAL_SILENCE_DB]
    if len(audible) == 0 or _steady(audible, math.ceil(_BLOCK_MS / hop_ms)):
        return nothing

    noise = np.sort(audible)[len(audible) // 10]
    level[frequency < _RUMBLE_HZ] = _DIGITAL_SILENCE_DB
    peak = _sustained_peak(level, round(_SYLLABLE_MS / hop_ms))
    if peak < noise + _LEAST_CONTRAST_DB:
        return nothing

    above_noise = level > noise + _ABOVE_NOISE_DB
    active = np.sort(level[above_noise])
    tenth = len(active) // 10
    if active[-1 - tenth] - active[tenth] < _LEAST_MOVEMENT_DB:
        return nothing

    threshold = min(peak, active[-1 - tenth // 2]) - range_db
    speech = above_noise & (level > threshold)
    fricative = (
        above_noise & (level > threshold - _FRICATIVE_EXTRA_DB) & (frequency > _FRICATIVE_HZ)
    )
    found: NDArray[np.bool_] = speech | (
        fricative & near(speech, round(_FRICATIVE_REACH_MS / hop_ms))
    )
    return found


def _measure(signal: Float32, rate: int, framing: Framing) -> tuple[Float32, Float32]:
    """Return each frame's level in dB, and the frequency in Hz that its zero crossings imply."""
    n = framing.count(len(signal))
    level, crossings = np.empty((2, n), np.float32)
    length, hop = framing
    lag = max(1, min(round(rate / 2000), length // 4))  # passes 1 kHz best, at any rate
    kernel = kernels().spectral.activity
    framing.run(
        lambda start, i: kernel(signal, start, hop, length, lag, level[i], crossings[i]),
        n,
        light=True,
    )
    crossings *= rate / (2 * length)
    return level, crossings


def _steady(level: Float32, block: int) -> bool:
    """Whether the level stays put over blocks of frames. A narrow band's wanders within them."""
    count = len(level) // block
    if count < _FEWEST_BLOCKS:
        return False
    sums = np.sort(level[: count * block].reshape(count, block).sum(axis=1))
    return bool(sums[-1] - sums[count // 10] < _LEAST_BLOCK_CONTRAST_DB * block)


def _sustained_peak(level: Float32, frames: int) -> float:
    """Return the highest level that holds for `frames` frames on end."""
    for _ in range(min(frames, (len(level) + 1) // 2) - 1):
        level = np.minimum(level[1:], level[:-1])
    return float(level.max())


def near(chosen: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    """Return which frames lie within `reach` frames of a chosen one."""
    spread = np.convolve(chosen.astype(np.float32), np.ones(2 * reach + 1, np.float32))
    return spread[reach : reach + len(chosen)] > 0
