import numpy as np
import pytest
from scipy import stats

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.verifier.thresholds import first_threshold, fitted_threshold


@pytest.fixture(scope="module")
def labelled(small_system):
    """Fresh speech of the five who are enrolled, and of nineteen strangers."""
    corpus = synthetic.corpus(24, 4, 4.0, seed=2, first_take=6)
    return {name: small_system.features_of(takes) for name, takes in corpus.items()}


@pytest.mark.parametrize("rate", [0.2, 0.01, 1e-4, 1e-7])
def test_a_threshold_extends_an_exponential_tail(rate):
    scores = stats.expon.isf((np.arange(10_000) + 0.5) / 10_000)
    assert fitted_threshold(scores, rate) == pytest.approx(stats.expon.isf(rate), rel=0.02)


def test_the_first_threshold_follows_the_others_and_eases_with_their_number():
    rng = np.random.default_rng(0)
    background = rng.standard_normal(10_000)
    alike = [first_threshold(background, np.zeros(n), 0.01) for n in (0, 4, 60)]
    assert alike[0] > alike[1] > alike[2] > stats.norm.isf(0.01)
    assert first_threshold(background, np.full(4, 5.0), 0.01) > 5 + stats.norm.isf(0.01)
    assert first_threshold(background, np.r_[np.zeros(4), -1000, -1000], 0.01) == alike[1]


def test_the_report_is_what_decisions_then_do(verifier, labelled):
    report = verifier.calibrate(labelled, 0.05)
    assert (report.targets, report.nontargets) == (5 * 4, (24 - 1) * 5 * 4)
    reopened = vg.Verifier(verifier.path)
    decisions = [
        (reopened.verify(name, take), name == speaker)
        for name in reopened.speakers
        for speaker, takes in labelled.items()
        for take in takes
    ]
    assert {decision.threshold for decision, _ in decisions} == {report.threshold}
    assert report.false_accepts == pytest.approx(0.05, abs=0.003)
    assert np.mean([d.accepted for d, own in decisions if not own]) == pytest.approx(0.05, abs=0.02)
    assert np.mean([not d for d, own in decisions if own]) == report.false_rejects
    llrs = [[d.llr for d, own in decisions if own == wanted] for wanted in (True, False)]
    assert vg.metrics.cllr(*llrs) == pytest.approx(report.cllr, abs=0.05)
    assert report.cllr < 0.5


def test_later_enrolments_do_not_move_calibrated_scores(verifier, labelled):
    verifier.calibrate(labelled)
    name, gone = verifier.speakers[:2]
    before = verifier.verify(name, labelled[name][0])
    for newcomer in list(labelled)[5:]:
        verifier.enroll(newcomer, labelled[newcomer])
    assert verifier.verify(name, labelled[name][0]) == before
    verifier.remove(gone)
    assert verifier.verify(name, labelled[name][0]).score == pytest.approx(before.score, abs=1)
    with open(verifier.path, "rb") as file:
        assert gone.encode() not in file.read()


def test_enrolment_recordings_are_no_targets(verifier, people):
    assert verifier.calibrate(people).targets == 5 * 3


def test_strangers_alone_can_calibrate(verifier, labelled):
    report = verifier.calibrate(dict(list(labelled.items())[5:]))
    assert (report.targets, report.nontargets) == (19 * 2, 19 * 4 * 5)


def test_a_useless_corpus_changes_nothing(verifier, path, labelled):
    before, names = path.read_bytes(), verifier.speakers
    with pytest.raises(vg.VoxgaussError, match="5 target and 20 non-target"):
        verifier.calibrate({names[0]: labelled[names[0]]})
    with pytest.raises(vg.VoxgaussError, match="equal error rate"):
        verifier.calibrate({name: labelled[names[i - 1]] for i, name in enumerate(names)})
    assert path.read_bytes() == before
