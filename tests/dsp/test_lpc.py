import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import voxgauss as vg

from reference import signal as reference

COLOURED = lfilter([1], [1, -1.2, 0.7], np.random.default_rng(0).normal(0, 0.05, 12000))
COLOURED = COLOURED.astype(np.float32)
TIME = np.arange(4000) / 8000
AWKWARD = {
    "silence": np.zeros(4000),
    "dc": np.full(4000, 0.5),
    "tone": np.sin(2 * np.pi * 440 * TIME),
    "clipped": np.sign(np.sin(2 * np.pi * 100 * TIME)),
    "click": np.eye(1, 4000, 2000)[0],
    "subnormal": COLOURED[:4000] * 1e-40,
}


@pytest.mark.parametrize("order", [0, 1, 9, 10, 11, 20, 21, 22, 45])
@pytest.mark.parametrize("length", [1, 2, 3, 7, 8, 9, 41])
def test_autocorrelation(each_isa, order, length):
    for n in (1, 7, 8, 9):
        rows = COLOURED[: n * length].reshape(n, length)
        expected = reference.autocorrelation(rows, order)
        np.testing.assert_allclose(vg.autocorrelation(rows, order), expected, atol=1e-13)


@pytest.mark.parametrize("order", [1, 2, 7, 8, 20])
@pytest.mark.parametrize("n", [1, 3, 8, 9])
def test_levinson_solves_the_normal_equations(each_isa, order, n):
    r = reference.autocorrelation(reference.frames(COLOURED, 240, 80)[:n], order)
    a, error, reflection = vg.levinson(r)
    np.testing.assert_allclose(a, reference.predictor(r), atol=1e-10)
    np.testing.assert_allclose(error, (a * r).sum(axis=1))
    for m in range(1, order + 1):
        lower = reference.predictor(r[:, : m + 1])
        np.testing.assert_allclose(reflection[:, m - 1], lower[:, -1], atol=1e-10)


def test_one_pole(each_isa):
    n = np.arange(1, 31)
    np.testing.assert_allclose(vg.lpc_to_cepstrum([[1, -0.9]], 30)[0], 0.9**n / n, rtol=1e-6)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65])
def test_fused_equals_the_steps_and_the_equations(each_isa, n):
    x = COLOURED[: 160 + 80 * n]
    fused = vg.lpcc(x, 8000)
    a, _, _ = vg.levinson(vg.autocorrelation(vg.frame(vg.preemphasize(x), 240, 80), 20))
    assert fused.dtype == np.float32
    np.testing.assert_allclose(fused, vg.lpc_to_cepstrum(a, 20), atol=1e-5)
    np.testing.assert_allclose(fused, reference.lpcc(x, 240, 80, 20, 0.97), atol=1e-6)


@given(
    order=st.integers(1, 34),
    extra=st.integers(1, 60),
    hop=st.integers(1, 90),
    more=st.integers(0, 9),
)
def test_any_shape(each_isa, order, extra, hop, more):
    length, x = order + extra, COLOURED[:300]
    cepstra = vg.lpcc(x, 1000, order, length, hop, n_ceps=order + more)
    r = reference.autocorrelation(reference.frames(x, length, hop, 0.97), order)
    expected = reference.cepstrum(reference.predictor(r), order + more)
    np.testing.assert_allclose(cepstra, expected, atol=1e-5)


def test_real_speech_without_preemphasis(each_isa, speech):
    x = soxr.resample(speech[0][:48000], 16000, 8000)
    x += 1e-5 * np.resize(COLOURED, len(x))  # SciPy cannot solve for digital silence
    expected = reference.lpcc(x, 240, 80, 20, 0)
    np.testing.assert_allclose(vg.lpcc(x, 8000, preemphasis=0), expected, atol=1e-5)


def test_order_40_on_real_speech_is_stable(each_isa, speech):
    a, _, reflection = vg.levinson(vg.autocorrelation(vg.frame(speech[0], 480, 160), 40))
    assert np.isfinite(a).all() and np.abs(reflection).max() < 1


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_signals_give_stable_filters(each_isa, name):
    x = AWKWARD[name]
    a, error, reflection = vg.levinson(vg.autocorrelation(vg.frame(x, 240, 80), 20))
    assert np.abs(reflection).max() < 1 and error.min() >= 0
    assert max(np.abs(np.roots(row)).max(initial=0) for row in a[::8]) < 1
    assert np.isfinite(vg.lpcc(x, 8000)).all() and np.isfinite(vg.mfcc(x, 8000)).all()


@given(gain=st.sampled_from([1e-4, 32768, -1]) | st.floats(1e-6, 1e6))
def test_gain_changes_nothing(each_isa, gain):
    np.testing.assert_allclose(vg.lpcc(COLOURED * gain, 8000), vg.lpcc(COLOURED, 8000), atol=1e-5)


@pytest.mark.parametrize("analyse", [vg.lpcc, vg.mfcc])
def test_a_gap_of_zeros_leaves_other_frames_alone(each_isa, analyse):
    gapped = np.insert(COLOURED, 4000, np.zeros(8000))
    plain, result = analyse(COLOURED, 8000), analyse(gapped, 8000)
    np.testing.assert_array_equal(result[:47], plain[:47])
    np.testing.assert_array_equal(result[151:], plain[51:])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vg.levinson([[-1.0, 0.5]]), "negative"),
        (lambda: vg.levinson([[1.0, np.nan]]), "NaN"),
        (lambda: vg.lpc_to_cepstrum([[2, 1]], 3), "start with 1"),
        (lambda: vg.lpc_to_cepstrum([[1, -50]], 100), "unstable"),
        (lambda: vg.autocorrelation([[1e200, 1]], 1), "too large"),
        (lambda: vg.lpcc(COLOURED, 8000, order=240), "needs frames"),
        (lambda: vg.lpcc(COLOURED, 0), "sample rate"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        call()
