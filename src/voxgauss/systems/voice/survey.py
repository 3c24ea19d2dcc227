"""What `usm` takes from its background corpus, whatever the size of its mixtures."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.model import GMM
from voxgauss.systems.background import Background, evenly, spread_out
from voxgauss.systems.recordings import Features
from voxgauss.systems.voice import gender_training
from voxgauss.systems.voice.front_end import split, voice_in
from voxgauss.systems.voice.gender import GENDERS, GenderModel, Voice, gender_by_pitch
from voxgauss.systems.voice.settings import UsmSettings

Result = TypeVar("Result")

_FEWEST_OF_A_GENDER = 3  # with fewer, its UBM and its cohort are everyone's
_FRAMES_PER_VECTOR = 5
_COHORT_FRAMES = 2000
_TRIAL_SECONDS = 5
_MOST_TRIAL_PIECES = 12


class Survey(NamedTuple):
    frames: dict[str, Floats]  # by gender: a sample for its UBM
    spread: Float64  # (5,): the standard deviation of voice vectors
    gender_model: GenderModel
    cohort: dict[str, list[Floats]]  # by UBM: each speaker's frames
    held_out: list[list[Features]]  # pieces of speech by speakers who are in none of the above

    @classmethod
    def of(cls, background: Background[UsmSettings]) -> "Survey":
        background.require_audio("usm")
        settings, labels = background.settings, background.corpus.genders
        samples = _sample(background)
        genders = {
            speaker: labels.get(speaker) or gender_by_pitch(np.vstack(own.vectors)).likelier
            for speaker, own in samples.items()
        }
        held_out = _set_apart(genders, settings.held_out)
        world = {speaker: own for speaker, own in samples.items() if speaker not in held_out}
        groups = {gender: [who for who in world if genders[who] == gender] for gender in GENDERS}
        groups = {
            gender: group if len(group) >= _FEWEST_OF_A_GENDER else list(world)
            for gender, group in groups.items()
        }
        frames = {
            gender: np.vstack([x for speaker in group for x in world[speaker].frames])
            for gender, group in groups.items()
        }
        examples = [(genders[who], own.voices) for who, own in world.items() if own.voices]
        return cls(
            frames,
            _spread(np.vstack([x for own in world.values() for x in own.vectors])),
            gender_training.learn_gender(examples, settings.seed),
            _cohorts(background, groups) if settings.norm == "t" else {},
            list(_visit(background, held_out, _trial_pieces, "Threshold").values()),
        )

    def fit_ubms(self, settings: UsmSettings) -> dict[str, GMM]:
        return {
            gender: GMM.fit(
                x, settings.components, max_iter=settings.iterations, seed=settings.seed
            )
            for gender, x in self.frames.items()
        }


class _Sample(NamedTuple):
    """Some of one speaker's speech."""

    frames: list[Floats]
    vectors: list[Floats]
    voices: list[Voice]  # for the gender model, if it learns from this speaker


def _sample(background: Background[UsmSettings]) -> dict[str, _Sample]:
    """Read the corpus once, and keep about `background_frames` of it."""
    share = max(1, background.settings.background_frames // len(background.recordings))
    teachers = set(spread_out(list(background.corpus.genders), gender_training.MOST_SPEAKERS))

    def some(features: Features) -> tuple[Floats, Floats, list[Voice]]:
        voice = voice_in(features)
        vectors = evenly(voice.vectors, max(1, share // _FRAMES_PER_VECTOR))
        return evenly(features.frames, share), vectors, gender_training.pieces_of(voice)

    samples: dict[str, _Sample] = defaultdict(lambda: _Sample([], [], []))
    for speaker, (frames, vectors, voices) in background.map(some, "Features"):
        own = samples[speaker]
        own.frames.append(frames)
        own.vectors.append(vectors)
        if speaker in teachers:
            own.voices.extend(voices[: gender_training.MOST_PIECES - len(own.voices)])
    return samples


def _set_apart(genders: dict[str, str], wanted: int) -> list[str]:
    """Choose speakers for the threshold: of each gender, at least a pair and at most half."""
    groups = [[who for who in genders if genders[who] == gender] for gender in GENDERS]
    groups = [group for group in groups if len(group) >= 4]
    counts = [min(wanted // len(groups), max(2, len(group) // 4)) for group in groups]
    return [who for pair in zip(groups, counts, strict=True) for who in spread_out(*pair)]


def _spread(vectors: Floats) -> Float64:
    if len(vectors) < 2:
        raise VoxgaussError(
            "usm needs voiced speech with its formants, but the background has none"
        )
    spread: Float64 = np.maximum(vectors.std(axis=0, dtype=np.float64), 1)
    return spread


def _cohorts(
    background: Background[UsmSettings], groups: dict[str, list[str]]
) -> dict[str, list[Floats]]:
    size = max(2, background.settings.cohort // len(groups))
    chosen = {gender: spread_out(group, size) for gender, group in groups.items()}
    chosen["merged"] = list(dict.fromkeys(who for group in chosen.values() for who in group))
    if len(chosen["merged"]) < 2:
        raise VoxgaussError("T-norm needs 2 background speakers or more")
    frames = _visit(background, chosen["merged"], _cohort_frames, "Cohort")
    return {name: [frames[speaker] for speaker in group] for name, group in chosen.items()}


def _visit(
    background: Background[UsmSettings],
    speakers: Sequence[str],
    function: Callable[[list[Features]], Result],
    label: str,
) -> dict[str, Result]:
    """Return function(a speaker's features) for each of `speakers`."""
    part, wanted = copy.copy(background), set(speakers)
    part.recordings = [pair for pair in background.recordings if pair[0] in wanted]
    return part.map_speakers(function, label, len(speakers))


def _cohort_frames(recordings: list[Features]) -> Floats:
    return evenly(np.concatenate([features.frames for features in recordings]), _COHORT_FRAMES)


def _trial_pieces(recordings: list[Features]) -> list[Features]:
    pieces = [piece for features in recordings for piece in split(features, _TRIAL_SECONDS)]
    return spread_out(pieces, _MOST_TRIAL_PIECES)
