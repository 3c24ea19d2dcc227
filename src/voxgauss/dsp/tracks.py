"""What pitch and formant tracks share: their frames, their times and a lower sample rate."""

import numpy as np

from voxgauss import limits
from voxgauss._checks import Float32, Float64, whole
from voxgauss.dsp.framing import Framing

_LOWEST_RATE = 2000


def voice_rate(rate: object) -> int:
    """Return a sample rate that is high enough to carry a voice."""
    return whole(rate, "the sample rate", _LOWEST_RATE, limits.MAX_SAMPLE_RATE)


def frame_centres(framing: Framing, rate: int, count: int) -> Float64:
    """Return times in seconds, as float64: a day's float32 times would be 8 ms apart."""
    times = np.arange(framing.length / 2, framing.length / 2 + count * framing.hop, framing.hop)
    times /= rate
    return times


def low_pass(cutoff: float, reach: int) -> Float32:
    """Return 2 reach + 1 taps that halve the amplitude at `cutoff` cycles a sample."""
    taps = np.sinc(2 * cutoff * np.arange(-reach, reach + 1)) * np.kaiser(2 * reach + 1, 4.5)
    unit_gain: Float32 = (taps / taps.sum()).astype(np.float32)
    return unit_gain
