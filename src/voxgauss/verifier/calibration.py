"""What a calibrated database stores."""

import zlib
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float64
from voxgauss.errors import blaming
from voxgauss.io import archive
from voxgauss.systems.recordings import Features

_MOST_SCORES_KEPT = 20_000


class Fit(NamedTuple):
    """What `calibrate` stores. Strangers' scores give a threshold for any false-accept rate.

    Attributes:
        peers: a `name_digest` for each speaker whom the scores were normalised against. They stay
            the peers, or later enrolments would move the scores away from the threshold.
    """

    false_accept_rate: float
    llr_scale: float
    llr_offset: float
    peers: list[int]
    stranger_scores: Float64

    def to_bytes(self) -> bytes:
        header = self._asdict()
        scores = np.sort(header.pop("stranger_scores"))[::-1]
        step = -(-len(scores) // _MOST_SCORES_KEPT)
        return archive.pack("calibration", header, {"stranger_scores": scores[step // 2 :: step]})

    @classmethod
    def from_bytes(cls, data: bytes, source: str) -> "Fit":
        header, arrays = archive.unpack(data, "calibration", source)
        with blaming(source):
            return cls(**header, stranger_scores=arrays["stranger_scores"])


def digest(features: Features) -> bytes:
    """Return four bytes by which a recording is known again."""
    return zlib.crc32(features.frames.data).to_bytes(4)


def name_digest(name: str) -> int:
    """Return a number that stands for a name, which must not outlast its speaker's removal."""
    return zlib.crc32(name.encode())
