# Nearest centroids and likeliest components, and greedy k-means++ seeding.

cdef enum:
    CANDIDATES = 2 * SPAN  # seeds tried in each round


cdef void nearest(const Mixture* m, const vec* x, vec* label, vec* distance) noexcept nogil:
    """The nearest centroid of each frame of a tile (the first, of equals), and |x - c|^2."""
    cdef vec total[SPAN * ROWS]
    cdef vec best[ROWS]
    cdef vec chosen[ROWS]
    cdef vec norm[ROWS]
    cdef vec centroid = splat(0)
    cdef Py_ssize_t span, k, j, r, d
    for r in range(ROWS):
        best[r], chosen[r], norm[r] = splat(-INFINITY), splat(0), splat(0)
    for span in range(round_up(m.components, SPAN) // SPAN):
        k = span * SPAN
        start_from(m.constants + k, total)
        add_products(x, m.terms + k * m.dims, m.dims, total)
        for j in range(SPAN):
            for r in range(ROWS):
                chosen[r] = if_less(best[r], total[j * ROWS + r], centroid, chosen[r])
                best[r] = vmax(total[j * ROWS + r], best[r])
            centroid += splat(1)
    for d in range(m.dims):
        for r in range(ROWS):
            norm[r] += x[d * ROWS + r] * x[d * ROWS + r]
    for r in range(ROWS):
        label[r], distance[r] = chosen[r], norm[r] - splat(2) * best[r]


cdef void likeliest(const Mixture* m, Tile* t, vec* label) noexcept nogil:
    """The component of highest density for each frame (the first, of equals); -1 if none is finite."""
    cdef Py_ssize_t k, r
    log_densities(m, t.x, t.scores, t.peak)
    for r in range(ROWS):
        label[r] = splat(-1)
    for k in range(m.components - 1, -1, -1):
        for r in range(ROWS):
            label[r] = if_less(t.scores[k * ROWS + r], t.peak[r], label[r], splat(k))
    for r in range(ROWS):
        label[r] = if_less(splat(-INFINITY), t.peak[r], label[r], splat(-1))


cdef int label_frames(const Mixture* m, Frames frames, Py_ssize_t* labels) noexcept nogil:
    cdef vec label[ROWS]
    cdef vec distance[ROWS]
    cdef Py_ssize_t tile, i
    cdef Tile t
    if open_tile(m, &t) != OK:
        return NO_MEMORY
    for tile in range(round_up(frames.n, TILE) // TILE):
        load_tile(m, frames, tile * TILE, t.x, NULL)
        if m.kind == CENTROIDS:
            nearest(m, t.x, label, distance)
        else:
            likeliest(m, &t, label)
        for i in range(min(frames.n - tile * TILE, <Py_ssize_t>TILE)):
            labels[tile * TILE + i] = <Py_ssize_t>(<real*>label)[i]
    free(t.x)
    return OK


cdef inline void squared_distances(
    const vec* x, const real* points, Py_ssize_t dims, vec* total
) noexcept nogil:
    """total[j] = |x - points[:, j]|^2 for SPAN points; exactly 0 for a frame that is one."""
    cdef vec t
    cdef Py_ssize_t d, j, r
    for j in range(SPAN * ROWS):
        total[j] = splat(0)
    for d in range(dims):
        for j in range(SPAN):
            for r in range(ROWS):
                t = x[d * ROWS + r] - splat(points[d * CANDIDATES + j])
                total[j * ROWS + r] += t * t


cdef Py_ssize_t draw(
    const vec* odds, const double* running, Py_ssize_t n, double uniform
) noexcept nogil:
    """A frame, with probability `odds`; running[t] is their sum before tile t."""
    cdef Py_ssize_t low = 0, high = round_up(n, TILE) // TILE, middle, i
    cdef double target = uniform * running[high]
    while high - low > 1:
        middle = (low + high) // 2
        if running[middle] <= target < running[high]:
            low = middle
        else:
            high = middle
    target -= running[low]
    for i in range(low * TILE, min(high * TILE, n)):
        target -= (<const real*>odds)[i]
        if target < 0:
            return i
    return low * TILE


cdef class Seeding:
    """k-means++ (Arthur and Vassilvitskii), keeping the best of CANDIDATES draws in each round."""

    cdef Py_ssize_t n, dims, width, tiles, n_seeds
    cdef vec* columns  # every tile
    cdef vec* weights  # this and the next two hold one value a frame
    cdef vec* odds     # weight x squared distance to the nearest seed
    cdef vec* trials   # the odds if each candidate were a seed: [tile][candidate]
    cdef real* points  # the candidates, (dims, CANDIDATES)
    cdef double* running
    cdef readonly double potential  # the sum of the odds

    def __cinit__(self, Kernel origin, x, const double[::1] weights):
        cdef Frames frames = frames_of(x)
        cdef const double* given = optional(weights)
        cdef Py_ssize_t tile
        self.n, self.dims, self.width = frames.n, origin.m.dims, origin.m.width
        self.tiles = round_up(self.n, TILE) // TILE
        cdef Py_ssize_t column = self.tiles * ROWS
        self.columns = allocate(column * (self.width + 2 + CANDIDATES))
        self.points = <real*>allocate(vectors_for(self.dims * CANDIDATES))
        self.running = <double*>allocate(self.tiles + 1)
        if self.columns == NULL or self.points == NULL or self.running == NULL:
            raise MemoryError
        self.weights = self.columns + column * self.width
        self.odds = self.weights + column
        self.trials = self.odds + column
        for tile in range(self.tiles):
            load_tile(&origin.m, frames, tile * TILE, self.columns + tile * ROWS * self.width, NULL)
            load_weights(given, tile * TILE, self.n, self.weights + tile * ROWS)
        self.adopt(self.weights, ROWS)

    def __dealloc__(self):
        free(self.columns)
        free(self.points)
        free(self.running)

    cdef void adopt(self, const vec* odds, Py_ssize_t stride) noexcept nogil:
        cdef vec total
        cdef Py_ssize_t tile, r
        self.running[0] = 0
        for tile in range(self.tiles):
            total = splat(0)
            for r in range(ROWS):
                self.odds[tile * ROWS + r] = odds[tile * stride + r]
                total += odds[tile * stride + r]
            self.running[tile + 1] = self.running[tile] + sum_lanes(total)
        self.potential = self.running[self.tiles]

    cdef Py_ssize_t best_candidate(self) noexcept nogil:
        """Fill `trials`, and return the candidate that leaves the least potential."""
        cdef vec distance[SPAN * ROWS]
        cdef vec left[CANDIDATES]
        cdef vec odds
        cdef Py_ssize_t tile, span, j, r, best = 0
        for j in range(CANDIDATES):
            left[j] = splat(0)
        for tile in range(self.tiles):
            for span in range(CANDIDATES // SPAN):
                squared_distances(
                    self.columns + tile * ROWS * self.width, self.points + span * SPAN, self.dims, distance
                )
                for j in range(SPAN):
                    for r in range(ROWS):
                        odds = distance[j * ROWS + r] * self.weights[tile * ROWS + r]
                        if self.n_seeds:
                            odds = vmin(odds, self.odds[tile * ROWS + r])
                        self.trials[(tile * CANDIDATES + span * SPAN + j) * ROWS + r] = odds
                        left[span * SPAN + j] += odds
        for j in range(1, CANDIDATES if self.n_seeds else 0):  # the first seed is left to chance
            if sum_lanes(left[j]) < sum_lanes(left[best]):
                best = j
        return best

    def choose(self, const double[:, ::1] uniforms, Py_ssize_t[::1] seeds):
        """Pick one more seed for each row of `uniforms`, (seeds, CANDIDATES) in [0, 1)."""
        cdef Py_ssize_t candidates[CANDIDATES]
        cdef Py_ssize_t k, j, d, i
        cdef const real* tile
        with nogil:
            for k in range(seeds.shape[0]):
                for j in range(CANDIDATES):
                    candidates[j] = i = draw(self.odds, self.running, self.n, uniforms[k, j])
                    tile = <real*>(self.columns + i // TILE * ROWS * self.width)
                    for d in range(self.dims):
                        self.points[d * CANDIDATES + j] = tile[d * TILE + i % TILE]
                j = self.best_candidate()
                self.adopt(self.trials + j * ROWS, CANDIDATES * ROWS)
                seeds[k] = candidates[j]
                self.n_seeds += 1
