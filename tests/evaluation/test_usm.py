import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.evaluation.usm import Cell, Enrolment, study_usm

SYSTEMS = {
    "merged UBM": {"ubm": "merged"},
    "UBM by gender": {"family": "none"},
    "USM": {},
    "one USM a gender": {"family": "gender"},
    "family prior": {"prior": "family", "usm_rule": False},
    "family prior and USM": {"prior": "family"},
}


@pytest.fixture(scope="module")
def corpora():
    """Background, enrolment and test speech, so short that every system makes errors."""
    enroll = synthetic.corpus(10, 1, 3.0, seed=2)
    for takes in enroll.values():
        samples, rate = takes[0]
        takes[0] = samples[160 * vg.detect_speech(samples, rate).argmax() :], rate
    test = synthetic.corpus(10, 4, 0.6, seed=2, first_take=1)
    return synthetic.corpus(10, 1, 3.0, seed=1), enroll, test


@pytest.fixture(scope="module")
def study(corpora):
    return study_usm(*corpora, components=[4, 2], seconds=[1, 60], snr_db=8)


@pytest.mark.parametrize(("norm", "seconds"), [("none", 60), ("t", 1)])
@pytest.mark.parametrize("name", SYSTEMS)
def test_each_cell_is_what_evaluate_gives(corpora, study, name, norm, seconds):
    background, enroll, test = corpora
    cut = {who: (takes[0][0][: seconds * 16000], 16000) for who, takes in enroll.items()}
    settings = {**SYSTEMS[name], "components": 4, "norm": norm, "held_out": 0}
    expected = vg.evaluate("usm", cut, test, background=background, settings=settings).eer
    assert expected > 0
    assert study.eers[Cell(Enrolment(seconds), name, norm == "t", 4)] == pytest.approx(expected)


def test_the_table_is_whole_and_noise_hurts(study):
    assert len(study.eers) == len(SYSTEMS) * 2 * 2 * 3  # T-norm, sizes, enrolments
    assert (study.speakers, study.targets, study.nontargets) == (10, 40, 360)
    clean, noisy = (
        np.mean([eer for cell, eer in study.eers.items() if cell.enrolment == enrolment])
        for enrolment in (Enrolment(60), Enrolment(60, 8))
    )
    assert noisy > clean


def test_gender_errors_are_counted_against_the_labels(corpora):
    background, enroll, test = corpora
    labelled = vg.read_corpus(test, {"f2-000": "f", "m2-001": "f"})
    gender = study_usm(background, enroll, labelled, components=[1], seconds=[2]).gender
    assert (gender.labelled, gender.wrong) == (8, 4)


def test_the_backgrounds_list_may_label_the_test_speakers(corpora, tmp_path):
    background, enroll, test = corpora
    synthetic.write_corpus(tmp_path / "background", background)
    (tmp_path / "spk2gender").write_text("f1-000 f\nf2-000 f\n")
    study = study_usm(tmp_path / "background", enroll, test, components=[1], seconds=[2])
    assert study.gender.labelled == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"components": [0]}, "components must be at least 1"),
        ({"seconds": [0.1]}, "seconds must be at least 0.5"),
        ({"seconds": []}, "at least one"),
        ({"settings": {"norm": "t"}}, "sets norm itself"),
    ],
)
def test_bad_arguments_are_refused(corpora, arguments, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        study_usm(*corpora, **arguments)
