"""The three ways in which a corpus lies on disk: folders, a list, and Kaldi's data folder."""

import dataclasses
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from voxgauss._checks import whole
from voxgauss.errors import VoxgaussError
from voxgauss.io.audio import Excerpt
from voxgauss.io.decoders import AUDIO_SUFFIXES
from voxgauss.io.genders import GENDER_TITLES, SPEAKER_TITLES, gender_label
from voxgauss.io.names import speaker_name
from voxgauss.io.tables import Table, from_text_cell, line_error, on_line, read_lines, read_number

PATH_TITLES = ("path", "file", "filename", "filepath", "wav", "wavpath", "audio", "audiopath")

_LIST_HEADINGS = {
    "speaker": (*SPEAKER_TITLES, "label", "name", "id"),
    "path": (*PATH_TITLES, "audiofile", "audiofilepath", "recording", "utterance"),
    "gender": GENDER_TITLES,
    "channel": ("channel",),
    "start": ("start",),
    "end": ("end",),
}
_ARCHIVE_LITTER = "__MACOSX"


class Entry(NamedTuple):
    """One recording of a corpus."""

    speaker: str
    name: str
    recording: Any
    gender: str | None = None


def folder_entries(root: Path) -> Iterator[Entry]:
    """Yield the audio at any depth below each folder of `root`, which names its speaker."""
    for path in _audio_below(root, frozenset()):
        first, *rest = path.parts[len(root.parts) :]
        if not rest:
            raise VoxgaussError(f"{path}: belongs to no speaker; move it into a speaker's folder")
        yield Entry(speaker_name(first), "/".join([first, *rest]), path)


def _audio_below(folder: Path, ancestors: frozenset[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in ancestors:  # a link back up the tree
        return
    for child in sorted(os.scandir(folder), key=lambda child: child.name):
        if child.name.startswith(".") or child.name == _ARCHIVE_LITTER:
            continue
        if child.is_dir():
            yield from _audio_below(folder / child.name, ancestors | {real})
        elif _is_audio(child.name):
            yield folder / child.name


def _is_audio(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)


def list_entries(path: Path) -> Iterator[Entry]:
    """Yield the rows of a list of speakers and paths. A name's first spelling holds in any case."""
    table = Table(path, _LIST_HEADINGS, ["speaker", "path"])
    columns = table.columns or _untitled_columns(table)
    speakers: dict[Path | Excerpt, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in table:
        with on_line(path, line):
            entry = _list_entry({name: cells[place] for name, place in columns.items()}, path, line)
        entry = entry._replace(
            speaker=spellings.setdefault(entry.speaker.casefold(), entry.speaker)
        )
        if entry.recording not in speakers:
            speakers[entry.recording] = entry.speaker
            yield entry
        elif (earlier := speakers[entry.recording]) != entry.speaker:
            raise line_error(path, line, f"{entry.name} was given to {earlier!r} above")


def _untitled_columns(table: Table) -> dict[str, int]:
    first = table.sample[0]
    if len(first) != 2 or not any(map(_is_audio, first)):
        raise VoxgaussError(
            f"{table.path}: a corpus list has two columns, a speaker and an audio file, "
            "or a header that names `speaker` and `path`"
        )
    return {"speaker": 0, "path": 1} if _is_audio(first[1]) else {"path": 0, "speaker": 1}


def _list_entry(row: dict[str, str], source: Path, line: int) -> Entry:
    if not row["path"]:
        raise VoxgaussError("the path is missing")
    name = str(PurePosixPath(from_text_cell(row["path"]).replace("\\", "/")))
    recording = _locate(name, source, line)
    part = {key: read_number(row[key]) for key in ("channel", "start", "end") if row.get(key)}
    if part:
        channel = whole(part["channel"], "channel", 0) if "channel" in part else None
        recording = _part_of(recording, channel, part.get("start", 0.0), part.get("end"))
        name = str(dataclasses.replace(recording, path=name, listed=""))
    speaker = speaker_name(from_text_cell(row["speaker"]))
    return Entry(speaker, name, recording, gender_label(row.get("gender")))


def _locate(name: str, source: Path, line: int) -> Path | Excerpt:
    """Find a listed file beside its list or, as Kaldi does, from the working folder.

    A missing file is not an error until it is read, when it may be skipped; it keeps its line.
    """
    for folder in (source.parent, Path()):
        for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
            if os.path.exists(path := folder / spelling):
                return path
    return Excerpt(source.parent / name, listed=f"{source}, line {line}")


def _part_of(file: Path | Excerpt, channel: int | None, start: float, end: float | None) -> Excerpt:
    whole_file = file if isinstance(file, Excerpt) else Excerpt(file)
    return dataclasses.replace(whole_file, channel=channel, start=start, end=end)


def kaldi_entries(folder: Path) -> Iterator[Entry]:
    """Yield the utterances of `wav.scp`, `utt2spk` and, if there is one, `segments`."""
    source, labels = folder / "wav.scp", folder / "utt2spk"
    utterances: dict[str, Path | Excerpt] = {}
    for key, (line, location) in _kaldi_map(source).items():
        if location.endswith("|") or location.startswith("|") or location == "-":
            raise line_error(source, line, "a command, which is never run; give an audio file")
        with on_line(source, line):
            utterances[key] = _locate(location, source, line)
    if (folder / "segments").exists():
        source = folder / "segments"
        utterances = dict(_segments(source, utterances))
    for key, (line, speaker) in _kaldi_map(labels).items():
        with on_line(labels, line):
            if key not in utterances:
                raise VoxgaussError(f"the utterance {key!r} is not in {source.name}")
            entry = Entry(speaker_name(speaker), key, utterances.pop(key))
        yield entry
    if utterances:
        raise VoxgaussError(f"{labels}: gives no speaker for {next(iter(utterances))!r}")


def _segments(path: Path, files: dict[str, Path | Excerpt]) -> Iterator[tuple[str, Excerpt]]:
    for key, (line, value) in _kaldi_map(path).items():
        file, *fields = value.split()
        with on_line(path, line):
            if len(fields) not in (2, 3):
                raise VoxgaussError("expected an utterance, a recording, a start and an end")
            if file not in files:
                raise VoxgaussError(f"the recording {file!r} is not in wav.scp")
            start, end, *rest = map(read_number, fields)
            channel = whole(rest[0], "channel", 0) if rest else None
            excerpt = _part_of(files[file], channel, start, None if end == -1 else end)
        yield key, excerpt


def _kaldi_map(path: Path) -> dict[str, tuple[int, str]]:
    """Return {key: (line number, the rest of the line)}."""
    rows: dict[str, tuple[int, str]] = {}
    for line, text in enumerate(read_lines(path), 1):
        match text.strip().split(maxsplit=1):
            case [key]:
                raise line_error(path, line, f"nothing follows {key!r}")
            case [key, value] if rows.setdefault(key, (line, value))[1] != value:
                raise line_error(path, line, f"{key!r} is also on line {rows[key][0]}")
    return rows
