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
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import Moments, cohort_moments
from voxgauss.systems.background import Background
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.settings import Count
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.systems.voice import vectors
from voxgauss.systems.voice.clients import World
from voxgauss.systems.voice.decision import REJECTED, Terms, UsmDecision, equal_error_threshold
from voxgauss.systems.voice.families import two_centroids
from voxgauss.systems.voice.front_end import VoiceFrontEnd, voice_in
from voxgauss.systems.voice.gender import GENDERS, Gender, GenderModel
from voxgauss.systems.voice.survey import Survey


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
    usm_rule: bool = True  # whether a family's score may stand in for the client's
    norm: Literal["none", "t"] = "none"
    cohort: int = 60  # background speakers for T-norm
    held_out: Count = 16  # background speakers who set the threshold, and train nothing
    background_frames: int = 400_000  # the most that training holds
    seed: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior == "family" and self.members < 2:
            raise VoxgaussError("prior=family needs families: ubm=gender, and 2 members or more")

    @property
    def members(self) -> int:
        """The size of a family; 1 means that there are none."""
        if self.ubm == "merged" or self.family == "none":
            return 1
        return sys.maxsize if self.family == "gender" else self.family_size


class Heard(NamedTuple):
    """What is known of some tests before anyone is claimed."""

    features: Sequence[Features]
    genders: NDArray[np.str_]  # "f", "m" or "unsure"
    women_over_men: Float64  # the ratio of the two UBMs
    cohort: dict[str, Moments]  # by UBM


