import tracemalloc

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from llreval.bayes_error_rate import default_error_rate, fast_Bayes_error_rate
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from scipy.special import logit, ndtr

import voxgauss as vg
from voxgauss.scoring import metrics

ALL = [getattr(metrics, name) for name in metrics.__all__]
tied_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=40)


def agrees_with_llreval(targets, nontargets):
    scores = np.r_[targets, nontargets].astype(float)
    pav = PAV(scores, np.repeat([1, 0], [len(targets), len(nontargets)]))
    hull = ROCCH(pav)
    assert metrics.eer(targets, nontargets) == pytest.approx(hull.EER(), abs=1e-6)
    assert metrics.min_cllr(targets, nontargets) == pytest.approx(min_cllr(pav), abs=1e-9)
    assert metrics.cllr(targets, nontargets) == pytest.approx(
        cllr(*np.split(scores, [len(targets)]))
    )
    for prior in (0.01, 0.5, 0.9):
        expected = hull.Bayes_error_rate(logit(prior)) / default_error_rate(logit(prior))
        assert metrics.min_dcf(targets, nontargets, prior) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([0, 0], [0, 0], (0.5, 1.0, 1.0)),
        ([1, 3], [0, 2], (0.25, 1.1476365770, 0.5)),
        ([2, 3], [0, 1], (0.0, 0.7869628168, 0.0)),
    ],
)
def test_known_values(targets, nontargets, expected):
    found = [f(targets, nontargets) for f in (metrics.eer, metrics.cllr, metrics.min_cllr)]
    assert found == pytest.approx(expected, abs=1e-10)
    assert {type(value) for value in found} == {float}


@given(tied_scores, tied_scores)
def test_ties_and_tiny_classes_against_llreval(targets, nontargets):
    agrees_with_llreval(targets, nontargets)


@pytest.mark.parametrize(
    "sizes", [(1, 900), (900, 1), (127, 500), (128, 128), (129, 50), (9000, 7000)]
)
@pytest.mark.parametrize("gap", [-1, 0, 2, 12])
@pytest.mark.parametrize("decimals", [0, 8])
def test_sizes_around_a_block_against_llreval(sizes, gap, decimals):
    rng = np.random.default_rng(sum(sizes))
    targets, nontargets = rng.normal(gap, 1.5, sizes[0]), rng.normal(0, 1, sizes[1])
    agrees_with_llreval(targets.round(decimals), nontargets.round(decimals))


def test_actual_dcf_against_llreval():
    rng = np.random.default_rng(0)
    scores, labels = np.r_[rng.normal(3, 3, 500), rng.normal(-3, 3, 900)], np.arange(1400) < 500
    log_odds = np.array([logit(0.01) + np.log(10)])
    expected = fast_Bayes_error_rate(scores, labels.astype(int), log_odds) / default_error_rate(
        log_odds
    )
    assert metrics.act_dcf(scores[:500], scores[500:], 0.01, 10, 1) == pytest.approx(expected[0])


@given(tied_scores, tied_scores, st.floats(0.001, 0.999), st.floats(0.1, 10))
def test_min_dcf_is_the_least_over_all_thresholds(targets, nontargets, prior, c_miss):
    p_fa, p_miss, _ = metrics.det(targets, nontargets)
    costs = (prior * c_miss * p_miss + (1 - prior) * p_fa) / min(prior * c_miss, 1 - prior)
    least = metrics.min_dcf(targets, nontargets, prior, c_miss)
    assert least == pytest.approx(costs.min())
    assert least <= min(1, metrics.act_dcf(targets, nontargets, prior, c_miss)) + 1e-12


@given(tied_scores, tied_scores)
def test_det_against_scikit_learn(targets, nontargets):
    labels = [1] * len(targets) + [0] * len(nontargets)
    curve = sklearn.metrics.roc_curve(labels, targets + nontargets, drop_intermediate=False)
    p_fa, p_miss, thresholds = metrics.det(targets, nontargets)
    np.testing.assert_allclose([p_fa, 1 - p_miss, thresholds], np.fliplr(curve), atol=1e-12)


def test_any_array_gives_the_same_and_is_not_written():
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(1, 1, 300).astype("f4"), rng.normal(0, 1, 600)
    nontargets.flags.writeable = False
    awkward = targets.astype(">f4")[::-1], nontargets.reshape(20, 30).T
    for metric in ALL:
        np.testing.assert_allclose(metric(*awkward), metric(targets.tolist(), nontargets))


def test_extreme_scores():
    with np.errstate(all="raise"):
        assert metrics.eer([1e308, 3], [-1e308, 2]) == 0
        assert metrics.cllr([1e4], [-1e308]) == 0
        assert metrics.cllr([-1e4], [1e4]) == pytest.approx(1e4 / np.log(2))


@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize("bad", [[], [np.nan], [1, np.inf], ["a"], None])
def test_bad_scores(metric, bad):
    for classes in ([bad, [0]], [[0], bad]):
        with pytest.raises(vg.VoxgaussError, match="target scores"):
            metric(*classes)


@pytest.mark.parametrize("costs", [(0, 1, 1), (1, 1, 1), (2, 1, 1), (0.5, 0, 1), (0.5, 1, np.nan)])
def test_bad_costs(costs):
    with pytest.raises(vg.VoxgaussError):
        metrics.min_dcf([1], [0], *costs)


def test_millions_of_scores_take_linear_memory():
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(3, 1, 500_000), rng.normal(0, 1, 3_000_000)
    tracemalloc.start()
    eer = metrics.eer(targets, nontargets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert eer == pytest.approx(ndtr(-1.5), abs=1e-3)
    assert peak < 1.2 * (targets.nbytes + nontargets.nbytes)
    for count in (1, 3):
        with vg.threads(count):
            assert metrics.eer(targets, nontargets) == eer
