"""From features to one unit vector: each stream's supervector, compensated, side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32, Floats
from voxgauss.gmm.supervector import Supervectors
from voxgauss.io.archive import Arrays
from voxgauss.scoring.nuisance import Nuisance
from voxgauss.scoring.quantized import Quantized, unit
from voxgauss.systems.default.streams import Stream


class Encoder(NamedTuple):
    """One stream, and its clusters."""

    stream: Stream
    supervectors: Supervectors

    def __call__(self, recordings: Sequence[Floats]) -> Float32:
        """Return one supervector for each recording's features, (n, W)."""
        return self.supervectors(map(self.stream.frames, recordings), len(recordings))


class Compensator(NamedTuple):
    """What all speakers' supervectors share, and what varies within a speaker."""

    centre: Float32
    nuisance: Nuisance

    def __call__(self, vectors: Float32) -> Float32:
        return unit(self.nuisance.remove(vectors - self.centre))


@dataclass(frozen=True)
class Embedder:
    """An encoder and a compensator for each stream."""

    encoders: Sequence[Encoder]
    compensators: Sequence[Compensator]

    @classmethod
    def from_arrays(cls, streams: Sequence[Stream], arrays: Arrays) -> "Embedder":
        encoders, compensators = [], []
        for i, stream in enumerate(streams):
            directions = Quantized.from_arrays(arrays, f"{i}.directions")
            nuisance = Nuisance(directions, arrays[f"{i}.shares"])
            encoders.append(Encoder(stream, Supervectors.from_arrays(arrays, f"{i}.")))
            compensators.append(Compensator(arrays[f"{i}.mean_vector"], nuisance))
        return cls(encoders, compensators)

    def arrays(self) -> Arrays:
        arrays: Arrays = {}
        for i, encoder in enumerate(self.encoders):
            centre, nuisance = self.compensators[i]
            arrays |= encoder.supervectors.arrays(f"{i}.")
            arrays |= nuisance.directions.arrays(f"{i}.directions")
            arrays |= {f"{i}.mean_vector": centre, f"{i}.shares": nuisance.shares}
        return arrays

    def __call__(self, recordings: Sequence[Floats]) -> Float32:
        """Return one unit vector for each recording's features."""
        return self.joined([encode(recordings) for encode in self.encoders])

    def joined(self, supervectors: Sequence[Float32]) -> Float32:
        """Return unit vectors whose product is a weighted mean of the streams' cosines."""
        total = sum(encoder.stream.size for encoder in self.encoders)
        parts = zip(self.encoders, self.compensators, supervectors, strict=True)
        return np.hstack([
            compensate(vectors) * math.sqrt(encoder.stream.size / total)
            for encoder, compensate, vectors in parts
        ])  # fmt: skip
