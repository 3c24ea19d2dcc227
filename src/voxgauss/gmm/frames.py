"""Training frames, wherever they are: one array, many, memory maps or .npy files."""

import bisect
import functools
import operator
import os
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float64, Floats, as_frames, as_numbers, native, require_finite
from voxgauss._threads import in_threads, spans
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Centroids, Mixture
from voxgauss.gmm.statistics import Order, Stats

_JOIN_BELOW_VALUES = 2**21


class Frames(Protocol):
    """All that training asks of its data."""

    n: int
    dims: int

    def stats(self, model: Mixture | Centroids, order: Order) -> Stats:
        """Return the statistics of all frames."""

    def take(self, indices: NDArray[np.intp]) -> "LocalFrames":
        """Return the frames at sorted `indices`, with their weights, in memory."""

    def draw(self, size: int, rng: np.random.Generator) -> "LocalFrames":
        """Return at most `size` frames, chosen at random."""
        if self.n <= size:
            return self.take(np.arange(self.n))
        return self.take(np.sort(rng.choice(self.n, size, replace=False)))


class FeatureFile:
    """A .npy file that is mapped only while it is read, so a corpus may have any number."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path
        array = self._open()
        self.shape, self.dtype = array.shape, array.dtype

    def _open(self) -> NDArray[Any]:
        try:
            return as_frames(np.lib.format.open_memmap(self.path, "r"))
        except (OSError, ValueError, EOFError) as error:
            raise VoxgaussError(f"{self.path} is not a .npy file of features: {error}") from error

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> NDArray[Any]:
        return np.array(self._open()[rows])


class LocalFrames(Frames):
    """Arrays read as if joined end to end, one job's worth at a time."""

    def __init__(
        self, parts: Sequence[NDArray[Any] | FeatureFile], weights: NDArray[Any] | None = None
    ) -> None:
        self._parts, self.weights = parts, weights
        self._ends = [0]
        for part in parts:
            self._ends.append(self._ends[-1] + part.shape[0])
        self.n, self.dims = self._ends[-1], parts[0].shape[1]
        self._whole: Floats | None = None
        if self.n * self.dims < _JOIN_BELOW_VALUES:  # convert once, not in every step
            self._whole = self.read(slice(0, self.n))

    def read(self, rows: slice) -> Floats:
        """Return consecutive frames as the kernels take them."""
        if self._whole is not None:
            return self._whole[rows]
        if len(self._parts) == 1:
            return native(self._parts[0][rows])
        first = min(bisect.bisect_right(self._ends, rows.start), len(self._parts)) - 1
        last = max(bisect.bisect_left(self._ends, rows.stop), first + 1)
        pieces = [
            self._parts[i][max(rows.start - self._ends[i], 0) : rows.stop - self._ends[i]]
            for i in range(first, last)
        ]
        return native(np.concatenate(pieces))

    def read_weights(self, rows: slice) -> Float64 | None:
        return None if self.weights is None else native(self.weights[rows], np.float64)

    def stats(self, model: Mixture | Centroids, order: Order) -> Stats:
        def job(rows: slice) -> Stats:
            return model.gather(self.read(rows), self.read_weights(rows), order)

        size = model.frames_per_job
        if self.n <= size:
            return job(slice(0, self.n))
        return functools.reduce(operator.add, in_threads(job, spans(self.n, size)))

    def take(self, indices: NDArray[np.intp]) -> "LocalFrames":
        cuts = np.searchsorted(indices, self._ends)
        pieces = [
            part[indices[low:high] - start]
            for part, start, low, high in zip(self._parts, self._ends, cuts, cuts[1:], strict=False)
            if high > low
        ]
        weights = None if self.weights is None else self.weights[indices]
        return LocalFrames([native(np.concatenate(pieces))], weights)

    def draw(self, size: int, rng: np.random.Generator) -> "LocalFrames":
        if self.n <= size:
            return self
        if self.weights is None or self.weights.all():
            return super().draw(size, rng)
        counted = np.flatnonzero(self.weights)
        return self.take(np.sort(rng.choice(counted, min(size, len(counted)), replace=False)))


def as_source(data: Any, sample_weight: ArrayLike | None = None, dims: int | None = None) -> Frames:
    """Return the frames of an array, a .npy file, a list of either, or a Dask array."""
    if hasattr(data, "__dask_graph__"):
        from voxgauss.gmm.dask_frames import DaskFrames

        return DaskFrames(data, sample_weight, dims)
    return as_local(data, sample_weight, dims)


def as_local(
    data: Any, sample_weight: ArrayLike | None = None, dims: int | None = None
) -> LocalFrames:
    """Return the frames of an array, a .npy file or a list of either."""
    many = isinstance(data, list | tuple) and data and _is_part(data[0])
    parts: list[NDArray[Any] | FeatureFile] = []
    for item in data if many else [data]:
        part = FeatureFile(item) if isinstance(item, str | os.PathLike) else as_frames(item, dims)
        dims = dims or part.shape[1]
        if part.shape[1] != dims:
            raise VoxgaussError(f"{item} has {part.shape[1]} columns, but {dims} are expected")
        parts.append(part)
    n = sum(part.shape[0] for part in parts)
    return LocalFrames(parts, None if sample_weight is None else as_weights(sample_weight, n))


def as_weights(sample_weight: ArrayLike, n: int) -> NDArray[Any]:
    """Return one finite, non-negative weight for each of `n` frames."""
    weights = as_numbers(sample_weight, "sample_weight", 1)
    if len(weights) != n:
        raise VoxgaussError(f"sample_weight has {len(weights)} values for {n} frames")
    require_finite(weights, "sample_weight")
    if n and weights.min() < 0:
        raise VoxgaussError("sample_weight holds a negative value")
    return weights


def _is_part(item: Any) -> bool:
    """Tell a list of arrays or files from a list of rows."""
    return isinstance(item, str | os.PathLike) or as_numbers(item, "features").ndim >= 2
