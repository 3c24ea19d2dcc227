import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg

from reference import signal as reference

NOISE = np.random.default_rng(0).normal(0, 0.1, 4000).astype(np.float32)


@given(n=st.integers(0, 1200), length=st.integers(1, 300), hop=st.integers(1, 400))
def test_frames_follow_the_equation(each_isa, n, length, hop):
    frames = vg.frame(NOISE[:n], length, hop)
    assert frames.dtype == np.float32
    np.testing.assert_allclose(frames, reference.frames(NOISE[:n], length, hop), atol=1e-7)


@pytest.mark.parametrize(("n", "count"), [(0, 0), (399, 0), (400, 1), (559, 1), (560, 2)])
def test_every_analysis_counts_whole_frames(each_isa, n, count):
    x = NOISE[:n]
    assert vg.frame(x, 400, 160).shape == (count, 400)
    assert vg.lpcc(x, 16000, frame_ms=25).shape == (count, 20)
    assert vg.mfcc(x, 16000).shape == (count, 13)
    assert vg.detect_speech(x, 16000).shape == (count,)


def test_a_hop_longer_than_any_signal_gives_one_frame(each_isa):
    assert len(vg.frame(NOISE, 10, 2**62)) == 1
    assert len(vg.lpcc(NOISE, 8000, hop_ms=1e12)) == 1


def test_preemphasis(each_isa):
    np.testing.assert_allclose(vg.preemphasize([1.0, 1.0, 0.0], 0.5), [1, 0.5, -0.5])
    assert vg.preemphasize([]).shape == (0,)


def test_own_window():
    np.testing.assert_array_equal(vg.frame([1.0, 2, 3], 2, 1, [1, 10]), [[1, 20], [2, 30]])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 1), "frame length"),
        ((10, 0), "hop"),
        ((10.5, 1), "whole number"),
        ((10, 1, "haming"), "window must be one of"),
        ((10, 1, [1, 2]), "2 values"),
    ],
)
def test_bad_settings_are_named(arguments, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        vg.frame(NOISE, *arguments)
