import numpy as np
import pytest

import voxgauss as vg
from voxgauss.scoring.nuisance import Nuisance
from voxgauss.scoring.quantized import Quantized, Scattered, combine, products

SHAPES = [(1, 1, 1), (3, 2, 15), (4, 3, 64), (5, 4, 65), (65, 7, 4097), (129, 5, 130), (300, 1, 33)]


def matrix(rows, width, seed=0):
    return Quantized.of(np.random.default_rng(seed).standard_normal((rows, width), np.float32))


def exact(quantized):
    return quantized.values * quantized.scales[:, None].astype(float)


def test_a_value_errs_by_half_a_step_at_most():
    vectors = np.random.default_rng(0).standard_normal((5, 300), np.float32)
    vectors *= np.float32([[1], [1e-20], [1e20], [0], [-3]])
    error = np.abs(exact(Quantized.of(vectors)) - vectors).max(axis=1)
    assert (error <= np.abs(vectors).max(axis=1) / 253).all()


@pytest.mark.parametrize(("n", "m", "width"), SHAPES)
def test_products_are_exact(each_isa, n, m, width):
    rows, columns = matrix(n, width), matrix(m, width, 1)
    found = products(rows, columns)
    np.testing.assert_allclose(found, exact(rows) @ exact(columns).T, rtol=0, atol=1e-10)
    scattered = Scattered([row.copy() for row in rows.values], rows.scales)
    np.testing.assert_array_equal(products(scattered, columns), found)


def test_products_do_not_overflow(each_isa):
    ones = Quantized.of(np.ones((1, 200_000), np.float32))
    assert products(ones, ones).item() == pytest.approx(200_000)


def test_a_row_of_another_width_is_refused():
    with pytest.raises(vg.VoxgaussError, match="9 values, not 10"):
        products(matrix(2, 9), matrix(1, 10))


@pytest.mark.parametrize(("n", "m", "width"), SHAPES)
def test_a_combination_is_the_same_alone_or_in_a_batch(each_isa, n, m, width):
    rows, weights = matrix(n, width), np.random.default_rng(1).standard_normal((m, n))
    found = combine(weights, rows)
    np.testing.assert_allclose(found, weights @ exact(rows), atol=1e-4)
    np.testing.assert_array_equal(combine(weights[-1:], rows), found[-1:])


def test_threads_change_no_bit():
    rows, columns = matrix(700, 3000), matrix(200, 3000, 1)
    results = []
    for count in (1, 3):
        with vg.threads(count):
            along = products(rows, columns)
            results.append((along.tobytes(), combine(along.T, rows).tobytes()))
    assert results[0] == results[1]


def test_nuisance_directions_agree_with_the_svd():
    rng = np.random.default_rng(0)
    deviations = np.r_[40, 20, 10, 5, np.ones(196)]
    residuals = rng.normal(0, deviations, (2000, 200)) @ np.linalg.qr(rng.random((200, 200)))[0]
    _, singular, axes = np.linalg.svd(residuals, full_matrices=False)
    nuisance = Nuisance.fit(Quantized.of(residuals.astype(np.float32)), 4, rng)
    kept = np.linalg.norm(nuisance.remove(axes[:6].astype(np.float32)), axis=1)
    np.testing.assert_allclose(kept, np.r_[(singular[3] / singular[:4]) ** 1.5, 1, 1], atol=0.02)


def test_residuals_of_zero_remove_nothing():
    nuisance = Nuisance.fit(Quantized.of(np.zeros((3, 8), np.float32)), 4, np.random.default_rng(0))
    np.testing.assert_array_equal(nuisance.remove(np.ones((1, 8), np.float32)), 1)
