"""Training frames in a Dask array: models go to the blocks, and statistics come back."""

from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, as_frames, native
from voxgauss._threads import spans, threads
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.dask_blocks import Blocks
from voxgauss.gmm.frames import Frames, LocalFrames, as_local, as_weights
from voxgauss.gmm.mixture import Centroids, Mixture
from voxgauss.gmm.statistics import Order, Stats

_FAN_IN = 8

Sums = tuple[Float64, float]  # moments and log-likelihood: `Stats` without the model's means
Block = NDArray[Any]


class DaskFrames(Frames):
    """An (n, D) Dask array, with weights that are a Dask array or any other."""

    def __init__(self, data: Any, sample_weight: Any = None, dims: int | None = None) -> None:
        x = _sized(data)
        self.n, self.dims = as_frames(np.broadcast_to(np.zeros((), x.dtype), x.shape), dims).shape
        self._lengths, self._weighted = x.chunks[0], sample_weight is not None
        weights = [_weights(sample_weight, self.n).rechunk(x.chunks[:1])] if self._weighted else []
        self._blocks = Blocks(x.rechunk({1: -1}), *weights)
        self._all = range(len(self._lengths))

    def stats(self, model: Mixture | Centroids, order: Order) -> Stats:
        sent = dask.delayed(model, pure=False, traverse=False)  # so that it travels once
        sums = self._blocks.run(_gather, dict.fromkeys(self._all, (sent, order)), _total)
        return Stats(model.means, order, sums[0], sums[1], self.n)

    def take(self, indices: NDArray[np.intp]) -> LocalFrames:
        return self._take(indices, self._lengths, counted=False)

    def draw(self, size: int, rng: np.random.Generator) -> LocalFrames:
        """Draw the frames that `LocalFrames` would, so that a seed gives the same start."""
        if self.n <= size or not self._weighted:
            return super().draw(size, rng)
        counts = self._blocks.run(_count, dict.fromkeys(self._all, ()))
        chosen = rng.choice(sum(counts), min(size, sum(counts)), replace=False)
        return self._take(np.sort(chosen), counts, counted=True)

    def _take(
        self, indices: NDArray[np.intp], lengths: Sequence[int], counted: bool
    ) -> LocalFrames:
        starts = np.cumsum([0, *lengths])
        wanted = np.split(indices, np.searchsorted(indices, starts[1:-1]))
        jobs = {i: (rows - starts[i], counted) for i, rows in enumerate(wanted) if len(rows)}
        frames, weights = zip(*self._blocks.run(_rows, jobs), strict=True)
        joined = native(np.concatenate(frames))
        return as_local(joined, np.concatenate(weights) if self._weighted else None)


def _sized(data: Any) -> Any:
    """Return a Dask array whose blocks have known sizes, which those of a selection lack."""
    array = da.asarray(data)
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _weights(sample_weight: Any, n: int) -> Any:
    if not dask.is_dask_collection(sample_weight):
        return da.from_array(as_weights(sample_weight, n))
    weights = _sized(sample_weight)
    if weights.shape != (n,):
        raise VoxgaussError(f"sample_weight has shape {weights.shape} for {n} frames")
    return weights


def _gather(
    model: Mixture | Centroids, order: Order, x: Block, weights: Block | None = None
) -> Sums:
    with threads(1):  # Dask already runs a task on each core
        stats = as_local(x, weights, model.means.shape[1]).stats(model, order)
    return stats.moments, stats.log_likelihood


def _total(parts: list[Any]) -> Any:
    """Add in a fixed tree, so that the sum does not depend on where the blocks lie."""
    while len(parts) > 1:
        parts = [dask.delayed(_add)(*parts[group]) for group in spans(len(parts), _FAN_IN)]
    return parts[0]


def _add(*parts: Sums) -> Sums:
    moments, log_likelihoods = zip(*parts, strict=True)
    return sum(moments[1:], moments[0]), sum(log_likelihoods)


def _count(x: Block, weights: Block) -> int:
    return int(np.count_nonzero(weights))


def _rows(
    rows: NDArray[np.intp], counted: bool, x: Block, weights: Block | None = None
) -> tuple[Block, Block | None]:
    """Return rows of a block. If `counted`, they are numbered among those that have weight."""
    if weights is None:
        return x[rows], None
    if counted:
        rows = np.flatnonzero(weights)[rows]
    return x[rows], weights[rows]
