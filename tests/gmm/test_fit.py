import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

import voxgauss as vg

from reference import mixtures as reference

KINDS = ["diag", "full"]


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize("covariance", KINDS)
def test_steps_match_scikit_learn(each_isa, covariance):
    full = covariance == "full"
    x = reference.random_model(5, 7, full).sample(2000).astype(np.float32)
    start = reference.random_model(5, 7, full, seed=1)
    precisions = np.linalg.inv(start.covariances) if full else 1 / start.covariances
    peer = GaussianMixture(
        5, covariance_type=covariance, max_iter=8, tol=0, reg_covar=0, weights_init=start.weights,
        means_init=start.means, precisions_init=precisions,
    ).fit(x.astype(np.float64))  # fmt: skip
    gmm = vg.GMM.fit(x, 5, max_iter=8, tol=0, init=start)
    for name in ("weights", "means", "covariances"):
        np.testing.assert_allclose(getattr(gmm, name), getattr(peer, name + "_"), atol=2e-4)
    assert gmm.convergence.steps == 8 and not gmm.convergence.converged
    assert gmm.convergence.log_likelihoods[-1] == pytest.approx(peer.lower_bound_, abs=1e-4)


def test_statistics_and_a_step_match_kaldi(each_isa, shared):
    folder = shared / "reference/kaldi"
    gmm = vg.GMM.from_kaldi(folder / "small.dubm")
    stats = gmm.stats(vg.mfcc(*vg.read_audio(folder / "test.wav"), preset="kaldi"))
    blocks = re.findall(r"\[(.*?)\]", (folder / "small.acc.txt").read_text(), re.DOTALL)
    counts, sums, _ = (np.array(block.split(), float) for block in blocks)
    np.testing.assert_allclose(stats.counts, counts, atol=1e-3)
    np.testing.assert_allclose(
        (stats.first + stats.counts[:, None] * gmm.means).ravel(), sums, atol=0.05
    )
    stepped = vg.GMM.from_kaldi(folder / "small.after_1_em.dubm.txt")
    for name, values in gmm.update(stats).arrays().items():
        np.testing.assert_allclose(values, getattr(stepped, name), 1e-3, 1e-3)


def test_25_steps_match_bob(each_isa, shared):
    case = np.load(shared / "reference/bob/em25.npz")
    start = vg.GMM(case["start_weights"], case["start_means"], case["start_variances"])
    gmm = vg.GMM.fit(
        case["frames"], 5, max_iter=25, tol=0, init=start, variance_floor=0, min_variance=1e-3
    )
    np.testing.assert_allclose(gmm.weights, case["weights"], atol=1e-4)
    np.testing.assert_allclose(gmm.means, case["means"], atol=3e-3)
    np.testing.assert_allclose(gmm.covariances, case["variances"], atol=3e-3)


@pytest.mark.parametrize("covariance", KINDS)
@pytest.mark.parametrize("init", ["kmeans", "split"])
def test_a_known_mixture_is_recovered(covariance, init):
    truth = reference.random_model(3, 4, covariance == "full", spread=4)
    gmm = vg.GMM.fit(truth.sample(20000), 3, covariance, init=init, tol=1e-6)
    found, wanted = np.argsort(gmm.means[:, 0]), np.argsort(truth.means[:, 0])
    assert gmm.convergence.converged
    np.testing.assert_allclose(gmm.means[found], truth.means[wanted], atol=0.1)
    np.testing.assert_allclose(gmm.covariances[found], truth.covariances[wanted], atol=0.2)


@given(
    seed=st.integers(0, 999),
    dims=st.integers(1, 12),
    count=st.integers(1, 9),
    covariance=st.sampled_from(KINDS),
)
def test_em_never_lowers_the_likelihood(seed, dims, count, covariance):
    x = reference.random_model(4, dims, True, seed).sample(400).astype(np.float32)
    history = vg.GMM.fit(x, count, covariance, max_iter=12, tol=0, seed=seed).convergence
    assert np.diff(history.log_likelihoods).min() > -2e-5


def test_update_is_one_step():
    start = reference.random_model(4, 3)
    x = start.sample(500)
    stepped = start.update(start.stats(x[:200]) + start.stats(x[200:]))
    np.testing.assert_allclose(
        stepped.means, vg.GMM.fit(x, 4, max_iter=1, init=start).means, atol=1e-6
    )


@pytest.mark.parametrize("covariance", KINDS)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e6)])
def test_an_offset_shifts_the_model(each_isa, covariance, dtype, offset):
    x = (reference.random_model(4, 5, spread=2).sample(1500) * 256).round().astype(dtype) / 256
    plain, moved = (vg.GMM.fit(x + dtype(shift), 4, covariance, 10, 0) for shift in (0, offset))
    np.testing.assert_allclose(moved.means - offset, plain.means, atol=1e-3)
    np.testing.assert_allclose(
        moved.log_likelihood(x + dtype(offset)), plain.log_likelihood(x), atol=1e-2
    )


