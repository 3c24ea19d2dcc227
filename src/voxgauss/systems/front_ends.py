"""The front ends that several systems share."""

from dataclasses import dataclass
from typing import Literal

from voxgauss._checks import Float32
from voxgauss.dsp.extractor import Extractor
from voxgauss.dsp.lpc import lpcc_extractor
from voxgauss.dsp.mfcc import mfcc_extractor
from voxgauss.dsp.trajectories import add_deltas, normalize, rasta, warp
from voxgauss.systems.recordings import Features
from voxgauss.systems.settings import Count, Settings

_SLIDING_FRAMES = 301


@dataclass(frozen=True)
class LpccFrontEnd(Settings):
    """Chong and Teoh's LPC cepstra. Pre-emphasis and dropping silence are our additions."""

    sample_rate: int = 8000
    order: int = 20
    frame_ms: float = 30.0
    hop_ms: float = 10.0
    preemphasis: float = 0.97
    drop_silence: bool = True

    def __post_init__(self) -> None:
        self.extractor()  # refuses settings that do not fit together

    def extractor(self) -> Extractor:
        return lpcc_extractor(
            self.sample_rate, self.order, self.frame_ms, self.hop_ms, self.preemphasis
        )

    def analyse(self, samples: Float32) -> Features:
        speech = self.find_speech(samples, self.frame_ms, self.hop_ms)
        cepstra = self.extractor()(samples)
        seconds = speech.sum() * self.hop_ms / 1000
        return Features(cepstra[speech] if self.drop_silence else cepstra, seconds)


@dataclass(frozen=True)
class MfccFrontEnd(Settings):
    """MFCC and their derivatives, with silence dropped and the channel compensated."""

    n_ceps: int = 24
    n_mels: int = 40
    deltas: Count = 2
    frame_ms: float = 25.0
    hop_ms: float = 10.0
    rasta: bool = False
    normalize: Literal["none", "mean", "variance", "sliding", "warp"] = "variance"

    def __post_init__(self) -> None:
        self.extractor()

    def extractor(self) -> Extractor:
        return mfcc_extractor(
            self.sample_rate, self.n_ceps, self.n_mels, self.frame_ms, self.hop_ms
        )

    def analyse(self, samples: Float32) -> Features:
        speech = self.find_speech(samples, self.frame_ms, self.hop_ms)
        cepstra = self.extractor()(samples)
        frames = add_deltas(rasta(cepstra) if self.rasta else cepstra, self.deltas)[speech]
        if self.normalize == "warp":
            frames = warp(frames, _SLIDING_FRAMES)
        elif self.normalize != "none":
            window = _SLIDING_FRAMES if self.normalize == "sliding" else None
            frames = normalize(frames, self.normalize != "mean", window)
        return Features(frames, len(frames) * self.hop_ms / 1000)
