import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.systems.voice.decision import REJECTED
from voxgauss.systems.voice.settings import UsmSettings

from reference import usm as reference

SMALL = {"components": 8, "iterations": 5}


@pytest.fixture(scope="module")
def data():
    """Features, which every variant shares. Speakers are women and men in turn."""

    def features(*shape, seed):
        corpus = synthetic.corpus(*shape, seed=seed)
        return {name: list(map(UsmSettings().features, own)) for name, own in corpus.items()}

    clients = features(10, 3, 2.5, seed=3)
    return SimpleNamespace(
        background=features(24, 2, 4.0, seed=1),
        enroll={name: own[:2] for name, own in clients.items()},
        tests={name: own[2] for name, own in clients.items()},
    )


@pytest.fixture(scope="module")
def system(data):
    return variant(data)


def variant(data, **settings):
    return vg.train("usm", data.background, **SMALL, **settings)


def enrolled(system, data):
    return {name: system.enroll(own) for name, own in data.enroll.items()}


def all_scores(system, data):
    models = enrolled(system, data)
    return system.score(models, list(data.tests.values()), among=models)


def speech_of(data, names):
    return np.vstack([part.frames for name in names for part in data.enroll[name]])


def by_the_paper(system, data, claim, talker, denominator=None):
    """Return the client's and the USM's ratio, and the USM's members. A name tells its gender."""
    ubm, test, spread = system.worlds[claim[0]].ubm, data.tests[talker], system.arrays["spread"]
    centroids = {
        name: model.arrays["centroids"] / spread
        for name, model in enrolled(system, data).items()
        if name[0] == claim[0]
    }
    founded, vectors = reference.founded_families(centroids), test.extras["vectors"] / spread

    def distance(family):
        return reference.distortion(reference.two_means(*map(centroids.get, family))[1], vectors)

    if system.settings.family == "gender":
        own = nearest = set(centroids)
    else:
        own, nearest = (
            founded[claim],
            min((f for f in founded.values() if claim in f), key=distance),
        )
    prior = None
    if system.settings.prior == "family":
        prior = reference.adapted_means(ubm, speech_of(data, own))
    client = reference.adapted_means(ubm, speech_of(data, [claim]), prior)
    usm = reference.adapted_means(ubm, speech_of(data, nearest))
    world = reference.log_likelihood(system.worlds[denominator or claim[0]].ubm, test.frames)
    ratios = (reference.log_likelihood(ubm, test.frames, means) - world for means in (client, usm))
    return *ratios, nearest


def test_the_front_end_is_the_papers(system):
    samples = synthetic.utterance(synthetic.voice(0))
    frames = vg.add_deltas(vg.mfcc(samples, 16000, 13))[vg.detect_speech(samples, 16000)]
    found = system.features((samples, 16000)).frames
    assert found.shape[1] == 39
    np.testing.assert_allclose(found, frames - frames.mean(axis=0), atol=1e-3)


@pytest.mark.parametrize(
    "settings", [{}, {"gender_check": False}, {"prior": "family"}, {"family": "gender"}], ids=str
)
def test_decisions_follow_equations_1_to_6(data, settings):
    system = variant(data, **settings)
    models, scores, causes = enrolled(system, data), all_scores(system, data), set()
    assert all(system.gender(model).likelier == name[0] for name, model in models.items())
    for row, claim in list(enumerate(models))[:4]:
        for column, (talker, test) in enumerate(data.tests.items()):
            decision = system.decide(models[claim], test, models)
            causes.add(decision.decided_by)
            assert decision.score == pytest.approx(scores[row, column], abs=1e-4)
            assert decision.gender.label in (talker[0], "unsure")
            assert decision.ubm == (talker[0] if decision.gender.sure else claim[0])
            assert bool(decision) == decision.accepted == (decision.score >= system.threshold)
            clear = decision.gender.sure and system.gender(models[claim]).sure
            if claim[0] != talker[0] and clear and system.settings.gender_check:
                assert (decision.score, decision.decided_by) == (REJECTED, "gender")
                continue
            client, usm, family = by_the_paper(system, data, claim, talker, decision.ubm)
            assert decision.score == pytest.approx(max(client, usm), abs=1e-3)
            assert decision.decided_by == ("client" if client > usm else "family")
            assert {claim, *decision.relatives} == family
    assert causes - {"gender"} == {"client", "family"}
    assert ("gender" in causes) == system.settings.gender_check