@pytest.mark.parametrize("covariance", KINDS)
@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1e30, 1e100])
def test_a_scale_scales_the_model(each_isa, covariance, scale):
    x = reference.random_model(3, 4, spread=3).sample(600)
    plain, scaled = (vg.GMM.fit(x * s, 3, covariance, 10, 0) for s in (1, scale))
    np.testing.assert_allclose(scaled.means / scale, plain.means, atol=1e-3)


def degenerate_sets():
    x = np.random.default_rng(0).normal(size=(500, 4))
    return {
        "a constant column": x * [1, 0, 1, 1] + 7,
        "identical frames": np.tile(x[0], (500, 1)),
        "zeros": 0 * x,
        "three distinct rows": np.tile(x[:3], (100, 1)),
        "equal columns": x[:, [0, 0, 1, 1]],
        "as many frames as components": x[:8],
        "columns of every scale": x * [1e-8, 1, 1e8, 1e3],
    }


@pytest.mark.parametrize("name", degenerate_sets())
@pytest.mark.parametrize("covariance", KINDS)
@pytest.mark.parametrize("init", ["kmeans", "split"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_degenerate_data_gives_a_valid_model(name, covariance, init, dtype):
    x = degenerate_sets()[name].astype(dtype)
    with np.errstate(all="raise"):
        gmm = vg.GMM.fit(x, 8, covariance, max_iter=15, init=init)
    rebuilt = vg.GMM(gmm.weights, gmm.means, gmm.covariances)  # which checks every parameter
    assert rebuilt.n_components == 8 and gmm.weights.min() > 0
    assert np.isfinite(rebuilt.log_likelihood(x)).all()


def test_floors_are_relative_and_absolute():
    x = np.repeat([[0.0, 0.0], [2.0, 200.0]], 50, axis=0)
    relative = vg.GMM.fit(x, 2, variance_floor=0.01)
    np.testing.assert_allclose(relative.covariances, [[0.01, 100]] * 2)
    assert relative.convergence.floored == 4
    both = vg.GMM.fit(x, 2, variance_floor=0.01, min_variance=0.5)
    np.testing.assert_allclose(both.covariances, [[0.5, 100]] * 2)


def test_an_empty_component_is_put_to_use():
    x = vg.GMM([0.5, 0.5], [[-5.0], [5.0]], [[1.0], [1.0]]).sample(2000)
    start = vg.GMM([0.5, 0.5], [[0.0], [1000.0]], [[25.0], [1.0]])
    gmm = vg.GMM.fit(x, 2, init=start, max_iter=300, tol=0)
    assert gmm.convergence.revived == 1
    np.testing.assert_allclose(np.sort(gmm.means[:, 0]), [-5, 5], atol=0.2)


def test_whole_weights_equal_repeated_rows():
    start = reference.random_model(3, 4)
    x, weights = start.sample(400), np.random.default_rng(0).integers(0, 4, 400)
    weighted = vg.GMM.fit(x, 3, init=start, sample_weight=weights)
    repeated = vg.GMM.fit(np.repeat(x, weights, axis=0), 3, init=start)
    np.testing.assert_allclose(weighted.means, repeated.means, atol=1e-4)


def test_a_seed_fixes_the_model():
    x = reference.random_model(9, 4).sample(500)
    first, again, other = (vg.GMM.fit(x, 5, seed=seed).means for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_components": 11}, "10 frames are too few for 11"),
        ({"n_components": 0}, "at least 1"),
        ({"covariance": "tied"}, "covariance"),
        ({"tol": -1}, "tol"),
        ({"init": "random"}, "init"),
        ({"init": reference.random_model(3, 2)}, "not of 2"),
        ({"sample_weight": np.zeros(10)}, "zero"),
        ({"data": np.full((10, 2), np.nan)}, "NaN"),
        ({"data": np.arange(20).reshape(10, 2) * 1e164}, "too large"),
        ({"data": np.ones(10)}, "2-D"),
        ({"data": np.empty((0, 2))}, "0 frames"),
        ({"data": "missing.npy"}, "missing.npy"),
    ],
)
def test_bad_input_is_named(settings, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.GMM.fit(**{"data": np.arange(20.0).reshape(10, 2), "n_components": 2, **settings})


@pytest.mark.parametrize("weighted", [False, True])
def test_a_small_fit_takes_the_same_steps_as_stats_and_update(each_isa, weighted):
    rng = np.random.default_rng(0)
    start = reference.random_model(5, 7)
    x = start.sample(701).astype(np.float32)
    x[:, 3] = x[:, 3] > 0  # which ends at the floor
    weights = rng.uniform(0, 1e9, len(x)) if weighted else None
    fitted = vg.GMM.fit(x, 5, init=start, max_iter=9, tol=0, sample_weight=weights)
    model, record = start, []
    for _ in range(9):
        stats = model.stats(x, weights)
        record.append(stats.log_likelihood / stats.counts.sum())
        model = model.update(stats)
    np.testing.assert_allclose(fitted.convergence.log_likelihoods, record, atol=1e-4)
    np.testing.assert_allclose(fitted.means, model.means, atol=1e-4)
    np.testing.assert_allclose(fitted.covariances, model.covariances, rtol=1e-3)
    assert fitted.convergence.floored > 0
