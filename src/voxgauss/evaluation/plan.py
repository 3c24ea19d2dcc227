"""What an evaluation will do: whom it enrols, from which recordings, and the trials."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss.errors import VoxgaussError
from voxgauss.io.corpus import Corpus
from voxgauss.io.files import FilePath
from voxgauss.io.layouts import Entry
from voxgauss.io.lookup import Lookup
from voxgauss.io.tables import line_error
from voxgauss.io.trials import Trials, read_trials


class Enrolment(NamedTuple):
    """One model to make: a speaker's from all their recordings, or one recording's."""

    name: str
    entries: Sequence[Entry]
    in_roster: bool

    @property
    def speaker(self) -> str:
        return self.entries[0].speaker


class Plan(NamedTuple):
    """`trials` index `enrolments` and `tests`, and have their target labels."""

    enrolments: Sequence[Enrolment]
    tests: Sequence[Entry]
    trials: Trials

    def people(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Number the real speakers; return the one claimed and the one speaking in each trial."""
        enrolled, tested = (
            [item.speaker for item in side] for side in (self.enrolments, self.tests)
        )
        # The two corpora may spell a name in different cases.
        untested = {name.casefold(): name for name in sorted({*enrolled} - {*tested})}
        alias = {name: untested.get(name.casefold(), name) for name in {*tested} - {*enrolled}}
        numbers: dict[str, int] = {}
        claimed, actual = (
            np.array([numbers.setdefault(alias.get(n, n), len(numbers)) for n in side], np.int32)
            for side in (enrolled, tested)
        )
        return claimed[self.trials.speaker_index], actual[self.trials.test_index]


def make_plan(enroll: Corpus, test: Corpus, trial_list: FilePath | None) -> Plan:
    """Plan the trials of a list or, with none, every enrolled speaker on every test recording."""
    grouped: dict[str, list[Entry]] = {}
    for entry in enroll.entries():
        grouped.setdefault(entry.speaker, []).append(entry)
    speakers = [Enrolment(name, entries, True) for name, entries in grouped.items()]
    tests = list(test.entries())
    if trial_list is None:
        rows, columns = np.indices((len(speakers), len(tests)), np.int32).reshape(2, -1)
        plan = Plan(speakers, tests, Trials([], [], rows, columns))
    else:
        plan = _listed(speakers, tests, trial_list)
    targets = np.equal(*plan.people()) if plan.trials.targets is None else plan.trials.targets
    require_both_classes(targets)
    trials = dataclasses.replace(
        plan.trials,
        speakers=[enrolment.name for enrolment in plan.enrolments],
        tests=[entry.name for entry in plan.tests],
        targets=targets,
    )
    return plan._replace(trials=trials)


def require_both_classes(targets: NDArray[np.bool_]) -> None:
    """Refuse trials from which no error rate follows."""
    if not targets.any():
        raise VoxgaussError("there are no target trials: no test is by the speaker that it claims")
    if targets.all():
        raise VoxgaussError(
            "there are no non-target trials: every test is by the speaker it claims"
        )


def _listed(speakers: list[Enrolment], tests: list[Entry], path: FilePath) -> Plan:
    """Plan a list, whose first name is a speaker or, as in VoxCeleb's, an enrolment recording."""
    trials = read_trials(path)
    entries = [entry for one in speakers for entry in one.entries]
    candidates = speakers
    if len(entries) > len(speakers):  # or else each recording stands for its speaker
        candidates = speakers + [Enrolment(entry.name, [entry], False) for entry in entries]
    find_speaker = Lookup([one.name for one in speakers]).find
    find_recording, find_test = _finder(entries, path), _finder(tests, path)

    def find_model(name: str) -> list[int]:
        first = len(candidates) - len(entries)
        return find_speaker(name) or [first + place for place in find_recording(name)]

    models = _resolve(trials.speakers, trials.speaker_index, find_model, "enrolment", trials, path)
    tested = _resolve(trials.tests, trials.test_index, find_test, "test", trials, path)
    # Scores may depend on the roster, so it is whole however few of its speakers are claimed.
    roster = np.arange(len(speakers) if models.min() < len(speakers) else 0)
    used_models, used_tests = np.union1d(roster, models), np.unique(tested)
    trials = dataclasses.replace(
        trials,
        speaker_index=np.searchsorted(used_models, models).astype(np.int32)[trials.speaker_index],
        test_index=np.searchsorted(used_tests, tested).astype(np.int32)[trials.test_index],
    )
    return Plan([candidates[i] for i in used_models], [tests[i] for i in used_tests], trials)


def _finder(entries: Sequence[Entry], trial_list: FilePath) -> Callable[[str], list[int]]:
    """Return a search for recordings by their name in the corpus, or else by their path."""
    files = [
        os.path.abspath(r) if isinstance(r := e.recording, Path | str) else "" for e in entries
    ]
    by_name = Lookup([entry.name for entry in entries]).find
    by_path = Lookup(files).find
    folder = os.path.dirname(os.path.abspath(trial_list))
    return lambda name: by_name(name) or by_path(os.path.join(folder, name)) or by_path(name)


def _resolve(
    names: Sequence[str],
    uses: NDArray[np.int32],
    find: Callable[[str], list[int]],
    corpus: str,
    trials: Trials,
    path: FilePath,
) -> NDArray[np.int64]:
    """Return the place in a corpus of each of a list's names."""
    matches = [find(name) for name in names]
    for number, (name, places) in enumerate(zip(names, matches, strict=True)):
        if len(places) != 1:
            fault = f"matches {len(places)} names in" if places else "is not in"
            line = trials.line_of(uses == number)
            raise line_error(path, line, f"{name!r} {fault} the {corpus} corpus")
    return np.array([places[0] for places in matches], np.int64)
