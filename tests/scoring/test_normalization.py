import numpy as np
import pytest

import voxgauss as vg

RNG = np.random.default_rng(0)
SCORES, OF_MODELS, OF_TESTS = (RNG.normal(size=shape) for shape in [(3, 4), (3, 9), (9, 4)])


def by_hand(top):
    z, t = np.empty((2, 3, 4))
    for (model, test), score in np.ndenumerate(SCORES):
        for out, cohort in [(z, OF_MODELS[model]), (t, OF_TESTS[:, test])]:
            best = sorted(cohort)[-top:]
            out[model, test] = (score - np.mean(best)) / np.std(best)
    return z, t


def test_each_norm_follows_its_equation():
    z, t = by_hand(9)
    np.testing.assert_allclose(vg.z_norm(SCORES, OF_MODELS), z)
    np.testing.assert_allclose(vg.t_norm(SCORES, OF_TESTS), t)
    np.testing.assert_allclose(vg.s_norm(SCORES, OF_MODELS, OF_TESTS), (z + t) / 2)
    np.testing.assert_allclose(vg.as_norm(SCORES, OF_MODELS, OF_TESTS), (z + t) / 2)
    np.testing.assert_allclose(vg.as_norm(SCORES, OF_MODELS, OF_TESTS, 4), sum(by_hand(4)) / 2)


def test_a_cohort_with_no_spread_gives_finite_scores():
    assert np.isfinite(vg.z_norm(SCORES, np.ones((3, 5)))).all()


@pytest.mark.parametrize(
    ("cohort", "cause"),
    [
        (OF_MODELS.T, "3 models, but"),
        (OF_MODELS[:, :1], "at least 2"),
        (OF_MODELS[0], "2-D"),
        (OF_MODELS * np.nan, "NaN"),
        (OF_MODELS * 1e300, "infinity"),
    ],
)
def test_a_bad_cohort(cohort, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.z_norm(SCORES, cohort)
