"""Cutting a signal into windowed frames."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxgauss import limits
from voxgauss._checks import Float32, Float64, as_finite, as_rate, as_samples, number, one_of, whole
from voxgauss._native import kernels
from voxgauss._threads import for_spans
from voxgauss.errors import VoxgaussError

_WINDOWS: dict[str | None, Callable[[int], Float64]] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "povey": lambda length: np.hanning(length) ** 0.85,
    "rectangular": np.ones,
    None: np.ones,
}
_SAMPLES_PER_JOB = 2**19


class Framing(NamedTuple):
    """A frame's length and the hop between frames, in samples."""

    length: int
    hop: int

    @classmethod
    def checked(cls, length: int, hop: int) -> "Framing":
        return cls(
            whole(length, "the frame length in samples", 1, limits.MAX_FRAME_SAMPLES),
            whole(hop, "the hop in samples"),
        )

    @classmethod
    def from_ms(
        cls, rate: int, frame_ms: float, hop_ms: float, rounding: Callable[[float], int] = round
    ) -> "Framing":
        rate = as_rate(rate)
        return cls.checked(
            rounding(rate * number(frame_ms, "frame_ms", 0, 1e12) / 1000),
            rounding(rate * number(hop_ms, "hop_ms", 0, 1e12) / 1000),
        )

    def count(self, n_samples: int) -> int:
        """Return the number of whole frames in a signal."""
        return max(0, 1 + (n_samples - self.length) // self.hop)

    def run(
        self, kernel: Callable[[int, slice], object], n_frames: int, light: bool = False
    ) -> None:
        """Call `kernel(first sample, frames)` on consecutive runs of frames, in threads.

        A `light` kernel gets longer runs, or handing them out would cost more than it saves.
        """
        run_length = 16 * max(1, _SAMPLES_PER_JOB // (16 * self.length)) * (8 if light else 1)
        for_spans(lambda frames: kernel(frames.start * self.hop, frames), n_frames, run_length)


@functools.lru_cache(maxsize=32)
def window_of(name: str | None, length: int) -> Float64:
    """Return a symmetric window. Hamming's is 0.54 - 0.46 cos(2 pi j / (length - 1))."""
    window = _WINDOWS[name](length)
    window.flags.writeable = False
    return window


def preemphasize(samples: ArrayLike, coefficient: float = 0.97) -> Float32:
    """Return y[j] = x[j] - coefficient x[j - 1], with y[0] = x[0]."""
    signal = as_samples(samples)
    coefficient = number(coefficient, "the pre-emphasis coefficient", 0, 1)
    out = np.empty_like(signal)
    if signal.size:
        kernels().spectral.preemphasize(signal, coefficient, out)
    return out


def frame(
    samples: ArrayLike, length: int, hop: int, window: str | ArrayLike | None = "hamming"
) -> Float32:
    """Cut a signal into whole frames and window them.

    Args:
        length, hop: in samples.
        window: "hamming", "hann", "povey", "rectangular" (or None), or `length` weights.

    Returns:
        (n, length), where n = 1 + (len(samples) - length) // hop, or 0.
    """
    signal = as_samples(samples)
    framing = Framing.checked(length, hop)
    if window is None or isinstance(window, str):
        weights = window_of(one_of(window, "window", _WINDOWS), framing.length)
    else:
        weights = as_finite(window, "window", 1)
    if len(weights) != framing.length:
        raise VoxgaussError(f"the window has {len(weights)} values, but a frame has {length}")
    narrow = weights.astype(np.float32)
    out = np.empty((framing.count(len(signal)), framing.length), np.float32)
    kernel = kernels().spectral.frame
    framing.run(
        lambda start, rows: kernel(signal, start, framing.hop, narrow, out[rows]),
        len(out),
        light=True,
    )
    return out