class USM(System[UsmSettings]):
    """A speaker is their voice vectors and their statistics under the UBMs, which both add."""

    name = "usm"
    settings_class = UsmSettings

    @classmethod
    def learn(cls, background: Background[UsmSettings]) -> Arrays:
        settings, survey = background.settings, Survey.of(background)
        system = cls.assemble(settings, survey, survey.fit_ubms(settings))
        targets, nontargets = system._trials_among(survey.held_out)
        learned = {"threshold": np.array(equal_error_threshold(targets, nontargets))}
        if len(strangers := nontargets[nontargets > REJECTED]):
            learned["stranger_scores"] = strangers
        return system.arrays | learned

    @classmethod
    def assemble(cls, settings: UsmSettings, survey: Survey, ubms: dict[str, GMM]) -> "USM":
        """Return a system that lacks only its threshold. Variants can share a survey and UBMs."""
        if settings.ubm == "merged":
            ubms = {"merged": GMM.merge(list(ubms.values()))}
        arrays = {f"gender.{name}": array for name, array in survey.gender_model.arrays.items()}
        arrays["spread"] = survey.spread
        for name, ubm in ubms.items():
            arrays |= ubm.arrays(f"ubm.{name}.")
            if settings.norm == "t":
                cohort = [ubm.stats(x, second=False).moments for x in survey.cohort[name]]
                arrays[f"cohort.{name}"] = np.array(cohort)
        return cls(settings, arrays)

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
        weighted = [(self.gender(part).log_odds * len(part), len(part)) for part in features]
        sums["gender"] = np.sum(weighted, axis=0)
        voiced = [voice_in(part).vectors for part in features]
        ends = list(map(vectors.intervals, voiced))
        if earlier:
            sums = {name: earlier[name] + array for name, array in sums.items()}
            voiced, ends = [earlier["vectors"], *voiced], [earlier["intervals"], *ends]
        pooled = np.concatenate(voiced)
        return {
            **sums,
            "vectors": pooled,
            "centroids": two_centroids(pooled, self.arrays["spread"]),
            "intervals": vectors.extremes(np.concatenate(ends)),
        }

    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        return self._scores(self.terms(models, self.hear(features), among))

    def decide(
        self, model: SpeakerModel, recording: Recording, among: Iterable[SpeakerModel] | None = None
    ) -> UsmDecision:
        """Decide one claim, and tell how. Families form `among` everyone enrolled."""
        features, roster = self.features(recording), [] if among is None else self._own(among)
        terms = self.terms(self._own([model]), self.hear([features]), roster)
        score = self._scores(terms).item()
        return UsmDecision(
            accepted=score >= self.threshold,
            score=score,
            threshold=self.threshold,
            decided_by=terms.decided_by(self.settings.usm_rule).item(),
            gender=self.gender(features),
            ubm=terms.ubm.item(),
            family=terms.members.item(),
            inside=vectors.inside(voice_in(features).vectors, model.arrays["intervals"]),
        )

    def hear(self, features: Sequence[Features]) -> Heard:
        """Do the part of scoring that is the same for every claim."""
        utterances, cohort = [part.frames for part in features], {}
        for name, world in self.worlds.items():
            cohort[name] = np.zeros(len(features)), np.ones(len(features))
            if self.settings.norm == "t":
                impostors = map(world.adapted, self.arrays[f"cohort.{name}"])
                cohort[name] = cohort_moments(llr(world.ubm, impostors, utterances), 0)
        if self.settings.ubm == "merged":
            return Heard(
                features, np.full(len(features), "unsure"), np.zeros(len(features)), cohort
            )
        women, men = (self.worlds[gender].ubm for gender in GENDERS)
        genders = np.array([self.gender(part).label for part in features])
        return Heard(features, genders, llr(men, [women], utterances)[0], cohort)

    def terms(
        self, models: Sequence[SpeakerModel], heard: Heard, among: Sequence[SpeakerModel]
    ) -> Terms:
        """Return the terms of equations 3 to 6 for every claim on every test."""
        settings = self.settings
        homes = np.array([self._home(model) for model in models])
        other = (heard.genders != "unsure") & (heard.genders != homes[:, None])
        checked = [[settings.gender_check and self.gender(model).sure] for model in models]
        rejected = other & checked
        client, family, mean, spread = np.zeros((4, *other.shape))
        members = np.empty(other.shape, object)
        for name, world in self.worlds.items():
            rows = np.flatnonzero(homes == name).tolist()
            columns = np.flatnonzero(~rejected[rows].all(axis=0)).tolist()
            mean[rows], spread[rows] = heard.cohort[name]
            if columns:
                claimed, block = [models[row] for row in rows], np.ix_(rows, columns)
                roster = [model for model in among if self._home(model) == name]
                client[block], family[block], members[block] = world.ratios(
                    claimed,
                    world.families(claimed, roster, settings.members),
                    [heard.features[column] for column in columns],
                    settings.prior == "family",
                )
        np.copyto(members, np.fromiter([()], object), where=rejected)
        # Those ratios are to each claim's own UBM, but a test of the other gender takes the other.
        change = np.where(heard.genders == "m", 1, -1) * heard.women_over_men * other
        ubm = np.where(other, heard.genders, homes[:, None])
        return Terms(
            client + change, family + change, mean + change, spread, members, ubm, rejected
        )

    def _scores(self, terms: Terms) -> Float64:
        return terms.scores(self.settings.usm_rule, self.settings.norm == "t")

    def _home(self, model: SpeakerModel) -> str:
        return self.gender(model).likelier if self.settings.ubm == "gender" else "merged"

    def _trials_among(self, speakers: Sequence[Sequence[Features]]) -> tuple[Float64, Float64]:
        """Enrol each from their first pieces, test on the rest: target and non-target scores."""
        halves = [(len(pieces) + 1) // 2 for pieces in speakers]
        models = [self.enroll(own[:half]) for own, half in zip(speakers, halves, strict=True)]
        tests = [(who, x) for who, own in enumerate(speakers) for x in own[halves[who] :]]
        scores = self.score(models, [x for _, x in tests], models)
        target = np.arange(len(models))[:, None] == [who for who, _ in tests]
        return scores[target], scores[~target]
