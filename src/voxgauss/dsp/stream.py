"""Features of audio that arrives in pieces."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float32, as_samples, one_of
from voxgauss.dsp.lpc import lpcc_extractor
from voxgauss.dsp.mfcc import mfcc_extractor


class FeatureStream:
    """`lpcc` or `mfcc`, piece by piece. The frames equal those of the whole signal, bit for bit.

    Args:
        kind: "lpcc" or "mfcc".
        settings: that function's keyword arguments.
    """

    def __init__(self, kind: str, rate: int, **settings: Any) -> None:
        make = (
            lpcc_extractor if one_of(kind, "kind", ("lpcc", "mfcc")) == "lpcc" else mfcc_extractor
        )
        self._extract = make(rate, **settings)
        self._held = np.empty(0, np.float32)
        self._next = 0  # where the next frame starts, counted from the first held sample

    def push(self, samples: ArrayLike) -> Float32:
        """Take more audio and return the frames that it completes, (n, width); n may be 0."""
        signal = np.concatenate([self._held, as_samples(samples)])
        features = self._extract(signal, self._next)
        start = self._next + len(features) * self._extract.framing.hop
        done = min(max(start - 1, 0), len(signal))  # pre-emphasis looks one sample back
        self._held, self._next = signal[done:].copy(), start - done
        return features
