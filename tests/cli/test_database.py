import json

import numpy as np
import pytest
import soundfile

import voxgauss as vg


@pytest.fixture
def database(voxgauss, voices, tmp_path):
    """Six speakers, enrolled with the shipped telephone system."""
    path = tmp_path / "staff.db"
    for name, takes in vg.read_corpus(voices.enroll).items():
        outcome = voxgauss("enroll", path, name, *takes, "--model", "telephone", "--json")
        assert outcome.json["speaker"] == name
    return path


def test_a_day_at_the_office(voxgauss, voices, database):
    tests = vg.read_corpus(voices.test)
    ana, ben, *_ = tests
    assert [row["speaker"] for row in voxgauss("speakers", database, "--json").json] == [*tests]
    report = voxgauss("calibrate", database, voices.test, "--false-accept-rate", 0.1, "--json").json

    accepted = voxgauss("verify", database, ana, tests[ana][0], "--json").json
    assert accepted["accepted"] is True
    assert accepted["score"] == vg.Verifier(database).verify(ana, tests[ana][0]).score
    assert accepted["threshold"] == report["threshold"]
    rejected = voxgauss("verify", database, ana, tests[ben][0], "--json")
    assert (rejected.status, json.loads(rejected.out)["accepted"]) == (1, False)
    assert voxgauss("verify", database, ana, tests[ben][0]).out.startswith(f"Rejected as {ana}")

    found = voxgauss("identify", database, tests[ana][0], tests[ben][0], "--json").json
    assert [answer["ranking"][0]["speaker"] for answer in found] == [ana, ben]
    strict = voxgauss("identify", database, tests[ana][0], "--false-accept-rate", 1e-9)
    assert ": nobody (" in strict.out

    assert voxgauss("remove", database, ana).status == 0
    assert "nobody named" in voxgauss("verify", database, ana, tests[ana][0]).error


def test_enrolling_a_name_again(voxgauss, voices, database):
    name, (first, *_) = next(iter(vg.read_corpus(voices.test).items()))
    assert "already enrolled" in voxgauss("enroll", database, name, first).error
    added = voxgauss("enroll", database, name, first, "--add", "--json").json
    replaced = voxgauss("enroll", database, name, first, "--replace", "--json").json
    assert added["speech_seconds"] > 3 * replaced["speech_seconds"]


def test_errors_are_one_line_and_make_no_file(voxgauss, voices, tmp_path):
    path, audio = tmp_path / "mistyped.db", next(voices.test.rglob("*.wav"))
    for command in (["verify", "ana", audio], ["identify", audio], ["speakers"], ["remove", "ana"]):
        assert "no such speaker database" in voxgauss(command[0], path, *command[1:]).error
    assert "no such speaker database" in voxgauss("identify", path, audio, audio).error
    soundfile.write(tmp_path / "silence.wav", np.zeros(48000), 16000)
    assert "no speech" in voxgauss("enroll", path, "ana", tmp_path / "silence.wav").error
    soundfile.write(tmp_path / "call.wav", vg.read_audio(audio, 8000)[0], 8000)
    assert "`telephone`" in voxgauss("enroll", path, "ana", tmp_path / "call.wav").error
    assert not path.exists()
