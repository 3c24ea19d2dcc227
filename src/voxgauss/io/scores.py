"""Score files: ours, and any other tool's."""

import csv
import dataclasses
import io
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from voxgauss._threads import spans
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, write_atomically
from voxgauss.io.lookup import Lookup
from voxgauss.io.tables import as_text_cell, line_error
from voxgauss.io.trials import Trials, read_trials

_ROWS_AT_ONCE = 65_536


def write_scores(path: FilePath, trials: Trials) -> None:
    """Write tab-separated text with the header `speaker`, `test`, `score`, `target`."""
    write_atomically(path, _encoded(trials))


def read_scores(path: FilePath, trials: FilePath | None = None) -> Trials:
    """Return labelled scores. A trial list, if given, chooses the trials and labels them."""
    scored = read_trials(path, scored=True)
    if trials is not None:
        scored = _in_order_of(read_trials(trials), trials, scored, path)
    if scored.targets is None:
        raise VoxgaussError(f"{path}: nothing tells which trials are targets; give a trial list")
    return scored


def _encoded(trials: Trials) -> Iterator[bytes]:
    scores, targets = trials.labelled_scores()
    speakers, tests = (list(map(_cell, names)) for names in (trials.speakers, trials.tests))
    columns = (trials.speaker_index, trials.test_index, scores, targets.astype(np.int8))
    yield b"speaker\ttest\tscore\ttarget\n"
    for span in spans(len(trials), _ROWS_AT_ONCE):
        rows = zip(*(column[span].tolist() for column in columns), strict=True)
        lines = [f"{speakers[s]}\t{tests[t]}\t{score!r}\t{label}\n" for s, t, score, label in rows]
        yield "".join(lines).encode(errors="backslashreplace")


def _cell(name: str) -> str:
    """Quote a name once, rather than on each of its rows."""
    row = io.StringIO()
    csv.writer(row, delimiter="\t").writerow([as_text_cell(name)])
    return row.getvalue().removesuffix("\r\n")


def _in_order_of(key: Trials, key_path: FilePath, scored: Trials, path: FilePath) -> Trials:
    """Return the trials of `key`, each with its score."""
    if scored.speakers:
        scored = scored.select(_matches(key, key_path, scored, path))
    elif len(scored) != len(key):
        raise VoxgaussError(
            f"{path}: has {len(scored):,} scores and no names, "
            f"but {key_path} has {len(key):,} trials"
        )
    elif not (key.targets is None or scored.targets is None) and (
        (differs := key.targets != scored.targets).any()
    ):
        cause = f"this label is not that of {key_path}, and there are no names to match trials by"
        raise line_error(path, scored.line_of(differs), cause)
    targets = scored.targets if key.targets is None else key.targets
    return dataclasses.replace(key, scores=scored.scores, targets=targets)


def _matches(key: Trials, key_path: FilePath, scored: Trials, path: FilePath) -> NDArray[np.intp]:
    """Return the row of `scored` for each trial of `key`."""
    speakers = _places(key.speakers, scored.speakers)[key.speaker_index]
    tests = _places(key.tests, scored.tests)[key.test_index]
    wanted = np.where((speakers < 0) | (tests < 0), -1, speakers * len(scored.tests) + tests)
    pairs = scored.speaker_index.astype(np.int64) * len(scored.tests) + scored.test_index
    known, rows, repeats = np.unique(pairs, return_index=True, return_inverse=True)
    scores = np.asarray(scored.scores)
    if (differs := scores != scores[rows[repeats]]).any():
        raise line_error(path, scored.line_of(differs), "this trial has another score above")
    found = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    if (missing := known[found] != wanted).any():
        first = missing.argmax()
        names = f"{key.speakers[key.speaker_index[first]]} {key.tests[key.test_index[first]]}"
        raise line_error(key_path, key.line_of(missing), f"{path} has no score for {names!r}")
    matches: NDArray[np.intp] = rows[found]
    return matches


def _places(names: Sequence[str], among: Sequence[str]) -> NDArray[np.int64]:
    """Return where each name is, or -1 if it is missing or ambiguous."""
    found = map(Lookup(among).find, names)
    return np.array([places[0] if len(places) == 1 else -1 for places in found], np.int64)
