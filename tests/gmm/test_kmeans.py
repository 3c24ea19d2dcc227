import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import voxgauss as vg

from reference import mixtures as reference


def inertia(x, centroids):
    return cdist(x, centroids, "sqeuclidean").min(axis=1).sum()


def test_lloyd_matches_scikit_learn(each_isa):
    x = reference.random_model(7, 9, spread=3).sample(1500)
    peer = KMeans(7, init=x[:7], n_init=1, max_iter=20, tol=0).fit(x)
    centroids, labels = vg.kmeans(x, 7, init=x[:7], max_iter=20, tol=0)
    assert np.mean(labels == peer.labels_) > 0.995
    assert inertia(x, centroids) == pytest.approx(peer.inertia_, rel=1e-4)


@pytest.mark.parametrize("n", [1, 5, 15, 16, 17, 64, 65, 513])
@pytest.mark.parametrize(("dims", "count"), [(1, 1), (3, 4), (9, 5), (17, 9)])
def test_the_result_is_a_fixed_point(each_isa, n, dims, count):
    x, count = np.random.default_rng(n).normal(size=(n, dims)).astype(np.float32), min(count, n)
    centroids, labels = vg.kmeans(x, count, tol=0)
    np.testing.assert_array_equal(labels, cdist(x, centroids).argmin(axis=1))
    np.testing.assert_allclose(
        centroids, [x[labels == k].mean(axis=0) for k in range(count)], atol=1e-5
    )


def test_seeding_is_as_good_as_scikit_learns():
    x = reference.random_model(30, 8, spread=3).sample(3000)
    ours = np.mean([inertia(x, vg.kmeans(x, 30, seed)[0]) for seed in range(8)])
    theirs = np.mean([KMeans(30, n_init=1, random_state=seed).fit(x).inertia_ for seed in range(8)])
    assert ours < 1.03 * theirs


def test_tight_clusters_far_from_each_other(each_isa):
    centres = np.array([[0, 0], [0, 1], [1e6, 0], [1e6, 1]])
    x = np.repeat(centres, 50, axis=0) + np.random.default_rng(0).normal(0, 0.01, (200, 2))
    assert cdist(centres, vg.kmeans(x, 4)[0]).min(axis=1).max() < 0.01


def test_frames_of_no_weight_are_ignored(each_isa):
    centroids, _ = vg.kmeans([[0.0], [3.0], [10.0], [999.0]], 2, sample_weight=[2, 1, 1, 0])
    np.testing.assert_allclose(np.sort(centroids[:, 0]), [1, 10], atol=1e-4)


def test_fewer_distinct_rows_than_clusters(each_isa):
    centroids, labels = vg.kmeans(np.ones((40, 2)), 3)
    np.testing.assert_array_equal(centroids[labels], 1)
