import csv

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.audio import resample
from voxgauss.systems.voice import gender_training
from voxgauss.systems.voice.gender import Gender, Voice
from voxgauss.systems.voice.gender_training import learn_gender, pieces_of


def synthetic_voices(count, seed):
    corpus = synthetic.corpus(count, 1, 3.0, seed)
    return [(name[0], Voice.of(*takes[0])) for name, takes in corpus.items()]


def report(name, genders, labels):
    """Print and return the share that is wrong."""
    wrong = np.array([g.likelier for g in genders]) != labels
    sure = np.array([g.sure for g in genders])
    print(
        f"{name}: {wrong.sum()} of {len(wrong)} wrong ({wrong.mean():.1%}), "
        f"{(~sure).mean():.1%} unsure, {(wrong & sure).mean():.1%} sure and wrong"
    )
    return wrong.mean()


@pytest.mark.parametrize(
    ("odds", "label", "likelier", "confidence"),
    [(19, "f", "f", 0.95), (4, "unsure", "f", 0.8), (1 / 99, "m", "m", 0.99)],
)
def test_odds_give_the_label_and_the_confidence(odds, label, likelier, confidence):
    gender = Gender(np.log(odds))
    assert (gender.label, gender.likelier) == (label, likelier)
    assert gender.confidence == pytest.approx(confidence)


@pytest.mark.parametrize("teachers", [0, 6, 20])
def test_labels_teach_a_model_and_pitch_stands_in_for_too_few(teachers):
    taught = synthetic_voices(20, 5)[:teachers]
    model = learn_gender([(label, pieces_of(voice)) for label, voice in taught])
    assert bool(model.arrays) == (teachers == 20)
    assert all(model(voice).likelier == label for label, voice in synthetic_voices(10, 6))


def test_the_ridge_and_its_left_out_predictions_match_scikit_learn():
    rng = np.random.default_rng(0)
    x, y, runs = rng.normal(size=(9, 20)), rng.normal(size=9), np.repeat([0, 1, 2], [2, 3, 4])
    weights, left_out = gender_training._ridge(x, y, [2, 3, 4])
    ridge = Ridge(0.25, fit_intercept=False)
    np.testing.assert_allclose(weights, ridge.fit(x, y).coef_)
    for run in range(3):
        expected = ridge.fit(x[runs != run], y[runs != run]).predict(x[runs == run])
        np.testing.assert_allclose(left_out[runs == run], expected)


@pytest.fixture(scope="module")
def people(shared):
    with open(shared / "speech/speakers.tsv") as file:
        return {row["speaker"]: row for row in csv.DictReader(file, delimiter="\t")}


def test_cross_validation_on_adult_readers(shared):
    """Five folds, drawn four times: one speaker is 0.4%, and a few lie on the boundary."""
    corpus = vg.read_corpus(shared / "speech/background")
    voices = {who: [Voice.of(*vg.read_audio(r)) for r in own[:5]] for who, own in corpus.items()}
    pieces = {who: [p for v in own for p in pieces_of(v)][:5] for who, own in voices.items()}
    readers = [who for who in corpus if who.startswith("ls")]
    labels = [corpus.genders[who] for who in readers]
    assert len(readers) == 251

    def over_all_speech(model, who):
        odds, frames = zip(*((model(v).log_odds, len(v.timbre)) for v in voices[who]), strict=True)
        return Gender(np.average(odds, weights=frames))

    def error(order):
        judges = {}
        for unseen in (order[fold::5] for fold in range(5)):
            teachers = [(corpus.genders[who], pieces[who]) for who in order if who not in unseen]
            judges |= dict.fromkeys(unseen, learn_gender(teachers))
        return report("cross-validated", [over_all_speech(judges[w], w) for w in readers], labels)

    by_pitch = [over_all_speech(learn_gender([]), who) for who in readers]
    assert report("by pitch alone", by_pitch, labels) < 0.08
    shuffled = (np.random.default_rng(seed).permutation(list(corpus)) for seed in range(3))
    assert np.mean([error(list(order)) for order in (corpus, *shuffled)]) <= 0.02


def _first(samples, seconds):
    start = 160 * vg.detect_speech(samples, 16000).argmax()
    return samples[start : start + round(16000 * seconds)], 16000


@pytest.mark.parametrize(
    ("name", "form", "most"),
    [
        ("5 s", lambda x: (x, 16000), 0.02),
        ("8 kHz", lambda x: (resample(x, 16000, 8000), 8000), 0.02),
        ("2 s", lambda x: _first(x, 2), 0.05),
        ("0.5 s", lambda x: _first(x, 0.5), 0.12),
    ],
)
def test_the_shipped_models_on_other_readers(shared, people, name, form, most):
    corpus = vg.read_corpus(shared / "speech/libri20/test")
    clips = [(who, vg.read_audio(r)[0]) for who, own in corpus.items() for r in own[:8]]
    genders = [vg.describe_voice(form(samples)).gender for _, samples in clips]
    assert report(name, genders, [people[who]["gender"] for who, _ in clips]) <= most


def test_the_shipped_model_on_adult_learners(shared, people):
    """Four have a pitch far on the other side of their label, so no judge of voices gets 2%."""
    corpus = vg.read_corpus(shared / "speech/ocean138/test")
    adults = [who for who in corpus if int(people[who]["age"]) >= 18]
    odds = [[vg.describe_voice(r).gender.log_odds for r in corpus[who][:4]] for who in adults]
    genders = [Gender(mean) for mean in np.mean(odds, axis=1)]
    assert report("learners", genders, [people[who]["gender"] for who in adults]) < 0.09
