"""The same speech through other microphones, rooms and noises."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Float64
from voxgauss._threads import spans

_STORED = 32  # of each part of a channel; a copy combines one of each
_SIGNALS_AT_ONCE = 4  # NumPy's FFT takes this many rows as fast as two alone
_RIPPLES, _RIPPLE_DB = 12, 5.0
_LOWEST_HZ = (0.0, 300.0)
_HIGHEST_SHARE = (0.6, 2.0)  # of the Nyquist frequency, so that most microphones reach it
_REVERBERATION_SECONDS = (0.1, 0.6)  # to fall by 60 dB
_DIRECT_TO_REVERBERANT_DB = (0.0, 20.0)
_SIGNAL_TO_NOISE_DB = (10.0, 35.0)


class Channels:
    """A store of random channels and noises, for signals of at most `size` samples.

    The filters are circular: a room's tail may wrap around to a signal's start.
    """

    def __init__(self, rate: int, size: int, rng: np.random.Generator) -> None:
        hz: Float64 = np.linspace(0, rate / 2, size // 2 + 1)
        parts = range(_STORED)
        self.size = size
        self._microphones = np.array([_colour(hz, rng) * _band(hz, rng) for _ in parts], np.float32)
        self._rooms = np.array([_colour(hz, rng) * _room(rate, size, rng) for _ in parts], "c8")
        self._noises = np.array([_noise(hz, size, rng) for _ in parts], np.float32)

    def copies(
        self, signals: Sequence[Float32], count: int, rng: np.random.Generator
    ) -> Iterator[Float32]:
        """Yield `count` copies of each signal, each through a channel and a noise of its own."""
        for rows in spans(len(signals) if count else 0, _SIGNALS_AT_ONCE):
            batch = signals[rows]
            padded = np.zeros((len(batch), self.size), np.float32)
            for row, signal in zip(padded, batch, strict=True):
                np.divide(signal, max(signal.max(), -signal.min(), 1e-30), out=row[: len(signal)])
            spectra = np.repeat(np.fft.rfft(padded, norm="ortho"), count, axis=0)
            for spectrum in spectra:
                spectrum *= self._microphones[rng.integers(_STORED)]
                spectrum *= self._rooms[rng.integers(_STORED)]
            for i, row in enumerate(np.fft.irfft(spectra, norm="ortho")):
                copy = row[: len(batch[i // count])]
                level = math.sqrt(np.einsum("t,t", copy, copy) / len(copy))
                level *= 10 ** (-rng.uniform(*_SIGNAL_TO_NOISE_DB) / 20)
                copy += level * self._noises[rng.integers(_STORED), : len(copy)]
                yield copy


def _colour(hz: Float64, rng: np.random.Generator) -> Float64:
    """Return a gain that wanders smoothly along the mel scale."""
    knots, ripples = np.linspace(0, 1, 16 * _RIPPLES), np.arange(1, _RIPPLES + 1)
    decibels = rng.normal(0, _RIPPLE_DB / ripples) @ np.cos(np.pi * np.outer(ripples, knots))
    gain: Float64 = np.interp(hz, 700 * ((1 + hz[-1] / 700) ** knots - 1), 10 ** (decibels / 20))
    return gain


def _band(hz: Float64, rng: np.random.Generator) -> Float64:
    """Return the gain of a gentle high-pass and a steep low-pass."""
    low, high = rng.uniform(*_LOWEST_HZ), rng.uniform(*_HIGHEST_SHARE) * hz[-1]
    gain: Float64 = hz**2 / (hz**2 + low**2) / (1 + np.exp(40 * (hz / high - 1)))
    return gain


def _room(rate: int, size: int, rng: np.random.Generator) -> NDArray[np.complexfloating]:
    """Return the frequency response of a direct path and a tail of decaying noise."""
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    impulse = rng.standard_normal(length) * np.logspace(0, -3, length)
    impulse[0] = math.sqrt(np.sum(impulse**2)) * 10 ** (
        rng.uniform(*_DIRECT_TO_REVERBERANT_DB) / 20
    )
    return np.fft.rfft(impulse / impulse[0], size)


def _noise(hz: Float64, size: int, rng: np.random.Generator) -> Float64:
    """Return noise of unit power, between white and brown."""
    white = rng.standard_normal(2 * len(hz)).view(np.complex128)
    noise: Float64 = np.fft.irfft(white * _colour(hz, rng) * (hz + 50) ** -rng.uniform(0, 1), size)
    noise /= noise.std()
    return noise
