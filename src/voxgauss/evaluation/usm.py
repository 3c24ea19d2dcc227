"""The experiment that Djellali and Laskri left open, on any corpus.

Each recording is analysed once. All variants of one size share their UBMs, and each trial's terms
give its score with and without the USM rule and T-norm.
"""

import contextlib
import dataclasses
import itertools
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxgauss._checks import Float32, Float64, number, whole
from voxgauss._jobs import watched
from voxgauss.errors import NoSpeechError, VoxgaussError
from voxgauss.evaluation.plan import require_both_classes
from voxgauss.io.audio import Audio, read_recording
from voxgauss.io.corpus import Corpus, CorpusSource, read_corpus
from voxgauss.io.genders import find_genders, read_genders
from voxgauss.scoring.metrics import eer
from voxgauss.systems.background import Background
from voxgauss.systems.recordings import Features, Screen
from voxgauss.systems.settings import naming
from voxgauss.systems.usm import USM
from voxgauss.systems.voice.front_end import voice_in
from voxgauss.systems.voice.gender import GenderModel
from voxgauss.systems.voice.settings import UsmSettings
from voxgauss.systems.voice.survey import Survey

COMPONENTS = (8, 16, 32, 64, 128)
SECONDS = (60.0, 5.0, 2.0)
NOISY_SNR_DB = 10.0
PAPER_EER = 0.24  # the merged UBM at 8 components, its only result
PAPER_GENDER_ERROR = 0.02

# For each kind of UBM: settings that need scoring of their own, and the rows that they give
# without and with the USM rule.
_VARIANTS: dict[Any, list[tuple[dict[str, Any], str | None, str | None]]] = {
    "merged": [({}, "merged UBM", None)],
    "gender": [
        ({}, "UBM by gender", "USM"),
        ({"family": "gender"}, None, "one USM a gender"),
        ({"prior": "family"}, "family prior", "family prior and USM"),
    ],
}
_VARIED = ("components", "ubm", "family", "prior", "usm_rule", "norm", "held_out")
_SHORTEST_SECONDS = 0.5


class Enrolment(NamedTuple):
    """Each speaker's first `seconds` of audio, with white noise at `snr_db` if that is given."""

    seconds: float
    snr_db: float | None = None

    def __str__(self) -> str:
        noise = "" if self.snr_db is None else f" at {self.snr_db:g} dB SNR"
        return f"{self.seconds:g} s{noise}"


class Cell(NamedTuple):
    enrolment: Enrolment
    system: str
    t_norm: bool
    components: int


class GenderErrors(NamedTuple):
    """Counts over the test recordings that have a label."""

    labelled: int
    wrong: int  # by the likelier gender, sure or not
    unsure: int


class UsmStudy(NamedTuple):
    eers: dict[Cell, float]
    gender: GenderErrors
    speakers: int
    targets: int
    nontargets: int
    skipped: list[str]


def study_usm(
    background: CorpusSource,
    enroll: CorpusSource,
    test: CorpusSource,
    *,
    components: Sequence[int] = COMPONENTS,
    seconds: Sequence[float] = SECONDS,
    snr_db: float = NOISY_SNR_DB,
    genders: CorpusSource | None = None,
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
) -> UsmStudy:
    """Return the EER of every variant of `usm`, for each size of UBM and length of enrolment.

    The longest enrolment is repeated in white noise at `snr_db`. Tests are left as they are.
    """
    base = _base_settings(settings or {})
    sizes = sorted({whole(size, "components") for size in components})
    lengths = sorted({number(s, "seconds", _SHORTEST_SECONDS) for s in seconds}, reverse=True)
    if not (sizes and lengths):
        raise VoxgaussError("the experiment needs at least one size and one length of enrolment")
    enrolments = [*map(Enrolment, lengths), Enrolment(lengths[0], number(snr_db, "snr_db", -20))]
    world, clients, tested = read_corpus(background, genders), *map(read_corpus, (enroll, test))
    labels = _other_labels(background, genders, world) | tested.genders
    require_both_classes(np.array([[one == other for one in clients] for other in tested]))

    screen = Screen(skip_bad)
    speech = _enrolment_features(clients, enrolments, base, screen)
    entries = list(tested.entries())
    found = dict(screen.map(base.features, [entry.recording for entry in entries], "Tests"))
    tests, talkers = list(found.values()), [entries[i].speaker for i in found]
    target = np.array([[talker == client for talker in talkers] for client in speech])
    require_both_classes(target)
    survey = Survey.of(Background(world, base, screen))

    eers = {}
    for size in watched(sizes, "Sizes", len(sizes)):
        sized = dataclasses.replace(base, components=size)
        for cell, scores in _scores(sized, survey, enrolments, list(speech.values()), tests):
            eers[cell] = eer(scores[target], scores[~target])
    gender = _gender_errors(survey.gender_model, tests, list(map(labels.get, talkers)))
    counts = len(speech), int(target.sum()), int((~target).sum())
    return UsmStudy(eers, gender, *counts, screen.skipped)


