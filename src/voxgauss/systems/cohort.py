"""Z-, T-, S- and adaptive S-norm for any system, against a cohort of background speakers."""

import abc
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.errors import VoxgaussError
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import Moments, cohort_moments, standardize
from voxgauss.systems.background import Background, evenly
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features
from voxgauss.systems.settings import Count, Settings
from voxgauss.systems.speaker import SpeakerModel

_IMPOSTOR_FRAMES = 200  # of each cohort speaker, for Z-norm
_FEWEST_SPEAKERS = 3


@dataclass(frozen=True)
class CohortSettings(Settings):
    norm: Literal["none", "z", "t", "s", "as"] = "none"
    cohort: int = 150  # background speakers kept for it
    cohort_top: int = 50  # how many of them adaptive S-norm uses
    background_frames: int = 400_000  # the most that training holds
    seed: Count = 0


AnyCohortSettings = TypeVar("AnyCohortSettings", bound=CohortSettings)


class NormalizedSystem(System[AnyCohortSettings]):
    """A recipe writes the three raw steps; this class adds the cohort that `norm` asks for."""

    @classmethod
    @abc.abstractmethod
    def learn_world(cls, frames: Floats, settings: AnyCohortSettings) -> Arrays:
        """Return the background model, given a sample of the background's frames."""

    @abc.abstractmethod
    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        """Return a speaker's arrays, whose shapes are the same for every speaker."""

    @abc.abstractmethod
    def raw_scores(self, models: Sequence[Arrays], utterances: Sequence[Floats]) -> Float64:
        """Return (models, utterances)."""

    @classmethod
    def learn(cls, background: Background[AnyCohortSettings]) -> Arrays:
        settings = background.settings
        world = cls.learn_world(background.frames(settings.background_frames), settings)
        return cls.with_cohort(world, background)

    @classmethod
    def with_cohort(cls, world: Arrays, background: Background[AnyCohortSettings]) -> Arrays:
        """Return the background model, and beside it the cohort that `norm` needs."""
        settings = background.settings
        if settings.norm == "none":
            return world
        plain = cls(settings, world, background.own_dims)

        def member(features: list[Features]) -> tuple[Arrays, Floats]:
            utterances = [part.frames for part in features]
            return plain.raw_model(utterances, None), evenly(utterances[0], _IMPOSTOR_FRAMES)

        members = background.map_speakers(member, "Cohort", settings.cohort).values()
        if len(members) < _FEWEST_SPEAKERS:
            raise VoxgaussError(
                f"norm={settings.norm} needs {_FEWEST_SPEAKERS} background speakers or more, "
                f"not {len(members)}; add speakers, or set norm=none"
            )
        models, impostors = zip(*members, strict=True)
        return {
            **world,
            **{f"cohort.{name}": np.stack([model[name] for model in models]) for name in models[0]},
            "impostor_frames": np.concatenate(impostors),
            "impostor_ends": np.cumsum([len(frames) for frames in impostors]),
        }

    def model(self, features: Sequence[Features], earlier: Arrays | None) -> Arrays:
        arrays = self.raw_model([part.frames for part in features], earlier)
        if self.settings.norm in ("z", "s", "as"):
            impostors = np.split(self.arrays["impostor_frames"], self.arrays["impostor_ends"][:-1])
            arrays["z_norm"] = np.concatenate(
                self._moments(self.raw_scores([arrays], impostors), 1)
            )
        return arrays

    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        norm, speakers = self.settings.norm, [model.arrays for model in models]
        cohort = self._cohort if norm in ("t", "s", "as") else []
        raw = self.raw_scores([*speakers, *cohort], [part.frames for part in features])
        if norm == "none":
            return raw
        of_models = None
        if norm != "t":
            mean, deviation = np.transpose([speaker["z_norm"] for speaker in speakers])
            of_models = mean, deviation
        of_tests = self._moments(raw[len(speakers) :], 0) if cohort else None
        return standardize(raw[: len(speakers)], of_models, of_tests)

    @functools.cached_property
    def _cohort(self) -> list[Arrays]:
        stacks = {
            name.removeprefix("cohort."): stack
            for name, stack in self.arrays.items()
            if name.startswith("cohort.")
        }
        return [dict(zip(stacks, rows, strict=True)) for rows in zip(*stacks.values(), strict=True)]

    def _moments(self, scores: Float64, axis: int) -> Moments:
        top = self.settings.cohort_top if self.settings.norm == "as" else None
        return cohort_moments(scores, axis, top)
