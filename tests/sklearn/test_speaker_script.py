"""A speaker script as people write it, with either `GaussianMixture`."""

import copy

import librosa
import numpy as np
import pytest
import sklearn.mixture
import soundfile
from threadpoolctl import threadpool_limits

import voxgauss as vg
import voxgauss.sklearn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def features(path):
    samples, rate = soundfile.read(path, dtype="float32")
    cepstra = librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=20, n_fft=512, hop_length=256, n_mels=40
    )
    frames = np.vstack([cepstra, librosa.feature.delta(cepstra)]).T
    return (frames - frames.mean(axis=0)) / frames.std(axis=0)


@pytest.fixture(scope="module")
def corpus(shared):
    """({speaker: enrolment frames}, [(speaker, test frames)], background frames)."""
    folder = shared / "speech/ocean138"
    names = sorted(path.name for path in (folder / "enroll").iterdir())[::4]

    def of(part, name):
        return [features(path) for path in sorted((folder / part / name).rglob("*.ogg"))]

    others = sorted((shared / "speech/background").glob("so*/**/*.ogg"))
    return (
        {name: np.vstack(of("enroll", name)) for name in names},
        [(name, frames) for name in names for frames in of("test", name)[:4]],
        np.vstack([features(path) for path in others[:: len(others) // 40]]),
    )


def a_model_each(GaussianMixture, speakers, background, seed):
    def fit(frames, components):
        return GaussianMixture(components, covariance_type="diag", random_state=seed).fit(frames)

    return fit(background, 16), [fit(frames, 8) for frames in speakers]


def adapted_by_hand(GaussianMixture, speakers, background, seed):
    ubm = GaussianMixture(32, covariance_type="diag", max_iter=20, random_state=seed).fit(
        background
    )
    models = [copy.deepcopy(ubm) for _ in speakers]
    for model, frames in zip(models, speakers, strict=True):
        posteriors = ubm.predict_proba(frames)
        model.means_ = (posteriors.T @ frames + 16 * ubm.means_) / (posteriors.sum(0)[:, None] + 16)
    return ubm, models


def error_rate(recipe, module, corpus, seed):
    speakers, tests, background = corpus
    ubm, models = recipe(module.GaussianMixture, speakers.values(), background, seed)
    frames, lengths = np.vstack([x for _, x in tests]), [len(x) for _, x in tests]
    ratios = np.array([model.score_samples(frames) for model in models]) - ubm.score_samples(frames)
    scores = np.add.reduceat(ratios, np.cumsum([0, *lengths[:-1]]), axis=1) / lengths
    same = np.equal.outer(list(speakers), [name for name, _ in tests])
    return vg.metrics.eer(scores[same], scores[~same])


@pytest.mark.parametrize("recipe", [a_model_each, adapted_by_hand])
def test_changing_the_import_keeps_the_accuracy(corpus, recipe):
    with threadpool_limits(1):
        ours, theirs = (
            np.mean([error_rate(recipe, module, corpus, seed) for seed in range(3)])
            for module in (voxgauss.sklearn, sklearn.mixture)
        )
    print(f"EER {ours:.2%}; scikit-learn {theirs:.2%}")
    assert theirs < 0.2
    assert ours < theirs + 0.015  # the seed alone moves either by a point
