"""The same speech through other microphones, rooms and noises."""

import numpy as np

from voxgauss._checks import Float32, Float64

_RIPPLES = 12
_RIPPLE_DB = 5.0
_REVERBERATION_SECONDS = (0.1, 0.6)  # to fall by 60 dB
_DIRECT_TO_REVERBERANT_DB = (0.0, 20.0)
_SIGNAL_TO_NOISE_DB = (10.0, 35.0)


class Channels:
    """`count` random channels, for signals of at most `size` samples."""

    def __init__(self, rate: int, size: int, count: int, rng: np.random.Generator) -> None:
        hz = np.fft.rfftfreq(size, 1 / rate)
        responses = [_colour(hz, rng) * _room(rate, size, rng) for _ in range(count)]
        noises = [_noise(hz, size, rng) for _ in range(count)]
        self.size = size
        self._responses = np.array(responses, np.complex64)
        self._noises = np.array(noises, np.float32)

    def copies(self, signal: Float32, count: int, rng: np.random.Generator) -> list[Float32]:
        """Return `count` copies of `signal`, each through a channel and a noise of its own."""
        from scipy import fft  # twice as fast as NumPy's on float32

        responses = self._responses[rng.integers(len(self._responses), size=count)]
        copies = fft.irfft(fft.rfft(signal, self.size) * responses, self.size)[:, : len(signal)]
        for copy in copies:
            level = np.sqrt(np.mean(copy * copy)) * 10 ** (-rng.uniform(*_SIGNAL_TO_NOISE_DB) / 20)
            copy += level * self._noises[rng.integers(len(self._noises)), : len(signal)]
        return list(copies)


def _colour(hz: Float64, rng: np.random.Generator) -> Float64:
    """Return a gain that wanders smoothly along the mel scale."""
    mel, ripples = np.log1p(hz / 700), np.arange(1, _RIPPLES + 1)
    knots = np.linspace(0, np.pi, 16 * _RIPPLES)
    decibels = rng.normal(0, _RIPPLE_DB / ripples) @ np.cos(np.outer(ripples, knots))
    gain: Float64 = np.interp(np.pi * mel / mel[-1], knots, 10 ** (decibels / 20))
    return gain


def _room(rate: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return the frequency response of a direct path and a tail of decaying noise."""
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    impulse = rng.standard_normal(length) * np.logspace(0, -3, length)
    impulse[0] = np.linalg.norm(impulse) * 10 ** (rng.uniform(*_DIRECT_TO_REVERBERANT_DB) / 20)
    return np.fft.rfft(impulse / np.linalg.norm(impulse), size)


def _noise(hz: Float64, size: int, rng: np.random.Generator) -> Float64:
    """Return noise of unit power, between white and brown."""
    shape = _colour(hz, rng) * (hz + 50) ** -rng.uniform(0, 1)
    noise: Float64 = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * shape, size)
    return noise / noise.std()