@pytest.mark.parametrize("settings", [{"family": "none"}, {"usm_rule": False}, {"family_size": 1}])
def test_without_the_usm_a_score_is_the_clients_ratio(system, data, settings):
    alone = system.score(enrolled(system, data), list(data.tests.values()))
    np.testing.assert_allclose(all_scores(variant(data, **settings), data), alone, atol=1e-4)
    claim = next(iter(data.tests))
    assert alone[0, 0] == pytest.approx(by_the_paper(system, data, claim, claim)[0], abs=1e-3)


def test_the_reference_system_merges_both_ubms(system, data):
    merged, (claim, talker) = variant(data, ubm="merged"), list(data.tests)[:2]
    ubm, x = merged.worlds["merged"].ubm, data.tests[talker].frames
    np.testing.assert_allclose(ubm.means, np.vstack([w.ubm.means for w in system.worlds.values()]))
    means = reference.adapted_means(ubm, speech_of(data, [claim]))
    expected = reference.log_likelihood(ubm, x, means) - reference.log_likelihood(ubm, x)
    models = enrolled(merged, data)
    decision = merged.decide(models[claim], data.tests[talker], models)
    assert decision.score == pytest.approx(expected, abs=1e-3)
    assert (decision.decided_by, decision.ubm, decision.relatives) == ("client", "merged", ())


def test_t_norm_standardises_by_the_background_speakers_of_that_gender(system, data):
    plain, normed = (variant(data, held_out=0, norm=norm) for norm in ("none", "t"))
    women = [plain.enroll(own) for name, own in data.background.items() if name[0] == "f"]
    cohort = plain.score(women, list(data.tests.values())[::2])
    expected = vg.t_norm(all_scores(plain, data)[::2, ::2], cohort)
    np.testing.assert_allclose(all_scores(normed, data)[::2, ::2], expected, atol=1e-3)


def test_a_client_alone_in_their_gender_has_no_family(system, data):
    woman, man, _, other_man = list(enrolled(system, data).values())[:4]
    tests = list(data.tests.values())
    assert system.decide(woman, tests[0], [woman, man, other_man]).relatives == ()
    assert system.decide(man, tests[1], [woman, man, other_man]).relatives == (2,)


@pytest.mark.parametrize("settings", [{}, {"norm": "t", "prior": "family", "family_size": 3}])
def test_a_score_is_the_same_alone_in_a_batch_and_in_any_order_of_the_roster(data, settings):
    system = variant(data, **settings)
    models, tests = list(enrolled(system, data).values()), list(data.tests.values())[:4]
    for roster in models, models[3:]:
        together = system.score(models, tests, roster)
        copies = pickle.loads(pickle.dumps(roster[::-1]))
        alone = [[system.score([model], [x], copies).item() for x in tests] for model in models]
        np.testing.assert_allclose(alone, together, atol=1e-4)


def test_added_speech_gives_the_model_of_all_of_it(system, data):
    first, second = next(iter(data.enroll.values()))
    added = system.enroll(second, onto=system.enroll(first))
    for name, array in system.enroll([first, second]).arrays.items():
        np.testing.assert_allclose(added.arrays[name], array, rtol=1e-4, atol=1e-3)


def test_a_result_tells_which_values_lie_in_the_clients_intervals(system, data):
    own = next(iter(data.enroll.values()))
    model = system.enroll(own)
    assert system.decide(model, own[0]).within_intervals
    by_a_man = system.decide(model, list(data.tests.values())[1])
    assert list(by_a_man.inside) == ["F0", "F1", "F2", "F3", "F4"]
    assert not by_a_man.inside["F0"] and not by_a_man.within_intervals


def test_held_out_speakers_train_nothing(data):
    """With 4 held out, they are the first and the seventh of each gender."""
    names = list(data.background)
    rest = {name: data.background[name] for name in names[2:12] + names[14:]}
    kept, without = variant(data, held_out=4), vg.train("usm", rest, held_out=0, **SMALL)
    np.testing.assert_array_equal(kept.worlds["m"].ubm.means, without.worlds["m"].ubm.means)


