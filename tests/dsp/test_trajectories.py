import numpy as np
import pytest
from scipy import signal, stats

import voxgauss as vg

SHAPES = [(1, 1), (2, 3), (5, 8), (40, 9), (33, 16), (70, 17), (1030, 5)]


@pytest.fixture(params=SHAPES, ids=str)
def x(request, each_isa):
    return np.random.default_rng(0).normal(3, 2, request.param).astype(np.float32)


def windows(x, size):
    size = min(size, len(x))
    starts = np.clip(np.arange(len(x)) - size // 2, 0, len(x) - size)
    return np.array([x[start : start + size] for start in starts], np.float64)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_deltas_are_regression_slopes(x, width):
    def slope(c):
        return signal.savgol_filter(c, 2 * width + 1, 1, deriv=1, axis=0, mode="nearest")

    expected = np.hstack([x, slope(x), slope(slope(x))])
    np.testing.assert_allclose(vg.add_deltas(x, 2, width), expected, atol=1e-5)


@pytest.mark.parametrize("window", [None, 1, 4, 31])
@pytest.mark.parametrize("variance", [False, True])
def test_normalize(x, window, variance):
    near = windows(x, window or len(x))
    deviation = near.std(axis=1) if variance and near.shape[1] > 1 else 1
    expected = (x - near.mean(axis=1)) / deviation
    np.testing.assert_allclose(vg.normalize(x, variance, window), expected, atol=1e-5)


@pytest.mark.parametrize("window", [1, 8, 301])
def test_warp_maps_ranks_to_normal_quantiles(x, window):
    x = x.round(1)  # so that there are ties
    near = windows(x, window)
    rank = (near < x[:, None]).sum(axis=1) + ((near == x[:, None]).sum(axis=1) + 1) / 2
    expected = stats.norm.ppf((rank - 0.5) / near.shape[1])
    np.testing.assert_allclose(vg.warp(x, window), expected, atol=1e-5)


def test_rasta(x):
    expected = signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], x - x[0], axis=0)
    np.testing.assert_allclose(vg.rasta(x), expected, atol=1e-4)


@pytest.mark.parametrize("function", [vg.normalize, vg.warp, vg.rasta])
def test_an_offset_changes_nothing(function):
    x = np.random.default_rng(0).normal(size=(200, 3))
    np.testing.assert_allclose(function(x + 1e6), function(x), atol=1e-4)


def test_deltas_of_offset_features():
    x = np.random.default_rng(0).normal(size=(200, 3))
    np.testing.assert_allclose(vg.add_deltas(x + 1e6)[:, 3:], vg.add_deltas(x)[:, 3:], atol=1e-5)


@pytest.mark.parametrize("window", [None, 9])
def test_a_constant_column_becomes_zero(each_isa, window):
    assert not vg.normalize(np.full((50, 2), 0.1, np.float32), True, window).any()


@pytest.mark.parametrize("function", [vg.add_deltas, vg.normalize, vg.warp, vg.rasta])
def test_no_frames_and_bad_frames(each_isa, function):
    assert len(function(np.empty((0, 4)))) == 0
    with pytest.raises(vg.VoxgaussError, match="NaN"):
        function([[1.0], [np.nan]])
    with pytest.raises(vg.VoxgaussError, match="2-D"):
        function([1.0, 2.0])
    for huge in np.float32([[3e38], [-3e38]]), [[1e200], [0.0]]:
        with pytest.raises(vg.VoxgaussError, match="too large"):
            function(huge)
