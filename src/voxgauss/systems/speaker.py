"""An enrolled speaker."""

import functools
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from voxgauss._checks import number
from voxgauss.errors import blaming
from voxgauss.io import archive
from voxgauss.io.files import FilePath, read_model_file, write_atomically


class SpeakerModel:
    """What a system keeps of one speaker. It depends on that speaker alone and holds no audio.

    Attributes:
        system: the fingerprint of the system that made it, the only one that can score it.
        arrays: that system's own description of the voice.
    """

    def __init__(
        self, system: str, arrays: Mapping[str, NDArray[Any]], speech_seconds: float
    ) -> None:
        self.system, self.arrays, self.speech_seconds = system, dict(arrays), speech_seconds

    @functools.cached_property
    def fingerprint(self) -> str:
        """Equal for a model and its saved or pickled copies."""
        return archive.fingerprint({}, self.arrays)

    def to_bytes(self) -> bytes:
        header = {"system": self.system, "speech_seconds": self.speech_seconds}
        return archive.pack("speaker", header, self.arrays)

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the speaker model") -> "SpeakerModel":
        header, arrays = archive.unpack(data, "speaker", source)
        with blaming(source):
            return cls(header["system"], arrays, number(header["speech_seconds"], "speech_seconds"))

    def save(self, path: FilePath) -> None:
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: FilePath) -> "SpeakerModel":
        return cls.from_bytes(read_model_file(path), str(path))

    def __repr__(self) -> str:
        return f"<SpeakerModel from {self.speech_seconds:.1f} s of speech>"
