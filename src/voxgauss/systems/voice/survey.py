"""What `usm` takes from its background corpus, whatever the size of its mixtures."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.errors import VoxgaussError
from voxgauss.systems.background import Background, evenly, spread_out
from voxgauss.systems.recordings import Features
from voxgauss.systems.voice import gender_training
from voxgauss.systems.voice.front_end import split, voice_in
from voxgauss.systems.voice.gender import GenderModel, Voice

Result = TypeVar("Result")

GENDERS = ("f", "m")
_FEWEST_OF_EACH = 3  # one to set the threshold, two for the UBM and a cohort
_FRAMES_PER_VECTOR = 5
_COHORT_FRAMES = 2000
_PIECE_SECONDS = 5
_MOST_PIECES = 12


class Survey(NamedTuple):
    frames: dict[str, Floats]  # by gender: a sample for its UBM
    spread: Float64  # (5,): the standard deviation of voice vectors
    gender_model: GenderModel
    cohort: dict[str, list[Floats]]  # by gender: each speaker's frames
    held_out: list[list[Features]]  # pieces of speech by speakers who are in none of the above

    @classmethod
    def of(cls, background: Background[Any]) -> "Survey":
        background.require_audio("usm")
        settings = background.settings
        frames, vectors = _sample(background, settings.background_frames)
        labels = background.corpus.genders
        by_gender: dict[str, list[str]] = {gender: [] for gender in GENDERS}
        for speaker, voiced in vectors.items():
            by_gender[labels.get(speaker) or _by_pitch(voiced)].append(speaker)
        _require_both(by_gender)
        held_out, cohort, sample = [], {}, {}
        for gender, speakers in by_gender.items():
            apart = spread_out(speakers, max(1, min(settings.held_out // 2, len(speakers) // 4)))
            held_out += apart
            world = [speaker for speaker in speakers if speaker not in apart]
            sample[gender] = np.concatenate([frames.pop(speaker) for speaker in world])
            chosen = spread_out(world, max(2, settings.cohort // 2) if settings.norm == "t" else 0)
            cohort[gender] = _visit(background, chosen, _cohort_frames, "Cohort")
        labelled = [speaker for speaker in vectors if speaker in labels and speaker not in held_out]
        return cls(
            sample,
            _spread(np.concatenate(list(vectors.values()))),
            gender_model_of(background, labelled),
            cohort,
            _visit(background, held_out, _trial_pieces, "Threshold"),
        )


def gender_model_of(background: Background[Any], speakers: Sequence[str]) -> GenderModel:
    """Learn from these labelled speakers."""
    chosen = spread_out(speakers, gender_training.MOST_SPEAKERS)
    pieces = _visit(background, chosen, _gender_pieces, "Gender")
    labels = [background.corpus.genders[speaker] for speaker in chosen]
    return gender_training.learn_gender(
        list(zip(labels, pieces, strict=True)), background.settings.seed
    )


def _sample(background: Background[Any], limit: int) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return about `limit` frames, and the voice vectors of as much speech, by speaker."""
    share = max(_FRAMES_PER_VECTOR, limit // len(background.recordings))

    def some(features: Features) -> tuple[Floats, Floats]:
        vectors = voice_in(features).vectors
        return evenly(features.frames, share), evenly(vectors, share // _FRAMES_PER_VECTOR)

    parts = defaultdict(list)
    for speaker, part in background.map(some, "Features"):
        parts[speaker].append(part)
    frames, vectors = (
        {speaker: np.concatenate([part[kind] for part in own]) for speaker, own in parts.items()}
        for kind in (0, 1)
    )
    return frames, vectors


def _by_pitch(vectors: Floats) -> str:
    return GenderModel()(Voice(vectors.astype(np.float32), np.empty((0, 0), np.float32))).likelier


def _require_both(by_gender: dict[str, list[str]]) -> None:
    women, men = (len(by_gender[gender]) for gender in GENDERS)
    if min(women, men) < _FEWEST_OF_EACH:
        raise VoxgaussError(
            f"usm needs {_FEWEST_OF_EACH} background speakers or more of each gender, but found "
            f"{women} female and {men} male; add speakers, or use gmm-ubm"
        )


def _spread(vectors: Floats) -> Float64:
    if len(vectors) < 2:
        raise VoxgaussError("usm needs voiced speech, but the background has no pitch")
    spread: Float64 = np.maximum(vectors.std(axis=0, dtype=np.float64), 1)
    return spread


def _visit(
    background: Background[Any],
    speakers: Sequence[str],
    function: Callable[[list[Features]], Result],
    label: str,
) -> list[Result]:
    """Return function(a speaker's features) for each of `speakers`."""
    part, wanted = copy.copy(background), set(speakers)
    part.recordings = [pair for pair in background.recordings if pair[0] in wanted]
    results = part.map_speakers(function, label, len(speakers))
    return [results[speaker] for speaker in speakers]


def _cohort_frames(recordings: list[Features]) -> Floats:
    return evenly(np.concatenate([features.frames for features in recordings]), _COHORT_FRAMES)


def _gender_pieces(recordings: list[Features]) -> list[Voice]:
    return gender_training.pieces_of([voice_in(features) for features in recordings])


def _trial_pieces(recordings: list[Features]) -> list[Features]:
    pieces = [piece for features in recordings for piece in split(features, _PIECE_SECONDS)]
    return spread_out(pieces, _MOST_PIECES)
