"""Seeded synthetic voices, for the demo and for tests that need a known pitch and formants.

A voice is a glottal source through a cascade of formant resonators (Klatt, 1980). Speakers differ
in pitch, vocal-tract length, accent and glottal slope. Each recording has its own vowels, pauses,
microphone tilt and noise, so that systems make errors on them.
"""

import dataclasses
import io
import wave
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from voxgauss._checks import Float32, Float64, as_finite, as_rate, as_samples, number, whole
from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, accessing, write_atomically

Take: TypeAlias = tuple[Float32, int]

# Typical F1-F4 of a man's vowels, in Hz: heed, hid, head, had, hod, hawed, hood, who'd.
_VOWELS = np.array([
    [300, 2250, 2950, 3600], [410, 1980, 2600, 3550], [550, 1820, 2520, 3550],
    [660, 1700, 2440, 3500], [730, 1150, 2450, 3450], [590, 900, 2450, 3400],
    [450, 1060, 2300, 3350], [330, 920, 2260, 3300],
])  # fmt: skip
_TYPICAL = {"f": (210.0, 1.17), "m": (115.0, 1.0)}  # pitch in Hz, and formants relative to a man's
_PEAK = 0.5
_RING_SECONDS = 0.04  # by which the narrowest resonance has died away


@dataclasses.dataclass(frozen=True)
class Voice:
    """What stays the same from one of a speaker's recordings to the next."""

    name: str
    gender: str
    f0: float
    formants: Float64  # (vowels, 4), in Hz
    glottal_hz: float  # above which the source falls by 6 dB an octave
    breath: float


def voice(index: int, seed: int = 0) -> Voice:
    """Return speaker `index` of the population `seed`. Even ones are women and odd ones men."""
    rng = np.random.default_rng([whole(seed, "seed", 0), whole(index, "index", 0)])
    gender = "fm"[index % 2]
    f0, scale = _TYPICAL[gender]
    tract = scale * rng.lognormal(0, 0.04) * rng.lognormal(0, 0.03, 4)
    return Voice(
        name=f"{gender}{seed}-{index:03d}",
        gender=gender,
        f0=f0 * rng.lognormal(0, 0.1),
        formants=_VOWELS * tract * rng.lognormal(0, 0.07, _VOWELS.shape),
        glottal_hz=150 * rng.lognormal(0, 0.4),
        breath=0.05 * rng.lognormal(0, 0.4),
    )


def vowel(
    f0: float,
    formants: Sequence[float],
    seconds: float = 1.0,
    rate: int = 16000,
    noise: float = 0.0,
    seed: int = 0,
) -> Float32:
    """Return a steady vowel of pitch `f0` and the given `formants` (Hz), with a peak of 0.5.

    `noise` is the level of added white noise, relative to the vowel's.
    """
    rate = as_rate(rate)
    count = round(number(seconds, "seconds", 1 / rate, 3600) * rate)
    source = _pulses(np.full(count, number(f0, "f0", 1, rate / 2)), rate)
    sound = _vocal_tract(source, as_finite(formants, "formants", 1), 150.0, rate)[:count]
    hiss = np.random.default_rng(seed).standard_normal(count)
    return _at_peak(sound + number(noise, "noise") * sound.std() * hiss)


def utterance(speaker: Voice, seconds: float = 4.0, rate: int = 16000, take: int = 0) -> Float32:
    """Return recording number `take` of `speaker`: syllables and pauses over background noise."""
    rate = whole(rate, "the sample rate", 4000, 192_000)
    count = round(number(seconds, "seconds", 0.25, 3600) * rate)
    rng = np.random.default_rng([whole(take, "take", 0), *speaker.name.encode()])
    today = dataclasses.replace(
        speaker,
        f0=speaker.f0 * rng.lognormal(0, 0.04),
        formants=speaker.formants * rng.lognormal(0, 0.01, 4),
    )
    sound = np.zeros(count + rate)
    at = round(0.1 * rate)
    while at < count:
        length = round(rng.uniform(0.12, 0.28) * rate)
        syllable = _syllable(today, length, rate, rng)
        sound[at : at + len(syllable)] += syllable
        pause = rng.uniform(0.15, 0.3) if rng.random() < 0.2 else rng.uniform(0, 0.04)
        at += length + round(pause * rate)
    sound = sound[:count]
    sound[1:] -= rng.uniform(-0.2, 0.2) * sound[:-1]  # the microphone's tilt
    noise = sound.std() * 10 ** (-rng.uniform(25, 35) / 20)
    return _at_peak(sound + noise * rng.standard_normal(count))


