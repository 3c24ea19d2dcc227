"""Triangular filter banks and the cosine transform that turns their output into cepstra."""

from typing import NamedTuple

import numpy as np

from voxgauss import limits
from voxgauss._checks import Float64, number, one_of, whole
from voxgauss.errors import VoxgaussError


class FilterBank(NamedTuple):
    """`n_bands` triangles, evenly spaced on a "mel" or "linear" scale, and the cepstra kept."""

    n_ceps: int = 13
    n_bands: int = 26
    scale: str = "mel"
    low_hz: float = 20.0
    high_hz: float | None = None  # the Nyquist frequency
    lifter: float = 0.0

    def checked(self, rate: int) -> "FilterBank":
        """Return the bank in plain numbers, or raise if it does not fit the sample rate."""
        n_bands = whole(self.n_bands, "n_mels", 1, limits.MAX_DIMENSIONS)
        n_ceps = whole(self.n_ceps, f"n_ceps with {n_bands} bands", 1, n_bands)
        low = number(self.low_hz, "low_hz")
        high = rate / 2 if self.high_hz is None else number(self.high_hz, "high_hz")
        if high > rate / 2:
            raise VoxgaussError(f"high_hz={high:g} is above the Nyquist frequency, {rate / 2:g} Hz")
        if low >= high:
            raise VoxgaussError(f"low_hz={low:g} must be below high_hz={high:g}")
        scale = one_of(self.scale, "scale", ("mel", "linear"))
        return FilterBank(n_ceps, n_bands, scale, low, high, number(self.lifter, "lifter"))

    def filters(self, rate: int, fft_size: int) -> Float64:
        """Return (n_bands, fft_size / 2 + 1) triangles of height 1, straight on the scale."""
        bins = self._on_scale(np.linspace(0, rate / 2, fft_size // 2 + 1))
        low, high = self._on_scale(np.array([self.low_hz, self.high_hz]))
        step = (high - low) / (self.n_bands + 1)
        centres = low + step * np.arange(1, self.n_bands + 1)
        triangles: Float64 = np.maximum(0, 1 - np.abs(bins - centres[:, None]) / step)
        if empty := np.count_nonzero(triangles.max(axis=1) < 1e-9):
            raise VoxgaussError(
                f"{empty} of {self.n_bands} {self.scale} bands are empty: they hold no bin of the "
                f"{fft_size}-point FFT; use fewer bands (n_mels) or a longer frame"
            )
        return triangles

    def cosines(self) -> Float64:
        """Return (n_ceps, n_bands): the orthonormal DCT-II, times 1 + (L/2) sin(pi i / L)."""
        i = np.arange(self.n_ceps)[:, None]
        dct: Float64 = np.cos(np.pi * i * (np.arange(self.n_bands) + 0.5) / self.n_bands)
        dct *= np.sqrt(np.where(i == 0, 1, 2) / self.n_bands)
        if self.lifter:
            dct *= 1 + self.lifter / 2 * np.sin(np.pi * i / self.lifter)
        return dct

    def _on_scale(self, hz: Float64) -> Float64:
        return 1127 * np.log1p(hz / 700) if self.scale == "mel" else hz
