"""The false-accept rate holds where the background has nobody like the enrolled speakers."""

import numpy as np
import pytest

import voxgauss as vg


@pytest.fixture(scope="module")
def unlike(shared):
    """A system of LibriSpeech readers alone, and the features of ocean138."""
    background = vg.read_corpus(shared / "speech/background")
    system = vg.train("default", {s: takes for s, takes in background.items() if s[:2] != "so"})
    corpora = (vg.read_corpus(shared / "speech/ocean138" / part) for part in ("enroll", "test"))
    return system, *({s: system.features_of(t) for s, t in one.items()} for one in corpora)


@pytest.mark.parametrize(("size", "draws"), [(5, 20), (60, 1)])
def test_strangers_on_another_microphone(unlike, tmp_path, size, draws):
    system, enrolment, tests = unlike
    rng, strangers, clients, named = np.random.default_rng(0), [], [], []
    for draw in range(draws):
        names = rng.permutation(list(enrolment)).tolist()
        verifier = vg.Verifier(tmp_path / f"{draw}.db", system)
        for name in names[:size]:
            verifier.enroll(name, enrolment[name])
        clients += [verifier.verify(name, t).accepted for name in names[:size] for t in tests[name]]
        unknown = [take for name in names[size:] for take in tests[name]]
        for take in rng.choice(len(unknown), 2000 // draws):
            strangers.append(verifier.verify(names[rng.integers(size)], unknown[take]).accepted)
        named += [
            verifier.identify(take).speaker is not None for take in unknown[draw :: 2 * draws]
        ]
    assert np.mean(strangers) <= 0.02
    assert np.mean(clients) > 0.75
    assert np.mean(named) <= 0.07


def test_the_shipped_system_on_other_days(shared, tmp_path):
    folder, verifier = shared / "speech/libri20", vg.Verifier(tmp_path / "staff.db")
    for name, takes in list(vg.read_corpus(folder / "enroll60").items())[:10]:
        verifier.enroll(name, takes)
    tests = [(s, take) for s, takes in vg.read_corpus(folder / "test30").items() for take in takes]
    found = [(verifier.identify(take).speaker, speaker) for speaker, take in tests]
    assert all(answer in (None, speaker) for answer, speaker in found)
    assert np.mean([a == speaker for a, speaker in found if speaker in verifier.speakers]) > 0.75
