"""A frame-by-frame analysis with its settings fixed, for a whole signal or for a stream."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32
from voxgauss.dsp.framing import Framing


class Extractor(NamedTuple):
    """`kernel(signal, first sample, out)` fills `out` with `width` features a frame."""

    framing: Framing
    width: int
    kernel: Callable[[Float32, int, Float32], None]

    def __call__(self, signal: Float32, skip: int = 0) -> Float32:
        """Return (n, width) for a checked signal whose first frame starts at sample `skip`."""
        out = np.empty((self.framing.count(len(signal) - skip), self.width), np.float32)
        self.framing.run(lambda start, rows: self.kernel(signal, skip + start, out[rows]), len(out))
        return out
