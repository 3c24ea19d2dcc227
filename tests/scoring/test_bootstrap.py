import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import voxgauss as vg
from voxgauss.scoring import bootstrap
from voxgauss.scoring.bootstrap import eer_interval


def trials(speakers, each, spread, seed):
    """Return (scores, targets, claimed, actual), where speakers differ by `spread`."""
    rng = np.random.default_rng(seed)
    claimed, actual, _ = np.indices((speakers, speakers, each)).reshape(3, -1)
    targets = claimed == actual
    strengths = rng.normal(2.5, spread, speakers)
    return rng.normal(size=len(targets)) + targets * strengths[claimed], targets, claimed, actual


@given(st.integers(0, 1000), st.lists(st.integers(0, 3), min_size=5, max_size=5))
def test_weights_equal_repeated_trials(seed, draws):
    scores, targets, first, second = trials(5, 3, 2.0, seed)
    scores, draws = scores.round(), np.array(draws)
    thresholds = np.unique(scores[targets])
    indices = np.array([np.searchsorted(thresholds, scores, "right"), first, second], np.int32)
    found = bootstrap._compiled()(indices[0], targets, *indices[1:], draws * 1.0, len(thresholds))
    repeats = draws[first] * np.where(targets, 1, draws[second])
    classes = [np.repeat(scores[side], repeats[side]) for side in (targets, ~targets)]
    expected = vg.metrics.eer(*classes) if len(classes[1]) else np.nan
    assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_the_interval_covers_the_true_rate_where_speakers_differ():
    truth = ndtr(-2.5 / (1 + np.hypot(1, 1.0)))  # of N(2.5, 1 + 1) against N(0, 1)
    intervals = [eer_interval(*trials(30, 10, 1.0, seed), resamples=200) for seed in range(40)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.85
    assert np.mean(np.ptp(intervals, axis=1)) < 0.15


def test_names_or_numbers_and_any_thread_count_give_the_same():
    scores, targets, claimed, actual = trials(8, 4, 1.0, 0)
    with vg.threads(1):
        expected = eer_interval(scores, targets, claimed, actual, resamples=50)
    with vg.threads(3):
        names = claimed.astype(str), actual.astype(str)
        assert eer_interval(scores, targets, *names, resamples=50) == expected


def test_bad_trials():
    with pytest.raises(vg.VoxgaussError, match="one value for each trial"):
        eer_interval([1, 0], [True, False], [0, 0], [0])
    with pytest.raises(vg.VoxgaussError, match="no non-target scores"):
        eer_interval([1, 0], [True, True], [0, 1], [0, 1])


def test_without_numba(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(vg.VoxgaussError, match=r'pip install "\.\[report\]"'):
        bootstrap.require_numba()
