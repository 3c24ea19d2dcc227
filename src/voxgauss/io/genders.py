"""Speakers' gender labels."""

import os
from collections.abc import Mapping
from pathlib import Path

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath
from voxgauss.io.names import speaker_name
from voxgauss.io.tables import Table, on_line

SPEAKER_TITLES = ("speaker", "speakerid", "spk", "spkid", "speakername", "clientid")
GENDER_TITLES = ("gender", "sex")

_FILES = ("speakers.tsv", "spk2gender")
_LABELS = {"f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}


def gender_label(text: object) -> str | None:
    """Return "f" or "m"; None for a blank or any other label."""
    return _LABELS.get(str(text).strip().casefold())


def read_genders(source: FilePath | Mapping[str, str]) -> dict[str, str]:
    """Return {speaker: "f" or "m"} from a mapping, or from a list of speakers and genders."""
    if isinstance(source, Mapping):
        labels = {speaker_name(name): gender_label(text) for name, text in source.items()}
    else:
        labels = _read_list(source)
    return {speaker: label for speaker, label in labels.items() if label}


def find_genders(folder: Path) -> dict[str, str]:
    """Return the labels kept in `folder` or its parent, if there are any."""
    paths = (
        place / name for place in (folder, Path(os.path.abspath(folder)).parent) for name in _FILES
    )
    return next((read_genders(path) for path in paths if path.is_file()), {})


def _read_list(path: FilePath) -> dict[str, str | None]:
    headings = {"speaker": (*SPEAKER_TITLES, "id", "name"), "gender": GENDER_TITLES}
    table = Table(path, headings, ["speaker"])
    columns = table.columns or {"speaker": 0, "gender": min(len(table.sample[0]) - 1, 1)}
    labels: dict[str, str | None] = {}
    if "gender" not in columns:
        return labels
    for line, cells in table:
        if label := gender_label(cells[columns["gender"]]):
            with on_line(path, line):
                speaker = speaker_name(cells[columns["speaker"]])
                if labels.setdefault(speaker, label) != label:
                    raise VoxgaussError(f"{speaker!r} was given the other gender above")
    return labels
