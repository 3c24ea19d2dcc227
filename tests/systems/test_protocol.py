"""What holds for every system."""

import functools
import pickle

import numpy as np
import pytest

import voxgauss as vg
from voxgauss.systems.registry import SYSTEMS

SMALL = {"gmm-ubm": {"components": 32}, "usm": {"components": 8}}
ON_OWN_FEATURES = [name for name in SYSTEMS if name != "usm"]


@pytest.fixture(scope="module")
def trained(voices):
    return functools.cache(lambda name: vg.train(name, voices.background, **SMALL.get(name, {})))


@pytest.fixture(params=SYSTEMS)
def system(request, trained):
    return trained(request.param)


@pytest.fixture(scope="module")
def takes(voices):
    return list(vg.read_corpus(voices.enroll).values())


@pytest.fixture(scope="module")
def tests(voices):
    return [paths[0] for paths in vg.read_corpus(voices.test).values()]


def own_corpus(speakers, seed, dims=12):
    """Each speaker's frames have their own mean and their own directions."""
    rng = np.random.default_rng(seed)
    voices = [(rng.normal(0, 0.5, dims), rng.normal(size=(dims, dims))) for _ in range(speakers)]
    return {
        f"s{i}": [vg.Features(rng.normal(size=(400, dims)) @ mix / 3 + mean) for _ in range(3)]
        for i, (mean, mix) in enumerate(voices)
    }


def test_the_same_speaker_scores_higher(system, takes, tests):
    scores = system.score(system.enroll_each(takes), tests)
    same = np.eye(6, dtype=bool)
    assert scores.shape == (6, 6) and scores.dtype == np.float64 and np.isfinite(scores).all()
    assert np.median(scores[same]) > np.median(scores[~same])


def test_a_path_its_samples_and_its_features_score_the_same(system, takes, tests):
    forms = [tests[0], str(tests[0]), vg.read_audio(tests[0]), system.features(tests[0])]
    scores = system.score([system.enroll(takes[0])], forms)
    np.testing.assert_allclose(scores, scores[0, 0], atol=1e-6)


def test_a_trial_scores_the_same_alone_and_in_a_batch(system, takes, tests):
    models = system.enroll_each(takes * 4)
    batch = system.score(models, tests, among=models[:6])
    for row, column in [(0, 0), (1, 4), (23, 5)]:
        alone = system.score([models[row]], [tests[column]], among=models[:6])
        assert alone[0, 0] == pytest.approx(batch[row, column], abs=1e-4)


def test_saved_and_pickled_copies_give_the_same_scores(system, takes, tests, tmp_path):
    model = system.enroll(takes[0])
    system.save(tmp_path / "system.npz")
    model.save(tmp_path / "model.npz")
    expected = system.score(model, tests)
    loaded = vg.load(tmp_path / "system.npz"), vg.SpeakerModel.load(tmp_path / "model.npz")
    for copy, model_copy in loaded, pickle.loads(pickle.dumps((system, model))):
        np.testing.assert_array_equal(copy.score(model_copy, tests), expected)


def test_any_thread_count_trains_the_same_system(system, voices, takes, tests):
    with vg.threads(3):
        again = vg.train(system.name, voices.background, **SMALL.get(system.name, {}))
        scores = again.score(again.enroll_each(takes), tests)
    assert again.fingerprint == system.fingerprint
    with vg.threads(1):
        np.testing.assert_array_equal(system.score(system.enroll_each(takes), tests), scores)


def test_adding_speech_is_like_enrolling_it_all_at_once(system, takes, tests):
    at_once = system.enroll(takes[0])
    in_turn = system.enroll(takes[0][1:], onto=system.enroll(takes[0][0]))
    assert in_turn.speech_seconds == pytest.approx(at_once.speech_seconds)
    expected, found = system.score([at_once, in_turn], tests)
    if system.name in ("gmm-ubm", "clafic", "2d-clafic"):  # whose statistics add
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert abs(found[0] - expected[0]) < 0.1 * np.ptp(expected)
    assert np.corrcoef(found, expected)[0, 1] > 0.95


