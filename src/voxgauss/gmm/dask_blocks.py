"""Dask arrays cut alike into blocks of rows, and jobs that run where each block lies."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import dask
from dask.base import get_scheduler

_SECONDS_BETWEEN_CHECKS = 0.5


class Blocks:
    """A cluster keeps the blocks, and computes again those that a lost worker held.

    Without a cluster each job reads its block afresh, so the arrays need not fit in memory.
    """

    def __init__(self, *arrays: Any) -> None:
        # A cluster's scheduler is its client's `get` method; the others are plain functions.
        self._client = getattr(get_scheduler(collections=arrays), "__self__", None)
        if self._client:
            arrays = dask.persist(*arrays)
            self._futures = self._client.futures_of(arrays[0])
        columns = [array.to_delayed(optimize_graph=not self._client).ravel() for array in arrays]
        self._blocks = list(zip(*columns, strict=True))

    def run(
        self,
        job: Callable[..., Any],
        arguments: Mapping[int, tuple[Any, ...]],
        combine: Callable[[list[Any]], Any] = dask.delayed,
    ) -> Any:
        """Return `job(*arguments[i], *blocks[i])` for each i, in a list or as `combine` joins them.

        Dask would move blocks to idle workers at every step, so each job is tied to the worker
        that holds its block. A tied job waits for ever if that worker goes: then start again.
        """
        while True:
            homes, parts = self._homes(), []
            for index, given in arguments.items():
                blocks = self._blocks[index]
                home = homes.get(blocks[0].key)
                with dask.annotate(workers=home) if home else contextlib.nullcontext():
                    parts.append(dask.delayed(job, pure=False)(*given, *blocks))
            if not self._client:
                return combine(parts).compute()
            result = self._client.compute(combine(parts), optimize_graph=False)
            while set(homes.values()) <= set(self._client.nthreads()):
                try:
                    return result.result(_SECONDS_BETWEEN_CHECKS)
                except TimeoutError:
                    if result.status == "error":  # the job's own, such as a slow store's
                        raise
            result.cancel()

    def _homes(self) -> dict[Any, str]:
        """Return the address of a worker that holds each block of the first array."""
        if not self._client:
            return {}
        from distributed import wait

        wait(self._futures)
        return {key: min(held) for key, held in self._client.who_has(self._futures).items() if held}
