# Sufficient statistics, fused with the E-step.
#
# Posteriors are sparse. So each component lists the frames of a block that matter to it, and then
# sums those alone, with a lane for each feature. Sums are taken about the component's own mean,
# where nothing cancels, and each block's are added into float64.

cdef enum:
    CHAINS = SPAN  # independent sums that hide the latency of an addition
    WIDEST = 5     # vectors of features whose sums fit in registers

cdef enum Order:
    MEANS = 1
    VARIANCES = 2
    COVARIANCES = 3


cdef inline void sum_deviations(
    Members members, const vec* rows, Py_ssize_t stride, const vec* mean,
    int vectors, bint squares, vec* first_out, vec* second_out,
) noexcept nogil:
    """Sum g (x - mean) and g (x - mean)^2 over at most WIDEST vectors of features.

    `vectors` and `squares` are constants at each call, so that the sums stay in registers.
    """
    cdef vec first[WIDEST]
    cdef vec second[WIDEST]
    cdef vec t, weighted
    cdef Py_ssize_t together = max(CHAINS // vectors, 1), step, i, c
    for c in range(together * vectors):
        first[c] = second[c] = splat(0)
    for step in range(members.count // together):
        for c in range(together * vectors):
            i = step * together + c // vectors
            t = rows[members.frames[i] * stride + c % vectors] - mean[c % vectors]
            weighted = splat(members.values[i]) * t
            first[c] += weighted
            if squares:
                second[c] += weighted * t
    for c in range(together * vectors):
        first_out[c % vectors] = first[c] if c < vectors else first_out[c % vectors] + first[c]
        second_out[c % vectors] = second[c] if c < vectors else second_out[c % vectors] + second[c]


cdef inline void sum_all_deviations(
    Members members, const vec* rows, Py_ssize_t stride, const vec* mean,
    bint squares, vec* first, vec* second,
) noexcept nogil:
    cdef Py_ssize_t v = 0
    while stride - v > WIDEST or stride - v == 4:
        sum_deviations(members, rows + v, stride, mean + v, 4, squares, first + v, second + v)
        v += 4
    if stride - v == 5:
        sum_deviations(members, rows + v, stride, mean + v, 5, squares, first + v, second + v)
    elif stride - v == 3:
        sum_deviations(members, rows + v, stride, mean + v, 3, squares, first + v, second + v)
    elif stride - v == 2:
        sum_deviations(members, rows + v, stride, mean + v, 2, squares, first + v, second + v)
    elif stride - v == 1:
        sum_deviations(members, rows + v, stride, mean + v, 1, squares, first + v, second + v)


cdef inline void add_up(double* total, const vec* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t d
    for d in range(count):
        total[d] += (<const real*>values)[d]


cdef void add_scatter(
    Members members, const vec* rows, const vec* mean, Py_ssize_t dims, vec* deviations, double* total
) noexcept nogil:
    """total[i, j] += sum g (x - mean)_i (x - mean)_j for j >= i, and for some j < i."""
    cdef vec sums[2 * SPAN]
    cdef vec weighted
    cdef Py_ssize_t stride = vectors_for(dims), height = min(2 * SPAN, <int>LANES), i, v, band, j, row
    cdef const real* factors
    for i in range(members.count):
        for v in range(stride):
            deviations[i * stride + v] = rows[members.frames[i] * stride + v] - mean[v]
    for band in range(round_up(dims, height) // height):
        row = band * height
        for v in range(row // LANES, stride):
            for j in range(height):
                sums[j] = splat(0)
            for i in range(members.count):
                weighted = deviations[i * stride + v] * splat(members.values[i])
                factors = <const real*>(deviations + i * stride) + row
                for j in range(height):
                    sums[j] += weighted * splat(factors[j])
            for j in range(height):
                if row + j < dims:
                    add_to_doubles(total + (row + j) * dims + v * LANES, sums[j], dims - v * LANES)


cdef vec list_posteriors(const Mixture* m, Block* b, int32_t first, const vec* weights) noexcept nogil:
    """Add a tile to the lists; return its weighted log-likelihood, spread over the lanes."""
    cdef Block lists = b[0]  # a copy, whose pointers stay in registers
    cdef Tile* t = &b.tile
    cdef vec total = splat(0), term, least, weight
    cdef Py_ssize_t r, i, k
    posteriors(m, t, m.depth)
    for r in range(ROWS):
        total += weights[r] * t.log_likelihood[r]
        # What is left out is less than the rounding error of the posteriors that are kept.
        least = splat(1e-10 if IS_DOUBLE else 1e-6) / t.inverse[r]
        least = if_less(splat(0), weights[r], least, splat(2))
        weight = weights[r] * t.inverse[r]
        for i in range(t.listed[r]):
            k = lists.tile.shortlist[r][i]
            term = lists.tile.scores[k * ROWS + r]
            add_members(&lists, k, lanes_above(term, least), term * weight, first + r * LANES)
    return total


cdef vec list_nearest(const Mixture* m, Block* b, int32_t first, const vec* weights) noexcept nogil:
    """Add a tile to the lists; return minus its weighted squared distances."""
    cdef vec label[ROWS]
    cdef vec distance[ROWS]
    cdef vec total = splat(0)
    cdef Py_ssize_t k, i, end
    nearest(m, b.tile.x, label, distance)
    for i in range(ROWS):
        total -= weights[i] * distance[i]
    for i in range(TILE):
        k = <Py_ssize_t>(<real*>label)[i]
        end = k * LIST + b.counts[k]
        b.frames[end], b.values[end] = first + i, (<const real*>weights)[i]
        b.counts[k] += 1
    return total


cdef void add_component(const Mixture* m, Block* b, Py_ssize_t k, Order order, double* out) noexcept nogil:
    """Empty the list of component k into its row of moments."""
    cdef Py_ssize_t stride = m.width // LANES, count = b.counts[k], i
    cdef const vec* mean = <const vec*>(m.means + k * m.width)
    cdef Members members = take_members(b, k, 0)
    cdef vec* sums = b.spare
    cdef vec occupancy = splat(0)
    if order == VARIANCES:
        sum_all_deviations(members, b.rows, stride, mean, True, sums, sums + stride)
        add_up(out + 1 + m.dims, sums + stride, m.dims)
    else:
        sum_all_deviations(members, b.rows, stride, mean, False, sums, sums + stride)
    add_up(out + 1, sums, m.dims)
    if order == COVARIANCES:
        add_scatter(members, b.rows, mean, m.dims, sums, out + 1 + m.dims)
    for i in range(vectors_for(count)):
        occupancy += load(members.values + i * LANES)
    out[0] += sum_lanes(occupancy)


cdef void mirror(double* square, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(i):
            square[i * n + j] = square[j * n + i]


cdef int accumulate(
    const Mixture* m, Frames frames, Loaded kept, const double* weights, Order order,
    double* moments, Py_ssize_t row_length, double* log_likelihood,
) noexcept nogil:
    """Add to `moments`, a row for each component: count, first moments, second moments."""
    cdef vec tile_weights[ROWS]
    cdef Py_ssize_t tile, first, k
    cdef Block b
    if open_block(m, &b, m.width // LANES * (BLOCK if order == COVARIANCES else 2)) != OK:
        return NO_MEMORY
    cdef Block opened = b
    for tile in range(round_up(frames.n, TILE) // TILE):
        first = tile * TILE
        if kept.centre:
            point_into_loaded(m, kept, first, &b)
        else:
            load_into_block(m, frames, first, &b)
        load_weights(weights, first, frames.n, tile_weights)
        if m.kind == CENTROIDS:
            log_likelihood[0] += sum_lanes(list_nearest(m, &b, first % BLOCK, tile_weights))
        else:
            log_likelihood[0] += sum_lanes(list_posteriors(m, &b, first % BLOCK, tile_weights))
        if ends_block(frames, first):
            for k in range(m.components):
                if b.counts[k]:
                    add_component(m, &b, k, order, moments + k * row_length)
    if order == COVARIANCES:
        for k in range(m.components):
            mirror(moments + k * row_length + 1 + m.dims, m.dims)
    close_block(&opened)
    return OK
