"""Enrolling speakers, and deciding on claims."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from voxgauss._checks import Float64, number, whole
from voxgauss.errors import VoxgaussError
from voxgauss.io.corpus import CorpusSource, as_recordings, read_corpus
from voxgauss.io.files import FilePath, as_path
from voxgauss.io.names import speaker_name
from voxgauss.systems import registry
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Recording
from voxgauss.systems.settings import naming
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.verifier import calibration, database, transactions
from voxgauss.verifier.database import Enrolled, Tables
from voxgauss.verifier.results import CalibrationReport, Decision, Identification
from voxgauss.verifier.roster import Roster, fresh_peers
from voxgauss.verifier.thresholds import first_threshold, fitted_threshold

SECONDS_TO_ENROL, SECONDS_TO_DECIDE = 2.0, 0.5
FALSE_ACCEPT_RATE = 0.01
_SHORTLIST = 16
_FEWEST_STRANGERS = 6


class Verifier:
    """A speaker database in one file, which any number of threads and processes may share.

    Args:
        path: the file. It is made by the first enrolment.
        model: the system of a new database: "wideband" (the default), "telephone", a file or a
            `System`. The database keeps a copy, and refuses any other from then on.
        false_accept_rate: the share of strangers' attempts to let through; by default 1%, or the
            rate that the database was calibrated for.
    """

    def __init__(
        self,
        path: FilePath,
        model: System[Any] | FilePath | None = None,
        false_accept_rate: float | None = None,
    ) -> None:
        self.path = os.path.abspath(as_path(path))
        self._given = model if model is None or isinstance(model, System) else registry.load(model)
        self._rate = None if false_accept_rate is None else _checked_rate(false_accept_rate)
        self._roster: Roster | None = None
        self._shipped: System[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._given, self._rate)

    def __repr__(self) -> str:
        return f"<Verifier {self.path}>"

    def close(self) -> None:
        """Free the voiceprints held in memory. The file is open only during a call."""
        self._roster = None

    @property
    def system(self) -> System[Any]:
        """The database's system, or the one that the first enrolment will give it."""
        if roster := self._latest():
            return roster.system
        self._shipped = self._given or self._shipped or registry.load()
        return self._shipped

    @property
    def speakers(self) -> list[str]:
        """The names of everyone enrolled, sorted."""
        roster = self._latest()
        return [*roster.names] if roster else []

    def speech_seconds(self) -> dict[str, float]:
        """Return how much speech each speaker was enrolled with."""
        with self._opened() as tables:
            return tables.speech_seconds()

    def enroll(
        self,
        name: str,
        recordings: Recording | Iterable[Recording],
        *,
        add: bool = False,
        replace: bool = False,
    ) -> float:
        """Store a speaker's voiceprint, and return the seconds of speech that it now rests on.

        A name that is taken is an error, unless you `add` this speech to it or `replace` it.
        """
        name, system = speaker_name(name), self.system
        if add and replace:
            raise VoxgaussError("either add to a speaker or replace them, not both")
        features = _enough_speech(system, recordings, SECONDS_TO_ENROL, "enrolling")
        heard = b"".join(map(calibration.digest, features))
        if add:
            with self._opened(write=True) as tables:
                earlier = tables.speaker(name)
                model = system.enroll(features, onto=earlier.model)
                tables.put(name, Enrolled(model, earlier.recordings + heard))
            return model.speech_seconds
        model = system.enroll(features)
        transactions.claim(self.path)
        with database.opened(self.path, write=True) as tables:
            if tables.blank:
                tables.create(system.fingerprint, system.to_bytes())
            self._require_system(tables.state()[0], system)
            if tables.has(name) and not replace:
                raise VoxgaussError(
                    f"{self.path}: {name!r} is already enrolled; use add to give them more "
                    "speech, or replace to start again"
                )
            tables.put(name, Enrolled(model, heard))
        return model.speech_seconds

    def remove(self, name: str) -> None:
        """Delete a speaker, and overwrite their voiceprint in the file."""
        with self._opened(write=True) as tables:
            tables.remove(speaker_name(name))

    def verify(self, name: str, recording: Recording | Iterable[Recording]) -> Decision:
        """Decide whether `name` is speaking. Several recordings count by their speech."""
        name = speaker_name(name)
        with self._opened() as tables:
            roster = self._current(tables)
            models = roster.models(tables, [name, *roster.peers])
        features = _enough_speech(roster.system, recording, SECONDS_TO_DECIDE, "deciding")
        scores = _scores(roster, models, features)
        score, threshold = scores[name], self._threshold(roster, scores, name)
        llr = roster.fit and roster.fit.llr_scale * score + roster.fit.llr_offset
        return Decision(name, score >= threshold, score, threshold, _seconds(features), llr)

    def identify(self, recording: Recording | Iterable[Recording], top: int = 10) -> Identification:
        """Rank the `top` likeliest speakers, and name the first unless this is a stranger.

        The false-accept rate holds for the whole search, so the threshold rises with its size.
        """
        top = whole(top, "top")
        with self._opened() as tables:
            roster = self._current(tables)
            models = roster.models(tables, self._somebody(roster))
        features = _enough_speech(roster.system, recording, SECONDS_TO_DECIDE, "deciding")
        if len(models) > len(roster.peers) + top + _SHORTLIST:
            # Scores without the peers are far cheaper, and find the few who matter.
            rough = _pooled(roster.system.score(models.values(), features), features)
            likeliest = np.argpartition(-rough, top + _SHORTLIST)[: top + _SHORTLIST]
            kept = [*(roster.names[i] for i in likeliest), *roster.peers]
            models = {name: models[name] for name in kept}
        scores = _scores(roster, models, features)
        ranking = sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))[:top]
        best, score = ranking[0]
        threshold = self._threshold(roster, scores, best, len(roster.names))
        speaker = best if score >= threshold else None
        return Identification(speaker, score, threshold, _seconds(features), ranking)

    def calibrate(
        self, corpus: CorpusSource, false_accept_rate: float | None = None, skip_bad: bool = False
    ) -> CalibrationReport:
        """Fit the threshold and log-likelihood ratios to labelled speech, and store them.

        Args:
            corpus: recordings like those that will be verified, of enrolled speakers (under their
                names), of strangers, or of both.
            skip_bad: leave out recordings that cannot be used, rather than list them and stop.
        """
        from voxgauss.verifier import fitting

        asked = None if false_accept_rate is None else _checked_rate(false_accept_rate)
        labelled = read_corpus(corpus)
        with self._opened() as tables:
            roster = self._current(tables)
            self._somebody(roster)
            peers = roster.models(tables, fresh_peers(roster.names))
            enrolled = {name: tables.speaker(name) for name in labelled if name in roster.checksums}
        rate = asked or self._false_accept_rate(roster)
        fit, report = fitting.fit(roster.system, labelled, enrolled, peers, rate, skip_bad)
        with self._opened(write=True) as tables:
            self._require_system(tables.state()[0], roster.system)
            tables.put_part("calibration", fit.to_bytes())
        self._rate = None
        return report

    @contextlib.contextmanager
    def _opened(self, write: bool = False) -> Iterator[Tables]:
        missing = VoxgaussError(
            f"{self.path}: no such speaker database; enrolling someone would make it"
        )
        if not os.path.exists(self.path):
            raise missing
        with database.opened(self.path, write) as tables:
            if tables.blank:
                raise missing
            self._require_system(tables.state()[0], self._given)
            yield tables

    def _latest(self) -> Roster | None:
        if not os.path.exists(self.path):
            return None
        with database.opened(self.path) as tables:
            if tables.blank:
                return None
            self._require_system(tables.state()[0], self._given)
            return self._current(tables)

    def _current(self, tables: Tables) -> Roster:
        roster = self._roster
        if roster is None or roster.state != tables.state():
            roster = self._roster = Roster(tables, roster, self._given or self._shipped)
        return roster

    def _require_system(self, fingerprint: str, system: System[Any] | None) -> None:
        if system and system.fingerprint != fingerprint:
            raise VoxgaussError(
                f"{self.path}: holds speakers of another system ({fingerprint}, not "
                f"{system.fingerprint}); name no model to use that one, or make a new database"
            )

    def _somebody(self, roster: Roster) -> list[str]:
        if not roster.names:
            raise VoxgaussError(f"{self.path}: nobody is enrolled")
        return roster.names

    def _false_accept_rate(self, roster: Roster) -> float:
        return self._rate or (roster.fit.false_accept_rate if roster.fit else FALSE_ACCEPT_RATE)

    def _threshold(
        self, roster: Roster, scores: Mapping[str, float], claimed: str, claims: int = 1
    ) -> float:
        rate = self._false_accept_rate(roster) / claims
        if roster.fit:
            return fitted_threshold(roster.fit.stranger_scores, rate)
        background = roster.system.arrays["stranger_scores"]
        if len(background) < _FEWEST_STRANGERS:
            raise VoxgaussError(
                f"{self.path}: its system was trained on too few speakers to give a threshold; "
                "calibrate the database"
            )
        # Only the claimed voiceprint, under whatever name, gets the very same score.
        others = np.array([scores[name] for name in roster.peers])
        return first_threshold(background, others[others != scores[claimed]], rate)


