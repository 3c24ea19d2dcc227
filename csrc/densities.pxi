# The log density of every component, for one tile of frames.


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


cdef void shortlist(const Mixture* m, Tile* t, real depth) noexcept nogil:
    """List the components that lie within `depth` of the peak for any frame of a vector."""
    cdef const vec* scores = t.scores
    cdef int32_t* listed
    cdef vec peak
    cdef Py_ssize_t components = m.components, count, r, k
    for r in range(ROWS):
        listed, peak, count = t.shortlist[r], t.peak[r], 0
        for k in range(components):
            listed[count] = k
            count += lanes_above(scores[k * ROWS + r] - peak, splat(-depth)) != 0
        t.listed[r] = count
