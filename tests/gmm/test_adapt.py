import numpy as np
import pytest

from reference import mixtures as reference


@pytest.mark.parametrize("full", [False, True])
def test_reynolds_equations(each_isa, full):
    ubm = reference.random_model(6, 4, full)
    x = reference.random_model(6, 4, seed=1).sample(300)
    shares = reference.posteriors(ubm, x)
    n = shares.sum(axis=0)
    a = n / (n + 16)

    def square(rows):
        return rows[:, :, None] * rows[:, None] if full else rows**2

    def blend(own, prior):
        return (a * own.T + (1 - a) * prior.T).T

    means = blend(shares.T @ x / n[:, None], ubm.means)
    second = np.tensordot((shares / n).T, square(x), 1)
    covariances = blend(second, ubm.covariances + square(ubm.means)) - square(means)
    weights = blend(n / len(x), ubm.weights)

    plain, everything = ubm.adapt(x), ubm.adapt(x, weights=True, variances=True)
    np.testing.assert_allclose(plain.means, means, atol=1e-5)
    np.testing.assert_array_equal(plain.covariances, ubm.covariances)
    np.testing.assert_array_equal(plain.weights, ubm.weights)
    np.testing.assert_allclose(everything.covariances, covariances, atol=1e-4)
    np.testing.assert_allclose(everything.weights, weights / weights.sum(), atol=1e-6)


@pytest.mark.parametrize("relevance", [0, 16])
def test_no_data_returns_the_ubm(relevance):
    ubm = reference.random_model(3, 2)
    same = ubm.adapt(np.empty((0, 2)), relevance, weights=True, variances=True)
    for name, values in ubm.arrays().items():
        np.testing.assert_allclose(getattr(same, name), values)


def test_statistics_serve_in_place_of_frames():
    ubm = reference.random_model(3, 2)
    x = ubm.sample(90)
    added = ubm.adapt(ubm.stats(x[:40]) + ubm.stats(x[40:]))
    np.testing.assert_allclose(added.means, ubm.adapt(x).means, atol=1e-6)
