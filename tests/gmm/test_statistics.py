import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg

from reference import mixtures as reference


def check(gmm, x, weights=None):
    stats = gmm.stats(x, weights)
    weights = np.ones(len(x)) if weights is None else weights
    expected = reference.moments(gmm, x, weights)
    for found, wanted in zip((stats.counts, stats.first, stats.second), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4 * max(np.abs(wanted).max(), 1))
    assert stats.log_likelihood == pytest.approx(weights @ reference.log_likelihood(gmm, x), 1e-5)
    np.testing.assert_array_equal(gmm.stats(x, weights, second=False).counts, stats.counts)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_both_sides_of_each_lane_tile_and_block(each_isa, full, dtype):
    shapes = [(n, 5, k) for n in (1, 15, 16, 17, 64, 65, 511, 512, 513, 1025) for k in (1, 5)]
    shapes += [(70, dims, 3) for dims in (1, 4, 8, 9, 16, 17, 24, 32, 33, 40, 41, 64, 65, 80, 97)]
    for n, dims, components in shapes:
        gmm = reference.random_model(components, dims, full, spread=2 / np.sqrt(dims))
        check(gmm, gmm.sample(n).astype(dtype))


@pytest.mark.parametrize("spread", [0.05, 0.7])
def test_screened_mixtures(each_isa, spread):
    gmm = reference.random_model(201, 39, spread=spread)
    check(gmm, gmm.sample(600).astype(np.float32))


@pytest.mark.parametrize("full", [False, True])
def test_whole_weights_equal_repeated_rows(each_isa, full):
    gmm = reference.random_model(4, 6, full)
    x, weights = gmm.sample(601), np.random.default_rng(0).integers(0, 4, 601)
    check(gmm, x, weights)
    repeated = gmm.stats(np.repeat(x, weights, axis=0))
    np.testing.assert_allclose(gmm.stats(x, weights).moments, repeated.moments, 1e-4, 1e-3)


@given(cuts=st.lists(st.integers(0, 700), max_size=5), full=st.booleans())
def test_statistics_add(each_isa, cuts, full):
    gmm = reference.random_model(5, 3, full)
    x = gmm.sample(700)
    whole, added = gmm.stats(x), sum(gmm.stats(part) for part in np.split(x, sorted(cuts)))
    np.testing.assert_allclose(added.moments, whole.moments, 1e-5, 1e-3)
    assert (added.n_frames, added.log_likelihood) == pytest.approx((700, whole.log_likelihood))


def test_lists_and_files_read_as_one_array(tmp_path):
    gmm = reference.random_model(3, 60)
    x = gmm.sample(40000).astype(np.float32)
    parts = np.split(x, [0, 1, 16384, 20000])
    np.save(tmp_path / "last.npy", parts[-1])
    joined = gmm.stats([*parts[:-1], tmp_path / "last.npy"])
    np.testing.assert_array_equal(joined.moments, gmm.stats(x).moments)


def test_statistics_of_another_model_are_refused():
    one, other = reference.random_model(2, 3), reference.random_model(2, 3, seed=1)
    x = one.sample(9)
    for call in (lambda s: s + one.stats(x), one.update, one.adapt):
        with pytest.raises(vg.VoxgaussError, match="another model"):
            call(other.stats(x))


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, 1], "2 values for 3"), ([1, -1, 1], "negative"), ([1, np.nan, 1], "NaN")],
)
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        reference.random_model(2, 3).stats(np.ones((3, 3)), weights)
