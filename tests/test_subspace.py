import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD

import voxgauss as vg

RNG = np.random.default_rng(0)
MIXING = RNG.normal(size=(6, 6))
UTTERANCES = [RNG.normal(1, 1, (n, 6)) @ MIXING for n in (50, 80, 65)]


def assert_same_axes(basis, rows):
    np.testing.assert_allclose(np.abs(rows @ basis), np.eye(len(rows)), atol=1e-8)


def test_pooled_mean_is_pca():
    basis = vg.Subspace.fit(UTTERANCES, 3).basis
    assert_same_axes(basis, PCA(3).fit(np.vstack(UTTERANCES)).components_)
    assert (basis.max(axis=0) > -basis.min(axis=0)).all()


def test_no_mean_is_clafic():
    rows = TruncatedSVD(3, algorithm="arpack").fit(np.vstack(UTTERANCES)).components_
    assert_same_axes(vg.Subspace.fit(UTTERANCES, 3, mean=None).basis, rows)


def test_mean_matrix_is_the_papers_equation():
    matrices = [x[:50].T for x in UTTERANCES]
    mean = sum(matrices) / 3
    phi = sum((x - mean) @ (x - mean).T for x in matrices) / 3
    assert_same_axes(vg.Subspace.fit(UTTERANCES, 3, mean="matrix").basis, np.linalg.svd(phi)[2][:3])


def test_projection_removes_no_mean():
    subspace = vg.Subspace.fit(UTTERANCES, 2)
    projected = subspace.project(UTTERANCES[0])
    assert projected.dtype == np.float32
    np.testing.assert_allclose(projected, UTTERANCES[0] @ subspace.basis, atol=1e-5)


def test_an_offset_leaves_the_axes():
    moved = vg.Subspace.fit([x + 1e6 for x in UTTERANCES], 3)
    np.testing.assert_allclose(moved.basis, vg.Subspace.fit(UTTERANCES, 3).basis, atol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((UTTERANCES, 7), "at most 6"),
        (([], 1), "at least one frame"),
        (([np.ones((3, 2)), np.ones((3, 4))], 1), "columns"),
        (([np.full((3, 2), np.nan)], 1), "NaN"),
        ((UTTERANCES[:1], 2, "matrix"), "two utterances"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.Subspace.fit(*arguments)
