"""A voice's gender, with a confidence, from its pitch, formants and timbre."""

from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32, Float64, Floats
from voxgauss.dsp.filterbank import FilterBank
from voxgauss.dsp.mfcc import cepstral_extractor
from voxgauss.dsp.speech import detect_speech
from voxgauss.dsp.trajectories import add_deltas, normalize
from voxgauss.errors import NoSpeechError
from voxgauss.gmm.model import GMM
from voxgauss.io.archive import Arrays
from voxgauss.systems.background import evenly
from voxgauss.systems.voice.vectors import typical, voice_vectors

GENDERS = ("f", "m")
SURE = 0.9
_MOST_TIMBRE_FRAMES = 3000
_WORD_FRAMES = 50
_RELEVANCE = 4
_USAGE_WEIGHT, _REGISTER_WEIGHT = 0.55, 0.1  # beside 1 for the supervector
_BETWEEN_GENDERS_HZ = np.array([155, 480, 1600, 2650, 3700])
_FURTHEST_OCTAVES = 0.6
_PITCH_LOG_ODDS = 10.0  # an octave
_SHARED_PITCH_OCTAVES = -0.4, 0.17  # 117 to 174 Hz, where both genders are found


class Gender(NamedTuple):
    """An estimate, as ln P(female) / P(male). It is meant for adults: a child sounds female."""

    log_odds: float

    @property
    def likelier(self) -> str:
        """Either "f" or "m"."""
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
        """One of "f", "m" and "unsure"."""
        return self.likelier if self.sure else "unsure"

    def __repr__(self) -> str:
        return f"<Gender {self.label}, {self.confidence:.1%} for {self.likelier}>"


class Voice(NamedTuple):
    """What the voice module measures in one recording."""

    vectors: Float32  # (n, 5)
    timbre: Float32  # cepstra of speech and their slopes, less their mean

    @classmethod
    def of(cls, samples: Float32, rate: int) -> "Voice":
        speech = detect_speech(samples, rate)
        if not speech.any():
            raise NoSpeechError(f"no speech found in {len(samples) / rate:.2f} s of audio")
        timbre = add_deltas(cepstral_extractor(rate, [_timbre_bank(rate)])(samples), 1)
        kept = evenly(timbre[speech], _MOST_TIMBRE_FRAMES)
        return cls(voice_vectors(samples, rate, speech), normalize(kept))

    def split(self, count: int) -> list["Voice"]:
        """Return consecutive pieces, as copies that do not keep the whole alive."""
        pieces = zip(*(np.array_split(part, count) for part in self), strict=True)
        return [Voice(vectors.copy(), timbre.copy()) for vectors, timbre in pieces]


class GenderModel:
    """Log-odds that are linear in a voice's `traits`.

    A pitch that few of the other gender have adds to them, as timbre says little on a channel
    unlike the training's. With no arrays the model goes by pitch alone.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._mixture = GMM.from_arrays(arrays, "mixture.") if arrays else None

    def __call__(self, voice: Voice) -> Gender:
        trust = 1 - np.exp(-len(voice.timbre) / _WORD_FRAMES)  # one word is seldom typical
        return Gender(float(trust * self._log_odds(voice)))

    def _log_odds(self, voice: Voice) -> float:
        if self._mixture is None:
            return gender_by_pitch(voice.vectors).log_odds
        learned = self.arrays["weights"] @ traits(voice, self._mixture)
        pitch = register(voice.vectors)[0]
        beyond = pitch - pitch.clip(*_SHARED_PITCH_OCTAVES)
        return float(learned + 2 * _PITCH_LOG_ODDS * beyond)


def gender_by_pitch(vectors: Floats) -> Gender:
    return Gender(float(_PITCH_LOG_ODDS * register(vectors)[0]))


def register(vectors: Floats) -> Float64:
    """Return how many octaves F0 to F4 lie above the values between the genders."""
    octaves = np.log2(typical(vectors) / _BETWEEN_GENDERS_HZ)
    bounded: Float64 = np.nan_to_num(octaves.clip(-_FURTHEST_OCTAVES, _FURTHEST_OCTAVES))
    return bounded


def traits(voice: Voice, mixture: GMM) -> Float64:
    """Return what gender is judged by, as one vector.

    That is the direction in which MAP adaptation to the timbre moves the mixture's means, which
    components the timbre uses more than others do, the `register`, and a constant.
    """
    stats, weights = mixture.stats(voice.timbre, second=False), mixture.weights
    shift = mixture.adapt(stats, _RELEVANCE).means - mixture.means
    supervector = _unit(shift * np.sqrt(weights[:, None] / mixture.covariances))
    usage = _unit(np.sqrt(stats.counts / len(voice.timbre)) - np.sqrt(weights))
    parts = supervector, _USAGE_WEIGHT * usage, _REGISTER_WEIGHT * register(voice.vectors), [1]
    return np.concatenate(parts)


def _unit(values: Float64) -> Float64:
    unit: Float64 = values.ravel() / (np.linalg.norm(values) or 1)
    return unit


def _timbre_bank(rate: int) -> FilterBank:
    if rate <= 8000:  # only what a telephone line lets through
        return FilterBank(20, 32, low_hz=300, high_hz=0.475 * rate)
    return FilterBank(20, 40, high_hz=min(rate / 2, 8000))
