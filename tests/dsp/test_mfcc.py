import kaldi_native_fbank
import numpy as np
import pytest
import soxr

import voxgauss as vg

from reference import signal as reference

NOISE = np.random.default_rng(0).normal(0, 0.1, 48000).astype(np.float32)


@pytest.mark.parametrize("n", [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33])
def test_each_number_of_frames(each_isa, n):
    x = NOISE[: 240 + 160 * n]
    np.testing.assert_allclose(vg.mfcc(x, 16000), reference.mfcc(x, 16000, 400, 160), atol=1e-4)


@pytest.mark.parametrize("length", [8, 9, 16, 31, 64, 65, 255, 256, 257, 1000, 4097])
def test_each_size_of_fft(each_isa, length):
    x, bands = NOISE[: length + 900], min(length // 4, 17)
    cepstra = vg.mfcc(x, 1000, bands, bands, length, 100, scale="linear")
    expected = reference.mfcc(x, 1000, length, 100, bands, bands, "linear")
    np.testing.assert_allclose(cepstra, expected, atol=2e-4)


@pytest.mark.parametrize(("rate", "length"), [(8000, 200), (44100, 1102), (48000, 1200)])
def test_the_fft_covers_the_frame_at_any_rate(each_isa, rate, length):
    cepstra = vg.mfcc(NOISE, rate, 20, 40, low_hz=100, high_hz=3800)
    expected = reference.mfcc(NOISE, rate, length, rate // 100, 20, 40, low=100, high=3800)
    np.testing.assert_allclose(cepstra, expected, atol=2e-4)


def test_real_speech(each_isa, speech):
    x = speech[0] + 1e-5 * np.resize(NOISE, len(speech[0]))  # the reference has no floor
    expected = reference.mfcc(x, 16000, 400, 160, 60, 100)
    np.testing.assert_allclose(vg.mfcc(x, 16000, 60, 100), expected, atol=5e-3)


def test_gain_moves_only_the_first_coefficient(each_isa):
    moved = vg.mfcc(NOISE * 1e-4, 16000) - vg.mfcc(NOISE, 16000)
    np.testing.assert_allclose(moved[:, 0], np.log(1e-8) * np.sqrt(26), atol=1e-3)
    np.testing.assert_allclose(moved[:, 1:], 0, atol=1e-4)


def test_kaldi_preset_matches_kaldi(each_isa, shared):
    folder = shared / "reference/kaldi"
    text = (folder / "mfcc.txt.ark").read_text().partition("[")[2].replace("]", "")
    cepstra = vg.mfcc(*vg.read_audio(folder / "test.wav"), preset="kaldi")
    np.testing.assert_allclose(cepstra, np.loadtxt(text.splitlines()), atol=2e-3)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
def test_kaldi_preset_matches_kaldi_native_fbank(speech, rate):
    x = soxr.resample(speech[0][:32000], 16000, rate)
    x = np.round(
        (np.pad(x, (0, rate // 10)) + 0.01 * np.resize(NOISE, len(x) + rate // 10)) * 32767
    )
    x[-rate // 20 :] = 0
    options = kaldi_native_fbank.MfccOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq = 0, rate
    peer = kaldi_native_fbank.OnlineMfcc(options)
    peer.accept_waveform(rate, x.tolist())
    expected = [peer.get_frame(i) for i in range(peer.num_frames_ready)]
    np.testing.assert_allclose(
        vg.mfcc(x.astype(np.int16), rate, preset="kaldi"), expected, atol=5e-3
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_mels": 200}, "empty"),
        ({"high_hz": 8001}, "Nyquist"),
        ({"n_ceps": 27}, "at most 26"),
        ({"low_hz": 9000}, "below"),
        ({"preset": "htk"}, "preset"),
        ({"scale": "bark"}, "scale"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.mfcc(NOISE, 16000, **settings)