def corpus(
    speakers: int = 10,
    recordings: int = 3,
    seconds: float = 4.0,
    seed: int = 0,
    first_take: int = 0,
    rate: int = 16000,
) -> dict[str, list[Take]]:
    """Return {name: [(samples, rate), ...]}. A name begins with its gender, "f" or "m".

    `seed` chooses the people. Another `first_take` gives other recordings of the same people.
    """
    takes = range(first_take, first_take + whole(recordings, "recordings"))
    voices = [voice(index, seed) for index in range(whole(speakers, "speakers"))]
    return {
        speaker.name: [(utterance(speaker, seconds, rate, take), rate) for take in takes]
        for speaker in voices
    }


def write_corpus(folder: FilePath, corpus: Mapping[str, Sequence[Take]]) -> Path:
    """Write `folder`/speaker/1.wav, 2.wav... and return the folder."""
    for speaker, takes in corpus.items():
        if Path(speaker).name != speaker or speaker.startswith("."):
            raise VoxgaussError(f"{speaker!r} cannot be the name of a speaker's folder")
        with accessing(folder, "write"):
            Path(folder, speaker).mkdir(parents=True, exist_ok=True)
        for take, (samples, rate) in enumerate(takes, 1):
            write_wav(Path(folder, speaker, f"{take}.wav"), samples, rate)
    return Path(folder)


def write_wav(path: FilePath, samples: Float32, rate: int) -> None:
    """Write mono samples as 16-bit PCM."""
    pcm = np.clip(np.rint(as_samples(samples) * 32768), -32768, 32767).astype(np.int16)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, as_rate(rate), len(pcm), "NONE", ""))
        file.writeframes(pcm.tobytes())
    write_atomically(path, buffer.getvalue())


def _syllable(speaker: Voice, length: int, rate: int, rng: np.random.Generator) -> Float64:
    onset, offset = speaker.f0 * rng.lognormal(0, 0.06, 2)
    source = _pulses(np.linspace(onset, offset, length), rate)
    source += speaker.breath * source.std() * rng.standard_normal(length)
    source *= np.minimum(1, 4 * (1 - np.abs(np.linspace(-1, 1, length))))
    formants = rng.choice(speaker.formants) * rng.lognormal(0, 0.02, 4)
    sound = _vocal_tract(source, formants, speaker.glottal_hz, rate)
    sound *= rng.lognormal(0, 0.25) / sound.std()
    return sound


def _pulses(f0: Float64, rate: int) -> Float64:
    """Return a pulse train that does not alias: the closed-form sum of its harmonics."""
    harmonics = int(rate / 2 / f0.max())
    # Starting a little after a pulse keeps the denominator from 0.
    half_phase = (np.pi * (np.cumsum(f0 / rate) % 1) + 1e-3).astype(np.float32)
    pulses: Float64 = np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - np.float64(1)
    return pulses


def _vocal_tract(source: Float64, formants: Float64, glottal_hz: float, rate: int) -> Float64:
    """Filter `source` by the glottal slope and the resonators. The result is longer: it rings."""
    length = len(source) + round(_RING_SECONDS * rate)
    size = -(-length // 1024) * 1024
    hz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    delay = np.cos(hz * (2 * np.pi / rate)) - 1j * np.sin(hz * (2 * np.pi / rate))
    inverse = 1 - float(np.exp(-2 * np.pi * glottal_hz / rate)) * delay
    for centre in _with_higher_formants(formants, rate).tolist():
        bandwidth = 50 + 0.03 * centre + (centre / 350) ** 2
        radius = float(np.exp(-np.pi * bandwidth / rate))
        cosine = float(np.cos(2 * np.pi * centre / rate))
        inverse *= 1 + delay * (radius * radius * delay - 2 * radius * cosine)
    return np.fft.irfft(np.fft.rfft(source, size) / inverse, size)[:length]


def _with_higher_formants(formants: Float64, rate: int) -> Float64:
    """Continue the series up to Nyquist as a uniform tube does, or the top would be too weak."""
    spacing = max(formants.max() / (len(formants) - 0.5), 900)
    series = np.r_[formants, np.arange(formants.max() + spacing, rate / 2, spacing)]
    below_nyquist: Float64 = series[series < rate / 2]
    return below_nyquist


def _at_peak(sound: Float64) -> Float32:
    scaled: Float32 = (sound * (_PEAK / np.abs(sound).max())).astype(np.float32)
    return scaled
