"""What users build today with librosa and scikit-learn: the yardstick for error and time.

20 MFCC with two derivatives, an energy detector, mean and variance normalisation, a 256-component
UBM, MAP adaptation and the likelihood ratio. It is written to be quick: the UBM trains on a sample
of the frames for 20 steps, and scoring uses only the UBM's five best components in each frame.
"""

from pathlib import Path

import librosa
import numpy as np
import soundfile
from peers import librosa_mfcc, sklearn_eer, sklearn_fit, sklearn_map
from scipy.special import logsumexp

UBM_FRAMES = 200_000
TOP = 5


def features(path):
    samples, rate = soundfile.read(path, dtype="float32")
    cepstra = librosa_mfcc(librosa.effects.preemphasis(samples), rate, 20, 40)
    slopes = [librosa.feature.delta(cepstra, width=5, order=order) for order in (1, 2)]
    level = librosa.feature.rms(y=samples, frame_length=512, hop_length=rate // 100, center=False)
    level = level.ravel()
    frames = np.vstack([cepstra, *slopes]).T[level > level.max() * 10 ** (-30 / 20)]
    return (frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-6)


def files(folder):
    return [
        (path.relative_to(folder).parts[0], path) for path in sorted(Path(folder).rglob("*.wav"))
    ]


def train(background):
    frames = np.concatenate([features(path) for _, path in files(background)])
    chosen = np.random.default_rng(0).permutation(len(frames))[:UBM_FRAMES]
    return sklearn_fit(frames[chosen], 256, 20)


def scores(ubm, slopes, offsets, frames):
    """Return each speaker's ratio, given slopes, (K, speakers, D), and offsets, (K, speakers)."""
    log_posteriors = np.log(ubm.predict_proba(frames) + 1e-30)
    best = np.argpartition(-log_posteriors, TOP)[:, :TOP]
    prior = np.take_along_axis(log_posteriors, best, 1)
    gains = np.einsum("tcsd,td->tcs", slopes[best], frames, optimize=True) + offsets[best]
    return (logsumexp(prior[:, :, None] + gains, axis=1) - logsumexp(prior, axis=1)[:, None]).mean(
        0
    )


def evaluate(ubm, enroll, test):
    """Return the EER of every enrolled speaker against every test file."""
    speech = {}
    for speaker, path in files(enroll):
        speech.setdefault(speaker, []).append(features(path))
    means = np.stack([sklearn_map(ubm, np.concatenate(parts)) for parts in speech.values()], axis=1)
    slopes = (means - ubm.means_[:, None]) * ubm.precisions_[:, None]
    offsets = -(slopes * (means + ubm.means_[:, None])).sum(axis=2) / 2
    tests = files(test)
    table = np.array([scores(ubm, slopes, offsets, features(path)) for _, path in tests])
    labels = np.array([[speaker == name for name in speech] for speaker, _ in tests])
    return sklearn_eer(labels.ravel(), table.ravel())
