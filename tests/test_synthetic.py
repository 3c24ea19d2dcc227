import numpy as np
import parselmouth
import pytest

import voxgauss as vg
from voxgauss import synthetic


@pytest.mark.parametrize(
    ("f0", "formants"), [(100, (730, 1150, 2450, 3450)), (140, (410, 1980, 2600, 3550))]
)
def test_praat_finds_a_vowels_pitch_and_formants(f0, formants):
    sound = parselmouth.Sound(synthetic.vowel(f0, formants, 0.5), 16000)
    assert sound.to_pitch().get_value_at_time(0.25) == pytest.approx(f0, rel=0.005)
    tracks = sound.to_formant_burg(maximum_formant=5000)
    found = [tracks.get_value_at_time(number, 0.25) for number in (1, 2, 3, 4)]
    assert found == pytest.approx(formants, rel=0.06)


@pytest.mark.parametrize("index", range(4))
def test_an_utterance_has_its_speakers_pitch(index):
    speaker = synthetic.voice(index)
    f0 = parselmouth.Sound(synthetic.utterance(speaker, 3), 16000).to_pitch().selected_array
    assert np.median(f0["frequency"][f0["frequency"] > 0]) == pytest.approx(speaker.f0, rel=0.15)


def test_the_seed_chooses_the_people_and_the_take_their_recordings():
    both, second = synthetic.corpus(2, 2, 0.5, 7), synthetic.corpus(2, 1, 0.5, 7, first_take=1)
    assert list(both) == list(second) == ["f7-000", "m7-001"]
    np.testing.assert_array_equal(both["m7-001"][1][0], second["m7-001"][0][0])
    assert not np.allclose(both["m7-001"][0][0], both["m7-001"][1][0])
    assert synthetic.voice(0, 7).f0 != synthetic.voice(0, 8).f0


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_written_corpus_reads_back(tmp_path, rate):
    made = synthetic.corpus(2, 2, 0.5, rate=rate)
    read = vg.read_corpus(synthetic.write_corpus(tmp_path, made))
    samples, found_rate = vg.read_audio(read["m0-001"][1])
    assert (found_rate, len(samples), abs(samples).max()) == (rate, rate // 2, 0.5)
    np.testing.assert_allclose(samples, made["m0-001"][1][0], rtol=0, atol=2**-16)


def test_a_name_cannot_leave_the_corpus_folder(tmp_path):
    with pytest.raises(vg.VoxgaussError, match="speaker's folder"):
        synthetic.write_corpus(tmp_path / "corpus", {"../x": [(np.zeros(9), 8000)]})
