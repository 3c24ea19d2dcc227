"""What `pitch` and `formants` both promise."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg
from voxgauss import _native, synthetic

FRAME_MS = {vg.pitch: 40, vg.formants: 30}
pytestmark = pytest.mark.parametrize("track", FRAME_MS)


@pytest.fixture(scope="module")
def talk():
    return synthetic.utterance(synthetic.voice(1), 3)


def assert_same(values, expected):
    """Rounding shows only where two formant fits nearly tie."""
    np.testing.assert_allclose(values, expected, rtol=0.01)
    assert np.isclose(values, expected, rtol=1e-4, equal_nan=True).mean() > 0.97


@given(st.integers(2000, 50_000), st.integers(0, 6000), st.floats(0.5, 500))
def test_frames_are_whole_and_centred(track, each_isa, talk, rate, n_samples, hop_ms):
    length, hop = round(rate * FRAME_MS[track] / 1000), round(rate * hop_ms / 1000)
    times, values = track(talk[:n_samples].copy(), rate, hop_ms)
    starts = np.arange(0, n_samples - length + 1, hop)
    np.testing.assert_allclose(times, (starts + length / 2) / rate)
    assert values.shape == ((len(starts),) if track is vg.pitch else (len(starts), 4))
    assert values.dtype == np.float32
    assert not ((values < 50) | (values > rate / 2)).any()


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_every_count_of_frames_around_lanes_blocks_and_jobs(track, each_isa, rate):
    length, hop = rate * FRAME_MS[track] // 1000, rate // 100
    job = 16 * (2**19 // (16 * length))
    vowel = synthetic.vowel(100, (500, 1500, 2500, 3500), (job + 9) / 100, rate)[2 * hop :]
    _, whole = track(vowel, rate)
    assert len(track(vowel[: length - 1], rate)[1]) == 0
    for n in [*range(1, 35), job - 1, job, job + 1]:
        _, values = track(vowel[: length + (n - 1) * hop].copy(), rate)
        assert np.isfinite(values).all()
        np.testing.assert_allclose(values, whole[:n], rtol=2e-3)


@pytest.mark.parametrize("gain", [1e-4, -1, 32768, 2.0**38])
def test_gain_changes_nothing(track, speech, gain, each_isa):
    samples, rate = speech
    assert_same(track(samples * gain, rate)[1], track(*speech)[1])


def test_an_offset_changes_nothing(track, talk):
    assert_same(track(talk + 0.25, 16000)[1], track(talk, 16000)[1])


def test_pcm_and_awkward_layouts_equal_the_clean_signal(track, talk):
    pcm = np.round(talk * 32768).astype(np.int16)
    _, clean = track(pcm / np.float32(32768), 16000)
    for samples in pcm, pcm.astype(">i2"), np.repeat(pcm / 32768, 2)[::2], list(pcm / 32768):
        np.testing.assert_array_equal(track(samples, 16000)[1], clean)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("level", [0, 0.3, -1e-6])
def test_silence_and_dc_have_none(track, level, rate, each_isa):
    assert np.isnan(track(np.full(rate // 2, level), rate)[1]).all()


def test_tones_clipping_and_clicks_give_frequencies_or_nan(track, talk, each_isa):
    t = np.arange(8000)
    for samples in np.sin(t * 0.3), (-1.0) ** t, np.sign(talk), t == 4000, t / 8000:
        _, values = track(samples, 16000)
        assert not ((values < 50) | (values > 8000)).any()


def test_a_second_of_zeros_leaves_other_frames_unchanged(track, speech):
    samples, rate = speech
    _, plain = track(samples, rate)
    _, gapped = track(np.insert(samples, 4 * rate, np.zeros(rate)), rate)
    assert np.isnan(gapped[401:495]).all()
    assert_same(gapped[:390], plain[:390])
    assert_same(gapped[510:], plain[410:])


def test_builds_agree(track, speech, each_isa, monkeypatch):
    _, values = track(*speech)
    monkeypatch.setattr(_native, "_active", _native.build("baseline"))
    assert_same(values, track(*speech)[1])


def test_threads_change_no_bit(track, talk):
    samples = np.tile(talk, 60)
    results = set()
    for count in 1, 2, 3, 8:
        with vg.threads(count):
            results.add(track(samples, 16000)[1].tobytes())
    assert len(results) == 1


def test_ten_minutes_need_a_fraction_of_their_size(track, talk):
    samples = np.tile(talk, 200)
    tracemalloc.start()
    track(samples, 16000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < samples.nbytes / 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((2, 800)), 16000), "1-D"),
        (([0, np.nan], 16000), "NaN"),
        ((np.zeros(800), 16), "sample rate must be at least 2000"),
        ((np.zeros(800), 16000, 0), "hop"),
        ((np.zeros(800), 16000, "10"), "hop_ms"),
    ],
)
def test_bad_input_is_named(track, arguments, message):
    with pytest.raises(vg.VoxgaussError, match=message):
        track(*arguments)
