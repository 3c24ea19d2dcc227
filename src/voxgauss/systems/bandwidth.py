"""Keeping telephone-band audio away from a wideband system, whatever rate its file claims."""

import functools

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64
from voxgauss.errors import VoxgaussError

TELEPHONE_RATE, _WIDEBAND_RATE = 8000, 16000
_FRAME_SECONDS = 0.016
_FEW_FRAMES, _MANY_FRAMES = 12, 400
# The upper band, as its distance above 4 kHz. The lower band is its mirror image.
_FROM_HZ, _TO_HZ = 625, 2625

_EMPTY_DB = 45  # under the lower band. Of 3,200 wideband recordings, the dullest had 36.
_BRIEF_SECONDS, _BRIEF_EMPTY_DB = 1.5, 55  # one word may have no hiss of its own
_FAINT_DB, _STEADY_DB = 15, 6
_MIRRORED_DB = 2.5  # two unrelated bins differ by 6 dB on average


def lacks_band(samples: Float32, original_rate: int, sample_rate: int) -> bool:
    """Whether audio, now at `sample_rate`, is of telephone band although that rate holds more."""
    return original_rate <= TELEPHONE_RATE < sample_rate or _upsampled(samples, sample_rate)


def require_bandwidth(samples: Float32, original_rate: int, sample_rate: int) -> None:
    """Raise if audio, now at `sample_rate`, lacks the band that a system of that rate uses."""
    if lacks_band(samples, original_rate, sample_rate):
        raise VoxgaussError(
            "this is telephone-band audio, with no speech above 4 kHz, but the system is wideband; "
            "use the `telephone` system, or train one with sample_rate=8000"
        )


def _upsampled(samples: Float32, rate: int) -> bool:
    length = round(rate * _FRAME_SECONDS)
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    if rate < _WIDEBAND_RATE or len(frames) < _FEW_FRAMES:
        return False
    energies = np.einsum("tn,tn->t", frames, frames)
    # A few frames clear most recordings. Before refusing one, look at many.
    brief = len(samples) < _BRIEF_SECONDS * rate
    return all(_narrow(frames[_loudest(energies, n)], brief) for n in (_FEW_FRAMES, _MANY_FRAMES))


def _loudest(energies: Float32, count: int) -> NDArray[np.intp]:
    """Return the loudest frame in each of about `count` stretches, unless that is all zeros."""
    stretch = max(len(energies) // count, 1)
    stretches = energies[: len(energies) // stretch * stretch].reshape(-1, stretch)
    chosen: NDArray[np.intp] = stretches.argmax(axis=1) + stretch * np.arange(len(stretches))
    return chosen.compress(energies[chosen] > 0)


def _narrow(frames: Float32, brief: bool) -> bool:
    """Whether the band above 4 kHz holds only what resamplers leave: nothing, hiss or an image."""
    if len(frames) < 2:
        return False
    power = np.abs(np.fft.rfft(frames * _window(frames.shape[1]))) ** 2 + 1e-60
    middle, near, far = (round(hz * _FRAME_SECONDS) for hz in (4000, _FROM_HZ, _TO_HZ))
    lower, upper = (
        power[:, middle - near : middle - far : -1],
        power[:, middle + near : middle + far],
    )
    fall = _decibels(lower[:, : (far - near) // 2].sum() / upper[:, : (far - near) // 2].sum())
    if fall > (_BRIEF_EMPTY_DB if brief else _EMPTY_DB):
        return True
    if fall > _FAINT_DB and not brief:
        levels = np.sort(_decibels(upper.sum(axis=1)))
        if levels[-1 - len(levels) // 50] - levels[len(levels) // 4] < _STEADY_DB:
            return True
    ratios = _decibels(upper / lower)
    return bool(np.abs(ratios[1:] - ratios[:-1]).mean() < _MIRRORED_DB)


@functools.cache
def _window(length: int) -> Float64:
    return np.hanning(length)


def _decibels(power: Float64) -> Float64:
    return 10 * np.log10(power)