def _base_settings(given: Mapping[str, Any]) -> UsmSettings:
    if varied := [name for name in _VARIED if name in given]:
        raise VoxgaussError(f"the experiment sets {varied[0]} itself")
    return UsmSettings.parse({**given, "norm": "t", "held_out": 0})


def _other_labels(
    background: CorpusSource, genders: CorpusSource | None, world: Corpus
) -> dict[str, str]:
    """The list that labels the background often labels the test speakers too."""
    if genders is not None:
        return read_genders(genders)
    listed = {} if isinstance(background, Mapping) else find_genders(Path(background))
    return {speaker: label for speaker, label in listed.items() if speaker not in world}


def _scores(
    settings: UsmSettings,
    survey: Survey,
    enrolments: Sequence[Enrolment],
    speakers: Sequence[dict[Enrolment, list[Features]]],
    tests: Sequence[Features],
) -> Iterator[tuple[Cell, Float64]]:
    ubms = survey.fit_ubms(settings)
    for ubm, variants in _VARIANTS.items():
        plain = USM.assemble(dataclasses.replace(settings, ubm=ubm), survey, ubms)
        heard = plain.hear(tests)
        for enrolment in enrolments:
            models = plain.enroll_each(speech[enrolment] for speech in speakers)
            for changes, *names in variants:
                system = USM(dataclasses.replace(plain.settings, **changes), plain.arrays)
                terms = system.terms(models, heard, models)
                for usm_rule, t_norm in itertools.product((False, True), repeat=2):
                    if name := names[usm_rule]:
                        cell = Cell(enrolment, name, t_norm, settings.components)
                        yield cell, terms.scores(usm_rule, t_norm)


def _enrolment_features(
    corpus: Corpus, enrolments: Sequence[Enrolment], settings: UsmSettings, screen: Screen
) -> dict[str, dict[Enrolment, list[Features]]]:
    def prepare(speaker: str) -> dict[Enrolment, list[Features]]:
        takes = [_from_first_word(recording, settings) for recording in corpus[speaker]]
        rng = np.random.default_rng([settings.seed, zlib.crc32(speaker.encode())])
        prepared = {one: _analysed(takes, one, settings, rng) for one in enrolments}
        if empty := [one for one, features in prepared.items() if not features]:
            raise NoSpeechError(f"{speaker}: no speech found in an enrolment of {empty[0]}")
        return prepared

    speakers = list(corpus)
    return {speakers[i]: speech for i, speech in screen.map(prepare, speakers, "Enrolments")}


def _from_first_word(recording: Audio, settings: UsmSettings) -> Float32:
    samples, _ = read_recording(recording, settings.sample_rate)
    with naming(recording):
        first = settings.find_speech(samples, settings.frame_ms, settings.hop_ms).argmax()
    return samples[round(first * settings.hop_ms * settings.sample_rate / 1000) :]


def _analysed(
    takes: Sequence[Float32], enrolment: Enrolment, settings: UsmSettings, rng: np.random.Generator
) -> list[Features]:
    rate, features = settings.sample_rate, []
    wanted = round(enrolment.seconds * rate)
    for take in takes:
        if wanted < _SHORTEST_SECONDS * rate:
            break
        samples, wanted = take[:wanted], wanted - len(take)
        if enrolment.snr_db is not None:
            level = samples.std() * 10 ** (-enrolment.snr_db / 20)
            samples = samples + level * rng.standard_normal(len(samples), np.float32)
        with contextlib.suppress(NoSpeechError):  # a cut may leave only a breath
            features.append(settings.features((samples, rate)))
    return features


def _gender_errors(
    model: GenderModel, tests: Sequence[Features], labels: Sequence[str | None]
) -> GenderErrors:
    pairs = [(model(voice_in(x)), label) for x, label in zip(tests, labels, strict=True) if label]
    wrong = sum(gender.likelier != label for gender, label in pairs)
    return GenderErrors(len(pairs), wrong, sum(not gender.sure for gender, _ in pairs))
