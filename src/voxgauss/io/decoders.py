"""Audio files as streams of blocks: libsndfile, or FFmpeg for what it cannot read."""

import contextlib
import functools
import io
import itertools
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxgauss._extras import import_extra
from voxgauss.errors import VoxgaussError
from voxgauss.io.leftovers import watching

_MEDIA_SUFFIXES = (".m4a", ".m4b", ".mp4", ".aac", ".webm", ".mka", ".mkv", ".mov", ".3gp")
AUDIO_SUFFIXES = (
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph",
    ".nist", ".wv1", ".wv2", ".aif", ".aiff", ".aifc", ".au", ".caf", *_MEDIA_SUFFIXES,
)  # fmt: skip

_BLOCK_SAMPLES = 2**19
_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
# FFmpeg also reads playlists, which would make it open other files and addresses.
_MEDIA_CONTAINERS = "mov,matroska,aac,mp3,ogg,flac,wav"
_MEDIA_SIGNATURE = re.compile(rb"(?s)....ftyp|\x1a\x45\xdf\xa3|\xff[\xf1\xf9]")
_NO_HEADER = "no header gives the rate and format of the audio"
_BAD_MPEG = 7  # a code whose own text, that the file does not exist, is misleading
_UNSURE_OF_LAYOUT = "detection failed"  # in libsndfile's log; it then reads such a file as noise

Block: TypeAlias = NDArray[np.int16 | np.float32]  # (frames, channels)


class Stream(NamedTuple):
    """An open file, whose blocks begin at frame `position`."""

    rate: int
    channels: int
    claimed_frames: int  # what the header says, which may be false; 0 if it does not say
    position: int
    blocks: Iterator[Block]


@contextlib.contextmanager
def open_audio(path: str, start: float) -> Iterator[Stream]:
    """Open `path` at or before `start` seconds. Errors give the cause, without the path."""
    import soundfile

    if not path.lower().endswith(_MEDIA_SUFFIXES):
        try:
            # With its folder, since libsndfile takes "-" for standard input.
            file = _sequential_file()(os.fsencode(os.path.join(os.curdir, path)))
        except TypeError as error:
            raise VoxgaussError(_NO_HEADER) from error
        except soundfile.LibsndfileError as error:
            refusal = "no MPEG frames" if error.code == _BAD_MPEG else error.error_string
            _require_misnamed_media(path, refusal)
        else:
            with file, _decoding(soundfile.LibsndfileError), watching(file) as watched:
                yield _sndfile_stream(*watched, start)
            return
    with _open_media(path) as stream:
        yield stream


@contextlib.contextmanager
def _decoding(failure: type[Exception]) -> Iterator[None]:
    try:
        yield
    except failure as error:
        raise VoxgaussError(f"the audio is damaged or cut short ({error})") from error


@functools.cache
def _sequential_file() -> Any:
    import soundfile

    class SequentialFile(soundfile.SoundFile):  # type: ignore[misc]
        """Stops soundfile from seeking after each read, which garbles MP3 and fails piped FLAC."""

        can_seek = soundfile.SoundFile.seekable

        def seekable(self) -> bool:
            return False

    return SequentialFile


def _sndfile_stream(file: Any, has_unread_audio: Callable[[], bool], start: float) -> Stream:
    if file.format == "RAW":  # libsndfile has gone by the suffix, and would decode anything
        raise VoxgaussError(_NO_HEADER)
    if file.subtype == "PCM_24" and _UNSURE_OF_LAYOUT in file.extra_info:
        raise VoxgaussError("its header gives 24-bit samples in 32-bit blocks, of unknown layout")
    claimed = file.frames if file.can_seek() and file.frames != _UNKNOWN_LENGTH else 0
    position = min(round(start * file.samplerate), claimed)
    if position:
        file.seek(position)
    dtype = "int16" if file.subtype == "PCM_16" else "float32"  # NumPy widens it 4x as fast

    def blocks() -> Iterator[Block]:
        left = file.frames - position  # asking for more makes FLAC stumble on a tag at its end
        size = _BLOCK_SAMPLES // file.channels
        while left and len(block := file.read(min(size, left), dtype, always_2d=True)):
            left -= len(block)
            yield block
        if has_unread_audio():
            raise VoxgaussError(
                f"only its first {claimed / file.samplerate:.1f} s can be decoded: it is several "
                "files joined, or an MP3 with no true length; convert it with `ffmpeg -i`"
            )
        # Other formats' lengths are guesses, or libsndfile has cut them to the size of the file.
        if left and claimed and file.format == "FLAC":
            raise VoxgaussError(f"the audio is cut short of the {claimed:,} samples in its header")

    return Stream(file.samplerate, file.channels, claimed, position, blocks())


def _require_misnamed_media(path: str, refusal: str) -> None:
    """Raise the real cause of libsndfile's `refusal`, unless the file is MP4, WebM or AAC."""
    head = b""
    if not stat.S_ISFIFO(os.stat(path).st_mode):  # opening a pipe again would wait for ever
        with open(path, "rb") as file:
            head = _head(file)
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        raise VoxgaussError("Shorten-compressed SPHERE; convert it first with `sph2pipe -f wav`")
    if not _MEDIA_SIGNATURE.match(head):
        raise VoxgaussError(f"not audio that can be read ({refusal.rstrip('.')})")


def _head(file: io.BufferedReader) -> bytes:
    if not (head := file.peek()[:1024]):
        raise VoxgaussError("the file is empty")
    return head


@contextlib.contextmanager
def _open_media(path: str) -> Iterator[Stream]:
    with open(path, "rb") as file:
        _head(file)
        av = import_extra("av", "media", "reading M4A, AAC or WebM")
        options = {"format_whitelist": _MEDIA_CONTAINERS}
        with (
            _decoding(av.FFmpegError),
            av.open(file, "r", container_options=options) as container,
        ):
            frames = container.decode(audio=0) if container.streams.audio else iter(())
            if (first := next(frames, None)) is None:
                raise VoxgaussError("the file holds no audio")
            claimed = (container.duration or 0) * first.rate // av.time_base
            blocks = _media_blocks(av, first, frames)
            yield Stream(first.rate, first.layout.nb_channels, claimed, 0, blocks)


def _media_blocks(av: Any, first: Any, rest: Iterator[Any]) -> Iterator[Block]:
    to_float = av.AudioResampler("flt", first.layout, first.rate)
    with _decoding(ValueError):  # how PyAV refuses a change of rate or layout
        for frame in itertools.chain([first], rest, [None]):
            for converted in to_float.resample(frame):
                yield converted.to_ndarray().reshape(converted.samples, -1)
