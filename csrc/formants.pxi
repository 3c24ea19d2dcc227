# Formants: all-pole models of one spectrum for several lengths of vocal tract, and a vote.

from libc.math cimport M_LN2, NAN, log

cdef enum:
    FITS = 4
    LAGS_PER_FIT = MAX_DEGREE + 1

cdef real EDGE_HZ = 50  # a pole this near either end of the band shapes the tilt: no formant
cdef real NO_POLE = -2
cdef real SILENCE = 1e-30

# A fit's cost, in nats, is low if its resonances are sharp, its F4 lies where a uniform tube of
# its length would have it, and that length is a common one.
cdef real[KEPT] BANDWIDTH_COSTS = [14, 6, 2.8, 2.2]  # times ln(bandwidth + 100 Hz)
cdef real MISSING_BANDWIDTH_HZ = 600
cdef real F4_COST = 50, F4_SHARE = 0.8  # times ln^2(F4 / (share x ceiling))
cdef real CEILING_COST = 100, COMMON_CEILING_HZ = 6250  # times ln^2(ceiling / common)


cdef inline vec natural_log(vec x) noexcept nogil:
    return vlog2(x) * splat(M_LN2)


cdef inline vec arccosine(vec x) noexcept nogil:
    """Abramowitz and Stegun 4.4.46, good to 2e-8."""
    cdef real[8] series = [
        -0.0012624911, 0.0066700901, -0.0170881256, 0.0308918810,
        -0.0501743046, 0.0889789874, -0.2145988016, 1.5707963050,
    ]
    cdef vec size = vmin(vabs(x), splat(1)), angle = splat(0)
    cdef Py_ssize_t i
    for i in range(8):
        angle = angle * size + splat(series[i])
    angle *= vsqrt(splat(1) - size)
    return if_less(x, splat(0), splat(M_PI) - angle, angle)


cdef void fit_poles(const vec* r, Py_ssize_t order, Polynomial* model) noexcept nogil:
    cdef vec reflection[MAX_DEGREE]
    model.degree = order
    levinson_durbin(r, order, model.a, reflection)
    # Silence has one repeated root, which would settle slowly.
    model.a[order] = if_less(splat(SILENCE), r[0], model.a[order], splat(0.3))


cdef void lowest_resonances(
    const Polynomial* model, real band_hz, vec* hz, vec* bandwidths
) noexcept nogil:
    """The KEPT lowest poles above the real axis; hz is 0 where there is none."""
    cdef vec cosines[KEPT]
    cdef vec radii[KEPT]
    cdef vec edge = splat(cos(M_PI * EDGE_HZ / band_hz)), to_hz = splat(band_hz / M_PI)
    cdef vec radius, cosine, width
    cdef Py_ssize_t k
    for k in range(KEPT):
        cosines[k], radii[k] = splat(NO_POLE), splat(1)
    for k in range(model.degree):
        radius = vsqrt(squared_norm(model.re[k], model.im[k]) + splat(1e-30))
        cosine = model.re[k] / radius
        cosine = if_less(splat(0), vmin(model.im[k], edge - vabs(cosine)), cosine, splat(NO_POLE))
        keep_largest(cosines, radii, cosine, radius)
    for k in range(KEPT):
        hz[k] = if_less(splat(NO_POLE), cosines[k], arccosine(cosines[k]) * to_hz, splat(0))
        width = vabs(natural_log(radii[k])) * (to_hz + to_hz)
        bandwidths[k] = if_less(splat(0), hz[k], width, splat(MISSING_BANDWIDTH_HZ))


cdef vec fit_weight(const vec* hz, const vec* bandwidths, real ceiling_hz) noexcept nogil:
    """exp(-cost), up to a factor that all fits share."""
    cdef vec f4 = if_less(splat(0), hz[KEPT - 1], hz[KEPT - 1] / splat(ceiling_hz), splat(0.7))
    cdef vec stray = natural_log(f4 * splat(1 / F4_SHARE))
    cdef vec cost = splat(F4_COST) * stray * stray
    cdef Py_ssize_t k
    cost += splat(CEILING_COST * log(ceiling_hz / COMMON_CEILING_HZ) ** 2)
    for k in range(KEPT):
        cost += splat(BANDWIDTH_COSTS[k]) * natural_log(bandwidths[k] * splat(0.01) + splat(1))
    return vexp2(splat(80) - cost * splat(1 / M_LN2))


