import pickle

import numpy as np
import pytest
from scipy.special import softmax

import voxgauss as vg
from voxgauss.gmm.supervector import Supervectors


def posteriors(model, frames):
    y = (frames - model.centre) / model.scale
    return y, softmax(-0.5 * ((y[:, None] - model.centroids) ** 2).sum(axis=2), axis=1)


def from_the_equations(model, frames):
    y, g = posteriors(model, frames)
    n = g.sum(axis=0)[:, None]
    s = (g.T @ y - n * model.means) / model.deviations / (n + 2) ** 0.75
    energies = (s**2).sum(axis=1, keepdims=True)
    v = (s / (energies + 0.3 * energies.mean()) ** 0.35).T.ravel()
    return v / np.linalg.norm(v)


def frames(n, dims, seed=0):
    return np.random.default_rng(seed).gamma(2, np.arange(1, dims + 1), (n, dims))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "dims", "components"), [(1, 1, 1), (47, 3, 5), (48, 4, 16), (49, 17, 65), (300, 60, 33)]
)
def test_vectors_follow_the_equations(each_isa, n, dims, components, dtype):
    model = Supervectors.fit(frames(1500, dims), components, 0.7, 0)
    x = frames(n, dims, 1).astype(dtype)
    np.testing.assert_allclose(model([x], 1)[0], from_the_equations(model, x), atol=2e-5)


def test_the_background_itself_moves_no_mean():
    x = frames(2000, 5)
    model = Supervectors.fit(x, 8, 0.7, 0)
    y, g = posteriors(model, x)
    np.testing.assert_allclose(g.T @ y / g.sum(axis=0)[:, None], model.means, atol=1e-4)


def test_units_and_offsets_change_nothing_with_full_whitening():
    x, test, scale = frames(2000, 4), frames(100, 4, 1), np.array([1e-6, 1, 64, 1e6])
    moved = Supervectors.fit((x + 1e6) * scale, 8, 1, 0)([(test + 1e6) * scale], 1)
    np.testing.assert_allclose(moved, Supervectors.fit(x, 8, 1, 0)([test], 1), atol=1e-3)


def test_identical_frames_far_frames_and_pickles():
    model = pickle.loads(pickle.dumps(Supervectors.fit(np.ones((50, 3)), 4, 1, 0)))
    assert np.isfinite(model([np.ones((5, 3)), np.full((5, 3), 1e4)], 2)).all()
    with pytest.raises(vg.VoxgaussError, match="too large"):
        model([np.full((5, 3), 1e164)], 1)
