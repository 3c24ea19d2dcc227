"""Many independent jobs (files, speakers): where they run, and who watches their progress."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

from voxgauss._threads import in_threads, spans, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# (function, items) -> results in order
Runner: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
# (steps, label, total) -> the same steps
Watcher: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

_MOST_IN_A_RUN = 8


def _in_runs(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Hand threads a few items at a time: a short file takes little longer than a handover."""
    size = min(len(items) // (16 * thread_count()) + 1, _MOST_IN_A_RUN)
    for results in in_threads(lambda run: list(map(function, items[run])), spans(len(items), size)):
        yield from results


runner: ContextVar[Runner] = ContextVar("runner", default=_in_runs)
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def using(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    """Set a context variable, such as `runner`, inside a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def watched(steps: Iterable[Item], label: str, total: int) -> Iterable[Item]:
    """Show the progress of `steps`, if anyone is watching."""
    watch = watcher.get()
    return watch(steps, label, total) if watch else steps


def each(function: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterable[Result]:
    """Yield `function(item)` for each item in order, computed side by side.

    The runner may be a cluster, so `function` must return its result and change nothing else.
    """
    if len(items) <= 1:
        return map(function, items)
    results = runner.get()(functools.partial(_job, function), items)
    return watched(results, label, len(items))


def _job(function: Callable[[Item], Result], item: Item) -> Result:
    """Jobs that a job starts run where it does, unwatched."""
    with using(watcher, None), using(runner, _in_runs):
        return function(item)
