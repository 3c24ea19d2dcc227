"""The default system from WAV files to EER, and a speaker database of ten thousand."""

import functools
import itertools

import anchor
import pytest
import report
import workloads

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.verifier import database

SECTION = "The default system and `Verifier`"
CROWD = 10_000
DECISION_SECONDS = 0.05


@pytest.mark.headline
def test_training_and_evaluating(race, tmp_path):
    background, enroll, test = (
        synthetic.write_corpus(tmp_path / name, workloads.corpus(name))
        for name in ("background", "ocean138/enroll", "ocean138/test")
    )
    eer = {}

    def ours():
        eer["ours"] = vg.evaluate("default", enroll, test, background=background).eer

    def theirs():
        eer["theirs"] = anchor.evaluate(anchor.train(background), enroll, test)

    # On one core, elapsed time is CPU time.
    work, peer = "`default`: training and 138 speakers, WAV files to EER", "librosa + scikit-learn"
    row = race(work, ours, {peer: theirs}, 10, rounds=1, threaded=False)
    row.update(note=f"EER {eer['ours']:.2%} against {eer['theirs']:.2%}", chart="Whole evaluation")


def test_training(race):
    background = workloads.corpus("background")
    race("`default`: training alone", lambda: vg.train("default", background), rounds=2)


def test_embedding(race):
    system, tests = vg.load(), workloads.recordings("ocean138/test")
    race(f"`embed`, {len(tests):,} recordings", lambda: system.embed(tests), rounds=3)


@functools.cache
def five_seconds():
    return workloads.signal(5), 16000


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Distinct voiceprints, from pairs of recordings, stored in one transaction to save time."""
    verifier = vg.Verifier(tmp_path_factory.mktemp("crowd") / "crowd.db")
    verifier.enroll("ana", five_seconds())
    system = verifier.system
    features = system.features_of(workloads.recordings("ocean138/enroll")[:150])
    with database.opened(verifier.path, write=True) as tables:
        for i, pair in enumerate(itertools.islice(itertools.combinations(features, 2), CROWD - 1)):
            tables.put(f"speaker {i}", database.Enrolled(system.enroll(pair), b""))
    return verifier


@pytest.mark.parametrize("call", ["verify", "identify", "enroll"])
def test_a_crowd(race, crowd, call):
    job = {
        "verify": lambda: crowd.verify("ana", five_seconds()),
        "identify": lambda: crowd.identify(five_seconds()),
        "enroll": lambda: crowd.enroll("ana", five_seconds(), replace=True),
    }[call]
    job()  # the first call reads the voiceprints
    row = race(f"`Verifier.{call}`, 5 s, {CROWD:,} enrolled", job)
    if call != "enroll":
        verdict = "met" if row["seconds"] < DECISION_SECONDS else "MISSED"
        row["note"] = f"target {report.duration(DECISION_SECONDS)} {verdict}"
