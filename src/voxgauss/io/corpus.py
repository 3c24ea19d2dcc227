"""A corpus: speakers and their recordings, from a folder, a list, a Kaldi folder or a mapping."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from voxgauss.errors import VoxgaussError
from voxgauss.io.audio import Excerpt
from voxgauss.io.files import FilePath, accessing, as_path
from voxgauss.io.genders import find_genders, read_genders
from voxgauss.io.layouts import Entry, folder_entries, kaldi_entries, list_entries
from voxgauss.io.names import speaker_name

CorpusSource: TypeAlias = FilePath | Mapping[str, Any]


class Corpus(Mapping[str, tuple[Any, ...]]):
    """A read-only mapping from each speaker to a tuple of recordings.

    `names[speaker]` names those recordings for trial lists and score files: a path relative to
    the corpus, or a Kaldi utterance. `genders` gives "f" or "m" for the speakers with a label.
    """

    def __init__(self, entries: Iterable[Entry], genders: Mapping[str, str] | None = None) -> None:
        grouped: dict[str, list[Entry]] = {}
        labels = {}
        for entry in entries:
            grouped.setdefault(entry.speaker, []).append(entry)
            if entry.gender:
                labels[entry.speaker] = entry.gender
        labels.update(genders or {})
        self._recordings = {
            speaker: tuple(entry.recording for entry in group) for speaker, group in grouped.items()
        }
        self.names = {
            speaker: tuple(entry.name for entry in group) for speaker, group in grouped.items()
        }
        self.genders = {speaker: labels[speaker] for speaker in grouped if speaker in labels}

    def entries(self) -> Iterator[Entry]:
        """Yield every recording with its speaker and name, speaker by speaker."""
        for speaker, recordings in self.items():
            for name, recording in zip(self.names[speaker], recordings, strict=True):
                yield Entry(speaker, name, recording, self.genders.get(speaker))

    def __getitem__(self, speaker: str) -> tuple[Any, ...]:
        return self._recordings[speaker]

    def __iter__(self) -> Iterator[str]:
        return iter(self._recordings)

    def __len__(self) -> int:
        return len(self._recordings)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} speakers, {sum(map(len, self.values()))} recordings>"


def read_corpus(source: CorpusSource, genders: CorpusSource | None = None) -> Corpus:
    """Return the speakers and recordings of `source`. No audio is read.

    `source` is a folder with a folder for each speaker, a list file, a Kaldi data folder, or
    {speaker: recordings}. `genders` is a file or {speaker: "f" or "m"}; without it, labels come
    from `speakers.tsv` or `spk2gender` in the corpus folder or its parent.
    """
    if isinstance(source, Corpus) and genders is None:
        return source
    labels = None if genders is None else read_genders(genders)
    if isinstance(source, Mapping):
        entries = source.entries() if isinstance(source, Corpus) else _mapping_entries(source)
        corpus = Corpus(entries, labels)
        if not corpus:
            raise VoxgaussError("the corpus has no speakers")
    elif isinstance(source, str | os.PathLike):
        corpus = _read_path(Path(as_path(source)), labels)
    else:
        raise VoxgaussError(
            "a corpus is a folder, a list file or {speaker: recordings}, "
            f"not {type(source).__name__}"
        )
    if labels is not None and labels.keys().isdisjoint(corpus):
        raise VoxgaussError("the gender labels name none of the corpus's speakers")
    return corpus


def as_recordings(value: Any) -> tuple[Any, ...]:
    """Return one recording, or several, as a tuple of recordings."""
    is_pair = (
        isinstance(value, tuple | list) and len(value) == 2 and isinstance(value[1], numbers.Real)
    )
    is_array = hasattr(value, "shape") and getattr(value, "dtype", None) != "O"
    if is_pair or is_array or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return (value,)
    return tuple(value)


def _mapping_entries(source: Mapping[str, Any]) -> Iterator[Entry]:
    for key, value in source.items():
        speaker, recordings = speaker_name(key), as_recordings(value)
        if not recordings:
            raise VoxgaussError(f"the speaker {speaker!r} has no recordings")
        for number, recording in enumerate(recordings, 1):
            is_file = isinstance(recording, str | os.PathLike | Excerpt)
            yield Entry(speaker, str(recording) if is_file else f"{speaker}/{number}", recording)


def _read_path(path: Path, labels: Mapping[str, str] | None) -> Corpus:
    with accessing(path):
        folder = path if path.is_dir() else path.parent
        if path.name == "wav.scp" or (path / "wav.scp").exists():
            entries = kaldi_entries(folder)
        else:
            entries = folder_entries(path) if path.is_dir() else list_entries(path)
        corpus = Corpus(entries, find_genders(folder) if labels is None else labels)
    if not corpus:
        raise VoxgaussError(f"{path}: no audio found; a corpus has a folder for each speaker")
    return corpus
