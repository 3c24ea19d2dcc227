"""What the default system learns from its background, in two passes of bounded memory."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, Floats
from voxgauss._jobs import each
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.supervector import Supervectors
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import as_norm
from voxgauss.scoring.nuisance import Nuisance
from voxgauss.scoring.quantized import Quantized, products
from voxgauss.systems.background import Background, evenly, spread_out
from voxgauss.systems.default.embedding import Compensator, Embedder, Encoder
from voxgauss.systems.default.pieces import Pieces
from voxgauss.systems.default.settings import DefaultSettings
from voxgauss.systems.default.streams import Stream
from voxgauss.systems.recordings import Features, Recording

_MOST_FRAMES, _FRAMES_PER_COMPONENT = 32_000, 20
_MOST_SPEAKERS, _MOST_PIECES, _MOST_PIECES_EACH = 600, 1500, 24
_SMALLEST_COHORT = 100
_STRANGERS = 48


class Sample(NamedTuple):
    """One background speaker's supervectors in one stream."""

    members: Float32  # their mean, then any pieces that also stand in the cohort
    test: Float32  # their first piece
    residuals: Quantized  # every piece and copy, less the mean of all


def learn(background: Background[DefaultSettings]) -> Arrays:
    """Return the embedder's arrays, the cohort, and some strangers' scores."""
    settings = background.settings
    encoders = _encoders(background)
    streams = list(zip(*_samples(background, encoders), strict=True))
    compensators = each(functools.partial(_compensator, settings), streams, "Compensation")
    embedder = Embedder(encoders, list(compensators))

    chosen = [spread_out(samples, max(settings.cohort, 2)) for samples in streams]
    owners = np.repeat(np.arange(len(chosen[0])), [len(one.members) for one in chosen[0]])
    members = [np.vstack([one.members for one in samples]) for samples in chosen]
    cohort = Quantized.of(embedder.joined(members))
    tested = np.array(spread_out(range(len(chosen[0])), _STRANGERS))
    tests = embedder.joined([np.array([samples[i].test for i in tested]) for samples in chosen])
    scores = _stranger_scores(cohort, owners, Quantized.of(tests), tested, settings)
    return {**embedder.arrays(), **cohort.arrays("cohort"), "stranger_scores": scores}


def _encoders(background: Background[DefaultSettings]) -> list[Encoder]:
    settings = background.settings
    streams = settings.streams(background.own_dims)
    share = max(1, _MOST_FRAMES // len(background.recordings))

    def sample(features: Features) -> list[Floats]:
        return [evenly(stream.frames(features.frames), share) for stream in streams]

    def fit(job: tuple[Stream, Sequence[Floats]]) -> Encoder:
        stream, frames = job[0], evenly(np.concatenate(job[1]), _MOST_FRAMES)
        count = min(stream.size * settings.components, len(frames) // _FRAMES_PER_COMPONENT + 1)
        return Encoder(stream, Supervectors.fit(frames, count, stream.whitening, settings.seed))

    samples = zip(*(parts for _, parts in background.map(sample, "Features")), strict=True)
    return list(each(fit, list(zip(streams, samples, strict=True)), "Clusters"))


def _samples(
    background: Background[DefaultSettings], encoders: Sequence[Encoder]
) -> list[list[Sample]]:
    """Return each speaker's sample in each stream."""
    speakers = spread_out(list(background.by_speaker().values()), _MOST_SPEAKERS)
    if len(speakers) < 2:
        raise VoxgaussError("the default system needs 2 background speakers or more, not 1")
    seed, cut = background.settings.seed, Pieces(background.settings)
    most = min(math.ceil(_MOST_PIECES / len(speakers)), _MOST_PIECES_EACH)
    extras = (_SMALLEST_COHORT - 1) // len(speakers)  # a few speakers' scores show no spread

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


def _stranger_scores(
    cohort: Quantized,
    owners: NDArray[np.intp],
    tests: Quantized,
    tested: NDArray[np.intp],
    settings: DefaultSettings,
) -> Float32:
    """Score the cohort on other speakers' tests, as if neither speaker were in the cohort."""
    own = owners[:, None] == tested
    among, raw = products(cohort, cohort), products(cohort, tests)
    among[owners[:, None] == owners], raw[own] = 0, 0
    scores = as_norm(raw, among, raw, settings.top(len(owners))).astype(np.float32)
    return np.extract(~own, scores)
