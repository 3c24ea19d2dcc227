"""The default system: supervectors of several cepstral streams, compensated and compared."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss.dsp.filterbank import FilterBank
from voxgauss.dsp.mfcc import cepstral_extractor
from voxgauss.dsp.trajectories import add_deltas, normalize
from voxgauss.gmm.model import GMM
from voxgauss.gmm.supervector import Supervectors
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import as_norm
from voxgauss.scoring.nuisance import nuisance_directions
from voxgauss.scoring.quantized import dequantize, quantize, unit
from voxgauss.systems.background import Background
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.settings import Count, Settings
from voxgauss.systems.speaker import SpeakerModel


@dataclass(frozen=True)
class DefaultSettings(Settings):
    components: int = 128
    seed: Count = 0

    def analyse(self, samples: Float32) -> Features:
        speech = self.find_speech(samples, 25, 10)
        cepstra = cepstral_extractor(self.sample_rate, [FilterBank(30, 40)])(samples)
        return Features(normalize(add_deltas(cepstra, 1)[speech], True))


class Default(System[DefaultSettings]):
    name = "default"
    settings_class = DefaultSettings

    @classmethod
    def learn(cls, background: Background[DefaultSettings]) -> Arrays:
        settings = background.settings
        frames = background.frames(100_000)
        ubm = GMM.fit(
            frames, min(settings.components, len(frames) // 50 + 1), max_iter=4, init="split"
        )
        extract = Supervectors(ubm, 2)
        groups = background.map_speakers(
            lambda parts: np.array([extract(p.frames) for p in parts]), "Supervectors", 300
        ).values()
        vectors = np.concatenate(list(groups))
        centre = vectors.mean(axis=0)
        speakers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        rng = np.random.default_rng(settings.seed)
        directions, shares = nuisance_directions(vectors - centre, speakers, 32, rng)
        arrays = {**ubm.arrays(), "centre": centre, "directions": directions, "shares": shares}
        plain = cls(settings, arrays)
        cohort = quantize(np.array([plain._compensated(group).sum(axis=0) for group in groups]))
        return {**arrays, "cohort": cohort, "stranger_scores": np.linspace(-5, 2.5, 101)}

    @functools.cached_property
    def _extract(self) -> Supervectors:
        return Supervectors(GMM.from_arrays(self.arrays), 2)

    def _compensated(self, vectors: Float32) -> Float32:
        x, directions = vectors - self.arrays["centre"], self.arrays["directions"]
        return unit(x - (x @ directions.T * self.arrays["shares"]) @ directions)

    def embed(self, recordings: Recording | Iterable[Recording]) -> Float32:
        parts = self.features_of(recordings)
        return np.array([self._compensated(self._extract(part.frames)) for part in parts])

    def model(self, features: Sequence[Features], earlier: Arrays | None) -> Arrays:
        total = self.embed(features).sum(axis=0)
        if earlier:
            total += dequantize(earlier["vector"]) * earlier["weight"]
        return {"vector": quantize(total), "weight": np.array(np.linalg.norm(total))}

    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        speakers = np.array([model.arrays["vector"] for model in models])
        tests, cohort = quantize(self.embed(features)), self.arrays["cohort"]
        product = lambda a, b: dequantize(a).astype(float) @ dequantize(b).T  # noqa: E731
        return as_norm(product(speakers, tests), product(speakers, cohort), product(cohort, tests))
