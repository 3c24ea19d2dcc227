"""Progress bars on standard error, for the jobs that take long enough to need one."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from voxgauss import _jobs

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 0.2  # a quicker job shows no bar, and so never waits for Rich to load


@contextlib.contextmanager
def shown(wanted: bool) -> Iterator[None]:
    """Show the library's progress inside the block, if `wanted`."""
    bars = _Bars()
    try:
        with _jobs.using(_jobs.watcher, bars.watch if wanted else None):
            yield
    finally:
        bars.close()


class _Bars:
    """One display for nested jobs. It is there only while a job runs, so results print freely."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    def watch(self, steps: Iterable[Any], label: str, total: int) -> Iterator[Any]:
        show_from, task = time.monotonic() + _PATIENCE_SECONDS, None
        try:
            for done, step in enumerate(steps):
                if time.monotonic() > show_from:
                    display = self._open()
                    task = display.add_task(label, total=total) if task is None else task
                    display.update(task, completed=done)
                yield step
        finally:
            if self._display and task is not None:
                self._display.remove_task(task)
                if not self._display.tasks:
                    self.close()

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _open(self) -> "Progress":
        if not self._display:
            from rich import progress
            from rich.console import Console

            self._display = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._display.start()
        return self._display
