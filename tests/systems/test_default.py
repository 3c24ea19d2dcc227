import pickle
import tracemalloc

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.audio import resample
from voxgauss.systems.default.streams import Stream

SMALL = {"components": 16, "directions": 16}


@pytest.fixture(scope="module")
def system(voices):
    return vg.train("default", voices.background, **SMALL)


@pytest.fixture(scope="module")
def people():
    return list(synthetic.corpus(6, 4, 3.0, seed=2).values())


@pytest.fixture(scope="module")
def models(system, people):
    return system.enroll_each(takes[:3] for takes in people)


@pytest.fixture(scope="module")
def tests(people):
    return [takes[3] for takes in people]


def recognised(scores):
    return np.mean(scores.argmax(axis=0) == np.arange(len(scores)))


@pytest.mark.parametrize(("n", "dims", "deltas"), [(1, 1, 0), (2, 17, 1), (50, 20, 2), (9, 32, 1)])
def test_a_stream_is_its_columns_less_their_mean_with_derivatives(each_isa, n, dims, deltas):
    features = np.random.default_rng(0).normal(3, 1, (n, dims + 5)).astype(np.float32)
    static = features[:, 2 : 2 + dims]
    removed = np.r_[1, np.full(dims - 1, 0.75)] * static.mean(axis=0)
    found = Stream(slice(2, 2 + dims), deltas, 0.25, 1, 1).frames(features)
    np.testing.assert_allclose(found, vg.add_deltas(static - removed, deltas), atol=1e-5)


def test_scores_are_adaptive_s_norm_of_the_embeddings(system, people, tests):
    enrolment = [takes[0] for takes in people]
    speakers, vectors = system.embed(enrolment), system.embed(tests)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    cohort = system.arrays["cohort"] * system.arrays["cohort_scales"][:, None]
    raw, top = speakers @ vectors.T, len(cohort) // 3

    def expected(of_speakers, of_tests):
        a, b = np.sort(of_speakers)[:, -top:], np.sort(of_tests)[:, -top:]
        return ((raw.T - a.mean(1)) / a.std(1)).T / 2 + (raw - b.mean(1)) / b.std(1) / 2

    models = system.enroll_each(enrolment)
    alone = expected(speakers @ cohort.T, vectors @ cohort.T)
    np.testing.assert_allclose(system.score(models, tests), alone, atol=0.05)
    others = speakers @ speakers.T - 2 * np.eye(6)
    joined = expected(np.c_[speakers @ cohort.T, others], np.c_[vectors @ cohort.T, raw.T])
    np.testing.assert_allclose(system.score(models, tests, models), joined, atol=0.05)


@pytest.mark.parametrize("roster", [False, True])
def test_a_trial_scores_the_same_alone_or_in_a_batch(system, models, tests, roster):
    among = models if roster else None
    alone = [[system.score(model, test, among).item() for test in tests] for model in models]
    np.testing.assert_allclose(system.score(models, tests * 3, among)[:, 12:], alone, atol=1e-9)


def test_threads_change_no_bit(voices, system, models, tests):
    for count in (1, 3):
        with vg.threads(count):
            again = vg.train("default", voices.background, **SMALL)
            assert again.to_bytes() == system.to_bytes()
            assert (again.score(models, tests * 5)[:, :6] == system.score(models, tests)).all()


def test_saved_and_pickled_systems_score_alike(system, models, tests, tmp_path):
    scores = system.score(models, tests)
    assert recognised(scores) == 1
    system.save(tmp_path / "system.npz")
    for copy in (vg.load(tmp_path / "system.npz"), pickle.loads(pickle.dumps(system))):
        np.testing.assert_array_equal(copy.score(models, system.features_of(tests)), scores)


def test_added_speech_counts_as_if_enrolled_at_once(system, people, models, tests):
    added = system.enroll(people[0][1:3], onto=system.enroll(people[0][0]))
    np.testing.assert_allclose(*system.score([added, models[0]], tests), atol=0.05)


