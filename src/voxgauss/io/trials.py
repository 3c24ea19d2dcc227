"""Trials, and the lists that hold them: VoxCeleb's, Kaldi's, and tables with a header."""

import array
import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath
from voxgauss.io.genders import SPEAKER_TITLES
from voxgauss.io.layouts import PATH_TITLES
from voxgauss.io.tables import Table, from_text_cell, line_error

_HEADINGS = {
    "speaker": (
        "enroll", "enrol", "enrollment", "enrolment", "enrollid", "enrolid", "enrollwav", "model",
        "modelid", *SPEAKER_TITLES, "claim", "reference", "file1", "utt1", "path1", "wav1",
    ),
    "test": (
        "test", "testid", "testfile", "testwav", "testpath", "utt", "uttid", "utterance", "segment",
        "segmentid", "probe", "recording", *PATH_TITLES, "file2", "utt2", "path2", "wav2",
    ),
    "target": ("target", "label", "istarget", "targettype", "key", "same", "truth", "type"),
    "score": ("score", "scores", "llr", "similarity"),
}  # fmt: skip
_LABELS = {
    **dict.fromkeys(["1", "1.0", "target", "tgt", "true", "yes", "same", "genuine"], True),
    **dict.fromkeys(["0", "0.0", "nontarget", "non-target", "imp", "false", "no"], False),
    **dict.fromkeys(["-1", "different", "impostor", "imposter"], False),
}


@dataclasses.dataclass(frozen=True)
class Trials:
    """Trial i claims that `tests[test_index[i]]` was spoken by `speakers[speaker_index[i]]`.

    `targets` tells whether each claim is true, and `lines` where in a list it stood.
    """

    speakers: Sequence[str]
    tests: Sequence[str]
    speaker_index: NDArray[np.int32]
    test_index: NDArray[np.int32]
    targets: NDArray[np.bool_] | None = None
    scores: Float64 | None = None
    lines: NDArray[np.int32] | None = None

    def __len__(self) -> int:
        return len(self.speaker_index)

    def select(self, chosen: NDArray[Any]) -> Self:
        """Return the trials that a mask or an array of places chooses."""
        columns = {
            name: value[chosen] for name, value in vars(self).items() if type(value) is np.ndarray
        }
        return dataclasses.replace(self, **columns)

    def labelled_scores(self) -> tuple[Float64, NDArray[np.bool_]]:
        """Return `scores` and `targets`, which must both be there."""
        if self.scores is None or self.targets is None:
            raise VoxgaussError("these trials need both scores and target labels")
        return self.scores, self.targets

    def line_of(self, chosen: NDArray[np.bool_]) -> int:
        """Return the line of the first trial that a mask chooses."""
        place = int(chosen.argmax())
        return place + 1 if self.lines is None else int(self.lines[place])


def read_trials(path: FilePath, scored: bool = False) -> Trials:
    """Read a trial list or, if `scored`, a score file. Names are kept as they are written.

    A score file need not have names; `speakers` and `tests` are then empty.
    """
    table = Table(path, _HEADINGS, ["score"] if scored else ["speaker", "test"], width=3)
    columns = table.columns or _untitled_columns(table, scored)
    named = "speaker" in columns and "test" in columns
    speaker_at, test_at, target_at = map(columns.get, ["speaker", "test", "target"])
    speakers: dict[str, int] = {}
    tests: dict[str, int] = {}
    speaker_index, test_index, lines = (array.array("i") for _ in range(3))
    targets, scores = array.array("b"), array.array("d")
    for line, cells in table:
        lines.append(line)
        if speaker_at is not None and test_at is not None:
            speaker_index.append(speakers.setdefault(cells[speaker_at], len(speakers)))
            test_index.append(tests.setdefault(cells[test_at], len(tests)))
        if target_at is not None:
            if (label := _LABELS.get(cells[target_at].lower())) is None:
                cause = f"{cells[target_at]!r} is not a label; use 1 or 0, target or nontarget"
                raise line_error(path, line, cause)
            targets.append(label)
        if scored:
            if not math.isfinite(score := _score(table, cells[columns["score"]])):
                raise line_error(path, line, f"{cells[columns['score']]!r} is not a finite score")
            scores.append(score)
    unnamed = np.zeros(len(lines), np.int32)
    return Trials(
        [from_text_cell(name) for name in speakers],
        [from_text_cell(name) for name in tests],
        np.frombuffer(speaker_index, np.int32) if named else unnamed,
        np.frombuffer(test_index, np.int32) if named else unnamed,
        np.frombuffer(targets, np.bool_) if targets else None,
        np.frombuffer(scores) if scored else None,
        np.frombuffer(lines, np.int32),
    )


def _score(table: Table, cell: str) -> float:
    try:
        return table.number(cell)
    except ValueError:
        return math.nan


def _untitled_columns(table: Table, scored: bool) -> dict[str, int]:
    """Tell the columns of a list with no header by what most of their cells hold.

    Going by most, not all, lets one bad cell be reported with its line.
    """
    width = len(table.sample[0])
    cells = list(zip(*(row for row in table.sample if len(row) == width), strict=True))
    free, columns = list(range(width)), {}

    def mostly(matches: Sequence[bool], share: float) -> bool:
        return sum(matches) >= share * len(matches)

    def take(column: str, places: list[int]) -> None:
        if places:
            columns[column] = places[-1]
            free.remove(places[-1])

    if scored:
        numeric = [
            p for p in free if mostly([not math.isnan(_score(table, c)) for c in cells[p]], 0.5)
        ]
        # Labels and names may be numbers too, but whole ones; and labels take only two values.
        take("score", sorted(numeric, key=lambda p: (
            not all(cell.lower() in _LABELS for cell in cells[p]),
            not all(cell.isdecimal() for cell in cells[p]),
        )))  # fmt: skip
    if len(free) % 2:
        shares = {p: np.mean([cell.lower() in _LABELS for cell in cells[p]]) for p in free}
        take("target", sorted((p for p in free if shares[p] >= 0.5), key=shares.__getitem__))
    if len(free) == 2:
        columns["speaker"], columns["test"] = free
    if ("score" if scored else "test") not in columns or len(free) not in (0, 2):
        forms = "`speaker test score`" if scored else "`speaker test target`, `1 a.wav b.wav`"
        raise VoxgaussError(
            f"{table.path}: cannot tell the columns of {' '.join(table.sample[0])[:80]!r}; "
            f"use {forms}, or a header that names them"
        )
    return columns
