"""Which channel of a recording holds the voice.

Channels are chosen, never averaged: a mean would cancel a channel of inverted polarity, comb-filter
spaced microphones, and blend two talkers into a voice that is neither's.
"""

from collections.abc import Sequence

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss.errors import VoxgaussError

_WINDOW_SECONDS = 0.064  # long against the delay between two microphones
_FEWEST_WINDOWS = 8
_MOST_WINDOWS = 2000
_MOST_CLICKS = 4  # windows
_BANDS = 16
_TOP_HZ = 4000
_DEAD_LEVEL = 10 ** (-50 / 20)  # relative to the loudest channel
_STEADY_SPREAD = 0.3  # of the level over time, relative to its mean; speech has about 1
_SAME_SOURCE = 0.6  # the least correlation between two channels' band levels


def voice_channel(channels: Sequence[Float32], rate: int) -> int:
    """Return the loudest channel that is not dead. Raise if another holds a different talker."""
    if len(channels) == 1 or not len(channels[0]):
        return 0
    window = max(round(_WINDOW_SECONDS * rate), 4 * _BANDS)
    if len(channels[0]) < _FEWEST_WINDOWS * window:
        return int(np.argmax([channel.std(dtype=np.float64) for channel in channels]))
    bands = [_without_clicks(_band_levels(channel, window, rate)) for channel in channels]
    levels = np.array([np.linalg.norm(levels, axis=1) for levels in bands])
    loudness = levels.mean(axis=1)
    varies = levels.std(axis=1) > _STEADY_SPREAD * loudness
    live = np.flatnonzero(varies & (loudness > _DEAD_LEVEL * loudness.max()))
    if not live.size:
        return int(loudness.argmax())
    best = int(live[loudness[live].argmax()])
    for other in live:
        if _agreement(bands[best], bands[other]) < _SAME_SOURCE:
            first, second = sorted([best, int(other)])
            raise VoxgaussError(
                f"channels {first} and {second} hold different talkers or sounds; "
                f"choose one with channel={first} or channel={second}"
            )
    return best


def _band_levels(samples: Float32, window: int, rate: int) -> Float64:
    """Return the amplitude in each band of windows spread over the signal: (windows, bands)."""
    count = len(samples) // window
    frames = samples[: count * window].reshape(count, window)[:: -(-count // _MOST_WINDOWS)]
    width = max(min(window * _TOP_HZ // rate, window // 2 - 1) // _BANDS, 1)
    # Bins 0 and 1 hold a constant offset.
    spectrum = np.fft.rfft(frames * np.hanning(window))[:, 2 : 2 + _BANDS * width]
    levels: Float64 = np.linalg.norm(spectrum.reshape(len(frames), _BANDS, width), axis=2)
    return levels


def _without_clicks(bands: Float64) -> Float64:
    """Lower the few loudest windows to the next, so that a click does not pass for a talker."""
    levels = np.linalg.norm(bands, axis=1, keepdims=True)
    ceiling = np.sort(levels, axis=0)[-1 - min(len(levels) // _FEWEST_WINDOWS, _MOST_CLICKS)]
    lowered: Float64 = bands * np.divide(
        ceiling, levels, np.ones_like(levels), where=levels > ceiling
    )
    return lowered


def _agreement(first: Float64, second: Float64) -> float:
    """Return how alike two channels rise and fall: each band's correlation, weighted by level."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    scale = np.linalg.norm(first, axis=0) @ np.linalg.norm(second, axis=0)
    return float(np.vdot(first, second) / scale) if scale else 0.0
