"""The speech that benchmarks run on: real where it is present, else synthetic."""

import functools
import os
from pathlib import Path

import numpy as np

import voxgauss as vg
from voxgauss import synthetic

SPEECH = Path(os.environ.get("VOXGAUSS_SHARED") or Path(__file__).parents[2] / "shared") / "speech"
REAL = (SPEECH / "ocean138").is_dir()
SOURCE = "real speech (ocean138, LibriSpeech)" if REAL else "synthetic voices"
_SYNTHETIC = {  # speakers, recordings, seconds, seed, first take
    "background": (300, 3, 8.0, 1, 0),
    "ocean138/enroll": (138, 5, 4.0, 2, 0),
    "ocean138/test": (138, 8, 4.0, 2, 5),
}


@functools.cache
def corpus(name):
    """Return {speaker: [(samples, rate), ...]}, decoded."""
    if not REAL:
        return synthetic.corpus(*_SYNTHETIC[name])
    files = vg.read_corpus(SPEECH / name)
    return {speaker: [vg.read_audio(path) for path in paths] for speaker, paths in files.items()}


def recordings(name):
    return [recording for takes in corpus(name).values() for recording in takes]


@functools.cache
def signal(seconds, rate=16000):
    """Return that much speech by many people, end to end."""
    from voxgauss.io.audio import resample

    takes = [samples for samples, _ in recordings("ocean138/enroll")]
    joined = np.concatenate(takes[:: max(1, int(len(takes) * 3 / max(seconds, 60)))])
    joined = np.resize(joined[16000:], round(seconds * 16000))
    return resample(joined, 16000, rate)


@functools.cache
def features(n, dims):
    """Return (n, dims) normalised cepstra with derivatives, float32."""
    n_ceps = -(-dims // 3) if dims > 20 else dims
    audio = signal(max(60, min(n / 100 + 1, 1200)))
    cepstra = vg.mfcc(audio, 16000, n_ceps, max(26, n_ceps + 4))
    frames = vg.normalize(vg.add_deltas(cepstra)[:, :dims], variance=True)
    return np.resize(frames, (n, dims))


@functools.cache
def model(n, dims, components, covariance="diag"):
    """Return a mixture a few EM steps into training on `features(n, dims)`."""
    return vg.GMM.fit(features(max(n, 40 * components), dims), components, covariance, max_iter=3)
