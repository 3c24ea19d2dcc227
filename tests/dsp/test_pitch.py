import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import voxgauss as vg
from voxgauss import synthetic
from voxgauss._native import kernels
from voxgauss.dsp.framing import Framing
from voxgauss.dsp.pitch import _candidates, _shaping_filter
from voxgauss.io.audio import resample

from reference import voice as reference

HOD, HEED = (730, 1090, 2440, 3400), (270, 2290, 3010, 3600)


def test_candidates_match_the_equations(speech, each_isa):
    samples = speech[0][16000:40000]
    rows = _candidates(kernels(), samples, 16000, Framing(640, 160))
    strengths, hz = reference.pitch_candidates(samples, _shaping_filter(4000))
    assert (strengths[:, 0] > 0.8).sum() > 20
    np.testing.assert_allclose(rows[:, :4], strengths, atol=1e-3)
    np.testing.assert_allclose(2 ** rows[:, 4:8][strengths > 0], hz[strengths > 0], rtol=1e-3)


@given(st.integers(0, 2**32))
def test_the_path_is_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    strengths, octaves = -np.sort(-rng.uniform(0, 0.7, (5, 4))), rng.uniform(6, 9, (5, 4))
    found = np.empty(5, np.float32)
    kernels().voice.pitch_contour(np.float32(np.c_[strengths, octaves, [0] * 5]), 0.01, 0, found)

    paths = np.array(list(itertools.product(range(5), repeat=5)))
    gains = np.c_[strengths, [0.43] * 5][range(5), paths].sum(axis=1)
    tracks = np.c_[octaves, [np.nan] * 5][range(5), paths]
    costs = 0.45 * np.nansum(abs(np.diff(tracks)), axis=1) + 0.25 * np.diff(paths == 4).sum(axis=1)
    np.testing.assert_allclose(found, 2 ** tracks[np.argmax(gains - costs)], rtol=1e-5)


@pytest.mark.parametrize("rate", [4000, 8000, 11025, 16000, 22050, 44100, 48000, 96000])
def test_vowels_have_their_pitch_over_the_whole_range(rate, each_isa):
    for f0, formants in itertools.product([60, 83, 120, 211, 333, 440, 500], [HOD, HEED]):
        _, found = vg.pitch(synthetic.vowel(f0, formants, 0.25, rate, noise=0.01), rate)
        np.testing.assert_allclose(found[2:], f0, rtol=0.01)


@pytest.mark.parametrize("hz", [60, 100, 220, 440, 500])
def test_a_tone_on_an_offset_has_its_frequency(hz):
    _, f0 = vg.pitch(0.5 + 0.1 * np.sin(2 * np.pi * hz * np.arange(8000) / 16000), 16000)
    np.testing.assert_allclose(f0, hz, rtol=0.005)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_glide_is_followed_on_time(rate):
    t = np.arange(rate) / rate
    times, f0 = vg.pitch(signal.chirp(t, 100, 1, 400), rate)
    np.testing.assert_allclose(f0, 100 + 300 * times, rtol=0.007)
    assert abs(np.mean((f0 - 100) / 300 - times)) < 0.001


def test_a_missing_fundamental_is_heard():
    t = np.arange(8000) / 8000
    _, f0 = vg.pitch(sum(np.cos(2 * np.pi * 110 * k * t) for k in range(3, 20)), 8000)
    np.testing.assert_allclose(f0, 110, rtol=0.01)


@pytest.mark.parametrize("pole", [0, 0.9, 0.995])
def test_noise_is_unvoiced(pole):
    noise = signal.lfilter([1], [1, -pole], np.random.default_rng(0).standard_normal(160_000))
    assert np.isfinite(vg.pitch(noise, 16000)[1]).mean() < 0.02


def test_a_loud_click_does_not_silence_the_voice(speech):
    quiet = speech[0] / 100
    clicked = quiet.copy()
    clicked[8000] = 1
    np.testing.assert_allclose(vg.pitch(clicked, 16000)[1][150:], vg.pitch(quiet, 16000)[1][150:])


def test_a_quiet_talker_after_a_loud_one_is_heard(speech):
    samples = np.r_[speech[0], np.tile(speech[0], 6) / 30]
    voiced = np.isfinite(vg.pitch(samples, 16000)[1])
    assert voiced[-790:].sum() > 0.9 * voiced[:790].sum()


def test_the_path_runs_unbroken_from_one_job_to_the_next(speech, monkeypatch):
    _, whole = vg.pitch(*speech)
    monkeypatch.setattr("voxgauss.dsp.pitch._PATH_FRAMES_PER_JOB", 100)
    monkeypatch.setattr("voxgauss.dsp.pitch._PATH_MARGIN_FRAMES", 400)
    np.testing.assert_array_equal(vg.pitch(*speech)[1], whole)


@pytest.mark.parametrize("frame_ms", [35, 60, 200])
def test_other_frame_lengths(frame_ms):
    times, f0 = vg.pitch(synthetic.vowel(62, HOD), 16000, 50, frame_ms=frame_ms)
    assert times[0] == frame_ms / 2000
    np.testing.assert_allclose(f0[1:], 62, rtol=0.01)


def test_a_frame_too_short_for_the_lowest_voice_is_refused():
    with pytest.raises(vg.VoxgaussError, match="frame_ms must be at least 35"):
        vg.pitch(np.zeros(16000), 16000, frame_ms=20)


def _noisy(samples, rate):
    noise = np.random.default_rng(0).standard_normal(len(samples))
    return samples + noise * samples.std() * 10 ** (-10 / 20), rate


def _telephone(samples, rate):
    band = signal.butter(4, [300, 3400], "band", fs=8000, output="sos")
    return signal.sosfiltfilt(band, resample(samples, rate, 8000)), 8000


def _wrong_frames(times, f0, truth):
    nearest = abs(times - 0.015 * np.arange(len(truth))[:, None]).argmin(axis=1)
    return (abs(np.nan_to_num(f0[nearest]) - truth) > 0.2 * truth).sum()


@pytest.mark.parametrize(
    "channel", [lambda *audio: audio, _noisy, _telephone], ids=["clean", "noisy", "telephone"]
)
def test_fewer_wrong_frames_than_praat_against_a_laryngograph(shared, channel):
    parselmouth = pytest.importorskip("parselmouth")
    ours = praat = frames = 0
    for path in sorted((shared / "speech/pitch").glob("*.flac")):
        samples, rate = channel(*vg.read_audio(path))
        truth = np.loadtxt(path.with_suffix(".f0"))
        theirs = parselmouth.Sound(samples.astype(float), rate).to_pitch_ac(0.01)
        praat += _wrong_frames(theirs.xs(), theirs.selected_array["frequency"], truth)
        ours += _wrong_frames(*vg.pitch(samples, rate), truth)
        frames += len(truth)
    print(f"wrong frames: ours {ours / frames:.2%}, Praat {praat / frames:.2%}")
    assert 0 < ours < 0.9 * praat
