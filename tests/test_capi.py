"""A user's Cython extension, compiled against the package as it is installed."""

import importlib.util
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import capi

MANUAL = Path(__file__).parents[1] / "docs/backend.md"
MORE = """

def steps(const double[:, ::1] frames, Py_ssize_t order):
    cdef Py_ssize_t n = frames.shape[0]
    cdef double[:, ::1] r = np.empty((n, order + 1)), a = r.copy(), k = np.empty((n, order))
    cdef double[::1] error = np.empty(n)
    cdef float[:, ::1] c = np.empty((n, 13), np.float32)
    cdef int status
    with nogil:
        status = (
            capi.autocorrelation(&frames[0, 0], n, frames.shape[1], order, &r[0, 0])
            or capi.levinson(&r[0, 0], n, order, &a[0, 0], &error[0], &k[0, 0])
            or capi.lpc_to_cepstrum(&a[0, 0], n, order, 13, &c[0, 0])
        )
    return status, r, a, error, k, c


def score(const double[:, ::1] x, gmm, Py_ssize_t n):
    cdef const double[::1] w = gmm.weights, m = gmm.means.ravel(), c = gmm.covariances.ravel()
    cdef float[:, ::1] narrow = np.float32(x)
    cdef double[::1] double_out = np.empty(len(x))
    cdef float[::1] float_out = np.empty(len(x), np.float32)
    cdef Py_ssize_t dims = x.shape[1], k = len(w)
    cdef bint full = gmm.covariances.ndim == 3
    statuses = (
        capi.log_likelihood(&narrow[0, 0], n, dims, k, &w[0], &m[0], &c[0], full, &float_out[0]),
        capi.log_likelihood_double(&x[0, 0], n, dims, k, &w[0], &m[0], &c[0], full, &double_out[0]),
    )
    return statuses, float_out, double_out
"""


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    """The manual's example, with calls of the functions that it leaves out."""
    folder = tmp_path_factory.mktemp("extension")
    example = re.search(r"```cython\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (folder / "mine.pyx").write_text(example + MORE)
    translate = [sys.executable, "-m", "cython", "-I", capi.get_include(), "mine.pyx"]
    link = shlex.split(" ".join(sysconfig.get_config_vars("LDSHARED", "CCSHARED")))
    build = [*link, "-I", sysconfig.get_path("include"), "mine.c", "-o", "mine.so"]
    for line in (translate, build):
        subprocess.run(line, cwd=folder, check=True)
    spec = importlib.util.spec_from_file_location("mine", folder / "mine.so")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_the_manuals_example(extension):
    samples = noise(4001).astype(np.float32)
    np.testing.assert_allclose(extension.cepstra(samples), vg.lpcc(samples, 8000), atol=1e-6)
    assert extension.cepstra(samples[:239]).shape == (0, 20)
    with pytest.raises(ValueError, match="-3"):
        extension.cepstra(samples * np.nan)


def test_the_steps_of_linear_prediction(extension):
    frames = noise(11, 100)
    status, *results = extension.steps(frames, 12)
    r = vg.autocorrelation(frames, 12)
    a, error, reflection = vg.levinson(r)
    assert status == capi.Status.OK
    for got, wanted in zip(
        results, (r, a, error, reflection, vg.lpc_to_cepstrum(a, 13)), strict=True
    ):
        np.testing.assert_array_equal(got, wanted)
    assert extension.steps(frames, 513)[0] == capi.Status.BAD_SIZE


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_log_likelihood(extension, covariance):
    x = noise(203, 6)
    gmm = vg.GMM.fit(x, 3, covariance)
    statuses, single, double = extension.score(x, gmm, len(x))
    assert statuses == (capi.Status.OK,) * 2
    np.testing.assert_allclose(single, gmm.log_likelihood(x), rtol=1e-5)
    np.testing.assert_allclose(double, gmm.log_likelihood(x), rtol=1e-5)
    assert extension.score(x, gmm, -1)[0] == (capi.Status.BAD_SIZE,) * 2
    assert extension.score(x * np.nan, gmm, len(x))[0] == (capi.Status.BAD_VALUE,) * 2


def test_signatures_never_change():
    """Users' extensions and Numba caches were compiled against these. Add; do not edit."""
    size, floats, doubles = "Py_ssize_t", "float const *", "double const *"
    model = f"{size}, {size}, {size}, {doubles}, {doubles}, {doubles}, int"
    assert {name: repr(capsule).split('"')[1] for name, capsule in capi.__pyx_capi__.items()} == {
        "frame_count": f"{size} ({size}, {size}, {size})",
        "autocorrelation": f"int ({doubles}, {size}, {size}, {size}, double *)",
        "levinson": f"int ({doubles}, {size}, {size}, double *, double *, double *)",
        "lpc_to_cepstrum": f"int ({doubles}, {size}, {size}, {size}, float *)",
        "lpcc": f"int ({floats}, {size}, {size}, {size}, double, {size}, {size}, float *)",
        "log_likelihood": f"int ({floats}, {model}, float *)",
        "log_likelihood_double": f"int ({doubles}, {model}, double *)",
    }
    assert list(capi.Status) == [0, -1, -2, -3, -4]
