import numpy as np
import pytest
from scipy.stats import multivariate_normal

import voxgauss as vg
from voxgauss import _native

from reference import mixtures as reference

EDGES = [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 63, 64, 65]


def check(gmm, x, atol=1e-4):
    np.testing.assert_allclose(gmm.log_likelihood(x), reference.log_likelihood(gmm, x), 1e-6, atol)
    np.testing.assert_allclose(gmm.responsibilities(x), reference.posteriors(gmm, x), atol=atol)
    shares = reference.posteriors(gmm, x)
    chosen = shares[np.arange(len(x)), gmm.mixture.label(np.asarray(x))]
    np.testing.assert_allclose(chosen, shares.max(axis=1), atol=2 * atol)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_both_sides_of_each_lane_and_tile(each_isa, full, dtype):
    for edge in EDGES:
        for n, dims, components in ((edge, 5, 3), (19, edge, 3), (19, 5, edge)):
            gmm = reference.random_model(components, dims, full)
            check(gmm, gmm.sample(n).astype(dtype))


@pytest.mark.parametrize(
    ("components", "dims"), [(191, 16), (192, 16), (193, 17), (514, 39), (2048, 13), (200, 200)]
)
@pytest.mark.parametrize("spread", [0.05, 0.6, 3])
def test_large_mixtures_whether_or_not_screening_pays(each_isa, components, dims, spread):
    gmm = reference.random_model(components, dims, spread=spread)
    check(gmm, gmm.sample(150).astype(np.float32), 2e-4)


def test_screening_with_needles_outliers_and_unused_components(each_isa):
    base = reference.random_model(256, 24)
    covariances, weights = base.covariances.copy(), base.weights.copy()
    covariances[:40:2] *= 1e-3
    covariances[1:40:2] *= 1e3
    weights[50] = 0
    gmm = vg.GMM(weights / weights.sum(), base.means, covariances)
    x = np.vstack([gmm.sample(200), gmm.means[:60], np.zeros((1, 24)), np.full((1, 24), 1e12)])
    with np.errstate(divide="ignore"):
        expected = reference.log_likelihood(gmm, x)
    np.testing.assert_allclose(gmm.log_likelihood(x), expected, 1e-6, 2e-4)


def test_a_real_ubm_on_real_speech(each_isa, speech):
    x = vg.normalize(vg.add_deltas(vg.mfcc(*speech)), variance=True)
    gmm = vg.GMM.fit(x[::2], 200, max_iter=3, variance_floor=0.1)
    check(gmm, x[1::2])


def test_against_scipy():
    gmm = reference.random_model(1, 4, full=True)
    x = gmm.sample(20)
    expected = multivariate_normal(gmm.means[0], gmm.covariances[0]).logpdf(x)
    assert gmm.log_likelihood(x).dtype == np.float32
    np.testing.assert_allclose(gmm.log_likelihood(x), expected, atol=1e-5)


def test_a_frame_does_not_depend_on_its_neighbours(each_isa):
    gmm = reference.random_model(40, 13)
    x = gmm.sample(17000).astype(np.float32)  # more than one job
    together = gmm.log_likelihood(x)
    np.testing.assert_array_equal(gmm.log_likelihood(x[::-1])[::-1], together)
    np.testing.assert_array_equal(gmm.log_likelihood(x[77:78]), together[77:78])


def test_the_builds_agree(monkeypatch):
    gmm = reference.random_model(300, 39)
    x, results = gmm.sample(500), []
    for name in _native.supported():
        monkeypatch.setattr(_native, "_active", _native.build(name))
        results.append(gmm.log_likelihood(x))
    np.testing.assert_allclose(
        results, [reference.log_likelihood(gmm, x)] * len(results), atol=5e-5
    )


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e6)])
def test_an_offset_costs_no_precision(each_isa, full, dtype, offset):
    base = reference.random_model(6, 7, full)
    gmm = vg.GMM(base.weights, base.means + offset, base.covariances)
    check(gmm, gmm.sample(100).astype(dtype))


@pytest.mark.parametrize("full", [False, True])
def test_clusters_far_apart_cost_no_precision(each_isa, full):
    gmm = reference.random_model(5, 3, full, spread=1e5)
    check(gmm, gmm.sample(100))


@pytest.mark.parametrize("components", [4, 200])
def test_a_frame_far_away_is_finite_and_quiet(each_isa, components):
    gmm = reference.random_model(components, 20)
    x = np.full((3, 20), 100.0)
    expected = reference.log_likelihood(gmm, x)
    with np.errstate(all="raise"):
        np.testing.assert_allclose(gmm.log_likelihood(x), expected, rtol=1e-6)
        np.testing.assert_allclose(gmm.responsibilities(x).sum(axis=1), 1, rtol=1e-6)
        assert np.isfinite(gmm.adapt(x, weights=True, variances=True).means).all()


@pytest.mark.parametrize("components", [4, 200])
@pytest.mark.parametrize(
    ("value", "cause"),
    [(np.nan, "NaN"), (-np.inf, "NaN"), (1e30, "too large"), (1e164, "too large")],
)
def test_frames_that_cannot_be_scored(each_isa, components, value, cause):
    gmm = reference.random_model(components, 17)
    x = gmm.sample(70)
    x[69, 16] = value
    speakers = [gmm.adapt(x[:9])] * 9
    for call in (gmm.log_likelihood, gmm.responsibilities, gmm.stats, gmm.adapt):
        with pytest.raises(vg.VoxgaussError, match=cause):
            call(x)
    for top in (None, 2):
        with pytest.raises(vg.VoxgaussError, match=cause):
            vg.llr(gmm, speakers, [x], top)


def test_no_frames_and_wrong_columns():
    gmm = reference.random_model(2, 3)
    assert gmm.log_likelihood(np.empty((0, 3))).shape == (0,)
    with pytest.raises(vg.VoxgaussError, match="4 columns, but 3"):
        gmm.log_likelihood(np.ones((5, 4)))


def test_frames_times_components_above_2_to_the_31():
    gmm = reference.random_model(2048, 1, spread=300)
    period = gmm.sample(1031).astype(np.float32)
    x = np.tile(period, (1020, 1))
    assert len(x) * 2048 > 2**31
    expected = reference.log_likelihood(gmm, period)
    np.testing.assert_allclose(gmm.log_likelihood(x)[-1031:], expected, atol=1e-3)
    assert gmm.stats(x).counts.sum() == pytest.approx(len(x), rel=1e-5)
