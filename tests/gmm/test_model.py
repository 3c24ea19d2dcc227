import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg

from reference import mixtures as reference


@given(components=st.integers(1, 9), dims=st.integers(1, 9), full=st.booleans())
def test_copies_are_exact(tmp_path, components, dims, full):
    x = reference.random_model(components, dims).sample(200)
    gmm = vg.GMM.fit(x, components, "full" if full else "diag", max_iter=2)
    gmm.save(tmp_path / "model")
    for twin in (
        vg.GMM.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(gmm)),
        copy.deepcopy(gmm),
    ):
        assert twin.convergence == gmm.convergence
        np.testing.assert_array_equal(twin.log_likelihood(x), gmm.log_likelihood(x))


def test_a_model_cannot_be_changed():
    means = np.zeros((1, 2))
    gmm = vg.GMM([1], means, [[1, 1]])
    means += 5
    assert not gmm.means.any()
    with pytest.raises(ValueError, match="read-only"):
        gmm.means[0] = 1
    with pytest.raises(AttributeError):
        gmm.means = means


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"weights": [0.5, 0.6]}, "sum to 1"),
        ({"weights": [1.5, -0.5]}, "negative"),
        ({"weights": [1]}, "1 weights for 2"),
        ({"means": [[0, np.inf], [0, 0]]}, "NaN or infinity"),
        ({"covariances": [[1, 0], [1, 1]]}, "positive"),
        ({"covariances": [1, 1]}, "shape"),
        ({"covariances": [[[1, 2], [2, 1]]] * 2}, "positive definite"),
        ({"covariances": [[[1, 0.5], [0, 1]]] * 2}, "symmetric"),
    ],
)
def test_bad_parameters_are_named(changes, cause):
    good = {"weights": [0.5, 0.5], "means": np.zeros((2, 2)), "covariances": np.ones((2, 2))}
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.GMM(**{**good, **changes})


def test_merged_density_is_the_weighted_sum():
    one, other = reference.random_model(2, 3), reference.random_model(5, 3, seed=1)
    x = one.sample(30)
    expected = np.logaddexp(
        np.log(0.2) + one.log_likelihood(x), np.log(0.8) + other.log_likelihood(x)
    )
    np.testing.assert_allclose(
        vg.GMM.merge([one, other], [0.2, 0.8]).log_likelihood(x), expected, atol=1e-5
    )


@pytest.mark.parametrize("full", [False, True])
def test_projection_describes_projected_samples(full):
    gmm = reference.random_model(1, 4, full)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 2)))[0]
    y, projected = gmm.sample(100_000) @ basis, gmm.project(basis)
    np.testing.assert_allclose(projected.means[0], y.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(projected.covariances[0], y.var(axis=0), rtol=0.02)
