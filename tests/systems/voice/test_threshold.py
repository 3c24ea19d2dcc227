import numpy as np
import pytest
from scipy import stats

from voxgauss.systems.voice.decision import REJECTED
from voxgauss.systems.voice.threshold import equal_error_threshold

NORMAL = stats.norm.ppf(np.linspace(0, 1, 2001)[1:-1])


def test_separated_scores_are_parted_in_the_middle():
    assert equal_error_threshold(np.array([3.0, 4]), np.array([REJECTED, 0, 1])) == 2


def test_two_normal_classes_meet_where_their_tails_are_equal():
    assert equal_error_threshold(3 + 2 * NORMAL, NORMAL) == pytest.approx(1, abs=0.01)


def test_rejections_by_gender_count_as_trials():
    nontargets = np.r_[NORMAL, np.full(len(NORMAL), REJECTED)]
    threshold = equal_error_threshold(2 + NORMAL, nontargets)
    assert stats.norm.cdf(threshold - 2) == pytest.approx(stats.norm.sf(threshold) / 2, abs=0.002)