def test_labels_decide_who_trains_which_ubm(system, data):
    swapped = {name: "m" if name[0] == "f" else "f" for name in data.background}
    relabelled = vg.train("usm", vg.read_corpus(data.background, swapped), **SMALL)
    np.testing.assert_allclose(relabelled.worlds["f"].ubm.means, system.worlds["m"].ubm.means)


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("chosen", [slice(1), slice(2), slice(5), slice(0, 10, 2), slice(None)])
def test_any_background_gives_a_system_that_tells_speakers_apart(data, chosen, labelled):
    speakers = dict(list(data.background.items())[chosen])
    corpus = vg.read_corpus(speakers, {name: name[0] for name in speakers} if labelled else None)
    result = vg.evaluate("usm", data.enroll, data.tests, background=corpus, settings=SMALL)
    assert np.isfinite(result.trials.scores).all()
    assert result.eer < 0.35


def test_too_few_speakers_set_no_threshold(data):
    system = vg.train("usm", dict(list(data.background.items())[:4]), **SMALL)
    name, test = next(iter(data.tests.items()))
    model = system.enroll(data.enroll[name])
    with pytest.raises(vg.VoxgaussError, match="no threshold"):
        system.decide(model, test)
    assert system.decide(model, test, threshold=-10)
    assert not system.decide(model, test, threshold=100)


@pytest.mark.parametrize("norm", ["none", "t"])
def test_one_word_and_a_whisper_enrol_and_score(data, norm):
    system, rng = variant(data, norm=norm), np.random.default_rng(0)
    word = synthetic.utterance(synthetic.voice(1, 3), 0.4)
    whisper = rng.standard_normal(16000) * (1.01 + np.sin(np.arange(16000) / 600))
    odd = system.features_of([(word, 16000), (whisper, 16000)])
    assert len(odd[1].extras["vectors"]) == 0 and not system.gender(odd[1]).sure
    models = [*enrolled(system, data).values(), *system.enroll_each(odd)]
    scores = system.score(models, odd, models)
    assert np.isfinite(scores).all()
    assert scores[-2:].diagonal().tolist() == scores.max(axis=0).tolist()
    assert not system.decide(models[-1], odd[1], models).within_intervals


def test_a_saved_system_scores_the_same_on_any_number_of_threads(system, data, tmp_path):
    system.save(tmp_path / "usm.npz")
    with vg.threads(1):
        alone = all_scores(vg.load(tmp_path / "usm.npz"), data)
    with vg.threads(3):
        np.testing.assert_array_equal(all_scores(system, data), alone)


def test_a_verifier_uses_the_families_of_its_speakers(system, data, tmp_path):
    expected, (woman, man) = all_scores(system, data), list(data.tests)[:2]
    with vg.Verifier(tmp_path / "usm.db", system) as verifier:
        for name, own in data.enroll.items():
            verifier.enroll(name, own)
        scores = [verifier.verify(woman, test).score for test in data.tests.values()]
        np.testing.assert_allclose(scores, expected[0], atol=1e-4)
        assert not verifier.verify(woman, data.tests[man])
        assert verifier.identify(data.tests[man]).ranking[0][0] == man


def test_what_cannot_work_is_refused(data):
    with pytest.raises(vg.VoxgaussError, match="prior=family needs families"):
        variant(data, prior="family", ubm="merged")
    with pytest.raises(vg.VoxgaussError, match="cannot use your own features"):
        vg.train("usm", {"ana": vg.Features(np.eye(40))})
    with pytest.raises(vg.VoxgaussError, match="T-norm needs 2"):
        vg.train("usm", dict(list(data.background.items())[:1]), norm="t", **SMALL)


def test_the_defaults_on_real_speech(shared):
    speech = shared / "speech"
    folders = speech / "libri20/enroll", speech / "libri20/test"
    result = vg.evaluate("usm", *folders, background=speech / "background")
    scores, target = result.trials.labelled_scores()
    accepted = scores >= result.system.threshold
    misses, false_accepts = 1 - accepted[target].mean(), accepted[~target].mean()
    print(f"EER {result.eer:.1%}; {misses:.1%} misses, {false_accepts:.1%} false accepts")
    assert result.eer < 0.12
    assert max(misses, false_accepts) < 0.2
