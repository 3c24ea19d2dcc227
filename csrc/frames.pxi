# Bringing frames to a mixture, a tile at a time.
#
# A tile is an array of columns, ROWS vectors each: x[d * ROWS + r] is feature d of the r-th
# group of LANES frames, and scores[k * ROWS + r] is component k of the same frames.

from cpython.pystate cimport PyThreadState

cdef extern from "Python.h":
    PyThreadState* PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState*)


cdef struct Frames:
    const void* data  # (n, dims), C-contiguous
    bint is_double
    Py_ssize_t n


cdef Frames frames_of(x) except *:
    """View a C-contiguous float32 or float64 array, which the caller keeps alive."""
    cdef const float[:, ::1] narrow
    cdef const double[:, ::1] wide
    if x.itemsize == 4:
        narrow = x
        return Frames(&narrow[0, 0], False, narrow.shape[0])
    wide = x
    return Frames(&wide[0, 0], True, wide.shape[0])


cdef void* release_gil(Py_ssize_t terms) noexcept:
    """Let other threads run, unless the work is over before one could wake."""
    return PyEval_SaveThread() if terms > 2**21 else NULL


cdef void retake_gil(void* state) noexcept:
    if state:
        PyEval_RestoreThread(<PyThreadState*>state)


cdef inline void load_square(
    const Mixture* m, const number* data, Py_ssize_t count, Py_ssize_t d, Py_ssize_t dims,
    vec* x, vec* rows,
) noexcept nogil:
    """Centre `dims` features, from the d-th, of the first LANES of `count` frames."""
    cdef vec square[LANES]
    cdef vec centre = load_doubles(m.centre + d, LANES)
    cdef const number* row = data + d
    cdef Py_ssize_t stride = m.dims, blocks = m.width // LANES, i
    for i in range(LANES):
        if number is float:
            square[i] = load_floats(row, dims) - centre
        else:
            square[i] = load_doubles_less(row, m.centre + d, dims)
        prefetch(row + 2 * TILE * stride)
        row += stride if i + 1 < count else 0
    if rows:
        for i in range(LANES):
            rows[i * blocks] = square[i]
    transpose(square)
    for i in range(LANES):
        x[i * ROWS] = square[i]


cdef void load_numbers_tile(
    const Mixture* m, const number* data, Py_ssize_t count, vec* x, vec* rows
) noexcept nogil:
    cdef Py_ssize_t blocks = m.width // LANES, block, first, r, d
    cdef const number* group
    cdef vec* into
    for r in range(ROWS):
        first = min(r * LANES, count - 1)
        group = data + first * m.dims
        for block in range(blocks):
            d = block * LANES
            into = rows + r * LANES * blocks + block if rows else NULL
            if d + LANES <= m.dims and first + LANES <= count:  # the usual case, with constants
                load_square(m, group, LANES, d, LANES, x + d * ROWS + r, into)
            else:
                load_square(m, group, count - first, d, m.dims - d, x + d * ROWS + r, into)


cdef inline void load_tile(
    const Mixture* m, Frames frames, Py_ssize_t first, vec* x, vec* rows
) noexcept nogil:
    """Centre TILE frames into columns `x`, and if asked into `rows`, (TILE, width).

    The last frame repeats to fill the tile.
    """
    if frames.is_double:
        load_numbers_tile(m, <const double*>frames.data + first * m.dims, frames.n - first, x, rows)
    else:
        load_numbers_tile(m, <const float*>frames.data + first * m.dims, frames.n - first, x, rows)


cdef inline void load_weights(
    const double* weights, Py_ssize_t first, Py_ssize_t n, vec* out
) noexcept nogil:
    """The weights of a tile's frames: 1 unless given, and 0 past the last frame."""
    cdef Py_ssize_t r, left
    for r in range(ROWS):
        left = n - first - r * LANES
        if weights and left > 0:
            out[r] = load_doubles(weights + first + r * LANES, left)
        else:
            out[r] = if_less(lane_numbers(), splat(left), splat(1), splat(0))


cdef struct Tile:
    vec* x                     # free(x) releases the tile
    vec* rows                  # the same frames, (TILE, width)
    vec* scores
    int32_t* shortlist[ROWS]   # for each vector of frames, the components that matter to any
    Py_ssize_t listed[ROWS]
    vec peak[ROWS]             # each frame's highest log density
    vec log_likelihood[ROWS]
    vec inverse[ROWS]          # 1 / the sum of each frame's scores
    mask* pairs                # the rest serves screening
    int32_t* candidates
    int unscreened             # tiles to go before it is tried again


cdef int open_tile(const Mixture* m, Tile* t) noexcept nogil:
    cdef Py_ssize_t columns = ROWS * m.width, scores = ROWS * round_up(m.components, SPAN), r
    cdef Py_ssize_t shortlist = vectors_for(m.components + 1)
    t.x = allocate(3 * columns + 2 * scores + 1 + ROWS * shortlist)
    if t.x == NULL:
        return NO_MEMORY
    t.rows, t.pairs, t.scores = t.x + columns, <mask*>(t.x + 2 * columns), t.x + 3 * columns
    t.candidates, t.unscreened = <int32_t*>(t.scores + scores), 0
    for r in range(ROWS):
        t.shortlist[r] = <int32_t*>(t.scores + 2 * scores + 1 + r * shortlist)
    return OK
