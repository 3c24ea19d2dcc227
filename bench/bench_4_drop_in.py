import functools

import numba
import numpy as np
import peers
import pytest
import workloads
from sklearn.mixture import GaussianMixture

import voxgauss as vg
import voxgauss.sklearn
from voxgauss.numba import log_likelihood, lpcc

SECTION = "Adapters: (frames, dimensions, components)"
TARGETS = {"diag": 6, "full": 4}
STEPS = 20


def case(covariance, shape, headline=False):
    marks = [pytest.mark.headline] if headline else []
    return pytest.param(covariance, shape, marks=marks, id=f"{covariance}-{shape[0]}")


each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])
each_case = pytest.mark.parametrize(
    ("covariance", "shape"),
    [
        case("diag", (2000, 20, 16), headline=True),  # one speaker
        case("diag", (20000, 39, 64), headline=True),
        case("diag", (100000, 39, 128)),  # a background model
        case("full", (2000, 20, 8), headline=True),
        case("full", (20000, 39, 16)),
        case("tied", (20000, 39, 16)),
        case("spherical", (20000, 39, 64)),
    ],
)


@each_dtype
@each_case
def test_fit(race, covariance, shape, dtype):
    x = workloads.features(*shape[:2]).astype(dtype)
    ours, peer = (
        functools.partial(peers.sklearn_fit, x, shape[2], STEPS, kind=kind, covariance=covariance)
        for kind in (voxgauss.sklearn.GaussianMixture, GaussianMixture)
    )
    work = f"Drop-in `fit`, k-means and {STEPS} steps, {covariance}, {dtype} {shape}"
    rounds = 15 if len(x) < 10000 else 2
    race(work, ours, {"scikit-learn": peer}, TARGETS.get(covariance), rounds=rounds)
    # The starts differ, and the seed alone gives a small fit's score a deviation of 0.25.
    assert ours().score(x) == pytest.approx(peer().score(x), abs=1 if len(x) < 10000 else 0.3)


@each_dtype
@each_case
def test_score_samples(race, covariance, shape, dtype):
    x = workloads.features(*shape[:2]).astype(dtype)
    ours = peers.sklearn_fit(x, shape[2], 3, 0, voxgauss.sklearn.GaussianMixture, covariance)
    peer = GaussianMixture()
    vars(peer).update(vars(ours))
    race(
        f"Drop-in `score_samples`, {covariance}, {dtype} {shape}",
        lambda: ours.score_samples(x),
        {"scikit-learn": lambda: peer.score_samples(x)},
        TARGETS.get(covariance),
    )
    np.testing.assert_allclose(ours.score_samples(x), peer.score_samples(x), rtol=1e-3, atol=1e-2)


@numba.njit
def compiled_score(samples, weights, means, variances):
    return log_likelihood(lpcc(samples, 8000), weights, means, variances).mean()


@pytest.mark.parametrize("seconds", [1, 60])
def test_numba(race, seconds):
    gmm = vg.GMM.fit(vg.lpcc(workloads.signal(60, 8000), 8000), 64, max_iter=3)
    samples = workloads.signal(seconds, 8000)
    ours = functools.partial(compiled_score, samples, gmm.weights, gmm.means, gmm.covariances)

    def python():
        return gmm.log_likelihood(vg.lpcc(samples, 8000)).mean()

    assert ours() == pytest.approx(python(), abs=1e-3)
    work = f"`@njit` LPC cepstra and log-likelihood, {seconds} s at 8 kHz, 64 components"
    race(work, ours, {"the same calls from Python": python}, threaded=False)