def test_gain_does_not_change_a_score(system, takes, tests):
    samples, rate = vg.read_audio(tests[0])
    louder = [(samples * gain, rate) for gain in (1, 1e-3, 32768)]
    scores = system.score(system.enroll(takes[0]), louder)
    np.testing.assert_allclose(scores, scores[0, 0], atol=0.05)


def test_one_word_gets_a_score(system, takes, tests):
    samples, rate = vg.read_audio(tests[0])
    start = np.flatnonzero(vg.detect_speech(samples, rate))[0] * rate // 100
    word = samples[max(start - 800, 0) : start + rate // 3]
    assert np.isfinite(system.score(system.enroll(takes[0]), [(word, rate)])).all()


@pytest.mark.parametrize("sound", ["silence", "noise", "hum", "nothing"])
def test_no_speech_is_never_scored(system, takes, sound):
    samples = {
        "silence": np.zeros(48000),
        "noise": np.random.default_rng(0).normal(0, 0.05, 48000),
        "hum": np.sin(np.arange(48000) * 2 * np.pi * 50 / 16000),
        "nothing": np.zeros(0),
    }[sound]
    with pytest.raises(vg.NoSpeechError):
        system.enroll([(samples, 16000)])
    with pytest.raises(vg.NoSpeechError):
        system.score(system.enroll(takes[0]), [(samples, 16000)])


def test_nobody_or_nothing_gives_an_empty_table(system, takes, tests):
    assert system.score([], tests).shape == (0, 6)
    assert system.score([system.enroll(takes[0])], []).shape == (1, 0)
    with pytest.raises(vg.VoxgaussError, match="at least one recording"):
        system.enroll([])


def test_another_systems_model_or_features_are_refused(trained, takes, tests):
    one, other = trained("gmm-ubm"), trained("gmm")
    with pytest.raises(vg.VoxgaussError, match="another background model"):
        one.score([other.enroll(takes[0])], tests)
    for features in other.features(tests[0]), vg.Features(np.ones((50, 72))):
        with pytest.raises(vg.VoxgaussError, match="these features come from"):
            one.enroll([features])


@pytest.mark.parametrize("name", ON_OWN_FEATURES)
def test_your_own_features(name, tests):
    settings = SMALL.get(name, {"dims": 4} if "clafic" in name else {})
    system = vg.train(name, own_corpus(20, seed=0), **settings)
    people = own_corpus(5, seed=1).values()
    models = system.enroll_each([parts[:2] for parts in people])
    scores = system.score(models, [parts[2] for parts in people])
    assert scores.argmax(axis=0).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(vg.VoxgaussError, match="trained on your own features"):
        system.score(models, tests)
    with pytest.raises(vg.VoxgaussError, match="11 columns, but 12"):
        system.enroll([vg.Features(np.ones((99, 11)))])


def test_every_bad_background_file_is_listed_unless_skipped(takes, tmp_path):
    bad = [tmp_path / "a.wav", tmp_path / "b.wav"]
    for path in bad:
        path.write_text("not audio")
    corpus = {f"s{i}": [*paths, *bad[i : i + 1]] for i, paths in enumerate(takes)}
    with pytest.raises(vg.VoxgaussError, match=r"(?s)2 recordings.*a\.wav.*b\.wav"):
        vg.train("gmm", corpus)
    assert vg.train("gmm", corpus, skip_bad=True).name == "gmm"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimms": 3}, "unknown setting 'dimms'; there are: .*dims"),
        ({"dims": 0}, "dims must be at least 1"),
        ({"dims": 21}, "at most 20"),
        ({"dims": 2.5}, "whole number"),
        ({"mean": "median"}, "pooled, matrix"),
        ({"drop_silence": "perhaps"}, "drop_silence must be one of"),
        ({"tol": "nan"}, "finite"),
    ],
)
def test_a_bad_setting_is_named(voices, settings, message):
    with pytest.raises(vg.VoxgaussError, match=message):
        vg.train("p2d-clafic", voices.enroll, **settings)


def test_settings_may_be_text(voices):
    settings = vg.train("clafic", voices.enroll, dims="4", drop_silence="No", norm="None").settings
    assert (settings.dims, settings.drop_silence, settings.norm) == (4, False, "none")
