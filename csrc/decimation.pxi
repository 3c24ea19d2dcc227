# FIR filtering that keeps one output in `step`. Each lane filters its own stretch of the signal.

cdef enum:
    STRETCH = 32  # outputs of one lane in one pass
    BLOCK = STRETCH * LANES
    SUMS = 8  # outputs summed together


cdef const float* with_ends_held(
    const float* signal, Py_ssize_t size, Py_ssize_t start, Py_ssize_t count, float* spare
) noexcept nogil:
    """signal[start : start + count], with the first and last samples repeated beyond its ends."""
    if start >= 0 and start + count <= size:
        return signal + start
    cdef Py_ssize_t first = min(max(-start, 0), count)
    cdef Py_ssize_t last = max(min(size - start, count), first), j
    for j in range(first):
        spare[j] = signal[0]
    if last > first:
        memcpy(spare + first, signal + start + first, (last - first) * sizeof(float))
    for j in range(last, count):
        spare[j] = signal[size - 1]
    return spare


cdef class Decimator:
    """y[m] = sum_k taps[k] x[start + m step + k - delay], for an odd number of taps."""

    cdef const float[::1] taps
    cdef Py_ssize_t step, delay

    def __cinit__(self, taps, step):
        self.taps, self.step, self.delay = taps, step, len(taps) // 2

    cdef float* run(
        self, const float* signal, Py_ssize_t size, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        """Return y[:count], for the caller to free; NULL if memory runs out."""
        cdef Py_ssize_t stride = STRETCH * self.step, width = stride + 2 * self.delay
        cdef Py_ssize_t n_blocks = round_up(count, BLOCK) // BLOCK, block, lanes
        cdef vec* y = allocate((n_blocks + 1) * STRETCH + 2 * width + LANES)
        if y == NULL:
            return NULL
        cdef vec* outputs = y + n_blocks * STRETCH
        cdef vec* x = outputs + STRETCH
        cdef float* spare = <float*>(x + width + LANES)
        cdef const float* source
        for block in range(n_blocks):
            lanes = min(round_up(count - block * BLOCK, STRETCH) // STRETCH, <Py_ssize_t>LANES)
            source = with_ends_held(
                signal, size, start + block * LANES * stride - self.delay,
                (lanes - 1) * stride + width, spare,
            )
            load_columns(source, stride, lanes, width, x)
            self.convolve(x, outputs)
            store_columns(outputs, STRETCH, <float*>(y + block * STRETCH), lanes)
        return <float*>y

    cdef void convolve(self, const vec* x, vec* y) noexcept nogil:
        cdef vec total[SUMS]
        cdef const float* taps = &self.taps[0]
        cdef Py_ssize_t step = self.step, group, i, k
        for group in range(STRETCH // SUMS):
            for i in range(SUMS):
                total[i] = splat(0)
            for k in range(2 * self.delay + 1):
                for i in range(SUMS):
                    total[i] += splat(taps[k]) * x[i * step + k]
            for i in range(SUMS):
                y[group * SUMS + i] = total[i]
            x += SUMS * step


cdef inline Py_ssize_t nearest(Py_ssize_t sample, Py_ssize_t step) noexcept nogil:
    return (sample + step // 2) // step


cdef void load_decimated_frames(
    const float* y, Py_ssize_t step, Py_ssize_t start, Py_ssize_t hop, Py_ssize_t count,
    Py_ssize_t length, vec* x,
) noexcept nogil:
    """Frames of y, whose `start` and `hop` count samples before decimation by `step`.

    `x` has room for 2 length + LANES vectors.
    """
    cdef float* rows = <float*>(x + length + LANES)
    cdef Py_ssize_t i
    if hop % step == 0:
        load_columns(y + nearest(start, step), hop // step, count, length, x)
        return
    for i in range(min(count, <Py_ssize_t>LANES)):
        memcpy(rows + i * length, y + nearest(start + i * hop, step), length * sizeof(float))
    load_columns(rows, length, count, length, x)