cdef class FormantAnalyser:
    """F1 to F4 of differenced, windowed frames.

    Each of the FITS rows of `fits` is a ceiling, the band modelled and the order. `lags`
    takes a power spectrum to LAGS_PER_FIT autocorrelations of each band, as if it were the whole.
    """

    cdef Decimator decimator
    cdef const real[::1] window
    cdef const real[:, ::1] fits
    cdef BandedMatrix lags
    cdef Fft fft

    def __cinit__(self, decimator, window, fits, lags):
        self.decimator, self.window, self.fits = decimator, window, fits
        self.lags = BandedMatrix(lags)
        check(plan_fft(&self.fft, 2 * (lags.shape[1] - 1)))

    def __dealloc__(self):
        free(self.fft.twiddles)

    cdef void vote(self, const vec* r, vec* out) noexcept nogil:
        """Average the fits by weight. One nearly always prevails, but a tie makes no jump."""
        cdef Polynomial models[FITS]
        cdef vec hz[KEPT]
        cdef vec bandwidths[KEPT]
        cdef vec support[KEPT]
        cdef vec weight, total = splat(0), half
        cdef vec below = if_less(splat(SILENCE), r[0], splat(0), splat(NAN))
        cdef Py_ssize_t fit, k
        for k in range(KEPT):
            out[k] = support[k] = splat(0)
        for fit in range(FITS):
            fit_poles(r + fit * LAGS_PER_FIT, <Py_ssize_t>self.fits[fit, 2], models + fit)
        find_roots(models, FITS)
        for fit in range(FITS):
            lowest_resonances(models + fit, self.fits[fit, 1], hz, bandwidths)
            weight = fit_weight(hz, bandwidths, self.fits[fit, 0])
            total += weight
            for k in range(KEPT):
                out[k] += weight * hz[k]
                support[k] += if_less(splat(0), hz[k], weight, splat(0))
        half = total * splat(0.5)
        for k in range(KEPT):  # a formant needs a majority, and one below it
            out[k] = if_less(half, support[k], out[k] / vmax(support[k], half), splat(NAN))
            out[k] = below = if_less(below, out[k], out[k], splat(NAN))

    cdef int analyse(
        self, const float* signal, Py_ssize_t size, Py_ssize_t start, Py_ssize_t hop,
        Py_ssize_t n, float* out,
    ) noexcept nogil:
        cdef vec hz[KEPT]
        cdef Py_ssize_t step = self.decimator.step, length = self.window.shape[0], group, i
        cdef Py_ssize_t room = 2 * self.fft.size + self.lags.n_rows + LANES + GROUP_ROWS
        cdef Py_ssize_t count = nearest((n - 1) * hop, step) + length
        cdef float* y = self.decimator.run(signal, size, start, count)
        cdef vec* x = allocate(room)
        if y == NULL or x == NULL:
            free(y)
            free(x)
            return NO_MEMORY
        cdef vec* power = x + max(self.fft.size, self.lags.n_rows + GROUP_ROWS)
        for group in range(vectors_for(n)):
            i = group * LANES
            load_decimated_frames(y, step, i * hop, hop, n - i, length, x)
            emphasize_and_window(x, length, x[0], 1, &self.window[0])
            memset(x + length, 0, (self.fft.size - length) * sizeof(vec))
            power_spectrum(&self.fft, x, power)
            self.lags.apply(power, x)
            self.vote(x, hz)
            store_columns(hz, KEPT, out + i * KEPT, n - i)
        free(y)
        free(x)
        return OK

    def run(self, const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, float[:, ::1] out):
        with nogil:
            check(self.analyse(&signal[0], signal.shape[0], start, hop, out.shape[0], &out[0, 0]))
