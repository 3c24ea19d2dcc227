"""Matplotlib figures, drawn without pyplot so that no window or global state is involved."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from voxgauss._extras import import_extra
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 130
_WITHOUT_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def require_matplotlib() -> None:
    """Raise, before long work, if nothing could be drawn."""
    import_extra("matplotlib", "report", "drawing")


def new_figure(width: float, height: float) -> "Figure":
    """Return an empty figure of this size in inches."""
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure((width, height), _DOTS_PER_INCH, layout="constrained")


def render(figure: "Figure", kind: str) -> bytes:
    """Return the figure as the content of a "png", "svg" or "pdf" file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=_WITHOUT_DATE[kind])
    return buffer.getvalue()


def save_figure(figure: "Figure", path: FilePath) -> None:
    """Write the figure in the format that the suffix of `path` names."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _WITHOUT_DATE:
        raise VoxgaussError(f"{path}: a figure's name must end in .png, .svg or .pdf")
    write_atomically(path, render(figure, kind))
