import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.audio import resample
from voxgauss.systems.voice import vectors

HOD = (730, 1150, 2450, 3450)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("index", [0, 3])
def test_a_speakers_pitch_gender_and_seconds(index, rate):
    speaker = synthetic.voice(index)
    samples = resample(synthetic.utterance(speaker), 16000, rate)
    profile = vg.describe_voice((np.r_[samples, np.zeros(2 * rate)], rate))
    assert profile.f0 == pytest.approx(speaker.f0, rel=0.1)
    assert profile.gender.likelier == speaker.gender
    assert 2.5 < profile.speech_seconds < 4
    assert np.isnan(profile.tracks[profile.times > 4.1]).all()
    assert set(profile.clusters) == {-1, 0, 1}


def test_a_held_vowel_has_frequencies_but_no_gender():
    profile = vg.describe_voice((synthetic.vowel(110, HOD), 16000))
    np.testing.assert_allclose([profile.f0, *profile.formants], [110, *HOD], rtol=0.06)
    assert (profile.gender.label, profile.speech_seconds) == ("unsure", 0)


@pytest.mark.parametrize("gain", [1e-4, 32768])
def test_gain_changes_nothing(speech, gain):
    plain, scaled = vg.describe_voice(speech), vg.describe_voice((speech[0] * gain, speech[1]))
    np.testing.assert_allclose([scaled.f0, *scaled.formants], [plain.f0, *plain.formants], 1e-3)
    assert scaled.gender.log_odds == pytest.approx(plain.gender.log_odds, abs=0.05)


@pytest.mark.parametrize("size", [0, 100, 500, 700, 16000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_have_no_speech(size, level):
    with pytest.raises(vg.NoSpeechError):
        vg.describe_voice((np.random.default_rng(0).normal(0, level, size), 16000))


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100])
def test_pitch_and_formants_share_their_frames_at_every_length(rate):
    vowel = resample(synthetic.vowel(110, HOD, 0.2), 16000, rate)
    for size in range(0, len(vowel), 37):
        times, tracks = vectors.voice_tracks(vowel[:size], rate, np.ones(3, bool), 50, 60)
        assert tracks.shape == (len(times), 5)
    np.testing.assert_allclose(times, [0.03, 0.08, 0.13], atol=1e-4)


def test_frames_that_lack_or_skip_a_formant_give_no_vector():
    tracks = np.tile(np.float32([110, *HOD]), (7, 1))
    tracks[1] = np.nan
    tracks[2, 4] = np.nan
    tracks[3, 1:] = 1400, 2450, 3450, 4400
    tracks[4, 2:] = 2450, 3450, 4400
    assert vectors.vowel_vectors(tracks, 16000)[0].tolist() == [0, 5, 6]
    rows, found = vectors.vowel_vectors(tracks[:3], 8000)
    assert (rows.tolist(), found[1, 4]) == ([0, 2], 4000)


def test_intervals_span_the_medians_of_each_second():
    seconds = np.repeat([[100], [130], [110]], 20, axis=0) * np.arange(1, 6)
    seconds[5] = 9999  # one stray frame widens nothing
    ends = vectors.intervals(seconds)
    np.testing.assert_array_equal(ends, np.outer([100, 130], np.arange(1, 6)))
    inside = vectors.inside(np.array([[99, 200, 390, 521, 600]]), ends)
    assert list(inside.values()) == [False, True, True, False, True]
