"""Table I of Chong and Teoh: training 138 speakers on 5 utterances each, from their cepstra."""

import functools

import numpy as np
import peers
import pytest
import workloads

import voxgauss as vg

SECTION = "Table I: training 138 speakers (subspace, initialisation, 20 EM steps of 20 components)"
PAPER_SECONDS = {"gmm": 1944.6, "pca-gmm": 1055.5, "p2d-clafic": 1126.6}
pytestmark = pytest.mark.headline


@functools.cache
def trained(name):
    background = dict(list(workloads.corpus("ocean138/enroll").items())[:20])
    if workloads.REAL:
        background = dict(list(vg.read_corpus(workloads.SPEECH / "background").items())[::10])
    # No early stop, and no more of a floor than scikit-learn has.
    return vg.train(name, background, iterations=20, tol=0, variance_floor=1e-4)


@functools.cache
def speakers():
    system = trained("gmm")
    return [system.features_of(takes) for takes in workloads.corpus("ocean138/enroll").values()]


def leading_vectors(scatter):
    return np.linalg.eigh(scatter)[1][:, :-11:-1].astype(np.float32)


def enrol_with_sklearn(name, utterances, shared_basis):
    frames = np.concatenate([features.frames for features in utterances])
    if name != "gmm":
        frames = frames @ (shared_basis if name == "pca-gmm" else leading_vectors(np.cov(frames.T)))
    return peers.sklearn_fit(frames, 20, 20), frames


def likelihood(model, utterances):
    frames = np.concatenate([features.frames for features in utterances])
    gmm = vg.GMM.from_arrays(model.arrays)
    return gmm.log_likelihood(frames @ model.arrays["basis"]).mean()


@pytest.mark.parametrize("name", PAPER_SECONDS)
def test_all_speakers(race, name):
    system, everyone, results = trained(name), speakers(), {}
    basis = leading_vectors(system.arrays["scatter"])

    def ours():
        results["ours"] = system.enroll_each(everyone)

    def theirs():
        results["theirs"] = [enrol_with_sklearn(name, speech, basis) for speech in everyone]

    row = race(f"`{name}`", ours, {"NumPy + scikit-learn": theirs}, 12, rounds=3)
    own = np.mean(list(map(likelihood, results["ours"], everyone)))
    peer = np.mean([gmm.score(frames) for gmm, frames in results["theirs"]])
    row["note"] = f"log-likelihood {own:.3f}, peer {peer:.3f}; paper {PAPER_SECONDS[name]} s"
    row["chart"] = name == "p2d-clafic" and "Train 138 speakers (Table I)"
    assert peer - 0.05 < own < peer + 0.5  # our start is another, and usually ends higher


def test_one_more_speaker(race):
    system, speech = trained("p2d-clafic"), speakers()[70]
    peer = {"NumPy + scikit-learn": lambda: enrol_with_sklearn("p2d-clafic", speech, None)}
    race("`p2d-clafic`, one more speaker", lambda: system.enroll(speech), peer, threaded=False)
