import copy
import functools

import measure
import numpy as np
import peers
import pytest
import workloads
from sklearn.cluster import KMeans

import voxgauss as vg
from voxgauss import _native

SECTION = "Mixtures and scores: (frames, dimensions, components), float32"
pytestmark = pytest.mark.headline


def fma_peak():
    """Return the multiply-adds a second that one core can do, with nothing else in the way."""
    spin = functools.partial(_native.kernels().mixtures.multiply_add, 10**6)
    with measure.cores(1):
        return spin() / min(measure.seconds(spin) for _ in range(20))


@pytest.mark.parametrize(("shape", "target"), [((100000, 39, 128), 8), ((100000, 60, 512), 7)])
def test_log_likelihood(race, shape, target):
    x, gmm = workloads.features(*shape[:2]), workloads.model(*shape)
    peer = peers.sklearn_model(gmm)
    rival = {"scikit-learn": lambda: peer.score_samples(x)}
    row = race(f"Log-likelihood {shape}", lambda: gmm.log_likelihood(x), rival, target)
    peak = fma_peak()
    share = 2 * np.prod(shape) / row["seconds"] / peak
    row["note"] = f"{share:.0%} of the FMA peak, {2 * peak / 1e9:.0f} GFLOP/s"
    row["chart"] = shape[2] == 512 and "Log-likelihood, 512 x 60"
    # In float32 the peer's expanded square cancels on narrow components.
    exact = peers.sklearn_model(gmm, np.float64).score_samples(x[:20000].astype(np.float64))
    np.testing.assert_allclose(gmm.log_likelihood(x[:20000]), exact, rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "covariance", "target", "label"),
    [
        ((2000, 10, 20), "diag", 10, None),
        ((2000, 20, 20), "diag", 10, "EM step, 20 x 20"),
        ((100000, 39, 128), "diag", 8, None),
        ((100000, 60, 512), "diag", 8, "EM step, 512 x 60"),
        ((2000, 20, 20), "full", 8, "EM step, full covariance"),
    ],
)
def test_em_step(race, shape, covariance, target, label):
    x, start = workloads.features(*shape[:2]), workloads.model(*shape, covariance)
    steps = 20 if len(x) < 10000 else 3
    peer = peers.sklearn_em(start, x, steps)

    def ours():
        return vg.GMM.fit(x, shape[2], max_iter=steps, tol=0, init=start)

    work = f"{'Full-covariance ' if covariance == 'full' else ''}EM step {shape}"
    row = race(
        work, ours, {"scikit-learn": peer}, target, steps=steps, rounds=15 if steps > 3 else 2
    )
    row["chart"] = label
    assert ours().log_likelihood(x).mean() == pytest.approx(peer().score(x), abs=0.05)


def test_kmeans_step(race):
    x, steps = workloads.features(100000, 39), 10
    start = x[:: len(x) // 128][:128]
    peer = KMeans(128, init=start, n_init=1, max_iter=steps, tol=0)

    def ours():
        return vg.kmeans(x, 128, init=start, max_iter=steps, tol=0)

    row = race(
        "k-means step (100000, 39, 128)",
        ours,
        {"scikit-learn": lambda: peer.fit(x)},
        2,
        steps=steps,
    )
    row["chart"] = "k-means step"
    assert np.mean(ours()[1] == peer.labels_) > 0.99


def test_map(race):
    x, ubm = workloads.features(100000, 39)[:3000], workloads.model(100000, 39, 512)
    peer = functools.partial(peers.sklearn_map, peers.sklearn_model(ubm), x)
    row = race("MAP (3000, 39, 512)", lambda: ubm.adapt(x), {"scikit-learn": peer}, 6, rounds=15)
    row["chart"] = "MAP adaptation"
    np.testing.assert_allclose(ubm.adapt(x).means, peer(), atol=1e-3)


@pytest.mark.parametrize(("top", "target"), [(None, 10), (5, None)])
def test_scores(race, top, target):
    x, ubm = workloads.features(100000, 39), workloads.model(100000, 39, 512)
    speakers = [ubm.adapt(part) for part in np.split(x, 100)]
    test, world = x[50250:50750], peers.sklearn_model(ubm)
    rivals = [copy.copy(world) for _ in speakers]
    for rival, speaker in zip(rivals, speakers, strict=True):
        rival.means_ = speaker.means.astype(np.float32)

    def ours():
        return vg.llr(ubm, speakers, [test], top)[:, 0]

    def peer():
        return np.array([rival.score(test) for rival in rivals]) - world.score(test)

    work = f"{'Top-5' if top else 'Exact'} scores, 500 frames x 100 adapted models of 512 x 39"
    row = race(work, ours, {"scikit-learn": peer}, target)
    row["chart"] = not top and "Exact scores, 100 speakers"
    np.testing.assert_allclose(ours(), peer(), atol=0.1 if top else 1e-3)


def test_eer(race):
    rng = np.random.default_rng(0)
    targets, others = rng.normal(3, 1, 100_000), rng.normal(0, 1, 900_000)
    labels, scores = np.arange(10**6) < len(targets), np.concatenate([targets, others])
    peer = functools.partial(peers.sklearn_eer, labels, scores)
    row = race(
        "EER of a million scores",
        lambda: vg.metrics.eer(targets, others),
        {"scikit-learn": peer},
        10,
    )
    row["chart"] = "EER, a million scores"
    assert vg.metrics.eer(targets, others) == pytest.approx(peer(), abs=1e-3)