@pytest.mark.parametrize("gain", [1e-4, 32768])
def test_gain_changes_nothing(system, models, tests, gain):
    samples, rate = tests[0]
    scores = system.score(models, [(samples, rate), (samples * gain, rate)])
    np.testing.assert_allclose(*scores.T, atol=0.02)


def test_digital_silence_and_resampling_hardly_move_a_voice(speech):
    samples, rate = speech
    forms = [
        speech,
        (np.pad(samples, 2 * rate), rate),
        (np.insert(samples, 3 * rate, np.zeros(rate)), rate),
        (resample(samples, rate, 44100), 44100),
    ]
    vectors = vg.load().embed(forms)
    assert (vectors[1:] @ vectors[0] > 0.9).all()


def test_one_word_is_scored(system, models, tests):
    words = [(samples[:6000], rate) for samples, rate in tests]
    scores = system.score(models, words)
    assert np.diag(scores).mean() > scores.mean()


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_other_rates(rate):
    background = synthetic.corpus(10, 2, 3.0, seed=1, rate=rate)
    system = vg.train("default", background, sample_rate=rate, **SMALL)
    people = synthetic.corpus(4, 4, 3.0, seed=2, rate=rate).values()
    models = system.enroll_each(takes[:3] for takes in people)
    assert recognised(system.score(models, [takes[3] for takes in people])) == 1


@pytest.mark.parametrize(("speakers", "seconds"), [(2, 0.6), (3, 4.0)])
def test_tiny_corpora_train(people, tests, speakers, seconds):
    system = vg.train("default", synthetic.corpus(speakers, 1, seconds, seed=1))
    scores = system.score(system.enroll_each(takes[:3] for takes in people), tests)
    assert np.diag(scores).mean() > scores.mean()


def test_one_speaker_is_too_few():
    with pytest.raises(vg.VoxgaussError, match="2 background speakers"):
        vg.train("default", synthetic.corpus(1, 2))


def test_precomputed_features_train_as_audio_without_copies(system, voices):
    corpus = vg.read_corpus(voices.background)
    features = {name: system.features_of(paths) for name, paths in corpus.items()}
    trained = [vg.train("default", one, copies=0, **SMALL) for one in (corpus, features)]
    assert trained[0].fingerprint == trained[1].fingerprint


def test_own_features(voices, people):
    def own(samples, rate):
        return vg.Features(vg.lpcc(samples, rate)[vg.detect_speech(samples, rate, 30)] + 1e3)

    corpus = vg.read_corpus(voices.background).items()
    system = vg.train(
        "default", {s: [own(*vg.read_audio(p)) for p in paths] for s, paths in corpus}
    )
    models = system.enroll_each([own(*take) for take in takes[:3]] for takes in people)
    assert recognised(system.score(models, [own(*takes[3]) for takes in people])) > 0.8


def test_training_memory_stops_growing():
    rng = np.random.default_rng(0)
    takes = [vg.Features(rng.standard_normal((500, 8), np.float32)) for _ in range(12)]

    def peak(speakers):
        tracemalloc.start()
        vg.train("default", {f"s{i}": takes[i % 9 : i % 9 + 3] for i in range(speakers)})
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return held

    assert peak(2400) < 1.25 * peak(600)


def test_the_shipped_systems_are_small_and_named():
    wideband, telephone = vg.load("wideband"), vg.load("telephone")
    assert (wideband.settings.sample_rate, telephone.settings.sample_rate) == (16000, 8000)
    assert len(wideband.to_bytes()) + len(telephone.to_bytes()) < 20e6


@pytest.fixture(scope="module")
def trained_on_real_speech(shared):
    return vg.train("default", shared / "speech/background")


@pytest.mark.parametrize(("corpus", "limit"), [("ocean138", 0.015), ("libri20", 0.022)])
def test_error_on_real_speech(shared, trained_on_real_speech, corpus, limit):
    folder = shared / "speech" / corpus
    for system in (trained_on_real_speech, "wideband"):
        assert vg.evaluate(system, folder / "enroll", folder / "test").eer <= limit


def test_the_telephone_system_on_real_speech(shared):
    folder = shared / "speech/libri20"
    assert vg.evaluate("telephone", folder / "enroll", folder / "test").eer <= 0.055
