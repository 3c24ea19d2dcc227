import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.systems.registry import SYSTEMS

RATE = 16000
NOT_SPEECH = {
    "silence": np.zeros(4 * RATE),
    "white noise": np.random.default_rng(0).normal(0, 0.1, 4 * RATE),
    "hum": sum(np.sin(2 * np.pi * 50 * k * np.arange(4 * RATE) / RATE) / k for k in range(1, 9))
    / 4,
    "tone": np.sin(2 * np.pi * 440 * np.arange(4 * RATE) / RATE),
}


def test_the_speaker_is_accepted_and_others_are_not(verifier, people):
    claimed, *others = people
    decision = verifier.verify(claimed, people[claimed][3])
    assert decision
    assert decision.accepted is True
    assert decision.score >= decision.threshold
    assert 2 < decision.speech_seconds <= 4
    assert decision.llr is None
    assert not any(verifier.verify(claimed, people[other][3]) for other in others)


def test_identify_ranks_everyone_and_knows_no_stranger(verifier, people):
    names = list(people)
    found = verifier.identify(people[names[1]][3])
    assert found.speaker == names[1] == found.ranking[0][0]
    assert [score for _, score in found.ranking] == sorted(dict(found.ranking).values())[::-1]
    claim = verifier.verify(names[1], people[names[1]][3])
    assert found.score == claim.score
    assert found.threshold > claim.threshold
    assert [verifier.identify(people[name][3]).speaker for name in names[5:]] == [None] * 3


def test_a_large_search_finds_what_each_claim_does(path, small_system):
    crowd = synthetic.corpus(100, 2, 3.0, seed=3)
    verifier = vg.Verifier(path, small_system)
    for name, takes in crowd.items():
        verifier.enroll(name, [takes[0]] * 2)
    test = small_system.features(next(iter(crowd.values()))[1])
    claims = sorted(((verifier.verify(name, test).score, name) for name in crowd), reverse=True)
    assert verifier.identify(test, top=3).ranking == [(name, score) for score, name in claims[:3]]


def test_one_person_may_be_enrolled_under_several_names(path, small_system, people):
    takes, verifier = list(people.values())[2], vg.Verifier(path, small_system)
    for name in "abc":
        verifier.enroll(name, takes[:3])
    assert all(verifier.verify(name, takes[3]) for name in "abc")


def test_a_lower_false_accept_rate_is_stricter(verifier, people):
    name = verifier.speakers[0]
    thresholds = [
        vg.Verifier(verifier.path, false_accept_rate=rate).verify(name, people[name][3]).threshold
        for rate in (0.1, None, 1e-3, 1e-9)
    ]
    assert (np.diff(thresholds) > 0).all()


@pytest.mark.parametrize("rate", [0, 1, 5, -0.1, float("nan"), "1%"])
def test_a_rate_is_a_fraction(path, rate):
    with pytest.raises(vg.VoxgaussError, match="false-accept rate"):
        vg.Verifier(path, false_accept_rate=rate)


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_system_serves(path, voices, people, name):
    settings = {"components": 16} if name in ("default", "gmm-ubm", "usm") else {}
    vg.train(name, voices.background, **settings).save(path.with_suffix(".npz"))
    enrolled = list(people)[:5]
    for speaker in enrolled:
        vg.Verifier(path, path.with_suffix(".npz")).enroll(speaker, people[speaker][:2])
        vg.Verifier(path).enroll(speaker, people[speaker][2], add=True)
    verifier = vg.Verifier(path)
    claims = [[verifier.verify(who, people[other][3]) for other in people] for who in enrolled]
    own = np.eye(5, 8, dtype=bool)
    scores, accepted = np.vectorize(lambda d: (d.score, d.accepted))(claims)
    assert np.median(scores[own]) > np.median(scores[~own])
    assert accepted[~own].mean() < 0.1
    assert len(verifier.identify(people[enrolled[0]][3]).ranking) == 5


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_what_is_not_speech_gets_no_score(verifier, kind):
    sound, before = (NOT_SPEECH[kind], RATE), verifier.speakers
    with pytest.raises(vg.NoSpeechError):
        verifier.enroll("noise", sound)
    with pytest.raises(vg.NoSpeechError):
        verifier.verify(before[0], sound)
    with pytest.raises(vg.NoSpeechError):
        verifier.identify(sound)
    assert verifier.speakers == before


def test_too_little_speech_is_counted_over_a_call(verifier, people):
    name = verifier.speakers[0]
    samples, _ = people[name][3]
    with pytest.raises(vg.VoxgaussError, match=r"[01]\.\d\d s of speech found.* needs 2 s"):
        verifier.enroll("brief", (samples[:24000], RATE))
    with pytest.raises(vg.VoxgaussError, match=r"0\.\d\d s of speech found.* needs 0\.5 s"):
        verifier.verify(name, (samples[:6400], RATE))
    assert verifier.enroll("brief", [(samples[:24000], RATE)] * 3) >= 2


def test_threads_and_pickles_decide_alike(verifier, people):
    name = verifier.speakers[0]
    expected = verifier.verify(name, people[name][3])
    with ThreadPoolExecutor(4) as pool:
        copies = [verifier, pickle.loads(pickle.dumps(verifier))] * 4
        assert set(pool.map(lambda v: v.verify(name, people[name][3]), copies)) == {expected}


def test_verifying_loads_no_scipy(verifier, people, tmp_path):
    name = verifier.speakers[0]
    synthetic.write_wav(tmp_path / "a.wav", *people[name][3])
    script = (
        "import sys; from voxgauss import cli; "
        "assert cli.run(sys.argv[1:]) == 0 and 'scipy' not in sys.modules"
    )
    command = ["verify", verifier.path, name, tmp_path / "a.wav"]
    subprocess.run([sys.executable, "-c", script, *command], check=True, capture_output=True)
