"""The default system's front end: four views of one spectrum, which err on different trials."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Floats
from voxgauss._native import Build, kernels
from voxgauss.dsp.extractor import Extractor
from voxgauss.dsp.filterbank import FilterBank
from voxgauss.dsp.mfcc import cepstral_extractor
from voxgauss.dsp.speech import near
from voxgauss.systems.recordings import Features
from voxgauss.systems.settings import Settings

_FRAME_MS, _HOP_MS = 25, 10
_PAUSE_FRAMES = 20  # kept on each side of speech: onsets, decays and breaths tell voices apart
_DEEPEST_PAUSE_DB = 55  # under the loudest frame; below that lies a noise gate's silence
_TOP_HZ = 7600  # resamplers and codecs differ above this


class Stream(NamedTuple):
    """Some columns of the features, and how they are modelled.

    Attributes:
        mean_kept: the share of a recording's mean that stays. That mean is the voice's, but also
            the microphone's.
        whitening: frames are clustered after dividing by deviation^whitening. Under 1, the
            coarse shape of the spectrum counts for more than its ripples.
        size: its share of the components, and of the score.
    """

    columns: slice
    deltas: int
    mean_kept: float
    whitening: float
    size: int

    def frames(self, features: Floats) -> Floats:
        """Return (n, D) for the features of one recording."""
        if self == _OWN_FEATURES:
            return features
        static = features[:, self.columns]
        frames = np.empty((len(static), (self.deltas + 1) * static.shape[1]), np.float32)
        kernels().supervectors.trajectory(static, self.mean_kept, frames)
        return frames


class _Design(NamedTuple):
    scale: str
    wide: tuple[int, int]  # cepstra and bands, at 16 kHz or more
    narrow: tuple[int, int]
    deltas: int
    mean_kept: float
    size: int


_DESIGNS = [
    _Design("mel", (20, 30), (18, 24), deltas=2, mean_kept=0, size=2),
    _Design("mel", (40, 60), (30, 44), deltas=1, mean_kept=0.2, size=1),
    _Design("mel", (60, 80), (44, 60), deltas=0, mean_kept=0.4, size=1),
    _Design("linear", (30, 50), (22, 32), deltas=1, mean_kept=0, size=1),
]
_WHITENING = 0.7
_OWN_FEATURES = Stream(slice(None), deltas=0, mean_kept=1, whitening=1, size=2)


@dataclass(frozen=True)
class StreamsFrontEnd(Settings):
    """Features are every stream's cepstra side by side, for speech and the pauses next to it."""

    def __post_init__(self) -> None:
        self.extractor()  # refuses a rate that is too low for the bands

    def extractor(self) -> Extractor:
        return _extractor(kernels(), self.sample_rate)

    def streams(self, own_dims: int | None) -> list[Stream]:
        if own_dims:
            return [_OWN_FEATURES]
        streams, start = [], 0
        for design, bank in zip(_DESIGNS, _banks(self.sample_rate), strict=True):
            columns, start = slice(start, start + bank.n_ceps), start + bank.n_ceps
            streams.append(
                Stream(columns, design.deltas, design.mean_kept, _WHITENING, design.size)
            )
        return streams

    def analyse(self, samples: Float32) -> Features:
        return self.locate(samples)[0]

    def locate(self, samples: Float32) -> tuple[Features, NDArray[np.intp]]:
        """Return the features, and which of the recording's frames they are."""
        speech, extract = self.find_speech(samples, _FRAME_MS, _HOP_MS), self.extractor()
        wanted = np.flatnonzero(near(speech, _PAUSE_FRAMES))
        (length, hop), first = extract.framing, int(wanted[0])
        cepstra = extract(samples[: wanted[-1] * hop + length], first * hop)
        # c0 is the sum of the bands' ln powers, over the root of their number.
        per_db = math.log(10) / 10 * math.sqrt(_banks(self.sample_rate)[0].n_bands)
        levels = cepstra[wanted - first, 0]
        kept = wanted[speech[wanted] | (levels > levels.max() - _DEEPEST_PAUSE_DB * per_db)]
        frames = cepstra if len(kept) == len(cepstra) else cepstra[kept - first]
        return Features(frames, np.count_nonzero(speech) * _HOP_MS / 1000), kept


@functools.cache
def _banks(rate: int) -> list[FilterBank]:
    top, wide = min(_TOP_HZ, 0.475 * rate), rate >= 16000
    return [FilterBank(*(d.wide if wide else d.narrow), d.scale, high_hz=top) for d in _DESIGNS]


@functools.cache
def _extractor(_: Build, rate: int) -> Extractor:
    return cepstral_extractor(rate, _banks(rate), _FRAME_MS, _HOP_MS)
