# Log densities and posteriors of one tile of frames.
#
# A tile is an array of columns, ROWS vectors each: x[d * ROWS + r] is feature d of the r-th
# group of LANES frames, and scores[k * ROWS + r] is component k of the same frames.


cdef struct Frames:
    const void* data  # (n, dims), C-contiguous
    bint is_double
    Py_ssize_t n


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


cdef inline void add_products(
    const vec* x, const real* terms, Py_ssize_t dims, vec* total
) noexcept nogil:
    """total[j] += sum_d terms[d, j] x[d], for SPAN linear forms: one FMA a term."""
    cdef Py_ssize_t d, j, r
    for d in range(dims):
        for j in range(SPAN):
            for r in range(ROWS):
                total[j * ROWS + r] += x[d * ROWS + r] * splat(terms[d * SPAN + j])


cdef inline void start_from(const real* constants, vec* total) noexcept nogil:
    cdef Py_ssize_t j, r
    for j in range(SPAN):
        for r in range(ROWS):
            total[j * ROWS + r] = splat(constants[j])


cdef void diagonal_densities(const Mixture* m, const vec* x, vec* scores) noexcept nogil:
    cdef vec total[SPAN * ROWS]
    cdef vec t
    cdef const real* terms = m.terms
    cdef Py_ssize_t span, d, j, r
    for span in range(round_up(m.components, SPAN) // SPAN):
        start_from(m.constants + span * SPAN, total)
        for d in range(m.dims):
            for j in range(SPAN):
                for r in range(ROWS):
                    t = x[d * ROWS + r] * splat(terms[2 * j]) - splat(terms[2 * j + 1])
                    total[j * ROWS + r] -= t * t
            terms += 2 * SPAN
        for j in range(SPAN * ROWS):
            scores[span * SPAN * ROWS + j] = total[j]


cdef void full_densities(const Mixture* m, const vec* x, vec* scores) noexcept nogil:
    cdef vec whitened[SPAN * ROWS]
    cdef vec total[ROWS]
    cdef const real* terms = m.terms
    cdef Py_ssize_t k, span, j, r
    for k in range(m.components):
        for r in range(ROWS):
            total[r] = splat(m.constants[k])
        for span in range(1, round_up(m.dims, SPAN) // SPAN + 1):
            start_from(terms, whitened)
            add_products(x, terms + SPAN, min(span * SPAN, m.dims), whitened)
            terms += SPAN + span * SPAN * SPAN
            for j in range(SPAN):
                for r in range(ROWS):
                    total[r] -= whitened[j * ROWS + r] * whitened[j * ROWS + r]
        for r in range(ROWS):
            scores[k * ROWS + r] = total[r]


cdef void log_densities(const Mixture* m, const vec* x, vec* scores, vec* peak) noexcept nogil:
    """scores[k] = log2(w_k N(x | k)), and peak = their maximum."""
    cdef vec highest[ROWS]
    cdef Py_ssize_t k, r
    if m.kind == FULL:
        full_densities(m, x, scores)
    else:
        diagonal_densities(m, x, scores)
    for r in range(ROWS):
        highest[r] = splat(-INFINITY)  # and it stays so for a frame that holds NaN
    for k in range(m.components):
        for r in range(ROWS):
            highest[r] = vmax(scores[k * ROWS + r], highest[r])
    for r in range(ROWS):
        peak[r] = highest[r]


cdef void densities(
    const Mixture* m, const vec* x, vec* scores, vec* log_likelihood, vec* inverse
) noexcept nogil:
    """Fill ln p(x), and `scores` and `inverse` such that their product is the posterior."""
    cdef vec peak[ROWS]
    cdef vec total[ROWS]
    cdef vec term
    cdef Py_ssize_t k, r
    log_densities(m, x, scores, log_likelihood)
    for r in range(ROWS):
        peak[r], total[r] = log_likelihood[r], splat(0)
    for k in range(m.components):
        for r in range(ROWS):
            term = vexp2(scores[k * ROWS + r] - peak[r])
            scores[k * ROWS + r] = term
            total[r] += term
    for r in range(ROWS):
        log_likelihood[r] = (peak[r] + vlog2(total[r])) * splat(M_LN2)
        inverse[r] = splat(1) / total[r]


cdef inline Py_ssize_t tile_vectors(const Mixture* m) noexcept nogil:
    """Room for a tile's columns followed by its scores."""
    return ROWS * (m.width + round_up(m.components, SPAN))


cdef int score_frames(
    const Mixture* m, Frames frames, number* log_likelihoods, number* posteriors
) noexcept nogil:
    """Fill log_likelihoods, (n,), and unless NULL posteriors, (n, components)."""
    cdef vec log_likelihood[ROWS]
    cdef vec inverse[ROWS]
    cdef vec term
    cdef Py_ssize_t tile, r, i, k
    cdef vec* x = allocate(tile_vectors(m) + m.components)
    if x == NULL:
        return NO_MEMORY
    cdef vec* scores = x + ROWS * m.width
    cdef vec* shares = x + tile_vectors(m)
    for tile in range(round_up(frames.n, TILE) // TILE):
        load_tile(m, frames, tile * TILE, x, NULL)
        densities(m, x, scores, log_likelihood, inverse)
        for r in range(min(vectors_for(frames.n - tile * TILE), <Py_ssize_t>ROWS)):
            i = tile * TILE + r * LANES
            store_numbers(log_likelihoods + i, log_likelihood[r], frames.n - i)
            if posteriors:
                for k in range(m.components):
                    term = scores[k * ROWS + r]
                    shares[k] = if_less(term, splat(1e-30), splat(0), term * inverse[r])
                store_columns(shares, m.components, posteriors + i * m.components, frames.n - i)
    free(x)
    return OK
