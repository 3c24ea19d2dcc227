"""Djellali and Laskri's system: a UBM for each gender, and universal speaker models (USMs).

A USM is one model for a family of similar clients. It can only raise a score, which lets a
client's neighbour in: prefer `default` unless you are studying this method.
"""

import functools
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import cohort_moments
from voxgauss.systems.background import Background
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.settings import Count
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.systems.voice import vectors
from voxgauss.systems.voice.clients import Family, World
from voxgauss.systems.voice.families import two_centroids
from voxgauss.systems.voice.front_end import VoiceFrontEnd, voice_in
from voxgauss.systems.voice.gender import Gender, GenderModel
from voxgauss.systems.voice.survey import GENDERS, Survey
from voxgauss.systems.voice.trials import Trials, equal_error_threshold


@dataclass(frozen=True)
class UsmSettings(VoiceFrontEnd):
    components: int = 128  # of each gender's UBM
    iterations: int = 20
    relevance: float = 16.0
    ubm: Literal["gender", "merged"] = "gender"  # "merged" has no USM and no gender check
    gender_check: bool = True
    family: Literal["nearest", "gender", "none"] = "nearest"
    family_size: int = 2
    prior: Literal["ubm", "family"] = "ubm"
    norm: Literal["none", "t"] = "none"
    cohort: int = 60  # background speakers for T-norm
    held_out: int = 16  # background speakers who set the threshold, and train nothing
    background_frames: int = 400_000  # the most that training holds
    seed: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior == "family" and self.members < 2:
            raise VoxgaussError(
                "prior=family needs families: UBMs by gender, and 2 members or more"
            )

    @property
    def members(self) -> int:
        """The size of a family; 1 means that there are none."""
        if self.ubm == "merged" or self.family == "none":
            return 1
        return sys.maxsize if self.family == "gender" else self.family_size


class UsmDecision(NamedTuple):
    accepted: bool
    score: float
    threshold: float
    decided_by: str  # "client", "family" or "gender"
    gender: Gender  # of the test
    ubm: str  # the denominator: "f", "m" or "merged"
    family: Family  # the USM's members; empty if the client has none
    inside: dict[str, bool]  # whether the test's F0 to F4 lie in the client's intervals


