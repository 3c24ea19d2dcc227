"""One pool of Python threads for the kernels, which release the GIL.

Callers cut work into pieces of a fixed size and get the results back in order, so no result
depends on the number of threads.
"""

import contextlib
import contextvars
import functools
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TYPE_CHECKING, TypeVar

from voxgauss import limits
from voxgauss.errors import VoxgaussError

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_chosen: contextvars.ContextVar[int | None] = contextvars.ContextVar("threads", default=None)


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Use `count` threads inside the `with` block. Other Python threads keep their own count."""
    token = _chosen.set(_checked(count, "the thread count"))
    try:
        yield
    finally:
        _chosen.reset(token)


def thread_count() -> int:
    """Return the number of threads that a computation started here would use."""
    return _chosen.get() or _default_count()


def _checked(count: int | str, name: str) -> int:
    if not (str(count).isdecimal() and 1 <= int(count) <= limits.MAX_THREADS):
        raise VoxgaussError(f"{name} must be from 1 to {limits.MAX_THREADS}, not {count!r}")
    return int(count)


@functools.cache
def _default_count() -> int:
    if asked := os.environ.get("VOXGAUSS_THREADS", "").strip():
        return _checked(asked, "VOXGAUSS_THREADS")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    openmp = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    caps = [cores or 1, _container_quota(), int(openmp) if openmp.isdecimal() else 0]
    return min(cap for cap in caps if cap > 0)


def _container_quota(root: str = "/sys/fs/cgroup") -> int:
    """Return the cores that a cgroup (version 2 or 1) allows; 0 or less if it sets no limit."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            words = []
            for name in names:
                with open(f"{root}/{name}") as file:
                    words += file.read().split()
            quota, period = map(int, words)
            return math.ceil(quota / period)
    return 0


@functools.cache
def _pool(count: int) -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(count, "voxgauss")


if hasattr(os, "register_at_fork"):
    # A child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _run_alone(function: Callable[[Item], Result], item: Item) -> Result:
    _chosen.set(1)  # a worker that waited for its own pool would deadlock
    return function(item)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, holding only a few results at a time."""
    count = thread_count()
    if count == 1 or (isinstance(items, Sized) and len(items) <= 1):
        return map(function, items)
    return _pooled(function, items, count)


def _pooled(
    function: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            context = contextvars.copy_context()
            pending.append(_pool(count).submit(context.run, _run_alone, function, item))
            if len(pending) > 4 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into consecutive slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def for_spans(function: Callable[[slice], object], total: int, size: int) -> None:
    """Call `function` on each of `spans(total, size)`, for work that fills part of an array."""
    if total > size:
        deque(in_threads(function, spans(total, size)), maxlen=0)
    elif total:
        function(slice(0, total))
