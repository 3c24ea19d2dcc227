import shutil

import numpy as np
import pytest
import soundfile

import voxgauss as vg
from voxgauss import synthetic


@pytest.fixture
def files(voices):
    """A woman's recording and a man's."""
    return [voices.test / name / "1.wav" for name in ("f2-000", "m2-001")]


def test_json_holds_what_the_library_measures(voxgauss, files):
    results = voxgauss("voice", *files, "--json").json
    for result, path, gender in zip(results, files, "fm", strict=True):
        profile = vg.describe_voice(path)
        assert result == {
            "file": str(path),
            "f0": profile.f0,
            "formants": list(profile.formants),
            "gender": gender,
            "confidence": profile.gender.confidence,
            "speech_seconds": profile.speech_seconds,
        }


def test_the_table(voxgauss, files):
    outcome = voxgauss("voice", files[0])
    profile = vg.describe_voice(files[0])
    assert outcome.status == 0
    assert {"female", str(round(profile.f0)), str(round(profile.formants[3]))} <= {
        *outcome.out.split()
    }


def test_a_formant_above_the_band_is_null(voxgauss, tmp_path):
    vowel = synthetic.vowel(260, (900, 2250, 3300), rate=8000)
    synthetic.write_wav(tmp_path / "child.wav", vowel, 8000)
    assert voxgauss("voice", tmp_path / "child.wav", "--json").json[0]["formants"][3] is None
    assert voxgauss("voice", tmp_path / "child.wav").out.split()[-1] == "-"


def test_a_channel_can_be_chosen(voxgauss, files, tmp_path):
    both = tmp_path / "call.wav"
    soundfile.write(both, np.column_stack([vg.read_audio(path)[0] for path in files]), 16000)
    for channel, gender in enumerate("fm"):
        assert voxgauss("voice", both, "--channel", channel, "--json").json[0]["gender"] == gender


def test_a_file_without_speech_is_named_or_skipped(voxgauss, files, tmp_path):
    synthetic.write_wav(tmp_path / "silence.wav", np.zeros(16000), 16000)
    assert "silence.wav: no speech" in voxgauss("voice", files[0], tmp_path / "silence.wav").error
    (kept,) = voxgauss("voice", tmp_path / "silence.wav", files[1], "--skip-bad", "--json").json
    assert kept["file"] == str(files[1])


def test_the_plot(voxgauss, files, tmp_path):
    pytest.importorskip("matplotlib")
    odd_name = shutil.copy(files[0], tmp_path / "$_$.wav")
    assert voxgauss("voice", odd_name, files[1], "--plot", tmp_path / "voices.svg").status == 0
    assert (tmp_path / "voices.svg").read_text().count("Two clusters") == 2
    assert ".png, .svg or .pdf" in voxgauss("voice", files[0], "--plot", tmp_path / "a.doc").error
    assert "at most 20" in voxgauss("voice", *files * 11, "--plot", tmp_path / "a.png").error


def test_reproduce_usm(voxgauss, voices, tmp_path):
    labels = tmp_path / "spk2gender"
    speakers = [*voices.background.iterdir(), *voices.test.iterdir()]
    labels.write_text("".join(f"{folder.name} {folder.name[0]}\n" for folder in speakers))
    command = [
        "reproduce", "usm", "--background", voices.background, "--enroll", voices.enroll,
        "--test", voices.test, "--components", 4, "--seconds", 3,
    ]  # fmt: skip
    result = voxgauss(*command, "--genders", labels, "--json").json
    assert (result["gender"]["labelled"], result["gender"]["wrong"]) == (18, 0)
    assert len(result["eers"]) == 6 * 2 * 2  # systems, T-norm, noise
    text = voxgauss(*command).out
    assert "Enrolment of 3 s at 10 dB SNR" in text and "no gender labels" in text
    assert "sets prior itself" in voxgauss(*command, "--set", "prior=family").error
