# For each component, the frames of a block that matter to it, with a value for each.

cdef enum:
    BLOCK = 512        # frames; a multiple of TILE
    LIST = BLOCK + 48  # room to write whole vectors; also spreads the lists over the cache


cdef struct Block:
    Tile tile
    vec* rows        # (BLOCK, width)
    vec* spare       # for the caller
    real* values     # (components, LIST)
    int32_t* frames  # (components, LIST)
    int32_t* counts  # (components,)


cdef struct Members:
    Py_ssize_t count  # a multiple of SPAN
    const int32_t* frames
    const real* values


cdef int open_block(const Mixture* m, Block* b, Py_ssize_t spare) noexcept nogil:
    cdef Py_ssize_t rows = BLOCK * m.width // LANES, lists = vectors_for(m.components * LIST)
    b.rows = allocate(rows + spare + 2 * lists + vectors_for(m.components))
    if b.rows == NULL or open_tile(m, &b.tile) != OK:
        free(b.rows)
        return NO_MEMORY
    b.spare = b.rows + rows
    b.values = <real*>(b.spare + spare)
    b.frames = <int32_t*>(b.spare + spare + lists)
    b.counts = b.frames + m.components * LIST
    memset(b.counts, 0, m.components * sizeof(int32_t))
    return OK


cdef void close_block(Block* b) noexcept nogil:
    free(b.tile.x)
    free(b.rows)


cdef inline void load_into_block(const Mixture* m, Frames frames, Py_ssize_t first, Block* b) noexcept nogil:
    b.tile.rows = b.rows + first % BLOCK * (m.width // LANES)
    load_tile(m, frames, first, b.tile.x, b.tile.rows)


cdef struct Loaded:  # every tile of a few frames, kept from one EM step to the next
    double* centre   # that they were loaded with; free(centre) releases all
    vec* columns
    vec* rows


cdef inline Loaded nothing_loaded() noexcept nogil:
    return Loaded(NULL, NULL, NULL)


cdef Loaded load_all(const Mixture* m, Frames frames) noexcept nogil:
    cdef Py_ssize_t stride = m.width // LANES, size = round_up(frames.n, TILE) * stride, tile
    cdef vec* block = allocate(2 * stride + 2 * size)
    if block == NULL:
        return nothing_loaded()
    cdef Loaded kept = Loaded(<double*>block, block + 2 * stride, block + 2 * stride + size)
    memcpy(kept.centre, m.centre, m.width * sizeof(double))
    for tile in range(round_up(frames.n, TILE) // TILE):
        load_tile(m, frames, tile * TILE, kept.columns + tile * TILE * stride, kept.rows + tile * TILE * stride)
    return kept


cdef inline void point_into_loaded(const Mixture* m, Loaded kept, Py_ssize_t first, Block* b) noexcept nogil:
    cdef Py_ssize_t stride = m.width // LANES
    b.tile.x, b.tile.rows = kept.columns + first * stride, kept.rows + first * stride
    b.rows = kept.rows + first // BLOCK * BLOCK * stride


cdef inline bint ends_block(Frames frames, Py_ssize_t first) noexcept nogil:
    """Whether the tile that starts at frame `first` is its block's last."""
    return (first + TILE) % BLOCK == 0 or first + TILE >= frames.n


cdef inline void add_members(Block* b, Py_ssize_t k, unsigned chosen, vec values, int32_t first) noexcept nogil:
    cdef Py_ssize_t count = b.counts[k], end = k * LIST + count
    b.counts[k] = count + append_lanes(b.values + end, b.frames + end, chosen, values, first)


cdef inline Members take_members(Block* b, Py_ssize_t k, real filler) noexcept nogil:
    """Empty the list of component k. Past its end, its first frame repeats with `filler`."""
    cdef Py_ssize_t count = b.counts[k], i
    cdef real* values = b.values + k * LIST
    cdef int32_t* frames = b.frames + k * LIST
    store(values + count, splat(filler))
    for i in range(SPAN):
        values[count + i], frames[count + i] = filler, frames[0]
    b.counts[k] = 0
    return Members(round_up(count, SPAN), frames, values)
