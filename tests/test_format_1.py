"""Files of format version 1 still open, and give the scores that they gave when they were made."""

import json
import shutil
from pathlib import Path

import pytest

import voxgauss as vg

FOLDER = Path(__file__).parent / "fixtures/format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TOLERANCE = 0.01  # kernel builds round differently, and a last digit can move a stored byte


def test_a_system_and_a_speaker(each_isa):
    system, speaker = vg.load(FOLDER / "system.npz"), vg.SpeakerModel.load(FOLDER / "speaker.npz")
    score = system.score(speaker, FOLDER / "ana.wav").item()
    assert score == pytest.approx(EXPECTED["speaker.npz"], abs=TOLERANCE)


@pytest.mark.parametrize("file", ["plain.db", "calibrated.db"])
def test_a_database(each_isa, tmp_path, file):
    verifier = vg.Verifier(shutil.copy(FOLDER / file, tmp_path))
    assert verifier.speakers == ["José", "ana", "ben"]
    for name, expected in EXPECTED[file].items():
        decision = verifier.verify(name, FOLDER / "ana.wav")
        found = [decision.score, decision.threshold, decision.llr]
        assert found == pytest.approx(expected, abs=TOLERANCE)
    assert verifier.enroll("ana", [FOLDER / "ana.wav"] * 2, add=True) > 8
