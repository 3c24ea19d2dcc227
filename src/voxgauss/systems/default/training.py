"""What the default system learns from its background, in two passes of bounded memory."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32, Float64, Floats
from voxgauss._jobs import each
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.supervector import Supervectors
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import as_norm
from voxgauss.scoring.nuisance import Nuisance
from voxgauss.scoring.quantized import Quantized, products, unit
from voxgauss.systems.background import Background, evenly, spread_out
from voxgauss.systems.default.embedding import Compensator, Embedder, Encoder
from voxgauss.systems.default.pieces import Pieces
from voxgauss.systems.default.settings import DefaultSettings
from voxgauss.systems.recordings import Features, Recording

_MOST_FRAMES, _FRAMES_PER_COMPONENT = 40_000, 20
_MOST_SPEAKERS, _MOST_PIECES, _MOST_PIECES_EACH = 600, 3000, 24
_SMALLEST_COHORT = 100
_STRANGERS = 64


class Sample(NamedTuple):
    """One background speaker in one stream."""

    members: Float32  # their mean vector, then any others that stand in the cohort
    test: Float32  # one piece's vector
    residuals: Quantized  # every piece's, less their mean


def learn(background: Background[DefaultSettings]) -> Arrays:
    settings = background.settings
    encoders = _encoders(background)
    speakers = _samples(background, encoders)
    streams = list(zip(*speakers, strict=True))
    compensators = each(functools.partial(_compensator, settings), streams, "Compensation")
    embedder = Embedder(encoders, list(compensators))

    chosen = spread_out(speakers, max(settings.cohort, 2))
    owners = np.repeat(np.arange(len(chosen)), [len(samples[0].members) for samples in chosen])
    streams = list(zip(*chosen, strict=True))
    cohort = Quantized.of(embedder.joined([np.vstack([s.members for s in of]) for of in streams]))
    tests = Quantized.of(
        embedder.joined([np.array([s.test for s in of[:_STRANGERS]]) for of in streams])
    )
    strangers = _stranger_scores(cohort, owners, tests, max(settings.cohort_top, 2))
    return {**embedder.arrays(), **cohort.arrays("cohort"), "stranger_scores": strangers}


def _encoders(background: Background[DefaultSettings]) -> list[Encoder]:
    settings = background.settings
    streams = settings.streams(background.own_dims)
    share = max(1, _MOST_FRAMES // len(background.recordings))

    def sample(features: Features) -> list[Floats]:
        return [evenly(stream.frames(features.frames), share) for stream in streams]

    def fit(job: tuple[int, Sequence[Floats]]) -> Encoder:
        stream, frames = streams[job[0]], evenly(np.concatenate(job[1]), _MOST_FRAMES)
        count = min(stream.size * settings.components, len(frames) // _FRAMES_PER_COMPONENT + 1)
        return Encoder(stream, Supervectors.fit(frames, count, stream.whitening, settings.seed))

    samples = zip(*(parts for _, parts in background.map(sample, "Features")), strict=True)
    return list(each(fit, list(enumerate(samples)), "Clusters"))


def _samples(
    background: Background[DefaultSettings], encoders: Sequence[Encoder]
) -> list[list[Sample]]:
    """Return each speaker's sample in each stream."""
    grouped: dict[str, list[Recording]] = {}
    for speaker, recording in background.recordings:
        grouped.setdefault(speaker, []).append(recording)
    if len(grouped) < 2:
        raise VoxgaussError("the default system needs 2 background speakers or more, not 1")
    speakers = spread_out(list(grouped.values()), _MOST_SPEAKERS)
    seed, cut = background.settings.seed, Pieces(background.settings)
    most = min(-(-_MOST_PIECES // len(speakers)), _MOST_PIECES_EACH)
    extras = (_SMALLEST_COHORT - 1) // len(speakers)  # a few speakers' scores give no spread

    def measure(job: tuple[int, list[Recording]]) -> list[Sample]:
        clean, copies = cut(job[1], most, np.random.default_rng([seed, job[0]]))
        samples = []
        for encode in encoders:
            vectors = encode([*clean, *copies])
            members = [vectors[: len(clean)].mean(axis=0), *spread_out(list(vectors[1:]), extras)]
            residuals = Quantized.of(vectors - vectors.mean(axis=0))
            samples.append(Sample(np.array(members), vectors[0].copy(), residuals))
        return samples

    return list(each(measure, list(enumerate(speakers)), "Supervectors"))


def _compensator(settings: DefaultSettings, samples: Sequence[Sample]) -> Compensator:
    residuals = Quantized.stacked(sample.residuals for sample in samples)
    nuisance = Nuisance.fit(residuals, settings.directions, np.random.default_rng(settings.seed))
    return Compensator(np.mean([sample.members[0] for sample in samples], axis=0), nuisance)


def _stranger_scores(cohort: Quantized, owners: np.ndarray, tests: Quantized, top: int) -> Float64:
    own = owners[:, None] == np.arange(len(tests.scales))
    among, raw = products(cohort, cohort), products(cohort, tests)
    among[owners[:, None] == owners], raw[own] = 0, 0
    return as_norm(raw, among, raw, top)[~own].astype(np.float32)
