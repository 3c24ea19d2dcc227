"""The kernels inside users' `@njit` functions."""

import inspect
import json
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz

import voxgauss as vg
import voxgauss.numba as vn

autocorrelation = numba.njit(lambda frames, order: vn.autocorrelation(frames, order))
levinson = numba.njit(lambda r: vn.levinson(r))
lpc_to_cepstrum = numba.njit(lambda a, n_ceps: vn.lpc_to_cepstrum(a, n_ceps))
log_likelihood = numba.njit(lambda x, w, m, c: vn.log_likelihood(x, w, m, c))
lpcc = numba.njit(lambda x, rate, order, ms, hop, c, n: vn.lpcc(x, rate, order, ms, hop, c, n))
SETTINGS = {"rate": 8000, "order": 20, "ms": 30.0, "hop": 10.0, "c": 0.97, "n": 20}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def assert_equal(got, wanted, tolerance=0.0):
    np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, strict=True)


def test_in_python_they_are_the_ordinary_functions():
    for name in ("autocorrelation", "levinson", "lpc_to_cepstrum", "lpcc"):
        ours, theirs = (inspect.signature(getattr(module, name)) for module in (vn, vg))
        assert [(p.name, p.default) for p in ours.parameters.values()] == [
            (p.name, p.default) for p in theirs.parameters.values()
        ]
    assert_equal(vn.lpcc(noise(900), 8000, order=8), vg.lpcc(noise(900), 8000, order=8))
    assert vn.log_likelihood([[0]], [1], [[0]], [[1]]) == pytest.approx(-np.log(2 * np.pi) / 2)


@given(st.integers(0, 40), st.integers(30, 90), st.integers(1, 24))
def test_each_step_of_linear_prediction(n, length, order):
    frames = noise(n, length)
    r = autocorrelation(frames, order)
    assert_equal(r, vg.autocorrelation(frames, order))
    for got, wanted in zip(levinson(r), vg.levinson(r), strict=True):
        assert_equal(got, wanted)
    a = levinson(r)[0]
    assert_equal(lpc_to_cepstrum(a, 13), vg.lpc_to_cepstrum(a, 13))
    if n:
        assert_equal(a[-1, 1:], solve_toeplitz(r[-1, :-1], -r[-1, 1:]), 1e-8)


def test_one_strided_float32_frame():
    frame = noise(200).astype(np.float32)[::-2]
    r = autocorrelation(frame, 8)
    assert_equal(r, vg.autocorrelation(frame, 8))
    for got, wanted in zip(levinson(r), vg.levinson(r), strict=True):
        assert_equal(got, wanted)
    n = np.arange(1, 6)
    assert_equal(lpc_to_cepstrum(np.array([1, -0.9]), 5), np.float32(0.9**n / n), 1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint8])
def test_lpcc_with_defaults_and_keywords(dtype):
    samples = (128 + 20 * noise(4000)).astype(dtype)
    both = numba.njit(lambda x: (vn.lpcc(x, 8000), vn.lpcc(x, 22050, n_ceps=5, frame_ms=25)))
    got = both(samples)
    assert_equal(got[0], vg.lpcc(samples, 8000), 1e-6)
    assert_equal(got[1], vg.lpcc(samples, 22050, n_ceps=5, frame_ms=25), 1e-6)
    assert both(samples[:239])[0].shape == (0, 20)


