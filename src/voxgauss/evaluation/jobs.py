"""The two jobs of an evaluation. They may run on a cluster, so they return all that they find."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation.plan import Enrolment
from voxgauss.io.audio import Excerpt
from voxgauss.io.layouts import Entry
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features
from voxgauss.systems.speaker import SpeakerModel

_FRAMES_AT_ONCE = 100_000
_DENSE_SHARE = 0.25  # of all pairs, above which one call for all is quicker than one for each test


class Batch(NamedTuple):
    """Some test recordings and their trials: model `rows[i]` on `tests[columns[i]]`."""

    tests: Sequence[Entry]
    rows: NDArray[np.int32]
    columns: NDArray[np.int32]


def enrol(
    system: System[Any], enrolment: Enrolment
) -> tuple[SpeakerModel | None, list[VoxgaussError]]:
    """Return a model from the usable recordings, if one can be made, and what went wrong."""
    errors: list[VoxgaussError] = []
    features = [part for _, part in _usable(system, enrolment.entries, errors)]
    try:
        return (system.enroll(features) if features else None), errors
    except VoxgaussError as error:
        return None, [*errors, type(error)(f"{enrolment.name}: cannot be enrolled: {error}")]


def score(
    system: System[Any],
    models: Sequence[SpeakerModel | None],
    roster: Sequence[SpeakerModel],
    batch: Batch,
) -> tuple[Float64, list[VoxgaussError]]:
    """Return the batch's scores, NaN where a model or recording is bad, and what went wrong."""
    errors: list[VoxgaussError] = []
    scores = np.full(len(batch.rows), np.nan)
    enrolled = np.array([model is not None for model in models])[batch.rows]
    for features in _groups(_usable(system, batch.tests, errors)):
        wanted = np.flatnonzero(enrolled & np.isin(batch.columns, list(features)))
        for block in _blocks(wanted, batch):
            rows, row_of = np.unique(batch.rows[block], return_inverse=True)
            columns, column_of = np.unique(batch.columns[block], return_inverse=True)
            claimed = [model for row in rows if (model := models[row])]
            matrix = system.score(claimed, [features[c] for c in columns], roster or None)
            scores[block] = matrix[row_of, column_of]
    return scores, errors


def _usable(
    system: System[Any], entries: Sequence[Entry], errors: list[VoxgaussError]
) -> Iterator[tuple[int, Features]]:
    """Yield the place and features of each good recording, and add the rest to `errors`."""
    for place, entry in enumerate(entries):
        try:
            yield place, system.features(entry.recording)
        except VoxgaussError as error:
            named = isinstance(entry.recording, str | os.PathLike | Excerpt)
            errors.append(type(error)(str(error) if named else f"{entry.name}: {error}"))


def _groups(recordings: Iterator[tuple[int, Features]]) -> Iterator[dict[int, Features]]:
    """Gather recordings into groups of a bounded number of frames."""
    group: dict[int, Features] = {}
    for place, features in recordings:
        group[place] = features
        if sum(map(len, group.values())) >= _FRAMES_AT_ONCE:
            yield group
            group = {}
    yield group


def _blocks(wanted: NDArray[np.intp], batch: Batch) -> list[NDArray[np.intp]]:
    """Cut trials into blocks that are each scored as a whole matrix."""
    rows, columns = np.unique(batch.rows[wanted]), np.unique(batch.columns[wanted])
    if wanted.size and wanted.size >= _DENSE_SHARE * rows.size * columns.size:
        return [wanted]
    return [wanted[batch.columns[wanted] == column] for column in columns]
