"""The same speech through other microphones, rooms and noises."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss._threads import spans

_COLOURS, _ROOMS = 64, 64
_SIGNALS_AT_ONCE = 4  # NumPy's FFT takes this many rows as fast as two alone
_RIPPLES = 12
_RIPPLE_DB = 4.0
_REVERBERATION_SECONDS = (0.1, 0.6)  # to fall by 60 dB
_DIRECT_TO_REVERBERANT_DB = (0.0, 20.0)
_SIGNAL_TO_NOISE_DB = (10.0, 35.0)


class Channels:
    """A store of random channels and noises, for signals of at most `size` samples."""

    def __init__(self, rate: int, size: int, rng: np.random.Generator) -> None:
        hz = np.fft.rfftfreq(size, 1 / rate)
        self.size = size
        self._colours = np.array([_colour(hz, rng) for _ in range(_COLOURS)], np.float32)
        self._rooms = np.array([_room(rate, size, rng) for _ in range(_ROOMS)], np.complex64)
        self._noises = np.array([_noise(hz, size, rng) for _ in range(_ROOMS)], np.float32)

    def copies(
        self, signals: Sequence[Float32], count: int, rng: np.random.Generator
    ) -> Iterator[Float32]:
        """Yield `count` copies of each signal, each through a channel and a noise of its own."""
        for rows in spans(len(signals) if count else 0, _SIGNALS_AT_ONCE):
            padded = np.zeros((len(signals[rows]), self.size), np.float32)
            for row, signal in zip(padded, signals[rows], strict=True):
                row[: len(signal)] = signal / np.abs(signal).max(initial=1e-30)
            spectra = np.repeat(np.fft.rfft(padded, norm="ortho"), count, axis=0)
            for spectrum in spectra:
                spectrum *= self._colours[rng.integers(_COLOURS)] * self._colours[rng.integers(_COLOURS)]
                spectrum *= self._rooms[rng.integers(_ROOMS)]
            for i, row in enumerate(np.fft.irfft(spectra)):
                copy = row[: len(signals[rows][i // count])]
                level = math.sqrt(np.einsum("t,t", copy, copy) / len(copy))
                level *= 10 ** (-rng.uniform(*_SIGNAL_TO_NOISE_DB) / 20)
                copy += level * self._noises[rng.integers(_ROOMS), : len(copy)]
                yield copy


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
