"""Mono float32 audio from files and arrays, at the rate that the caller needs."""

import dataclasses
import math
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from voxgauss import limits
from voxgauss._checks import Float32, as_rate, as_samples, number, whole
from voxgauss.errors import VoxgaussError
from voxgauss.io.channels import voice_channel
from voxgauss.io.decoders import Block, Stream, open_audio
from voxgauss.io.files import FilePath, accessing, as_path

# Below this, a small file with a false header would grow to gigabytes when resampled.
_LOWEST_RATE_TO_RAISE = 1000

# Where relative paths start, if not in this process's folder: a cluster's worker uses its client's.
working_directory: ContextVar[str] = ContextVar("working_directory", default="")


@dataclasses.dataclass(frozen=True)
class Excerpt:
    """Part of an audio file: one `channel` (from 0), from `start` to `end` in seconds."""

    path: FilePath
    channel: int | None = None
    start: float = 0.0
    end: float | None = None
    listed: str = dataclasses.field(default="", compare=False)  # a list and line, for errors

    def __post_init__(self) -> None:
        as_path(self.path)
        number(self.start, "start", 0.0, 1e9)
        if self.end is not None:
            number(self.end, "end", self.start, 1e9)
        if self.channel is not None:
            whole(self.channel, "channel", 0)

    def __str__(self) -> str:
        channel = "" if self.channel is None else f" (channel {self.channel})"
        end = "the end" if self.end is None else f"{self.end:g} s"
        span = f" from {self.start:g} s to {end}" if self.start or self.end is not None else ""
        listed = self.listed and f" ({self.listed})"
        return f"{as_path(self.path)}{channel}{span}{listed}"


Audio: TypeAlias = FilePath | Excerpt | tuple[ArrayLike, int]


def read_audio(
    path: FilePath | Excerpt, sample_rate: int | None = None, channel: int | None = None
) -> tuple[Float32, int]:
    """Return a file's samples (mono float32, full scale 1.0) and their rate in Hz.

    With `sample_rate` they are resampled to it. Of several channels, the one with the voice is
    taken; if they hold different talkers, `channel` (from 0) must choose.
    """
    excerpt = path if isinstance(path, Excerpt) else Excerpt(path)
    if channel is not None:
        excerpt = dataclasses.replace(excerpt, channel=channel)
    samples, rate = read_recording(excerpt, sample_rate)
    return samples, rate if sample_rate is None else as_rate(sample_rate)


def read_recording(recording: Audio, sample_rate: int | None) -> tuple[Float32, int]:
    """Return a recording's samples at `sample_rate` (None: its own), and the rate that it had."""
    new_rate = None if sample_rate is None else as_rate(sample_rate)
    if isinstance(recording, str | os.PathLike):
        recording = Excerpt(recording)
    if isinstance(recording, Excerpt):
        with accessing(str(recording)):
            try:
                return _read_excerpt(recording, new_rate)
            except VoxgaussError as error:
                raise VoxgaussError(f"{recording}: {error}") from error
    if not isinstance(recording, tuple | list) or len(recording) != 2:
        raise VoxgaussError(
            f"a recording is a path or a pair (samples, rate), not {type(recording).__name__}"
        )
    rate = as_rate(recording[1])
    return resample(recording[0], rate, new_rate or rate), rate


def resample(samples: ArrayLike, rate: int, new_rate: int) -> Float32:
    """Return mono `samples` at `new_rate`, by soxr's linear-phase filter of 20-bit precision."""
    signal, rate, new_rate = as_samples(samples), as_rate(rate), as_rate(new_rate)
    _require_within_limits(len(signal), rate, new_rate)
    if rate == new_rate:
        return signal
    import soxr

    resampled: Float32 = soxr.resample(signal, rate, new_rate)
    return resampled


def _require_within_limits(frames: float, rate: int, new_rate: int) -> None:
    if frames > limits.MAX_AUDIO_SECONDS * rate:
        raise VoxgaussError(
            f"{frames / rate / 3600:,.1f} hours of audio is over the limit of "
            f"{limits.MAX_AUDIO_SECONDS // 3600} hours"
        )
    if rate < min(new_rate, _LOWEST_RATE_TO_RAISE):
        raise VoxgaussError(f"a sample rate of {rate} Hz is too low to hold speech")


def _read_excerpt(excerpt: Excerpt, new_rate: int | None) -> tuple[Float32, int]:
    path = os.path.join(working_directory.get(), as_path(excerpt.path))
    with open_audio(path, excerpt.start) as stream:
        rate = as_rate(stream.rate)
        new_rate = new_rate or rate
        wanted = list(range(stream.channels))
        if excerpt.channel is not None:
            wanted = [whole(excerpt.channel, "channel", 0, stream.channels - 1)]
        if len(wanted) > limits.MAX_CHANNELS:
            raise VoxgaussError(f"{len(wanted)} channels are too many to search; give `channel`")
        tracks = {channel: _Track(rate, new_rate) for channel in wanted}
        for block in _blocks_of(excerpt, stream, new_rate):
            for channel, track in tracks.items():
                track.append(as_samples(block[:, channel]))
    channels = [track.finish() for track in tracks.values()]
    return channels[voice_channel(channels, new_rate)], rate


def _blocks_of(excerpt: Excerpt, stream: Stream, new_rate: int) -> Iterator[Block]:
    """Yield the part of `stream` that lies inside `excerpt`."""
    first = round(excerpt.start * stream.rate)
    last = math.inf if excerpt.end is None else round(excerpt.end * stream.rate)
    _require_within_limits(min(stream.claimed_frames, last) - first, stream.rate, new_rate)
    position = stream.position
    for block in stream.blocks:
        yield block[max(first - position, 0) : int(min(last - position, len(block)))]
        position += len(block)
        _require_within_limits(min(position, last) - first, stream.rate, new_rate)
        if position >= last:
            break
    if not position:
        raise VoxgaussError("decodes to no samples: it is empty, or its header gives a size of 0")
    if min(position, last) <= first:
        raise VoxgaussError("this part of the file holds no samples")


class _Track:
    """One channel, resampled as it arrives. It grows with the data, whatever a header claims."""

    def __init__(self, rate: int, new_rate: int) -> None:
        self._earlier = bytearray()
        self._latest = np.empty(0, np.float32)  # most files are one block, which is never copied
        self._resampler = None
        if rate != new_rate:
            import soxr

            self._resampler = soxr.ResampleStream(rate, new_rate, 1)

    def append(self, samples: Float32, last: bool = False) -> None:
        self._earlier += self._latest.data
        self._latest = self._resampler.resample_chunk(samples, last) if self._resampler else samples

    def finish(self) -> Float32:
        if self._resampler:
            self.append(np.empty(0, np.float32), last=True)
        if not self._earlier:
            return self._latest
        self._earlier += self._latest.data
        return np.frombuffer(self._earlier, np.float32)
