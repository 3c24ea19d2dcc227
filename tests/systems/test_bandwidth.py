import numpy as np
import pytest
import soundfile
from scipy import signal

import voxgauss as vg
from voxgauss.io.audio import resample

UPSAMPLERS = {
    "soxr": lambda x: resample(x, 8000, 16000),
    "quiet": lambda x: resample(x, 8000, 16000) / 20,
    "polyphase": lambda x: signal.resample_poly(x, 2, 1),
    "fourier": lambda x: signal.resample(x, 2 * len(x)),
    "linear": lambda x: np.interp(np.arange(2 * len(x)) / 2, np.arange(len(x)), x),
    "repeated": lambda x: np.repeat(x, 2),
}


@pytest.fixture(scope="module")
def wideband():
    return vg.load("wideband")


def test_a_telephone_rate_is_refused(wideband, speech):
    with pytest.raises(vg.VoxgaussError, match="`telephone`"):
        wideband.features((resample(*speech, 8000), 8000))


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("upsampler", UPSAMPLERS)
def test_upsampled_audio_is_refused_by_name(wideband, speech, tmp_path, upsampler, rate):
    samples = UPSAMPLERS[upsampler](resample(*speech, 8000))
    soundfile.write(tmp_path / "call.wav", resample(samples, 16000, rate), rate, "PCM_16")
    with pytest.raises(vg.VoxgaussError, match=r"call\.wav.*`telephone`"):
        wideband.features(tmp_path / "call.wav")
    assert vg.load("telephone").features(tmp_path / "call.wav").speech_seconds > 4


def test_silence_around_a_call_does_not_hide_it(wideband, speech):
    call = resample(resample(*speech, 8000), 8000, 16000)
    with pytest.raises(vg.VoxgaussError, match="`telephone`"):
        wideband.features((np.pad(call, 1_000_000), 16000))


def test_dull_quiet_noisy_and_brief_wideband_audio_passes(wideband, shared, speech):
    samples, rate = speech
    noise = np.random.default_rng(0).normal(0, samples.std() / 10, len(samples))
    recordings = [
        *(shared / "speech/ocean138/test/so0739").iterdir(),  # the dullest microphone there
        *sorted((shared / "speech/vowels").glob("m01*")),
        (np.rint(samples * 1000).astype(np.int16), rate),
        (samples + noise, rate),
        (resample(samples, rate, 11025), 11025),
    ]
    assert len(wideband.features_of(recordings)) == len(recordings)


@pytest.mark.parametrize("name", ["default", "gmm-ubm", "usm"])
@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_background_of_calls_trains_a_telephone_system(voices, name, rate):
    calls = {
        speaker: [(resample(*vg.read_audio(path, 8000), rate), rate) for path in paths]
        for speaker, paths in vg.read_corpus(voices.background).items()
    }
    assert vg.train(name, calls, components=8).settings.sample_rate == 8000
    with pytest.raises(vg.VoxgaussError, match="sample_rate=8000"):
        vg.train(name, calls, components=8, sample_rate=16000)
