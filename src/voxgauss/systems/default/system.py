"""Enrolling and scoring: a speaker is one vector, and a score is a normalised cosine."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss._threads import in_threads, spans
from voxgauss.io.archive import Arrays
from voxgauss.io.corpus import as_recordings
from voxgauss.scoring.normalization import Moments, cohort_moments, standardize
from voxgauss.scoring.quantized import Quantized, Scattered, products, unit
from voxgauss.systems.background import Background, spread_out
from voxgauss.systems.base import System
from voxgauss.systems.default.embedding import Embedder
from voxgauss.systems.default.settings import DefaultSettings
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.speaker import SpeakerModel

_RECORDINGS_PER_JOB = 12
_RECORDINGS_AT_ONCE = 256
_MOST_PEERS = 200
_SAME_MODEL = 0.98  # a cosine that only the same recordings reach


class Default(System[DefaultSettings]):
    """Cosines under adaptive S-norm. Whoever is passed as `among` joins the background's cohort."""

    name = "default"
    settings_class = DefaultSettings

    @classmethod
    def learn(cls, background: Background[DefaultSettings]) -> Arrays:
        from voxgauss.systems.default import training

        return training.learn(background)

    def embed(self, recordings: Recording | Iterable[Recording]) -> Float32:
        """Return a unit vector for each recording, (n, width). A raw score is their product."""
        given = as_recordings(recordings)
        vectors = np.empty((len(given), self._cohort.values.shape[1]), np.float32)
        for rows in spans(len(given), _RECORDINGS_AT_ONCE):
            vectors[rows] = self._vectors(self.features_of(given[rows]))
        return vectors

    def model(self, features: Sequence[Features], earlier: Arrays | None) -> Arrays:
        # A unit vector holds voice in proportion to the root of its recording's length.
        weights = np.sqrt([len(part) for part in features], dtype=np.float32)
        total = np.einsum("n,nw->w", weights, self._vectors(features))
        if earlier:
            total += earlier["vector"] * (earlier["summary"][0] * earlier["summary"][1])
        vector = Quantized.of(unit(total[None]))
        cohort = np.sort(products(self._cohort, vector)[:, 0])[-self._top :]
        weight = np.sqrt(np.einsum("w,w", total, total))
        summary = [vector.scales[0], weight, *np.ravel(self._moments(cohort[None], 1))]
        return {"vector": vector.values[0], "summary": np.array(summary), "cohort": cohort}

    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        speakers, of_models = _rows(models)
        tests = Quantized.of(self._vectors(features))
        cohort = products(self._cohort, tests)
        if among:
            distinct = {m.arrays["summary"].tobytes(): m for m in spread_out(among, _MOST_PEERS)}
            rows = _rows(list(distinct.values()))[0]
            peers = Quantized(np.array(rows.values), rows.scales)
            cohort = np.vstack([cohort, products(peers, tests)])
            likeness = products(speakers, peers)
            likeness[likeness > _SAME_MODEL] = 0  # as if unrelated
            stored = np.array([model.arrays["cohort"] for model in models])
            of_models = self._moments(np.hstack([stored, likeness]), 1)
        return standardize(products(speakers, tests), of_models, self._moments(cohort, 0))

    @functools.cached_property
    def _embedder(self) -> Embedder:
        return Embedder.from_arrays(self.settings.streams(self.own_dims), self.arrays)

    @functools.cached_property
    def _cohort(self) -> Quantized:
        return Quantized.from_arrays(self.arrays, "cohort")

    @property
    def _top(self) -> int:
        return self.settings.top(len(self._cohort.scales))

    def _moments(self, scores: Float64, axis: int) -> Moments:
        return cohort_moments(scores, axis, self._top)

    def _vectors(self, features: Sequence[Features]) -> Float32:
        frames = [part.frames for part in features]
        jobs = [frames[rows] for rows in spans(len(frames), _RECORDINGS_PER_JOB)]
        return np.concatenate(list(in_threads(self._embedder, jobs)))


def _rows(models: Sequence[SpeakerModel]) -> tuple[Scattered, Moments]:
    """Return the models' vectors, and the moments of their scores on the background's cohort."""
    scales, _, means, spreads = np.array([model.arrays["summary"] for model in models]).T
    return Scattered([model.arrays["vector"] for model in models], scales), (means, spreads)
