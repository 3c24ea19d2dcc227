"""The protocol of every system: train, enroll, score."""

import abc
import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Self

import numpy as np

from voxgauss._checks import Float64
from voxgauss._threads import spans
from voxgauss.errors import VoxgaussError
from voxgauss.io import archive
from voxgauss.io.archive import Arrays
from voxgauss.io.corpus import CorpusSource, as_recordings, read_corpus
from voxgauss.io.files import FilePath, write_atomically
from voxgauss.systems.background import AnySettings, Background, telephone_band
from voxgauss.systems.bandwidth import TELEPHONE_RATE
from voxgauss.systems.recordings import Features, Recording, Screen
from voxgauss.systems.speaker import SpeakerModel

_RECORDINGS_AT_ONCE = 512
_STRANGERS = 32


class System(abc.ABC, Generic[AnySettings]):
    """A trained system: its settings, and the arrays that it learned from background speech.

    A recipe sets `name` and `settings_class`, and writes `learn`, `model` and `compare`. This
    class checks the input, runs the front end, and saves the result.
    """

    name: ClassVar[str]
    settings_class: type[AnySettings]

    def __init__(self, settings: AnySettings, arrays: Arrays, own_dims: int | None = None) -> None:
        self.settings, self.arrays, self.own_dims = settings, arrays, own_dims

    @classmethod
    @abc.abstractmethod
    def learn(cls, background: Background[AnySettings]) -> Arrays:
        """Return all that the system keeps from its background corpus."""

    @abc.abstractmethod
    def model(self, features: Sequence[Features], earlier: Arrays | None) -> Arrays:
        """Return a speaker's arrays, adding to `earlier` ones if there are any."""

    @abc.abstractmethod
    def compare(
        self,
        models: Sequence[SpeakerModel],
        features: Sequence[Features],
        among: Sequence[SpeakerModel],
    ) -> Float64:
        """Return finite scores, (models, features). `among` is empty if no roster was given."""

    @classmethod
    def train(
        cls, background: CorpusSource, screen: Screen | None = None, /, **settings: Any
    ) -> Self:
        """Unless `sample_rate` is set, a telephone-band background gives a system for that band."""
        chosen, speech = cls.settings_class.parse(settings), read_corpus(background)
        wideband_by_default = "sample_rate" not in settings and chosen.sample_rate > TELEPHONE_RATE
        if wideband_by_default and telephone_band(speech, chosen.sample_rate):
            chosen = dataclasses.replace(chosen, sample_rate=TELEPHONE_RATE)
        corpus = Background(speech, chosen, screen or Screen())
        arrays = cls.learn(corpus)
        if "stranger_scores" not in arrays:
            strangers = cls(chosen, arrays, corpus.own_dims)._stranger_scores(corpus)
            arrays = {**arrays, "stranger_scores": strangers}
        return cls(chosen, arrays, corpus.own_dims)

    def _stranger_scores(self, background: Background[AnySettings]) -> Float64:
        """Score some background speakers against each other, for `Verifier`'s first threshold."""

        def member(features: list[Features]) -> tuple[SpeakerModel, Features] | None:
            try:
                return self.enroll(features), features[0]
            except VoxgaussError:  # too little speech for this system's model
                return None

        found = background.map_speakers(member, "Threshold", _STRANGERS, 4).values()
        members = [pair for pair in found if pair]
        scores = self.score([model for model, _ in members], [test for _, test in members])
        return scores[~np.eye(len(members), dtype=bool)]

    def features(self, recording: Recording) -> Features:
        """Return a recording's speech frames, which any method takes in place of its audio."""
        return self.settings.features(recording, self.own_dims)

    def features_of(self, recordings: Recording | Iterable[Recording]) -> list[Features]:
        """Return the features of one recording or several; an error lists every bad one."""
        given = as_recordings(recordings)
        gate = functools.partial(self.settings.features, own_dims=self.own_dims)
        if all(isinstance(recording, Features) for recording in given):
            return list(map(gate, given))
        return [features for _, features in Screen().map(gate, given, "Features")]

    def enroll(
        self, recordings: Recording | Iterable[Recording], onto: SpeakerModel | None = None
    ) -> SpeakerModel:
        """Return a speaker's model. With `onto`, add this speech to an earlier model of theirs."""
        features = self.features_of(recordings)
        if not features:
            raise VoxgaussError("enrolling needs at least one recording")
        seconds = sum(part.speech_seconds for part in features)
        if onto is None:
            return SpeakerModel(self.fingerprint, self.model(features, None), seconds)
        arrays = self.model(features, self._own([onto])[0].arrays)
        return SpeakerModel(self.fingerprint, arrays, onto.speech_seconds + seconds)

    def enroll_each(
        self, speakers: Iterable[Recording | Iterable[Recording]]
    ) -> list[SpeakerModel]:
        """Return `enroll(recordings)` for each speaker's recordings, computed side by side."""
        return [model for _, model in Screen().map(self.enroll, list(speakers), "Enrolling")]

    def score(
        self,
        models: SpeakerModel | Iterable[SpeakerModel],
        recordings: Recording | Iterable[Recording],
        among: Iterable[SpeakerModel] | None = None,
    ) -> Float64:
        """Return (models, recordings) scores; a higher one means the same speaker.

        Args:
            among: everyone enrolled, for systems whose scores depend on the other speakers.
        """
        claimed, given = self._own(models), as_recordings(recordings)
        roster = [] if among is None else self._own(among)
        scores = np.empty((len(claimed), len(given)))
        for columns in spans(len(given) if claimed else 0, _RECORDINGS_AT_ONCE):
            scores[:, columns] = self.compare(claimed, self.features_of(given[columns]), roster)
        return scores

    @functools.cached_property
    def fingerprint(self) -> str:
        """Identifies the trained system, so that its speaker models are used with no other."""
        return archive.fingerprint(self._header(), self.arrays)

    def to_bytes(self) -> bytes:
        return archive.pack(
            "system", {**self._header(), "fingerprint": self.fingerprint}, self.arrays
        )

    def save(self, path: FilePath) -> None:
        """Write a .npz file for `voxgauss.load`; an interrupted write leaves the old file whole."""
        write_atomically(path, self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"fingerprint": self.fingerprint}  # and none of what the recipe has cached
        return type(self), (self.settings, self.arrays, self.own_dims), state

    def __repr__(self) -> str:
        return f"<System {self.name} {self.fingerprint}>"

    def _header(self) -> archive.Header:
        settings = dataclasses.asdict(self.settings)
        return {"system": self.name, "settings": settings, "own_dims": self.own_dims}

    def _own(self, models: SpeakerModel | Iterable[SpeakerModel]) -> list[SpeakerModel]:
        if isinstance(models, Mapping):
            models = models.values()
        listed = list(models) if isinstance(models, Iterable) else [models]
        for model in listed:
            if not isinstance(model, SpeakerModel):
                raise VoxgaussError(f"expected a model from enroll(), not {type(model).__name__}")
            if model.system != self.fingerprint:
                raise VoxgaussError(
                    f"this speaker was enrolled with another background model ({model.system}), "
                    f"not with this system ({self.fingerprint}); enrol them again"
                )
        return listed