def _checked_rate(rate: float) -> float:
    if not 1e-9 <= number(rate, "the false-accept rate") < 0.5:
        raise VoxgaussError(
            f"the false-accept rate is a fraction from 1e-9 to under 0.5 (0.01 is 1%), not {rate}"
        )
    return float(rate)


def _enough_speech(
    system: System[Any], recordings: Recording | Iterable[Recording], least: float, task: str
) -> list[Features]:
    given = as_recordings(recordings)
    features = system.features_of(given)
    if (found := _seconds(features)) < least:
        with naming(given[0]) if len(given) == 1 else contextlib.nullcontext():
            raise VoxgaussError(f"{found:.2f} s of speech found, but {task} needs {least:g} s")
    return features


def _seconds(features: Sequence[Features]) -> float:
    return round(sum(part.speech_seconds for part in features), 6)


def _scores(
    roster: Roster, models: Mapping[str, SpeakerModel], features: Sequence[Features]
) -> dict[str, float]:
    scores = roster.system.score(models.values(), features, [models[n] for n in roster.peers])
    return dict(zip(models, _pooled(scores, features).tolist(), strict=True))


def _pooled(scores: Float64, features: Sequence[Features]) -> Float64:
    weights = np.array([len(part) for part in features])
    pooled: Float64 = (scores * (weights / weights.sum())).sum(axis=1)
    return pooled
