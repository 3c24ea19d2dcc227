"""A background speaker's speech as pieces of a few seconds, clean and through other channels."""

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
        size = 1 << math.ceil(math.log2(_PIECE_FRAMES * self.hop + self.length))
        self.channels = Channels(settings.sample_rate, size, np.random.default_rng(settings.seed))

    def __call__(
        self, recordings: Sequence[Recording], most: int, rng: np.random.Generator
    ) -> tuple[list[Floats], list[Floats]]:
        """Return the features of at most `most` clean pieces, and those of their copies."""
        chosen = spread_out(recordings, most)
        pieces = [piece for one in chosen for piece in self._cut(one, most // len(chosen))]
        sounds = [sound for _, sound in pieces if sound is not None]
        copies = self.channels.copies(sounds, self.settings.copies, rng)
        return [frames for frames, _ in pieces], list(map(self.settings.extractor(), copies))

    def _cut(self, recording: Recording, most: int) -> Iterator[tuple[Floats, Float32 | None]]:
        if isinstance(recording, Features):
            for part in _parts(len(recording), most):
                yield recording.frames[part].copy(), None
            return
        samples = read_recording(recording, self.settings.sample_rate)[0]
        features, kept = self.settings.analyse_frames(samples)
        hops = samples[: len(kept) * self.hop].reshape(-1, self.hop)
        for part in _parts(len(features), most):
            sound = hops[np.flatnonzero(kept)[part]].ravel()
            yield features.frames[part].copy(), sound if len(sound) >= self.length else None


def _parts(frames: int, most: int) -> list[slice]:
    count = math.ceil(frames / _PIECE_FRAMES)
    parts = [slice(i * frames // count, (i + 1) * frames // count) for i in range(count)]
    return spread_out(parts, most)
