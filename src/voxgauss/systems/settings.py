"""A system's settings: frozen, checked, and saved with what they produced."""

import contextlib
import dataclasses
import functools
import os
import typing
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32, number, one_of, whole
from voxgauss.dsp.speech import detect_speech
from voxgauss.errors import NoSpeechError, VoxgaussError
from voxgauss.io.audio import Excerpt, read_recording
from voxgauss.systems.bandwidth import require_bandwidth
from voxgauss.systems.recordings import Features, Recording

Count = Annotated[int, "may be 0"]
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Settings:
    """The base of every system's settings.

    A front end subclasses it with its own fields and `analyse`; a system adds its fields to that.
    A field is a bool, a Literal, a float of 0 or more, an int of 1 or more or a Count of 0 or
    more, and may allow None.
    """

    sample_rate: int = 16000

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Return checked settings. A value may be text, as `--set` gives it."""
        types = typing.get_type_hints(cls, include_extras=True)
        if unknown := sorted(values.keys() - types.keys()):
            raise VoxgaussError(f"unknown setting {unknown[0]!r}; there are: {', '.join(types)}")
        return cls(**{name: _converted(value, name, types[name]) for name, value in values.items()})

    def analyse(self, samples: Float32) -> Features:
        """Return the speech frames of audio at `sample_rate`."""
        raise NotImplementedError

    @functools.cached_property
    def front_end(self) -> str:
        """Equal for settings that give equal features: the fields that `analyse` can see."""
        owner = next(cls for cls in type(self).__mro__ if "analyse" in vars(cls))
        values = (
            f"{field.name}={getattr(self, field.name)}" for field in dataclasses.fields(owner)
        )
        return f"{owner.__name__}({', '.join(values)})"

    def find_speech(self, samples: Float32, frame_ms: float, hop_ms: float) -> NDArray[np.bool_]:
        """Return which frames hold speech, or raise if none does."""
        speech = detect_speech(samples, self.sample_rate, frame_ms, hop_ms)
        if not speech.any():
            raise NoSpeechError(
                f"no speech found in {len(samples) / self.sample_rate:.2f} s of audio"
            )
        return speech

    def features(self, recording: Recording, own_dims: int | None = None) -> Features:
        """The one gate for recordings. `own_dims` marks a system of the user's own features."""
        if isinstance(recording, Features) or own_dims:
            return self._matching(recording, own_dims)
        samples, original_rate = read_recording(recording, self.sample_rate)
        with naming(recording):
            features = self.analyse(samples)
            require_bandwidth(samples, original_rate, self.sample_rate)
        features.front_end = self.front_end
        return features

    def _matching(self, recording: Recording, own_dims: int | None) -> Features:
        if not isinstance(recording, Features) or (own_dims and recording.front_end):
            raise VoxgaussError("this system was trained on your own features; give it Features(X)")
        if own_dims and recording.frames.shape[1] != own_dims:
            found = recording.frames.shape[1]
            raise VoxgaussError(f"features have {found} columns, but {own_dims} are expected")
        if not own_dims and recording.front_end != self.front_end:
            source = recording.front_end or "outside voxgauss"
            raise VoxgaussError(
                f"these features come from {source}, but this system needs {self.front_end}; "
                "give it the audio, or the result of its features()"
            )
        return recording


@contextlib.contextmanager
def naming(recording: Recording) -> Iterator[None]:
    """Put a file's name in the errors that its content causes."""
    try:
        yield
    except VoxgaussError as error:
        if isinstance(recording, str | os.PathLike | Excerpt):
            raise type(error)(f"{recording}: {error}") from None
        raise


def _converted(value: Any, name: str, kind: Any) -> Any:
    text = value.strip().lower() if isinstance(value, str) else None
    if type(None) in typing.get_args(kind):
        if value is None or text == "none":
            return None
        kind = typing.get_args(kind)[0]
    if typing.get_origin(kind) is Literal:
        return one_of("none" if value is None else text or value, name, typing.get_args(kind))
    if kind is bool:
        return _TRUTHS[one_of(str(value).strip().lower(), name, _TRUTHS)]
    if text is not None:
        with contextlib.suppress(ValueError):
            value = float(text)
    return number(value, name) if kind is float else whole(value, name, 0 if kind == Count else 1)
