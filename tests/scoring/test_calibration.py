import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg
from voxgauss.scoring.calibration import fit_calibration, threshold_for_false_accepts


@given(st.lists(st.integers(0, 30), min_size=20, max_size=200), st.floats(0.05, 0.95))
def test_the_threshold_is_the_lowest_that_holds_the_rate(scores, rate):
    scores, threshold = np.array(scores), threshold_for_false_accepts(scores, rate)
    assert np.mean(scores >= threshold) <= rate + 1e-9
    assert np.mean(scores >= np.nextafter(threshold, -np.inf)) > rate


def test_too_few_scores_for_the_rate():
    with pytest.raises(vg.VoxgaussError, match="at least 100 non-target scores; there are 99"):
        threshold_for_false_accepts(np.arange(99), 0.01)


@pytest.mark.parametrize(("gain", "shift"), [(1, 0), (1e-6, 0), (50, 1e6)])
def test_gaussian_classes_give_their_true_likelihood_ratio(gain, shift):
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(3, 1, 20_000), rng.normal(0, 1, 80_000)
    calibration = fit_calibration(gain * targets + shift, gain * nontargets + shift)
    points = np.array([0, 1.5, 3])
    np.testing.assert_allclose(calibration(gain * points + shift), 3 * points - 4.5, atol=0.1)


def test_claims_rejected_by_rule_do_not_bend_the_line():
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(3, 1, 2000), rng.normal(0, 1, 8000)
    calibration = fit_calibration(np.r_[targets, -1e6], np.r_[nontargets, [-1e6] * 9000])
    assert calibration.scale == pytest.approx(3, rel=0.15)


def test_classes_that_do_not_overlap_or_do_not_differ():
    apart = fit_calibration([2, 3], [0, 1])
    assert 0 < apart.scale < 10
    assert apart(1.5) == pytest.approx(0, abs=1e-6)
    assert fit_calibration([1, 1], [1, 1])(1) == pytest.approx(0, abs=1e-6)
