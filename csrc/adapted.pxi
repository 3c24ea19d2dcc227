# Likelihood ratios of models that differ from a diagonal UBM in their means alone.
#
# Each of their log densities is the UBM's plus a linear form, so it costs one FMA a term:
#     log2 p_k(x) - log2 ubm_k(x) = slope_k . x + offset_k,  slope_k = shift_k log2(e) / variance_k


cdef class AdaptedModels:
    """The linear forms of several models, for exact scores (top = 0) or the `top` components."""

    cdef Kernel ubm
    cdef Py_ssize_t count, top
    cdef Py_ssize_t size  # reals for one model: its slopes, then its offsets
    cdef real* forms
    cdef readonly double conditioning

    def __cinit__(self, Kernel ubm, const double[:, ::1] variances, list means, Py_ssize_t top):
        cdef const Mixture* m = &ubm.m
        cdef Py_ssize_t padded = round_up(m.components, SPAN), model, k, d
        cdef const double[:, ::1] adapted
        cdef real* slope
        cdef real* forms
        cdef double shift, value, offset, largest = 0
        self.ubm, self.count, self.top = ubm, len(means), top
        self.size = round_up(padded * ((m.width if top else m.dims) + 1), LANES)
        self.forms = <real*>allocate(self.count * self.size // LANES)
        if self.forms == NULL:
            raise MemoryError
        for model in range(self.count):
            adapted, forms = means[model], self.forms + model * self.size
            with nogil:
                memset(forms, 0, self.size * sizeof(real))
                for k in range(m.components):
                    slope = forms + (k * m.width if top else k // SPAN * SPAN * m.dims + k % SPAN)
                    offset = 0
                    for d in range(m.dims):
                        shift = adapted[k, d] - m.centre[d] - m.means[k * m.width + d]
                        value = shift * M_LOG2E / variances[k, d]
                        slope[d if top else d * SPAN] = value
                        offset -= value * (m.means[k * m.width + d] + shift / 2)
                    forms[self.size - padded + k] = offset
                    largest = max(largest, fabs(offset))
        self.conditioning = largest

    def __dealloc__(self):
        free(self.forms)

    cdef inline const real* offsets(self, Py_ssize_t model) noexcept nogil:
        return self.forms + (model + 1) * self.size - round_up(self.ubm.m.components, SPAN)

    cdef void exact_ratios(
        self, Py_ssize_t model, const vec* x, const vec* log_posteriors, vec* ratio
    ) noexcept nogil:
        """ratio = log2 sum_k posterior_k 2^(slope_k . x + offset_k), or NaN out of range."""
        cdef const Mixture* m = &self.ubm.m
        cdef const real* slopes = self.forms + model * self.size
        cdef const real* offsets = self.offsets(model)
        cdef vec total[SPAN * ROWS]
        cdef vec sums[ROWS]
        cdef Py_ssize_t span, k, j, r
        for r in range(ROWS):
            sums[r] = splat(0)
        for span in range(round_up(m.components, SPAN) // SPAN):
            k = span * SPAN
            for j in range(SPAN * ROWS):
                total[j] = log_posteriors[k * ROWS + j] + splat(offsets[k + j // ROWS])
            add_products(x, slopes + k * m.dims, m.dims, total)
            for j in range(SPAN):
                for r in range(ROWS):
                    sums[r] += vexp2(vmin(splat(127), total[j * ROWS + r]))
        for r in range(ROWS):
            ratio[r] = where(
                less(splat(1e-18), sums[r]) & less(sums[r], splat(1e36)), vlog2(sums[r]), splat(NAN)
            )

    cdef void top_ratios(
        self, Py_ssize_t model, const vec* rows, const vec* log_posteriors, const int32_t* chosen,
        vec* ratio,
    ) noexcept nogil:
        """The same sum over each frame's chosen components, (top, TILE)."""
        cdef Py_ssize_t stride = self.ubm.m.width // LANES, r, rank, i, v, k
        cdef const vec* slopes = <const vec*>(self.forms + model * self.size)
        cdef const real* offsets = self.offsets(model)
        cdef vec products[LANES]
        cdef vec term, peak, higher, total
        for r in range(ROWS):
            peak, total = splat(-INFINITY), splat(0)
            for rank in range(self.top):
                for i in range(LANES):
                    k = chosen[rank * TILE + r * LANES + i]
                    products[i] = splat(offsets[k]) * splat(1.0 / LANES)
                    for v in range(stride):
                        products[i] += rows[(r * LANES + i) * stride + v] * slopes[k * stride + v]
                transpose(products)
                term = log_posteriors[rank * ROWS + r]
                for i in range(LANES):
                    term += products[i]
                higher = vmax(term, peak)
                total, peak = total * vexp2(peak - higher) + vexp2(term - higher), higher
            ratio[r] = peak + vlog2(total)

    def add_ratios(self, x, double[::1] out):
        """out[model] += sum_t ln p_model(x_t) - ln p_ubm(x_t)."""
        cdef const Mixture* m = &self.ubm.m
        cdef Frames frames = self.ubm.frames_of(x)
        cdef Py_ssize_t top = self.top, padded = round_up(m.components, SPAN), tile, model, r, k
        cdef vec peak[ROWS]
        cdef vec present[ROWS]
        cdef vec ratio[ROWS]
        cdef vec* columns = allocate(tile_vectors(m) + ROWS * (m.width + 2 * top))
        if columns == NULL:
            raise MemoryError
        cdef vec* scores = columns + ROWS * m.width
        cdef vec* rows = columns + tile_vectors(m)
        cdef vec* best = rows + ROWS * m.width
        cdef int32_t* chosen = <int32_t*>(best + ROWS * top)
        with nogil:
            for tile in range(round_up(frames.n, TILE) // TILE):
                load_tile(m, frames, tile * TILE, columns, rows)
                load_weights(NULL, tile * TILE, frames.n, present)
                log_densities(m, columns, scores, peak)
                if top:
                    choose_top(scores, m.components, top, best, chosen)
                    to_log_posteriors(best, top, peak)
                else:
                    to_log_posteriors(scores, m.components, peak)
                    for k in range(m.components * ROWS, padded * ROWS):
                        scores[k] = splat(-INFINITY)
                for model in range(self.count):
                    if top:
                        self.top_ratios(model, rows, best, chosen, ratio)
                    else:
                        self.exact_ratios(model, columns, scores, ratio)
                    for r in range(ROWS):
                        out[model] += M_LN2 * sum_lanes(ratio[r] * present[r])
        free(columns)


cdef void to_log_posteriors(vec* scores, Py_ssize_t count, const vec* peak) noexcept nogil:
    cdef vec total
    cdef Py_ssize_t r, k
    for r in range(ROWS):
        total = splat(0)
        for k in range(count):
            total += vexp2(scores[k * ROWS + r] - peak[r])
        total = vlog2(total)
        for k in range(count):
            scores[k * ROWS + r] = scores[k * ROWS + r] - peak[r] - total


cdef void choose_top(
    vec* scores, Py_ssize_t components, Py_ssize_t top, vec* best, int32_t* chosen
) noexcept nogil:
    """Move each frame's `top` highest scores to `best`, and their components to `chosen`."""
    cdef vec highest[ROWS]
    cdef vec component[ROWS]
    cdef Py_ssize_t rank, k, r, i
    for rank in range(top):
        for r in range(ROWS):
            highest[r], component[r] = splat(-INFINITY), splat(0)
        for k in range(components):
            for r in range(ROWS):
                component[r] = if_less(highest[r], scores[k * ROWS + r], splat(k), component[r])
                highest[r] = vmax(scores[k * ROWS + r], highest[r])
        for r in range(ROWS):
            best[rank * ROWS + r] = highest[r]
        for i in range(TILE):
            chosen[rank * TILE + i] = k = <Py_ssize_t>(<real*>component)[i]
            (<real*>scores)[k * TILE + i] = -INFINITY
