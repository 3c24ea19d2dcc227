"""Djellali and Laskri's front end: 39 cepstral features, and the voice module's measurements."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxgauss._checks import Float32
from voxgauss.systems.front_ends import MfccFrontEnd
from voxgauss.systems.recordings import Features
from voxgauss.systems.voice.gender import Voice


@dataclass(frozen=True)
class VoiceFrontEnd(MfccFrontEnd):
    n_ceps: int = 13
    n_mels: int = 26
    normalize: Literal["none", "mean", "variance", "sliding", "warp"] = "mean"

    def analyse(self, samples: Float32) -> Features:
        features = super().analyse(samples)
        features.extras = Voice.of(samples, self.sample_rate)._asdict()
        return features


def voice_in(features: Features) -> Voice:
    return Voice(**features.extras)


def split(features: Features, seconds: float) -> list[Features]:
    """Cut a recording into two or more pieces of about `seconds`, if it can be cut at all."""
    voice = voice_in(features)
    count = min(max(2, round(features.speech_seconds / seconds)), len(voice.timbre), len(features))
    parts = zip(np.array_split(features.frames, count), voice.split(count), strict=True)
    pieces = []
    for frames, part in parts:
        pieces.append(Features(frames.copy(), features.speech_seconds / count, part._asdict()))
        pieces[-1].front_end = features.front_end
    return pieces
