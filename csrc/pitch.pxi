# Pitch candidates: the strongest peaks of each frame's normalised autocorrelation.

from libc.math cimport ceil

cdef enum:
    # A frame's row: KEPT strengths, KEPT pitches as log2 Hz, and the level in dB.
    STRENGTHS = 0
    OCTAVES = KEPT
    LEVEL = 2 * KEPT
    ROW = 2 * KEPT + 1
    LAG_GROUP = 8  # lags summed in one pass
    REACH = 3  # lags that interpolation needs on each side of a peak

cdef real NO_PEAK = -9
cdef real OCTAVE_COST = 0.025  # every multiple of the period correlates too: prefer the shortest
cdef real INNER_SHARE = 0.65  # the inner half of the window times onsets; the whole rejects noise
cdef real TROUGH = 0.3  # within a true period the correlation falls below this; rumble's does not


cdef inline void add_products(
    const vec* x, Py_ssize_t first, Py_ssize_t last, Py_ssize_t lag, vec* total
) noexcept nogil:
    """Add x[j] x[j + t] to total[t - lag], for pairs whose midpoints lie in [first, last)."""
    cdef const vec* early = x - lag // 2
    cdef const vec* late = x + lag // 2
    cdef Py_ssize_t j, t
    for j in range(first, last):
        for t in range(LAG_GROUP):
            total[t] += early[j - t // 2] * late[j + (t + 1) // 2]


cdef inline void accumulate_energy(const vec* x, Py_ssize_t length, vec* energy) noexcept nogil:
    """energy[j] = the sum of x[:j]^2. Two samples a step halve the wait for the last sum."""
    cdef vec total = splat(0), square
    cdef Py_ssize_t pair, j
    for pair in range(length // 2):
        j = 2 * pair
        square = x[j] * x[j]
        energy[j], energy[j + 1] = total, total + square
        total += square + x[j + 1] * x[j + 1]
    energy[length // 2 * 2] = total
    if length % 2:
        energy[length] = total + x[length - 1] * x[length - 1]


cdef inline vec pair_energy(
    const vec* energy, Py_ssize_t first, Py_ssize_t last, Py_ssize_t lag
) noexcept nogil:
    """The sum of x[j]^2 + x[j + lag]^2 over the same pairs, from cumulative energies."""
    cdef Py_ssize_t back = lag // 2, ahead = lag - back
    cdef vec early = energy[last - back] - energy[first - back]
    return early + (energy[last + ahead] - energy[first + ahead])


cdef inline vec halfway(const vec* r) noexcept nogil:
    """r[2.5], by a windowed sinc."""
    return (
        splat(0.6) * (r[2] + r[3]) - splat(0.117) * (r[1] + r[4]) + splat(0.017) * (r[0] + r[5])
    )


cdef class PitchAnalyser:
    """Filters a signal down to `rate`, where a frame has `length` samples, and finds candidates."""

    cdef Decimator decimator, shaper
    cdef Py_ssize_t length, shortest, longest, n_lags
    cdef real rate, low_hz, high_hz

    def __cinit__(self, decimator, shaper, rate, length, low_hz, high_hz):
        self.decimator, self.shaper, self.rate, self.length = decimator, shaper, rate, length
        self.low_hz, self.high_hz = low_hz, high_hz
        self.shortest = max(<Py_ssize_t>(self.rate / self.high_hz), REACH)
        self.longest = <Py_ssize_t>ceil(self.rate / self.low_hz)
        self.n_lags = round_up(self.longest + REACH + 1, LAG_GROUP)

    cdef vec correlate(self, const vec* x, vec* energy, vec* r) noexcept nogil:
        """r[t] = 2 sum x[j] x[j + t] / sum (x[j]^2 + x[j + t]^2); return the level in dB.

        At every lag the pairs are centred on the frame, so low and high voices start on time.
        """
        cdef vec total[LAG_GROUP]
        cdef Py_ssize_t middle = self.length // 2, half = (self.length - self.n_lags) * 5 // 11
        cdef Py_ssize_t inner_first = middle - half // 2, inner_last = middle + half // 2
        cdef Py_ssize_t first = middle - half, last = middle + half, group, lag, t
        accumulate_energy(x, self.length, energy)
        cdef vec rounding = energy[self.length] * splat(1e-5) + splat(1e-30)
        for group in range(self.n_lags // LAG_GROUP):
            lag = group * LAG_GROUP
            for t in range(LAG_GROUP):
                total[t] = splat(0)
            add_products(x, inner_first, inner_last, lag, total)
            for t in range(LAG_GROUP):
                r[lag + t] = splat(2 * INNER_SHARE) * total[t] / (
                    pair_energy(energy, inner_first, inner_last, lag + t) + rounding
                )
            add_products(x, first, inner_first, lag, total)
            add_products(x, inner_last, last, lag, total)
            for t in range(LAG_GROUP):
                r[lag + t] += splat(2 - 2 * INNER_SHARE) * total[t] / (
                    pair_energy(energy, first, last, lag + t) + rounding
                )
        half = self.longest // 2  # one period of the lowest voice
        return splat(3.0103) * vlog2(energy[middle + half] - energy[middle - half] + rounding)

    cdef void pick_peaks(self, const vec* r, const real* costs, vec* row) noexcept nogil:
        """Fit a parabola to each peak and its neighbours half a lag away, and keep the best."""
        cdef vec strengths[KEPT]
        cdef vec periods[KEPT]
        cdef vec before, after = halfway(r + self.shortest - 3), shift, period, strength
        cdef vec trough = splat(1), tie = splat(1e-20), margin
        cdef vec shortest = splat(0.99 * self.rate / self.high_hz)
        cdef vec longest = splat(1.01 * self.rate / self.low_hz)
        cdef Py_ssize_t t, k
        for k in range(KEPT):
            strengths[k], periods[k] = splat(NO_PEAK), longest
        for t in range(self.shortest):
            trough = vmin(trough, r[t])
        for t in range(self.shortest, self.longest + 1):
            trough = vmin(trough, r[t])
            before, after = after, halfway(r + t - 2)
            shift = splat(0.25) * (after - before) / vmax(r[t] + r[t] - before - after, splat(1e-6))
            period = splat(t) + shift
            strength = r[t] + splat(0.5) * shift * (after - before) - splat(costs[t])
            # Each of these margins is positive at a peak.
            margin = vmin(vmin(r[t] - r[t - 1], r[t] - r[t + 1] + tie), splat(TROUGH) - trough)
            margin = vmin(margin, (period - shortest) * (longest - period))
            margin = vmin(margin, splat(1) - vabs(shift))
            strength = if_less(splat(0), margin, strength, splat(NO_PEAK))
            keep_largest(strengths, periods, strength, period)
        for k in range(KEPT):
            row[STRENGTHS + k] = strengths[k]
            row[OCTAVES + k] = vlog2(
                vmin(vmax(splat(self.rate) / periods[k], splat(self.low_hz)), splat(self.high_hz))
            )

    cdef float* filtered(
        self, const float* signal, Py_ssize_t size, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t delay = self.shaper.delay
        cdef float* slow = self.decimator.run(
            signal, size, start - delay * self.decimator.step, count + 2 * delay
        )
        if slow == NULL:
            return NULL
        cdef float* shaped = self.shaper.run(slow, count + 2 * delay, delay, count)
        free(slow)
        return shaped

    cdef int analyse(
        self, const float* signal, Py_ssize_t size, Py_ssize_t start, Py_ssize_t hop,
        Py_ssize_t n, float* rows,
    ) noexcept nogil:
        cdef vec row[ROW]
        cdef Py_ssize_t step = self.decimator.step, length = self.length, group, i, t
        cdef float* y = self.filtered(signal, size, start, nearest((n - 1) * hop, step) + length)
        cdef vec* r = allocate(2 * self.n_lags + 2 * length + LANES)
        if y == NULL or r == NULL:
            free(y)
            free(r)
            return NO_MEMORY
        cdef real* costs = <real*>(r + self.n_lags)
        cdef vec* x = r + 2 * self.n_lags
        cdef vec lags
        for t in range(vectors_for(self.n_lags)):
            lags = (lane_numbers() + splat(t * LANES)) * splat(self.high_hz / self.rate)
            store(costs + t * LANES, splat(OCTAVE_COST) * vlog2(vmax(lags, splat(0.5))))
        for group in range(vectors_for(n)):
            i = group * LANES
            load_decimated_frames(y, step, i * hop, hop, n - i, length, x)
            row[LEVEL] = self.correlate(x, x + length, r)
            self.pick_peaks(r, costs, row)
            store_columns(row, ROW, rows + i * ROW, n - i)
        free(y)
        free(r)
        return OK

    def run(self, const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, float[:, ::1] out):
        with nogil:
            check(self.analyse(&signal[0], signal.shape[0], start, hop, out.shape[0], &out[0, 0]))
