# A cheap look at every diagonal component, so that only the few near a frame are computed in full.
#
# With z the standardised frame, a log density is a constant plus w . f, where f holds z^2 and z
# for each feature. Scaled to the length UNIT and rounded, both vectors fit 16-bit integers, whose
# products cost half as much as those of floats and cannot overflow. The rounding moves w . f by
# at most |w| |f| slack, so each density is known to lie between two bounds. An estimate stands
# only where its posterior is under 2^-12 and its bounds are close; it is then typically 0.3% off.

cdef enum:
    UNIT = 32767


cdef inline double slack(Py_ssize_t dims) noexcept nogil:
    """In units of the integer product: each vector has 2 dims errors of at most a half."""
    return UNIT * (sqrt(2.0 * dims) + 1) + dims


cdef inline bint worth_screening(Py_ssize_t components, Py_ssize_t dims) noexcept nogil:
    return FAST_PAIRS and components >= 192 and dims >= 16


cdef int lay_out_screen(Mixture* m, const double* weights) noexcept nogil:
    """Fill m.screen, given the rest of a diagonal mixture."""
    cdef Py_ssize_t padded = round_up(m.components, SPAN), stride = m.width // LANES, k, v, d
    cdef Screen* s = &m.screen
    s.standard = <real*>allocate(4 * stride + vectors_for(padded * (2 + m.dims)))
    if s.standard == NULL:
        return NO_MEMORY
    cdef vec* variance = <vec*>s.standard + stride
    cdef vec* square = variance + stride
    cdef vec* linear = square + stride
    s.constants = <real*>(linear + stride)
    s.lengths = s.constants + padded
    s.pairs = <int32_t*>(s.lengths + padded)
    cdef const vec* means = <const vec*>m.means
    cdef const vec* scales = <const vec*>m.scales
    cdef vec mean, scale, at_centre, length

    for v in range(stride):
        variance[v] = splat(1e-30)
        for k in range(m.components):
            mean, scale = means[k * stride + v], vmax(scales[k * stride + v], splat(1e-15))
            variance[v] += splat(weights[k]) * (mean * mean + splat(M_LOG2E / 2) / (scale * scale))
        store(s.standard + v * LANES, splat(1) / vsqrt(variance[v]))

    for k in range(padded):
        at_centre, length = splat(0), splat(1e-30)
        for v in range(stride):
            mean = means[min(k, m.components - 1) * stride + v]
            scale = scales[min(k, m.components - 1) * stride + v]
            square[v] = -scale * scale * variance[v]
            linear[v] = splat(2) * (scale * mean) * (scale * vsqrt(variance[v]))
            at_centre += (scale * mean) * (scale * mean)
            length += square[v] * square[v] + linear[v] * linear[v]
        length = vsqrt(splat(sum_lanes(length))) / splat(UNIT)
        s.constants[k], s.lengths[k] = m.constants[k] - sum_lanes(at_centre), lane(length, 0)
        for v in range(stride):
            (<mask*>square)[v] = as_pairs(square[v] / length, linear[v] / length)
        for d in range(m.dims):
            memcpy(s.pairs + k // SPAN * SPAN * m.dims + d * SPAN + k % SPAN, <real*>square + d, 4)
    return OK


cdef void pair_features(const Mixture* m, const vec* x, mask* pairs, vec* lengths) noexcept nogil:
    """Round f to `pairs`, and set `lengths` to |f| / UNIT."""
    cdef vec z, total, inverse
    cdef Py_ssize_t r, d
    for r in range(ROWS):
        total = splat(1e-20)
        for d in range(m.dims):
            z = x[d * ROWS + r] * splat(m.screen.standard[d])
            total += (z * z) * (z * z + splat(1))
        lengths[r] = vsqrt(total) / splat(UNIT)
        inverse = splat(1) / lengths[r]
        for d in range(m.dims):
            z = x[d * ROWS + r] * splat(m.screen.standard[d])
            pairs[d * ROWS + r] = as_pairs(z * (z * inverse), z * inverse)


cdef void bound_densities(const Mixture* m, Tile* t, const vec* lengths) noexcept nogil:
    """Set the scores to upper bounds, and the peak to a lower bound on the best density."""
    cdef mask total[SPAN * ROWS]
    cdef vec peak[ROWS]
    cdef vec scale, estimate, error = splat(slack(m.dims))
    cdef const int32_t* terms = m.screen.pairs
    cdef const mask* pairs = t.pairs
    cdef Py_ssize_t dims = m.dims, span, k, d, j, r
    for r in range(ROWS):
        peak[r] = splat(-INFINITY)
    for span in range(round_up(m.components, SPAN) // SPAN):
        for j in range(SPAN * ROWS):
            total[j] = no_lanes()
        for d in range(dims):
            for j in range(SPAN):
                for r in range(ROWS):
                    total[j * ROWS + r] = add_pairs(total[j * ROWS + r], pairs[d * ROWS + r], terms[j])
            terms += SPAN
        for j in range(SPAN):
            k = span * SPAN + j
            for r in range(ROWS):
                scale = lengths[r] * splat(m.screen.lengths[k])
                estimate = as_reals(total[j * ROWS + r]) * scale + splat(m.screen.constants[k])
                t.scores[k * ROWS + r] = estimate + error * scale
                peak[r] = vmax(estimate - error * scale, peak[r])
    for r in range(ROWS):
        t.peak[r] = peak[r]


cdef Py_ssize_t list_candidates(const Mixture* m, Tile* t, const vec* lengths) noexcept nogil:
    """Lower the shortlisted bounds to estimates; list those whose error could show in a posterior."""
    cdef real unused[LANES]
    cdef const real* of_components = m.screen.lengths
    cdef const int32_t* listed
    cdef int32_t* candidates = t.candidates
    cdef vec* scores = t.scores
    cdef vec upper, error, peak, of_frames
    cdef unsigned doubtful
    cdef Py_ssize_t count = 0, r, i, at
    for r in range(ROWS):
        listed, peak, of_frames = t.shortlist[r], t.peak[r], lengths[r] * splat(slack(m.dims))
        for i in range(t.listed[r]):
            at = listed[i] * ROWS + r
            upper, error = scores[at], of_frames * splat(of_components[listed[i]])
            scores[at] = upper - error
            doubtful = lanes_above(upper - peak, if_less(error, splat(0.25), splat(-12), splat(-m.depth)))
            count += append_lanes(unused, candidates + count, doubtful, upper, at * LANES)
    return count


cdef void compute_candidates(const Mixture* m, Tile* t, Py_ssize_t count) noexcept nogil:
    """Replace the candidates' estimates by their densities. Here a lane is a feature."""
    cdef vec squares[LANES]
    cdef vec deviation, total
    cdef Py_ssize_t stride = m.width // LANES, group, i, v, at
    cdef const vec* row
    cdef const vec* mean
    cdef const vec* scale
    cdef const int32_t* places
    for i in range(LANES):
        t.candidates[count + i] = t.candidates[0]
    for group in range(vectors_for(count)):
        places = t.candidates + group * LANES
        for i in range(LANES):
            row = t.rows + <size_t>places[i] % TILE * stride
            mean = <const vec*>m.means + <size_t>places[i] // TILE * stride
            scale = <const vec*>m.scales + <size_t>places[i] // TILE * stride
            total = splat(0)
            for v in range(stride):
                deviation = (row[v] - mean[v]) * scale[v]
                total += deviation * deviation
            squares[i] = total
        total = sums_of(squares)
        for i in range(LANES):
            (<real*>t.scores)[places[i]] = m.constants[<size_t>places[i] // TILE] - lane(total, i)


cdef bint screened_densities(const Mixture* m, Tile* t) noexcept nogil:
    """Fill the peak, the shortlists and the scores within `depth`. False if that would not pay."""
    cdef Py_ssize_t count, r, i
    cdef vec lengths[ROWS]
    cdef vec peak
    pair_features(m, t.x, t.pairs, lengths)
    bound_densities(m, t, lengths)
    for r in range(ROWS):
        if lanes_above(t.peak[r], splat(-INFINITY)) != (1 << LANES) - 1:
            return False
    shortlist(m, t, m.depth)
    count = list_candidates(m, t, lengths)
    if count > m.components * TILE // 4:
        return False
    compute_candidates(m, t, count)
    for r in range(ROWS):
        peak = splat(-INFINITY)
        for i in range(t.listed[r]):
            peak = vmax(t.scores[t.shortlist[r][i] * ROWS + r], peak)
        t.peak[r] = peak
    return True
