"""A background speaker's speech as pieces of a few seconds, clean and through other channels."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from voxgauss._checks import Float32, Floats
from voxgauss.dsp.augmentation import Channels
from voxgauss.io.audio import read_recording
from voxgauss.systems.background import spread_out
from voxgauss.systems.default.settings import DefaultSettings
from voxgauss.systems.recordings import Features, Recording

_PIECE_FRAMES = 400


class Pieces:
    """Cuts recordings that have passed the gate. Features have no audio, and so get no copies."""

    def __init__(self, settings: DefaultSettings) -> None:
        self.settings = settings
        self.length, self.hop = settings.extractor().framing

    def __call__(
        self, recordings: Sequence[Recording], most: int, rng: np.random.Generator
    ) -> tuple[list[Floats], list[Floats]]:
        """Return the features of at most `most` clean pieces, and those of their copies."""
        chosen = spread_out(recordings, most)
        pieces = [piece for one in chosen for piece in self._cut(one, most // len(chosen))]
        clean = [frames for frames, _ in pieces]
        sound = np.concatenate([samples for _, samples in pieces])
        if len(sound) < self.length:
            return clean, []
        sounds = np.array_split(sound, math.ceil(len(sound) / self._channels.size))
        copies = self._channels.copies(sounds, self.settings.copies, rng)
        extract = self.settings.extractor()
        return clean, [extract(copy) for copy in copies]

    @functools.cached_property
    def _channels(self) -> Channels:
        size = 1 << round(math.log2(_PIECE_FRAMES * self.hop))
        return Channels(self.settings.sample_rate, size, np.random.default_rng(self.settings.seed))

    def _cut(self, recording: Recording, most: int) -> Iterator[tuple[Floats, Float32]]:
        """Yield each piece's features and samples, as copies that let the recording go."""
        if isinstance(recording, Features):
            for part in _parts(len(recording), most):
                yield recording.frames[part], np.empty(0, np.float32)
            return
        samples = read_recording(recording, self.settings.sample_rate)[0]
        features, kept = self.settings.locate(samples)
        hops = samples[: len(samples) // self.hop * self.hop].reshape(-1, self.hop)
        for part in _parts(len(kept), most):
            yield features.frames[part].copy(), hops[kept[part]].ravel()


def _parts(frames: int, most: int) -> list[slice]:
    count = math.ceil(frames / _PIECE_FRAMES)
    parts = [slice(i * frames // count, (i + 1) * frames // count) for i in range(count)]
    return spread_out(parts, most)
