"""Finding the speaker or recording that a list means, however the list spells its name."""

import functools
import os
import posixpath
import unicodedata
from collections.abc import Callable, Sequence

from voxgauss.io.decoders import AUDIO_SUFFIXES


def _as_typed(name: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def _without_case_or_suffix(name: str) -> str:
    folded = _as_typed(name).casefold()
    return os.path.splitext(folded)[0] if folded.endswith(AUDIO_SUFFIXES) else folded


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, _as_typed, _without_case_or_suffix)


class Lookup:
    """Finds a name exactly if it can; else without regard to case or suffix, or by its ending."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._index = functools.cache(self._build_index)

    def find(self, name: str) -> list[int]:
        """Return the places of the best matches: none, one, or several if `name` is ambiguous."""
        for spelling in _SPELLINGS if name else ():
            if places := self._index(spelling).get(spelling(name)):
                return places
        return self._endings.get(_without_case_or_suffix(name), [])

    def _build_index(self, spelling: Callable[[str], str]) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for place, name in enumerate(self._names):
            index.setdefault(spelling(name), []).append(place)
        return index

    @functools.cached_property
    def _endings(self) -> dict[str, list[int]]:
        """Index each path without its first folders: Kaldi's lists give only a file's stem."""
        index: dict[str, list[int]] = {}
        for name, places in self._index(_without_case_or_suffix).items():
            while name := name.partition("/")[2]:
                index.setdefault(name, []).extend(places)
        return index
