"""Products of vectors that are stored as one byte a value."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int16_t, int32_t

cdef enum:
    STREAMS = 4  # rows read side by side, which keeps more of the memory bus busy
    BATCH = 64   # rows read for each release of the GIL


cdef void multiply(
    const Py_buffer* rows, Py_ssize_t n, const int16_t* x, Py_ssize_t width, float* out
) noexcept nogil:
    """Take up to STREAMS rows; the last stands in for any that are missing."""
    cdef const int8_t* row[STREAMS]
    cdef int32_t total[STREAMS]
    cdef Py_ssize_t r, j
    for r in range(STREAMS):
        row[r], total[r] = <const int8_t*>rows[min(r, n - 1)].buf, 0
    for j in range(width):
        for r in range(STREAMS):
            total[r] += <int16_t>row[r][j] * x[j]
    for r in range(min(n, <Py_ssize_t>STREAMS)):
        out[r] = total[r]


def products(rows, const int16_t[::1] x, float[::1] out):
    """out[i] = rows[i] . x, for int8 rows that may lie anywhere, so that none is copied."""
    cdef Py_buffer held[BATCH]
    cdef Py_ssize_t width = x.shape[0], done = 0, n, i
    while done < out.shape[0]:
        n = 0
        try:
            while n < BATCH and done + n < out.shape[0]:
                PyObject_GetBuffer(rows[done + n], &held[n], PyBUF_SIMPLE)
                n += 1
                if held[n - 1].len != width:
                    raise ValueError(f"a vector has {held[n - 1].len} values, not {width}")
            with nogil:
                for i from 0 <= i < n by STREAMS:
                    multiply(&held[i], n - i, &x[0], width, &out[done + i])
        finally:
            for i in range(n):
                PyBuffer_Release(&held[i])
        done += n
