"""Matrix products with rows that are stored as one byte a value.

A result is summed in one order whatever else is computed with it, which BLAS does not promise.
"""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int16_t, int32_t
from libc.string cimport memcpy, memset

from simd cimport LANES, ROWS, TILE, real, splat, vec

from voxgauss.errors import VoxgaussError

cdef enum:
    SIDE = 4      # rows, or results, that share the registers
    COLUMNS = 3   # vectors that SIDE rows are multiplied by at once
    BATCH = 64    # rows read for each release of the GIL, or converted at once
    STRIP = 4096  # values of a row that stay in cache; too few to overflow 32 bits


cdef inline void dot_block(
    const int8_t** rows, const int16_t** columns, Py_ssize_t count, Py_ssize_t n, int32_t* out
) noexcept nogil:
    """out[c, r] = rows[r] . columns[c]. `count` must be a constant, so that the loops unroll."""
    cdef int32_t total[COLUMNS][SIDE]
    cdef Py_ssize_t c, r, j
    for c in range(count):
        for r in range(SIDE):
            total[c][r] = 0
    for j in range(n):
        for c in range(count):
            for r in range(SIDE):
                total[c][r] += <int16_t>rows[r][j] * columns[c][j]
    for c in range(count):
        for r in range(SIDE):
            out[c * SIDE + r] = total[c][r]


cdef void add_strip(
    const Py_buffer* held, Py_ssize_t n, const int16_t[:, ::1] x, Py_ssize_t start, double* out
) noexcept nogil:
    """Add one strip's share to out, (n, len(x)). The last row stands in for any that are missing."""
    cdef const int8_t* rows[SIDE]
    cdef const int16_t* columns[COLUMNS]
    cdef int32_t block[COLUMNS * SIDE]
    cdef Py_ssize_t m = x.shape[0], length = min(x.shape[1] - start, <Py_ssize_t>STRIP)
    cdef Py_ssize_t first, count, i, c, r
    for first from 0 <= first < m by COLUMNS:
        count = min(m - first, <Py_ssize_t>COLUMNS)
        for c in range(COLUMNS):
            columns[c] = &x[min(first + c, m - 1), start]
        for i from 0 <= i < n by SIDE:
            for r in range(SIDE):
                rows[r] = <const int8_t*>held[min(i + r, n - 1)].buf + start
            if count == 1:
                dot_block(rows, columns, 1, length, block)
            else:
                dot_block(rows, columns, COLUMNS, length, block)
            for r in range(min(n - i, <Py_ssize_t>SIDE)):
                for c in range(count):
                    out[(i + r) * m + first + c] += block[c * SIDE + r]


def products(rows, const int16_t[:, ::1] x, double[:, ::1] out):
    """out[i, c] += rows[i] . x[c], exactly. The int8 rows may lie anywhere, so none is copied."""
    cdef Py_buffer held[BATCH]
    cdef Py_ssize_t width = x.shape[1], done = 0, n, i, start
    while done < out.shape[0]:
        n = 0
        try:
            while n < BATCH and done + n < out.shape[0]:
                PyObject_GetBuffer(rows[done + n], &held[n], PyBUF_SIMPLE)
                n += 1
                if held[n - 1].len != width:
                    raise VoxgaussError(f"a vector has {held[n - 1].len} values, not {width}")
            with nogil:
                for start from 0 <= start < width by STRIP:
                    add_strip(held, n, x, start, &out[done, 0])
        finally:
            for i in range(n):
                PyBuffer_Release(&held[i])
        done += n


cdef inline void add_weighted(
    const vec* tile, Py_ssize_t n, const float** weights, float** out, Py_ssize_t length
) noexcept nogil:
    """out[c] += weights[c] . tile, for SIDE results and a tile of n rows of ROWS vectors."""
    cdef vec total[SIDE][ROWS]
    cdef real sums[SIDE][TILE]
    cdef Py_ssize_t c, r, i
    for c in range(SIDE):
        for r in range(ROWS):
            total[c][r] = splat(0)
    for i in range(n):
        for c in range(SIDE):
            for r in range(ROWS):
                total[c][r] += splat(weights[c][i]) * tile[i * ROWS + r]
    for c in range(SIDE):
        for r in range(ROWS):
            memcpy(&sums[c][r * LANES], &total[c][r], sizeof(vec))
    for c in range(SIDE):
        if out[c] != NULL:
            for i in range(length):
                out[c][i] += sums[c][i]


def combine(const float[:, ::1] weights, const int8_t[:, :] rows, float[:, :] out):
    """out += weights rows, for (m, k) and (k, width). Each row's values must be adjacent."""
    cdef vec tile[2 * BATCH * ROWS]
    cdef const float* chosen[SIDE]
    cdef float* results[SIDE]
    cdef real* values
    cdef const int8_t* row
    cdef Py_ssize_t m = out.shape[0], width = out.shape[1], k = rows.shape[0]
    cdef Py_ssize_t step = TILE, depth = 2 * BATCH, start, length, top, n, first, i, j
    with nogil:
        memset(tile, 0, sizeof(tile))
        for top from 0 <= top < k by depth:
            n = min(k - top, depth)
            for start from 0 <= start < width by step:
                length = min(width - start, step)
                for i in range(n):
                    values, row = <real*>&tile[i * ROWS], &rows[top + i, start]
                    for j in range(length):
                        values[j] = row[j]
                for first from 0 <= first < m by SIDE:
                    for i in range(SIDE):
                        chosen[i] = &weights[min(first + i, m - 1), top]
                        results[i] = &out[first + i, start] if first + i < m else NULL
                    add_weighted(tile, n, chosen, results, length)
