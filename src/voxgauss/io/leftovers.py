"""Noticing audio that libsndfile leaves unread.

It stops in silence after the first of several joined files, and at an MP3 length that it guessed.
"""

import contextlib
import io
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

_OGG_STREAM_START = b"OggS\0\2"
_MORE_MPEG = re.compile(rb"(?s)(TAG.{125})?(ID3|\xff[\xe0-\xff])")
_LAST_FRAMES_BYTES = 4096  # an encoder's padding may go unread


@contextlib.contextmanager
def watching(file: Any) -> Iterator[tuple[Any, Callable[[], bool]]]:
    """Yield the `SoundFile` to decode, and a function to ask afterwards if audio was left."""
    import soundfile

    if file.format not in ("OGG", "MP3") or not file.can_seek():
        yield file, lambda: False
        return
    with open(file.name, "rb", buffering=0) as raw, contextlib.ExitStack() as stack:
        if file.format == "OGG":
            yield file, lambda: raw.readall().count(_OGG_STREAM_START) > 1
            return
        try:  # through a copy of our descriptor, whose offset shows how far the decoder got
            watched = stack.enter_context(type(file)(os.dup(raw.fileno())))
        except soundfile.LibsndfileError:  # it knew this one by its suffix alone
            watched = file
        yield watched, lambda: watched is not file and _more_mpeg_follows(raw)


def _more_mpeg_follows(raw: io.FileIO) -> bool:
    read = raw.tell()
    rest = raw.readall().partition(b"APETAGEX")[0]
    return len(rest) > max(read // 100, _LAST_FRAMES_BYTES) and bool(_MORE_MPEG.match(rest))
