import itertools

import numpy as np
import pytest
import scipy.signal
import soundfile

import voxgauss as vg

RATE = 16000


@pytest.fixture(scope="module")
def talkers(shared):
    """Four seconds each of six people."""
    folders = sorted((shared / "speech/libri20/test").iterdir())[:6]
    return [vg.read_audio(min(folder.rglob("*.ogg")))[0][: 4 * RATE] for folder in folders]


@pytest.fixture
def read(tmp_path):
    def read(*channels, **options):
        soundfile.write(tmp_path / "a.wav", np.transpose(channels), RATE, "FLOAT")
        return vg.read_audio(tmp_path / "a.wav", **options)[0]

    return read


def noise(level):
    return level * np.random.default_rng(0).standard_normal(4 * RATE)


def in_a_room(x):
    response = noise(0.03)[:4000] * np.exp(-np.arange(4000) / 700)
    response[40] = 1
    return scipy.signal.fftconvolve(x, response)[: len(x)]


OTHER_CHANNELS = {
    "the same": lambda x: x,
    "quieter": lambda x: 0.3 * x,
    "inverted": lambda x: -0.9 * x,
    "delayed": lambda x: 0.8 * np.roll(x, 100),
    "muffled": lambda x: scipy.signal.lfilter([0.2], [1, -0.8], x),
    "a far microphone": lambda x: 0.3 * in_a_room(x) + noise(1e-3),
    "silent": lambda x: 0 * x,
    "an offset": lambda x: 0 * x + 0.2,
    "hiss": lambda x: noise(1e-3),
    "loud hiss": lambda x: noise(0.2),
    "hum": lambda x: 0.3 * np.sin(2 * np.pi * 50 * np.arange(len(x)) / RATE),
    "silent but for a click": lambda x: 0.5 * (np.arange(len(x)) == 20_000) + noise(1e-4),
}


@pytest.mark.parametrize("other", OTHER_CHANNELS)
def test_one_source_or_a_dead_channel_is_the_same_as_mono(talkers, read, other):
    for voice in talkers:
        np.testing.assert_array_equal(read(voice, OTHER_CHANNELS[other](voice)), voice)
        np.testing.assert_array_equal(read(OTHER_CHANNELS[other](voice), voice), voice)


HALF = np.arange(4 * RATE) < 2 * RATE
CONVERSATIONS = {
    "at once": lambda a, b: (a, b),
    "in turn": lambda a, b: (a * HALF, b * ~HALF),
    "in turn, with crosstalk": lambda a, b: (
        a * HALF + 0.2 * b * ~HALF,
        b * ~HALF + 0.2 * a * HALF,
    ),
    "one 30 dB down": lambda a, b: (a, 0.03 * b),
    "one says little": lambda a, b: (a, b * (abs(np.arange(len(b)) - 2 * RATE) < RATE // 2)),
    "over noise": lambda a, b: (a + noise(0.3 * a.std()), b + noise(0.3 * b.std())[::-1]),
    "beside a dead channel": lambda a, b: (a, 0 * a, b),
}


@pytest.mark.parametrize("conversation", CONVERSATIONS)
def test_two_talkers_need_a_choice_of_channel(talkers, read, conversation):
    for first, second in itertools.pairwise(talkers):
        channels = CONVERSATIONS[conversation](first, second)
        with pytest.raises(vg.VoxgaussError, match=r"a\.wav: .*channel=0"):
            read(*channels)
        np.testing.assert_allclose(read(*channels, channel=1), channels[1], atol=1e-7)


@pytest.mark.parametrize("channel", [-1, 2, 0.5, "left"])
def test_a_channel_that_is_not_there(read, channel):
    with pytest.raises(vg.VoxgaussError, match="channel"):
        read(noise(0.1), noise(0.1), channel=channel)
