"""Features, enrolment and scoring on a Dask cluster. Needs the `dask` extra.

Workers open the audio files themselves, so they must see them at the same paths as this machine.
"""

import contextlib
import functools
import itertools
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import voxgauss
from voxgauss import _jobs
from voxgauss._extras import import_extra
from voxgauss._threads import spans, threads
from voxgauss.errors import VoxgaussError
from voxgauss.io import audio

distributed = import_extra("distributed", "dask", "a cluster")

import cloudpickle  # type: ignore[import-untyped]  # noqa: E402
import dask  # noqa: E402

__all__ = ["cluster"]

_SECONDS_FOR_WORKERS = 60
_MOST_ITEMS_IN_TASK = 16  # a task costs the scheduler about as much as one file costs a worker
_TASKS_PER_THREAD = 4  # in flight, which bounds the results that wait to be read


@contextlib.contextmanager
def cluster(address: Any) -> Iterator[Any]:
    """Inside the `with` block, run systems' jobs on a cluster. Yields its `Client`.

    Args:
        address: a scheduler's, such as "tcp://host:8786"; or a cluster object or `Client`, which
            is left open.
    """
    with contextlib.ExitStack() as stack:
        given = isinstance(address, distributed.Client)
        client = address if given else stack.enter_context(_connect(address))
        _require_our_version(client)
        # A system is sent inside a task, because Dask cannot restore scattered data that is lost.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**40})
        )
        runner: _jobs.Runner = functools.partial(_run, client)
        stack.enter_context(_jobs.using(_jobs.runner, runner))
        try:
            yield client
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
        ) as error:
            raise VoxgaussError(f"the Dask cluster did not finish the work: {error}") from error


def _connect(address: Any) -> Any:
    if not address:  # for which Dask would start a cluster of its own
        raise VoxgaussError("the scheduler's address is empty; it looks like tcp://host:8786")
    try:
        return distributed.Client(address)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise VoxgaussError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def _require_our_version(client: Any) -> None:
    found = client.run(lambda: __import__("voxgauss").__version__, on_error="return")
    for worker, version in found.items():
        if version != voxgauss.__version__:
            raise VoxgaussError(
                f"the worker {worker} needs voxgauss {voxgauss.__version__}, but gave: {version}"
            )


def _run(client: Any, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield `function(item)` for each item, in order. The function travels once to each worker."""
    # Both go as bytes, which Dask does not search for tasks and keys as it does lists and tuples.
    shared = client.submit(pickle.loads, cloudpickle.dumps(function), pure=False)
    submit = functools.partial(client.submit, _each, shared, os.getcwd(), pure=False)
    slots = _slots(client)
    window = _TASKS_PER_THREAD * len(slots)
    size = min(-(-len(items) // window), _MOST_ITEMS_IN_TASK)
    pending: deque[Any] = deque()
    # Left to itself, Dask would queue every task on the one worker that holds the function.
    for part, worker in zip(spans(len(items), size), itertools.cycle(slots)):
        batch = cloudpickle.dumps(items[part])
        pending.append(submit(batch, workers=worker, allow_other_workers=True))
        if len(pending) > window:
            yield from pending.popleft().result()
    while pending:
        yield from pending.popleft().result()


def _slots(client: Any) -> list[str]:
    """Return each worker's address, once for each of its threads."""
    try:
        client.wait_for_workers(1, _SECONDS_FOR_WORKERS)
    except TimeoutError as error:
        raise VoxgaussError(f"the Dask cluster has no workers: {error}") from error
    return [worker for worker, count in client.nthreads().items() for _ in range(count)]


def _each(function: Callable[[Any], Any], directory: str, items: bytes) -> list[Any]:
    # One thread, because Dask already runs a task on each core.
    with threads(1), _jobs.using(audio.working_directory, directory):
        return [function(item) for item in pickle.loads(items)]
