"""Trials, and the lists that hold them: VoxCeleb's, Kaldi's, and tables with a header."""

import array
import collections
import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath
from voxgauss.io.genders import SPEAKER_TITLES
from voxgauss.io.layouts import PATH_TITLES
from voxgauss.io.tables import Table, from_text_cell, line_error, read_number

_ROWS_AT_ONCE = 256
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
_LABELS: dict[str | float, bool] = {
    **dict.fromkeys([1, "target", "tgt", "true", "yes", "same", "genuine"], True),
    **dict.fromkeys([0, -1, "nontarget", "non-target", "non_target", "false", "no"], False),
    **dict.fromkeys(["different", "imp", "impostor", "imposter"], False),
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
    speakers, tests = _numbering(), _numbering()
    speaker_index, test_index, lines = (array.array("i") for _ in range(3))
    targets, scores = array.array("b"), array.array("d")
    rows = iter(table)
    # A column at a time, which keeps the loops out of Python.
    while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        numbers, cells = zip(*batch, strict=True)
        column = list(zip(*cells, strict=True))
        lines.extend(numbers)
        if named:
            speaker_index.extend(map(speakers.__getitem__, column[columns["speaker"]]))
            test_index.extend(map(tests.__getitem__, column[columns["test"]]))
        if "target" in columns:
            targets.extend(_labels(column[columns["target"]], numbers, path))
        if scored:
            scores.extend(_scores(column[columns["score"]], numbers, path))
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


def _numbering() -> dict[str, int]:
    """Return a mapping that gives each new name the next number."""
    return collections.defaultdict(itertools.count().__next__)


def _labels(cells: Sequence[str], lines: Sequence[int], path: FilePath) -> Iterator[bool]:
    meanings = {}
    for cell in dict.fromkeys(cells):
        if (label := _label(cell)) is None:
            cause = f"{cell!r} is not a label; use 1 or 0, target or nontarget"
            raise line_error(path, lines[cells.index(cell)], cause)
        meanings[cell] = label
    return map(meanings.__getitem__, cells)


def _label(cell: str) -> bool | None:
    return _LABELS.get(cell.lower(), _LABELS.get(_score(cell)))


def _scores(cells: Sequence[str], lines: Sequence[int], path: FilePath) -> list[float]:
    try:
        scores = list(map(float, cells))
    except ValueError:  # a decimal comma, or a bad cell
        scores = list(map(_score, cells))
    if not all(finite := list(map(math.isfinite, scores))):
        place = finite.index(False)
        raise line_error(path, lines[place], f"{cells[place]!r} is not a finite score")
    return scores


def _score(cell: str) -> float:
    try:
        return read_number(cell)
    except VoxgaussError:
        return math.nan


def _untitled_columns(table: Table, scored: bool) -> dict[str, int]:
    """Tell the columns of a list with no header by what most of their cells hold.

    Going by most, not all, lets one bad cell be reported with its line.
    """
    width = len(table.sample[0])
    cells = list(zip(*(row for row in table.sample if len(row) == width), strict=True))

    def share(test: Callable[[str], bool]) -> list[float]:
        return [sum(map(test, column)) / len(column) for column in cells]

    labels = share(lambda cell: _label(cell) is not None)
    numbers, digits = share(lambda cell: not math.isnan(_score(cell))), share(str.isdecimal)
    free, columns = list(reversed(range(width))), {}  # a tie goes to the last column
    if scored and (numeric := [place for place in free if numbers[place] >= 0.5]):
        # Labels and names may be numbers too, but whole ones; and labels take only two values.
        columns["score"] = min(
            numeric, key=lambda p: (labels[p] == 1, labels[p] > 0.5, digits[p] == 1)
        )
        free.remove(columns["score"])
    if len(free) % 2 and labels[likeliest := max(free, key=labels.__getitem__)] >= 0.5:
        columns["target"] = likeliest
        free.remove(likeliest)
    if len(free) == 2:
        columns["test"], columns["speaker"] = free
    if ("score" if scored else "test") not in columns or len(free) not in (0, 2):
        forms = "`speaker test score`" if scored else "`speaker test target`, `1 a.wav b.wav`"
        raise VoxgaussError(
            f"{table.path}: cannot tell the columns of {' '.join(table.sample[0])[:80]!r}; "
            f"use {forms}, or a header that names them"
        )
    return columns