class USM(System[UsmSettings]):
    """A speaker is their voice vectors and their statistics under the UBMs, which both add."""

    name = "usm"
    settings_class = UsmSettings

    @classmethod
    def learn(cls, background: Background[UsmSettings]) -> Arrays:
        survey = Survey.of(background)
        return cls.from_survey(
            survey, cls.fit_ubms(survey, background.settings), background.settings
        ).arrays

    @staticmethod
    def fit_ubms(survey: Survey, settings: UsmSettings) -> dict[str, GMM]:
        fit = functools.partial(GMM.fit, max_iter=settings.iterations, seed=settings.seed)
        return {gender: fit(survey.frames[gender], settings.components) for gender in GENDERS}

    @classmethod
    def from_survey(cls, survey: Survey, ubms: dict[str, GMM], settings: UsmSettings) -> "USM":
        """Finish training. Systems that differ only in later settings can share the first two."""
        cohorts = survey.cohort
        if settings.ubm == "merged":
            ubms = {"merged": GMM.merge(list(ubms.values()))}
            cohorts = {"merged": [frames for gender in GENDERS for frames in cohorts[gender]]}
        arrays = {f"gender.{name}": array for name, array in survey.gender_model.arrays.items()}
        arrays["spread"] = survey.spread
        for name, ubm in ubms.items():
            arrays |= ubm.arrays(f"ubm.{name}.")
            if settings.norm == "t":
                arrays[f"cohort.{name}"] = np.array(
                    [ubm.stats(x, second=False).moments for x in cohorts[name]]
                )
        threshold = cls(settings, arrays)._threshold_on(survey.held_out)
        return cls(settings, {**arrays, "threshold": np.array(threshold)})

    @property
    def threshold(self) -> float:
        """Where the two kinds of error were equal on the held-out background speakers."""
        return float(self.arrays["threshold"])

    @functools.cached_property
    def gender_model(self) -> GenderModel:
        own = (name for name in self.arrays if name.startswith("gender."))
        return GenderModel({name.removeprefix("gender."): self.arrays[name] for name in own})

    @functools.cached_property
    def worlds(self) -> dict[str, World]:
        relevance, spread = self.settings.relevance, self.arrays["spread"]
        return {
            name: World(name, GMM.from_arrays(self.arrays, f"ubm.{name}."), relevance, spread)
            for name in (GENDERS if self.settings.ubm == "gender" else ["merged"])
        }

    def gender(self, source: Recording | SpeakerModel) -> Gender:
        """Return the gender of a recording, or of a client over all their speech."""
        if isinstance(source, SpeakerModel):
            evidence, frames = self._own(source)[0].arrays["gender"]
            return Gender(float(evidence / frames))
        return self.gender_model(voice_in(self.features(source)))

    def model(self, features: Sequence[Features], earlier: Arrays | None) -> Arrays:
        frames = [part.frames for part in features]
        sums = {
            f"moments.{name}": world.ubm.stats(frames, second=False).moments
            for name, world in self.worlds.items()
        }
        log_odds = [(self.gender_model(voice_in(part)).log_odds, 1) for part in features]
        sums["gender"] = np.array(list(map(len, features))) @ np.array(log_odds)
        voiced = np.concatenate([voice_in(part).vectors for part in features])
        if earlier:
            sums = {name: earlier[name] + array for name, array in sums.items()}
            voiced = np.concatenate([earlier["vectors"], voiced])
        spread = self.arrays["spread"]
        centroids = two_centroids(voiced / spread) * spread
        return {
            **sums,
            "vectors": voiced,
            "centroids": centroids,
            "intervals": vectors.intervals(voiced),
        }

    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        trials = self.trials(models, features, among)
        return trials.scores(usm=True, t_norm=self.settings.norm == "t")

    def decide(
        self, model: SpeakerModel, recording: Recording, among: Iterable[SpeakerModel] = ()
    ) -> UsmDecision:
        """Decide one claim, and tell how. Families form `among` everyone enrolled."""
        features = self.features(recording)
        trial = self.trials(self._own([model]), [features], self._own(among))
        score = trial.scores(usm=True, t_norm=self.settings.norm == "t").item()
        low, high = model.arrays["intervals"]
        values = vectors.typical(voice_in(features).vectors)
        inside = dict(
            zip(vectors.NAMES, ((low <= values) & (values <= high)).tolist(), strict=True)
        )
        return UsmDecision(
            score >= self.threshold, score, self.threshold, trial.decided_by().item(),
            self.gender_model(voice_in(features)), trial.ubm.item(), trial.members.item(), inside,
        )  # fmt: skip

    def trials(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Trials:
        """Return the terms of equations 3 to 6 for every claim on every test."""
        settings, utterances = self.settings, [part.frames for part in features]
        trials = Trials.empty(len(models), len(features))
        for name, world in self.worlds.items():
            rows = [row for row, model in enumerate(models) if self._home(model) == name]
            if not rows:
                continue
            claimed = [models[row] for row in rows]
            roster = [model for model in among if self._home(model) == name]
            families = world.families(claimed, roster, settings.members)
            ratios = world.ratios(claimed, families, features, settings.prior == "family")
            trials.client[rows], trials.family[rows], trials.members[rows] = ratios
            trials.ubm[rows] = name
            if settings.norm == "t":
                cohort = llr(
                    world.ubm, map(world.adapted, self.arrays[f"cohort.{name}"]), utterances
                )
                trials.cohort_mean[rows], trials.cohort_spread[rows] = cohort_moments(cohort, 0)
        if settings.ubm == "gender":
            self._apply_genders(trials, models, features)
        return trials

    def _apply_genders(
        self, trials: Trials, models: Sequence[SpeakerModel], features: Sequence[Features]
    ) -> None:
        """Where the test is surely not of the claim's gender, take the test's UBM, or reject."""
        heard = np.array([self.gender_model(voice_in(part)).label for part in features])
        other = (heard != "unsure") & (heard != trials.ubm)
        women, men = (self.worlds[gender].ubm for gender in GENDERS)
        women_over_men = llr(men, [women], [part.frames for part in features])
        change = np.where(heard == "m", women_over_men, -women_over_men) * other
        for ratios in trials.client, trials.family, trials.cohort_mean:
            ratios += change
        np.copyto(trials.ubm, heard, where=other)
        sure = [[self.settings.gender_check and self.gender(model).sure] for model in models]
        trials.rejected[:] = other & sure

    def _home(self, model: SpeakerModel) -> str:
        return self.gender(model).likelier if self.settings.ubm == "gender" else "merged"

    def _threshold_on(self, speakers: Sequence[Sequence[Features]]) -> float:
        """Enrol each speaker from their first pieces of speech, and test them on the rest."""
        models, tests, owners = [], [], []
        for owner, pieces in enumerate(speakers):
            half = (len(pieces) + 1) // 2
            models.append(SpeakerModel(self.fingerprint, self.model(pieces[:half], None), 0))
            tests += pieces[-half:] if len(pieces) == 1 else pieces[half:]
            owners += [owner] * (len(tests) - len(owners))
        scores = self.compare(models, tests, models)
        target = np.arange(len(models))[:, None] == owners
        return equal_error_threshold(scores[target], scores[~target])