@pytest.mark.parametrize("covariance", ["diag", "full"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_likelihood(covariance, dtype):
    apart = noise(301, 7) + 1e4 * (np.arange(301) % 2)[:, None]  # too far for float32 arithmetic
    for x in (noise(301, 7).astype(dtype), apart.astype(dtype)):
        gmm = vg.GMM.fit(x, 5, covariance, variance_floor=0)
        wanted = gmm.to_sklearn().score_samples(x.astype(np.float64)).astype(np.float32)
        assert_equal(log_likelihood(x, *gmm.arrays().values()), wanted, 1e-5)
    assert log_likelihood(x[:0], *gmm.arrays().values()).shape == (0,)


def test_parallel_loops():
    @numba.njit(parallel=True)
    def first_cepstra(signals):
        out = np.empty(len(signals), np.float32)
        for i in numba.prange(len(signals)):
            out[i] = vn.lpcc(signals[i], 8000)[-1, 0]
        return out

    signals = noise(9, 2000).astype(np.float32)
    assert_equal(first_cepstra(signals), np.array([vg.lpcc(x, 8000)[-1, 0] for x in signals]), 1e-6)


@pytest.mark.parametrize(
    "bad",
    [
        {"rate": 0}, {"rate": -8000}, {"order": 0}, {"order": -5}, {"order": 240}, {"order": 2**62},
        {"ms": 0.0}, {"ms": np.nan}, {"ms": 1e300}, {"hop": 0.0}, {"hop": -1.0}, {"hop": np.nan},
        {"c": np.nan}, {"c": 2.0}, {"n": 0}, {"n": -1}, {"n": 2**62},
    ],
    ids=str,
)  # fmt: skip
def test_bad_lpcc_settings_are_refused(bad):
    with pytest.raises(vg.VoxgaussError):
        lpcc(noise(1000), **SETTINGS | bad)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (lpcc, (np.append(noise(999), np.nan), *SETTINGS.values()), "finite"),
        (lpcc, (noise(999) * 1e30, *SETTINGS.values()), "finite"),
        (autocorrelation, (noise(3, 0), 2), "a frame must"),
        (autocorrelation, (noise(3, 9), -1), "order"),
        (autocorrelation, (noise(3, 9), 2**63 - 1), "order"),
        (autocorrelation, (noise(3, 9) * np.inf, 2), "infinity"),
        (levinson, (np.ones((3, 1)),), "order"),
        (levinson, (np.ones((3, 0)),), "order"),
        (levinson, (-np.ones((3, 4)),), "negative"),
        (levinson, (np.array([[1, np.nan]]),), "NaN"),
        (lpc_to_cepstrum, (np.ones((3, 0)), 4), "row of a"),
        (lpc_to_cepstrum, (np.ones((3, 4)), -4), "n_ceps"),
        (lpc_to_cepstrum, (noise(3, 4), 4), "start with 1"),
        (lpc_to_cepstrum, (np.array([[1, -50.0]]), 400), "finite"),
    ],
)
def test_bad_arrays_are_refused(function, arguments, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        function(*arguments)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"x": noise(5, 4)}, "columns"),
        ({"x": noise(5, 3) * np.nan}, "NaN"),
        ({"x": noise(5, 3) * 1e30}, "overflow"),
        ({"w": np.ones(1)}, "shapes"),
        ({"w": np.ones(2)}, "sum to 1"),
        ({"w": np.array([-1.0, 2])}, "sum to 1"),
        ({"m": noise(2, 3) * np.inf}, "finite"),
        ({"c": np.ones((3, 2))}, "shapes"),
        ({"c": np.zeros((2, 3))}, "positive"),
        ({"c": np.ones((2, 3, 2))}, "square"),
        ({"c": np.array([2 - np.eye(3)] * 2)}, "positive"),
        ({"c": np.array([np.tri(3)] * 2)}, "positive"),
        ({"w": np.ones(0), "m": noise(0, 3), "c": np.ones((0, 3))}, "components"),
    ],
)
def test_bad_models_are_refused(bad, cause):
    good = {"x": noise(5, 3), "w": np.full(2, 0.5), "m": noise(2, 3), "c": np.ones((2, 3))}
    with pytest.raises(vg.VoxgaussError, match=cause):
        log_likelihood(**good | bad)


@pytest.mark.parametrize("samples", [noise(300, 2), noise(300) * 1j, 1.0], ids=np.shape)
def test_bad_types_are_refused_when_compiling(samples):
    with pytest.raises(numba.TypingError, match="samples must be a 1-D array of real numbers"):
        lpcc(samples, **SETTINGS)


CACHED_PROGRAM = """
import json
import numba
import numpy as np
import voxgauss as vg
from voxgauss.numba import autocorrelation, levinson, log_likelihood, lpc_to_cepstrum, lpcc

@numba.njit(cache=True)
def score(samples, order, weights, means, variances):
    cepstra = lpcc(samples, 8000, order)
    steps = lpc_to_cepstrum(levinson(autocorrelation(samples, order))[0], order)
    return log_likelihood(cepstra, weights, means, variances).mean() + steps.sum()

samples = np.random.default_rng(0).normal(size=2000).astype(np.float32)
model = np.ones(1), np.zeros((1, 8)), np.ones((1, 8))
try:
    score(samples, 0, *model)
except vg.VoxgaussError as error:
    print(json.dumps({
        "compiled": float(score(samples, 8, *model)),
        "python": float(score.py_func(samples, 8, *model)),
        "hits": sum(score.stats.cache_hits.values()),
        "error": str(error),
    }))
"""


def test_the_cache_serves_a_second_process_even_on_other_kernels(tmp_path):
    (tmp_path / "program.py").write_text(CACHED_PROGRAM)
    for hits, isa in enumerate([vg.isa(), "baseline"]):
        settings = {"NUMBA_CACHE_DIR": str(tmp_path), "VOXGAUSS_ISA": isa}
        line = [sys.executable, tmp_path / "program.py"]
        result = json.loads(subprocess.check_output(line, env=os.environ | settings))
        assert result["hits"] == hits
        assert result["compiled"] == pytest.approx(result["python"], rel=1e-5)
        assert "order" in result["error"]
