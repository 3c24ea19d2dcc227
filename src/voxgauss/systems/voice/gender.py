"""A voice's gender, with a confidence, from its pitch, formants and timbre."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss.dsp.filterbank import FilterBank
from voxgauss.dsp.mfcc import cepstral_extractor
from voxgauss.dsp.speech import detect_speech
from voxgauss.dsp.trajectories import add_deltas, normalize
from voxgauss.errors import NoSpeechError
from voxgauss.gmm.model import GMM
from voxgauss.io import archive
from voxgauss.io.archive import Arrays
from voxgauss.systems.background import evenly
from voxgauss.systems.voice.vectors import RATE, typical, voice_vectors

GENDERS = ("f", "m")
SURE = 0.9
SHIPPED = Path(__file__).parents[2] / "models" / "gender.npz"
# Columns of the timbre: the envelope with its slopes, and cepstra fine enough to show harmonics.
STREAMS = {"envelope": slice(0, 48), "harmonics": slice(48, 96)}
_BANKS = (FilterBank(24, 40), FilterBank(48, 80))
_MOST_TIMBRE_FRAMES = 1500
_RELEVANCE = 4
_BETWEEN_GENDERS_HZ = np.array([160, 480, 1600, 2650, 3700])
_FURTHEST_OCTAVES = 0.6
_PITCH_LOG_ODDS = 12.0  # an octave, when pitch is all that there is to go on


class Gender(NamedTuple):
    """An estimate, as ln P(female) / P(male). It is meant for adults: a child sounds female."""

    log_odds: float

    @property
    def likelier(self) -> str:
        """ "f" or "m"."""
        return "f" if self.log_odds > 0 else "m"

    @property
    def confidence(self) -> float:
        """The probability that `likelier` is right, from 0.5 to 1."""
        return float(1 / (1 + np.exp(-abs(self.log_odds))))

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def label(self) -> str:
        """ "f", "m" or "unsure"."""
        return self.likelier if self.sure else "unsure"


class Voice(NamedTuple):
    """What the voice module measures in one recording."""

    vectors: Float32  # (n, 5)
    timbre: Float32  # (m, 96): cepstra of speech every 20 ms, less their mean

    @classmethod
    def of(cls, samples: Float32) -> "Voice":
        """Measure audio at RATE."""
        speech = np.flatnonzero(detect_speech(samples, RATE))
        if not len(speech):
            raise NoSpeechError(f"no speech found in {len(samples) / RATE:.2f} s of audio")
        envelope, harmonics = np.hsplit(
            cepstral_extractor(RATE, _BANKS)(samples), [_BANKS[0].n_ceps]
        )
        kept = speech[::2]
        timbre = np.hstack([add_deltas(envelope, 1)[kept], harmonics[kept]])
        return cls(voice_vectors(samples), normalize(evenly(timbre, _MOST_TIMBRE_FRAMES)))

    def split(self, count: int) -> list["Voice"]:
        """Return consecutive pieces, as copies that do not keep the whole alive."""
        pieces = zip(*(np.array_split(part, count) for part in self), strict=True)
        return [Voice(vectors.copy(), timbre.copy()) for vectors, timbre in pieces]


class GenderModel:
    """Log-odds that are linear in `register` and in the timbre's supervectors.

    With no arrays it goes by pitch alone.
    """

    def __init__(self, arrays: Arrays | None = None) -> None:
        self.arrays = arrays or {"register": np.array([_PITCH_LOG_ODDS, 0, 0, 0, 0, 0])}
        self._mixtures = {
            name: GMM.from_arrays(self.arrays, f"{name}.")
            for name in STREAMS
            if name in self.arrays
        }

    def __call__(self, voice: Voice) -> Gender:
        evidence = describe(voice, self._mixtures)
        return Gender(float(sum(self.arrays[name] @ values for name, values in evidence.items())))


def gender_by_pitch(vectors: Float32) -> Gender:
    return GenderModel()(Voice(vectors, vectors[:0]))


@functools.cache
def shipped_gender_model() -> GenderModel:
    return GenderModel(archive.load(SHIPPED, "gender model")[1])


def describe(voice: Voice, mixtures: dict[str, GMM]) -> dict[str, Float64]:
    """Return the voice's register, and its supervector under each stream's mixture."""
    octaves = np.log2(typical(voice.vectors) / _BETWEEN_GENDERS_HZ)
    register = np.nan_to_num(octaves.clip(-_FURTHEST_OCTAVES, _FURTHEST_OCTAVES))
    evidence = {"register": np.append(register, 1)}
    for name, mixture in mixtures.items():
        shift = mixture.adapt(voice.timbre[:, STREAMS[name]], _RELEVANCE).means - mixture.means
        supervector = (shift * np.sqrt(mixture.weights[:, None] / mixture.covariances)).ravel()
        evidence[name] = supervector / np.linalg.norm(supervector)
    return evidence
