import numpy as np
import pytest
from scipy.signal import butter, lfilter

import voxgauss as vg
from voxgauss import synthetic

RATE = 16000
TIME = np.arange(5 * RATE) / RATE
WHITE = np.random.default_rng(0).normal(0, 0.05, len(TIME))
HUM = sum(np.sin(2 * np.pi * 50 * k * TIME) / k for k in (1, 2, 3, 5, 7)) / 10
NOT_SPEECH = {
    "silence": 0 * TIME,
    "dc": 0 * TIME + 0.3,
    "white noise": WHITE,
    "brown noise": lfilter([0.1], [1, -0.995], WHITE),
    "a duct": lfilter(*butter(2, [200, 300], "band", fs=RATE), WHITE),
    "dither": np.round(WHITE * 10) / 32768,
    "hum": HUM,
    "hum and hiss": HUM + WHITE / 20,
    "mains at 60 Hz": np.sin(2 * np.pi * 60 * TIME),
    "buzz": np.sign(np.sin(2 * np.pi * 60 * TIME + 0.1)) / 4,
    "tone": np.sin(2 * np.pi * 1000 * TIME),
    "two tones": np.sin(2 * np.pi * 350 * TIME) + np.sin(2 * np.pi * 440 * TIME),
    "noise switched on": WHITE * np.where(TIME > 2, 1, 0.01),
    "noise after silence": WHITE * (TIME > 2),
    "click": WHITE / 100 + np.eye(1, len(TIME), 30000)[0],
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_no_speech(each_isa, name):
    assert not vg.detect_speech(NOT_SPEECH[name], RATE).any()


def test_speech_is_found_where_it_was_put(each_isa):
    x = WHITE / 100
    x[RATE : 3 * RATE] += synthetic.utterance(synthetic.voice(0), 2.0)[: 2 * RATE]
    found = vg.detect_speech(x, RATE)
    assert not found[:97].any() and not found[301:].any()
    assert found[100:300].mean() > 0.5


@pytest.mark.parametrize("gain", [1e-4, 32768])
def test_gain_changes_nothing(each_isa, speech, gain):
    x, rate = speech
    np.testing.assert_array_equal(vg.detect_speech(x * gain, rate), vg.detect_speech(x, rate))


def test_padding_with_zeros_changes_next_to_nothing(speech):
    x, rate = speech
    plain, padded = vg.detect_speech(x, rate), vg.detect_speech(np.pad(x, 10 * rate), rate)
    assert np.mean(padded[1000 : 1000 + len(plain)] == plain) > 0.99


def test_speech_in_loud_noise_and_single_words(speech):
    x, rate = speech
    noisy = x + np.resize(WHITE, len(x)) / WHITE.std() * x.std() / 2
    assert vg.detect_speech(noisy, rate).mean() > 0.2
    loudest = int(np.abs(x).argmax())
    assert vg.detect_speech(x[loudest - 2400 : loudest + 2400], rate).any()
