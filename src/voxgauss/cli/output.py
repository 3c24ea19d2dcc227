"""What commands print: results on standard output, all else on standard error."""

import contextlib
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

import numpy as np

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    """Print a result."""
    _write(text, sys.stdout)


def note(text: str) -> None:
    """Print a remark or an error."""
    _write(text, sys.stderr)


def note_skipped(causes: Iterable[str]) -> None:
    """Print why each recording was left out."""
    for cause in causes:
        note(f"skipped {cause}")


@contextlib.contextmanager
def c_libraries_silenced() -> Iterator[None]:
    """Keep standard error for Python alone: the MP3 decoder writes its own remarks there."""
    stream: TextIO = sys.stderr
    if sys.stderr is not sys.__stderr__ or os.environ.get("VOXGAUSS_TRACEBACK"):
        yield
        return
    with (
        open(os.dup(2), "w", 1, stream.encoding, stream.errors) as ours,
        open(os.devnull, "wb") as nowhere,
        contextlib.redirect_stderr(ours),
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(ours.fileno(), 2)


def say_json(result: object) -> None:
    """Print a result as strict JSON, in which NaN and infinity are null."""
    say(json.dumps(_plain(result), indent=2, default=str))


def say_fields(fields: Mapping[str, object]) -> None:
    """Print one labelled value on each line."""
    width = max(map(len, fields))
    say("\n".join(f"{label:<{width}}  {value}" for label, value in fields.items()))


def say_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", names: int = 1
) -> None:
    """Print a table. Its first `names` columns are set to the left, and the rest to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, column in enumerate(columns):
        table.add_column(column, justify="left" if place < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*(_printable(str(cell), sys.stdout) for cell in row))
    console = Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as rendered:
        console.print(table)
    if title:
        say(title)
    print(rendered.get(), end="", flush=True)


def _write(text: str, stream: TextIO) -> None:
    print(_printable(text, stream), file=stream, flush=True)


def _printable(text: str, stream: TextIO) -> str:
    """Escape what the stream cannot encode, and what a terminal would obey."""
    encoding = stream.encoding or "utf-8"
    escaped = _CONTROLS.sub(lambda control: repr(control[0])[1:-1], text)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
