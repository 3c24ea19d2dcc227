import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import voxgauss as vg
from voxgauss.systems.voice import families
from voxgauss.systems.voice.vectors import voice_vectors

from reference import usm as reference

SPREAD = np.array([50.0, 150, 400, 300, 350])
seeds = st.integers(0, 2**32)


def test_algorithm_1_is_k_means_on_scaled_vectors(speech):
    vectors = voice_vectors(*speech, vg.detect_speech(*speech))
    centroids = families.two_centroids(vectors, SPREAD) / SPREAD
    scaled = vectors / SPREAD
    settled = KMeans(2, init=centroids).fit(scaled)
    np.testing.assert_allclose(centroids, settled.cluster_centers_, atol=0.05)
    assert settled.inertia_ < 1.05 * KMeans(2, n_init=10, random_state=0).fit(scaled).inertia_


@given(seeds)
def test_algorithm_1_finds_two_registers_that_a_wide_f4_would_hide(seed):
    rng = np.random.default_rng(seed)
    high, low = (
        rng.normal([f0, 500, 1500, 2500, 3600], [5, 20, 50, 50, 200], (60, 5)) for f0 in (260, 110)
    )
    found = families.two_centroids(np.vstack([high, low]), SPREAD)
    np.testing.assert_allclose(found, [low.mean(axis=0), high.mean(axis=0)], rtol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 2, 30])
def test_algorithm_1_without_variety(count):
    found = families.two_centroids(np.tile(SPREAD, (count, 1)), SPREAD)
    np.testing.assert_allclose(found, [SPREAD if count else SPREAD * np.nan] * 2)


@given(seeds, st.integers(2, 12), st.integers(2, 4))
def test_algorithm_2_joins_each_speaker_to_the_nearest(monkeypatch, seed, count, size):
    monkeypatch.setattr(families, "_SPEAKERS_AT_ONCE", 5)
    centroids = dict(enumerate(np.random.default_rng(seed).normal(8, 1, (count, 2, 5))))
    founded = reference.founded_families(centroids, size)
    found = families.form_families(centroids, size)
    assert found.keys() == centroids.keys()
    for who, own in found.items():
        assert set(own[0]) == founded[who]
        expected = {family for family in founded.values() if who in family}
        assert len(own) == len(expected) and set(map(frozenset, own)) == expected


def test_a_speaker_without_voiced_speech_joins_no_family():
    centroids = {"ana": np.ones((2, 5)), "whisper": np.full((2, 5), np.nan)}
    assert families.form_families(centroids, 2) == {}
    assert set(families.form_families(centroids | {"eve": np.eye(2, 5)}, 2)) == {"ana", "eve"}


@given(seeds)
def test_a_familys_centroids_and_their_distance_from_a_test(seed):
    rng = np.random.default_rng(seed)
    members, test = rng.normal(8, 1, (2, 2, 5)), rng.normal(8, 1, (20, 5))
    centres = families.family_centroids(members)
    np.testing.assert_allclose(centres, reference.two_means(*members)[1])
    found = families.distortions(centres[None], [test, test[:0]])
    np.testing.assert_allclose(found, [[reference.distortion(centres, test), 0]])
