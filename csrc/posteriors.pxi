# Log-likelihoods and posteriors, summed over the components that matter to each frame.

cdef enum:
    EVERY_DEPTH = 100  # all that float32 can hold, for callers who ask for the posteriors
    PAUSE = 7          # tiles that go unscreened after one where screening did not pay


cdef void posteriors(const Mixture* m, Tile* t, real depth) noexcept nogil:
    """Fill ln p(x), and the shortlisted scores such that score x inverse is the posterior."""
    cdef bint screened = False
    cdef const int32_t* listed
    cdef vec* scores
    cdef vec peak, gap, total
    cdef Py_ssize_t r, i
    if t.unscreened:
        t.unscreened -= 1
    elif m.screen.standard and depth <= m.depth:
        screened = screened_densities(m, t)
        t.unscreened = 0 if screened else PAUSE
    if not screened:
        log_densities(m, t.x, t.scores, t.peak)
        shortlist(m, t, depth)
    for r in range(ROWS):
        listed, scores, peak, total = t.shortlist[r], t.scores + r, t.peak[r], splat(0)
        for i in range(t.listed[r]):
            gap = scores[listed[i] * ROWS] - peak
            # Cut lane by lane, so that a frame's result does not depend on its neighbours.
            gap = if_less(splat(-depth), gap, vexp2(gap), splat(0))
            scores[listed[i] * ROWS] = gap
            total += gap
        t.log_likelihood[r] = (peak + vlog2(total)) * splat(M_LN2)
        t.inverse[r] = splat(1) / total


cdef int score_frames(
    const Mixture* m, Frames frames, number* log_likelihoods, number* shares
) noexcept nogil:
    """Fill log_likelihoods, (n,), and unless NULL the posteriors `shares`, (n, components)."""
    cdef Tile t
    cdef Py_ssize_t tile, r, first, i, k
    cdef vec* columns = allocate(m.components if shares else 0)
    if columns == NULL or open_tile(m, &t) != OK:
        free(columns)
        return NO_MEMORY
    for tile in range(round_up(frames.n, TILE) // TILE):
        load_tile(m, frames, tile * TILE, t.x, t.rows if m.screen.standard else NULL)
        posteriors(m, &t, EVERY_DEPTH if shares else m.depth)
        for r in range(min(vectors_for(frames.n - tile * TILE), <Py_ssize_t>ROWS)):
            first = tile * TILE + r * LANES
            store_numbers(log_likelihoods + first, t.log_likelihood[r], frames.n - first)
            if shares:
                memset(columns, 0, m.components * sizeof(vec))
                for i in range(t.listed[r]):
                    k = t.shortlist[r][i]
                    columns[k] = t.scores[k * ROWS + r] * t.inverse[r]
                store_columns(columns, m.components, shares + first * m.components, frames.n - first)
    free(columns)
    free(t.x)
    return OK
