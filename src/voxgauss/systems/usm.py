"""Djellali and Laskri's system: a UBM for each gender, and universal speaker models (USMs).

A USM is one model for a family of similar clients. It can only raise a score, which lets a
client's neighbour in: prefer `default` unless you are studying this method.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, Floats, number
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.io.archive import Arrays
from voxgauss.scoring.normalization import Moments, cohort_moments
from voxgauss.systems.background import Background
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.systems.voice import vectors
from voxgauss.systems.voice.clients import Family, World
from voxgauss.systems.voice.decision import Terms, UsmDecision
from voxgauss.systems.voice.families import two_centroids
from voxgauss.systems.voice.front_end import voice_in
from voxgauss.systems.voice.gender import GENDERS, Gender, GenderModel
from voxgauss.systems.voice.settings import UsmSettings
from voxgauss.systems.voice.survey import Survey
from voxgauss.systems.voice.threshold import learn_threshold


class Heard(NamedTuple):
    """What is known of some tests before anyone is claimed."""

    features: Sequence[Features]
    genders: NDArray[np.str_]  # "f", "m" or "unsure"
    other_over_own: Float64  # the ratio of the other gender's UBM to that of the test's
    cohort: dict[str, Moments]  # by UBM


class USM(System[UsmSettings]):
    """A speaker is their voice vectors and their statistics under the UBMs, which both add."""

    name = "usm"
    settings_class = UsmSettings

    @classmethod
    def learn(cls, background: Background[UsmSettings]) -> Arrays:
        settings, survey = background.settings, Survey.of(background)
        system = cls.assemble(settings, survey, survey.fit_ubms(settings))
        return system.arrays | learn_threshold(system, survey.held_out)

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
        if "threshold" not in self.arrays:
            raise VoxgaussError(
                "this system has no threshold, as too few speakers were held out to set one; "
                "train on 4 or more of one gender, or give decide() a threshold"
            )
        return float(self.arrays["threshold"])

    @functools.cached_property
    def gender_model(self) -> GenderModel:
        own = (name for name in self.arrays if name.startswith("gender."))
        return GenderModel({name.removeprefix("gender."): self.arrays[name] for name in own})

    @functools.cached_property
    def worlds(self) -> dict[str, World]:
        settings, spread = self.settings, self.arrays["spread"]
        return {
            name: World(name, GMM.from_arrays(self.arrays, f"ubm.{name}."), spread, settings)
            for name in (GENDERS if settings.ubm == "gender" else ["merged"])
        }

    def gender(self, source: Recording | SpeakerModel) -> Gender:
        """Return the gender of a recording, or of a client over all their speech."""
        if isinstance(source, SpeakerModel):
            return _gender_of(self._own(source)[0])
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
        self,
        model: SpeakerModel,
        recording: Recording,
        among: Iterable[SpeakerModel] | Mapping[str, SpeakerModel] | None = None,
        threshold: float | None = None,
    ) -> UsmDecision:
        """Decide one claim, and tell how.

        Args:
            among: everyone enrolled, who form the families. The result gives the client's
                relatives by their names in a mapping, or by their places in a list.
            threshold: in place of the system's own.
        """
        limit = self.threshold if threshold is None else number(threshold, "threshold", -np.inf)
        features, home = self.features(recording), self._home(self._own([model])[0])
        names: Iterable[str | int] = count()
        if isinstance(among, Mapping):
            names, among = among.keys(), among.values()
        roster = [] if among is None else self._own(among)
        terms = self.terms([model], self.hear([features]), roster)
        score, gender = self._scores(terms).item(), self.gender(features)
        family = () if terms.rejected.item() else self._family(model, features, roster)
        others = {member.fingerprint for member in family} - {model.fingerprint}
        return UsmDecision(
            accepted=score >= limit and not terms.rejected.item(),
            score=score,
            threshold=limit,
            decided_by=terms.decided_by(self.settings.usm_rule).item(),
            gender=gender,
            ubm=gender.label if gender.label in self.worlds else home,
            relatives=tuple(compress(names, (who.fingerprint in others for who in roster))),
            inside=vectors.inside(voice_in(features).vectors, model.arrays["intervals"]),
        )

    def hear(self, features: Sequence[Features]) -> Heard:
        """Do the part of scoring that is the same for every claim."""
        n, utterances = len(features), [part.frames for part in features]
        cohort = {name: self._cohort_moments(name, utterances) for name in self.worlds}
        if self.settings.ubm == "merged":
            return Heard(features, np.full(n, "unsure"), np.zeros(n), cohort)
        genders = np.array([self.gender(part).label for part in features])
        women_over_men = llr(self.worlds["m"].ubm, [self.worlds["f"].ubm], utterances)[0]
        return Heard(features, genders, np.where(genders == "m", 1, -1) * women_over_men, cohort)

    def terms(
        self, models: Sequence[SpeakerModel], heard: Heard, among: Sequence[SpeakerModel]
    ) -> Terms:
        """Return the terms of equations 3 to 6 for every claim on every test."""
        homes = np.array([self._home(model) for model in models])
        crossed = (heard.genders != "unsure") & (heard.genders != homes[:, None])
        rejected = crossed & [[self.settings.gender_check and _gender_of(m).sure] for m in models]
        client, family, mean, spread = np.zeros((4, *crossed.shape))
        for name, world in self.worlds.items():
            rows = np.flatnonzero(homes == name).tolist()
            columns = np.flatnonzero(~rejected[rows].all(axis=0)).tolist()
            mean[rows], spread[rows] = heard.cohort[name]
            if columns:
                claimed, tests = [models[i] for i in rows], [heard.features[i] for i in columns]
                block, roster = np.ix_(rows, columns), self._living_in(name, among)
                client[block], family[block] = world.ratios(claimed, roster, tests)
        # Those ratios are to each client's own UBM, but the test's gender chooses the denominator.
        change = crossed * heard.other_over_own
        return Terms(client + change, family + change, mean + change, spread, rejected)

    def _cohort_moments(self, name: str, utterances: Sequence[Floats]) -> Moments:
        if self.settings.norm == "none":
            return np.zeros(len(utterances)), np.ones(len(utterances))
        world = self.worlds[name]
        impostors = map(world.adapted, self.arrays[f"cohort.{name}"])
        return cohort_moments(llr(world.ubm, impostors, utterances), 0)

    def _family(self, model: SpeakerModel, test: Features, among: Iterable[SpeakerModel]) -> Family:
        world = self.worlds[self._home(model)]
        (own,) = world.families([model], self._living_in(world.name, among))
        return own[world.distances(own, [test]).argmin()] if own else ()

    def _scores(self, terms: Terms) -> Float64:
        return terms.scores(self.settings.usm_rule, self.settings.norm == "t")

    def _home(self, model: SpeakerModel) -> str:
        """Return the name of the UBM that a client is adapted from."""
        return _gender_of(model).likelier if self.settings.ubm == "gender" else "merged"

    def _living_in(self, name: str, models: Iterable[SpeakerModel]) -> list[SpeakerModel]:
        return [model for model in models if self._home(model) == name]


def _gender_of(client: SpeakerModel) -> Gender:
    evidence, frames = client.arrays["gender"]
    return Gender(float(evidence / frames))
