"""Frames, spectra, cepstra and their trajectories. Built in single precision."""

include "tiles.pxi"
include "framing.pxi"
include "fft.pxi"
include "banded.pxi"
include "cepstra.pxi"
include "activity.pxi"
include "trajectories.pxi"


def within(const float[::1] signal, real limit):
    """Whether every |sample| is below `limit`, which NaN is not."""
    cdef Py_ssize_t n = signal.shape[0], block
    cdef mask inside = less(splat(0), splat(1))
    with nogil:
        for block in range(vectors_for(n)):
            inside &= less(vabs(load_floats(&signal[block * LANES], n - block * LANES)), splat(limit))
    return sum_lanes(where(inside, splat(0), splat(1))) == 0


def preemphasize(const float[::1] signal, double coefficient, float[::1] out):
    cdef Py_ssize_t j
    with nogil:
        out[0] = signal[0]
        for j in range(1, signal.shape[0]):
            out[j] = signal[j] - coefficient * signal[j - 1]


def frame(
    const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, const float[::1] window,
    float[:, ::1] out,
):
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] = signal[start + i * hop + j] * window[j]
