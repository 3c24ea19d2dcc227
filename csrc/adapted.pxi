# Likelihood ratios of models that differ from a diagonal UBM in their means alone.
#
# Each of their log densities is the UBM's plus a linear form, so it costs one FMA a term:
#     log2 p_k(x) - log2 ubm_k(x) = 2 W shift_k . W (x - mean_k) - |W shift_k|^2
# Here a lane is a model. Each component lists the frames that it can matter to, for any model.

cdef enum:
    RATIO_DEPTH = 17  # bits between the most that is left out and the least that a sum can be


cdef inline void add_forms(
    const Mixture* m, const vec* form, int used, const vec* deviations, Members members,
    vec* sums, Py_ssize_t tiles,
) noexcept nogil:
    """Add the terms of SPAN members to `used` vectors of models, a constant at each call."""
    cdef vec total[SPAN * ROWS]
    cdef const real* gaps = <const real*>deviations
    cdef Py_ssize_t d, j, r
    for j in range(SPAN):
        for r in range(used):
            total[j * ROWS + r] = form[r] + splat(members.values[j])
    for d in range(m.dims):
        for j in range(SPAN):
            for r in range(used):
                total[j * ROWS + r] += form[(1 + d) * ROWS + r] * splat(gaps[j * m.width + d])
    for j in range(SPAN):
        for r in range(used):
            sums[members.frames[j] * tiles * ROWS + r] += vexp2(vmin(splat(127), total[j * ROWS + r]))


@cython.final
cdef class AdaptedModels:
    """The linear forms of several models, for exact scores (top = 0) or the `top` components."""

    cdef Kernel ubm
    cdef Py_ssize_t count, tiles, top
    cdef vec* forms    # (components, tiles of models): ROWS offsets, then a column of slopes a feature
    cdef real* reach   # (components,), the largest |W shift|

    def __cinit__(self, Kernel ubm, list means, Py_ssize_t top):
        cdef const Mixture* m = &ubm.m
        cdef const double* models[LANES]
        cdef Py_ssize_t group, i, k
        self.ubm, self.count, self.top = ubm, len(means), top
        self.tiles = round_up(self.count, TILE) // TILE
        cdef Py_ssize_t size = m.components * self.tiles * ROWS * (1 + m.dims)
        self.forms = allocate(size + vectors_for(m.components))
        if self.forms == NULL:
            raise MemoryError
        self.reach = <real*>(self.forms + size)
        memset(self.reach, 0, m.components * sizeof(real))
        for group in range(vectors_for(self.count)):
            for i in range(LANES):
                models[i] = values_of(means[min(group * LANES + i, self.count - 1)])
            with nogil:
                for k in range(m.components):
                    self.lay_out_forms(k, models, self.form(k, group // ROWS) + group % ROWS)

    def __dealloc__(self):
        free(self.forms)

    cdef inline vec* form(self, Py_ssize_t k, Py_ssize_t tile) noexcept nogil:
        return self.forms + (k * self.tiles + tile) * ROWS * (1 + self.ubm.m.dims)

    cdef void lay_out_forms(self, Py_ssize_t k, const double** models, vec* form) noexcept nogil:
        cdef const Mixture* m = &self.ubm.m
        cdef double mean[LANES]
        cdef vec square[LANES]
        cdef vec scale, shift, length = splat(0)
        cdef Py_ssize_t block, d, i
        for block in range(m.width // LANES):
            d = block * LANES
            for i in range(LANES):
                mean[i] = m.centre[d + i] + m.means[k * m.width + d + i]
            for i in range(LANES):
                square[i] = load_doubles_less(models[i] + k * m.dims + d, mean, m.dims - d)
            transpose(square)
            for i in range(LANES):
                if d + i < m.dims:
                    scale = splat(m.scales[k * m.width + d + i])
                    shift = square[i] * scale
                    form[(1 + d + i) * ROWS] = shift * (scale + scale)
                    length += shift * shift
        form[0], length = -length, vsqrt(length)
        for i in range(LANES):
            self.reach[k] = max(self.reach[k], lane(length, i))

    cdef void list_reachable(self, Block* b, Py_ssize_t r, int32_t first, unsigned present) noexcept nogil:
        """List a frame unless the triangle inequality shows that no model's sum needs it."""
        cdef const Mixture* m = &self.ubm.m
        cdef const vec* scores = b.tile.scores + r
        cdef vec* highest = <vec*>b.tile.candidates
        cdef vec constant, distance, near, far, least = splat(-INFINITY)
        cdef vec total = self.log_total(b, r, splat(-INFINITY))
        cdef Py_ssize_t k
        for k in range(m.components):
            constant = splat(m.constants[k])
            distance = vsqrt(vmax(constant - scores[k * ROWS], splat(0)))
            near = vmax(distance - splat(self.reach[k]), splat(0))
            far = distance + splat(self.reach[k])
            highest[k], least = constant - near * near, vmax(constant - far * far, least)
        for k in range(m.components):
            add_members(
                b, k, present & lanes_above(highest[k] - least, splat(-RATIO_DEPTH)),
                scores[k * ROWS] - b.tile.peak[r] - total, first,
            )

    cdef void list_top(self, Block* b, Py_ssize_t r, int32_t first, unsigned present) noexcept nogil:
        """List each frame with its `top` best components, and any that tie with the last."""
        cdef const vec* scores = b.tile.scores + r
        cdef vec* best = <vec*>b.tile.candidates
        cdef vec score, last, total
        cdef Py_ssize_t components = self.ubm.m.components, top = self.top, k, rank
        cdef unsigned chosen
        for rank in range(top):
            best[rank] = splat(-INFINITY)
        for k in range(components):
            score = scores[k * ROWS]
            if lanes_above(score, best[top - 1]):
                for rank in range(top):
                    best[rank], score = vmax(score, best[rank]), vmin(score, best[rank])
        last = best[top - 1]
        total = self.log_total(b, r, last)
        for k in range(components):
            score = scores[k * ROWS]
            chosen = present & ~lanes_above(last, score)
            add_members(b, k, chosen, score - b.tile.peak[r] - total, first)

    cdef vec log_total(self, Block* b, Py_ssize_t r, vec last) noexcept nogil:
        """log2 of the UBM's sum over the scores down to `last`, less the peak."""
        cdef vec score, total = splat(0)
        cdef Py_ssize_t k
        for k in range(self.ubm.m.components):
            score = b.tile.scores[k * ROWS + r]
            total += if_less(score, last, splat(0), vexp2(score - b.tile.peak[r]))
        return vlog2(total)

    cdef void add_terms(self, Block* b, Py_ssize_t k, vec* deviations, vec* sums) noexcept nogil:
        """sums[frame, model] += ubm posterior x 2^form, for the frames that k lists."""
        cdef const Mixture* m = &self.ubm.m
        cdef Members members = take_members(b, k, -INFINITY)
        cdef Py_ssize_t stride = m.width // LANES, tiles = self.tiles, group, tile, j, v
        cdef const vec* mean = <const vec*>m.means + k * stride
        cdef const vec* form
        cdef Py_ssize_t used
        for group in range(members.count // SPAN):
            for j in range(SPAN):
                for v in range(stride):
                    deviations[j * stride + v] = b.rows[members.frames[j] * stride + v] - mean[v]
            for tile in range(tiles):
                form, used = self.form(k, tile), vectors_for(self.count - tile * TILE)
                if used >= ROWS:
                    add_forms(m, form, ROWS, deviations, members, sums + tile * ROWS, tiles)
                elif ROWS > 3 and used == 3:
                    add_forms(m, form, 3, deviations, members, sums + tile * ROWS, tiles)
                elif used == 2:
                    add_forms(m, form, 2, deviations, members, sums + tile * ROWS, tiles)
                else:
                    add_forms(m, form, 1, deviations, members, sums + tile * ROWS, tiles)
            members.frames += SPAN
            members.values += SPAN

    cdef void add_logarithms(self, vec* sums, Py_ssize_t n, double* out) noexcept nogil:
        """Empty the sums of n frames into `out`. One outside the range of vexp2 gives NaN."""
        cdef Py_ssize_t vectors = self.tiles * ROWS, i, v
        cdef vec total, ratio
        cdef mask sound
        for v in range(vectors_for(self.count)):
            total = splat(0)
            for i in range(n):
                ratio = sums[i * vectors + v]
                sound = less(splat(1e-18), ratio) & less(ratio, splat(1e36))
                total += where(sound, vlog2(ratio), splat(NAN))
            add_to_doubles(out + v * LANES, total * splat(M_LN2), self.count - v * LANES)
        memset(sums, 0, n * vectors * sizeof(vec))

    def add_ratios(self, x, double[::1] out):
        """out[model] += sum_t ln p_model(x_t) - ln p_ubm(x_t)."""
        cdef const Mixture* m = &self.ubm.m
        cdef Frames frames = frames_of(x)
        cdef Py_ssize_t n_sums = min(frames.n, <Py_ssize_t>BLOCK) * self.tiles * ROWS, tile, first, r, k
        cdef vec weights[ROWS]
        cdef unsigned present
        cdef Block b
        check(open_block(m, &b, n_sums + SPAN * m.width // LANES))
        with nogil:
            memset(b.spare, 0, n_sums * sizeof(vec))
            for tile in range(round_up(frames.n, TILE) // TILE):
                first = tile * TILE
                load_into_block(m, frames, first, &b)
                load_weights(NULL, first, frames.n, weights)
                log_densities(m, b.tile.x, b.tile.scores, b.tile.peak)
                for r in range(ROWS):
                    present = lanes_above(weights[r], splat(0))
                    if self.top:
                        self.list_top(&b, r, first % BLOCK + r * LANES, present)
                    else:
                        self.list_reachable(&b, r, first % BLOCK + r * LANES, present)
                if ends_block(frames, first):
                    for k in range(m.components):
                        if b.counts[k]:
                            self.add_terms(&b, k, b.spare + n_sums, b.spare)
                    self.add_logarithms(b.spare, min(frames.n - first, <Py_ssize_t>TILE) + first % BLOCK, &out[0])
            close_block(&b)
