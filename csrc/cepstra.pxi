# Filter-bank cepstra: frame, power spectrum, bands, logarithm, cosine transform.

from libc.math cimport M_LN2


cdef vec remove_mean(vec* x, Py_ssize_t length) noexcept nogil:
    """Centre each frame and return its energy."""
    cdef vec mean = splat(0), energy = splat(0)
    cdef Py_ssize_t j
    for j in range(length):
        mean += x[j]
    mean /= splat(length)
    for j in range(length):
        x[j] -= mean
        energy += x[j] * x[j]
    return energy


cdef class CepstralAnalyser:
    """cepstra = cosines ln max(filters |2 FFT(window frame)|^2, floor).

    With `kaldi`, each frame is centred and pre-emphasised on its own, and c0 is its log energy
    on the 16-bit scale.
    """

    cdef Fft fft
    cdef const real[::1] window
    cdef BandedMatrix filters, cosines
    cdef real preemphasis, floor
    cdef bint kaldi

    def __cinit__(self, window, preemphasis, filters, floor, cosines, kaldi):
        self.window, self.preemphasis, self.floor, self.kaldi = window, preemphasis, floor, kaldi
        self.filters, self.cosines = BandedMatrix(filters), BandedMatrix(cosines)
        check(plan_fft(&self.fft, 2 * (filters.shape[1] - 1)))

    def __dealloc__(self):
        free(self.fft.twiddles)

    cdef inline vec logarithm(self, vec power) noexcept nogil:
        return vlog2(vmax(power, splat(self.floor))) * splat(M_LN2)

    def run(self, const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, float[:, ::1] out):
        cdef Py_ssize_t n = out.shape[0], n_ceps = out.shape[1], length = self.window.shape[0]
        cdef Py_ssize_t size = self.fft.size, n_bands = self.filters.n_rows, group, i, band
        cdef const real* window = &self.window[0]
        cdef vec energy = splat(0)
        # The bands reuse the frame's space, and the cepstra the spectrum's, to stay in cache.
        cdef Py_ssize_t room = max(size, n_bands) + LANES + GROUP_ROWS
        cdef vec* x = allocate(room + max(size // 2 + 1, n_ceps + GROUP_ROWS))
        if x == NULL:
            raise MemoryError
        cdef vec* y = x + room
        with nogil:
            for group in range(vectors_for(n)):
                i = group * LANES
                if self.kaldi:
                    load_columns(&signal[start + i * hop], hop, n - i, length, x)
                    energy = remove_mean(x, length)
                    emphasize_and_window(x, length, x[0], self.preemphasis, window)
                else:
                    load_frames(
                        &signal[0], start + i * hop, hop, n - i, length, self.preemphasis, window, x
                    )
                memset(x + length, 0, (size - length) * sizeof(vec))
                power_spectrum(&self.fft, x, y)
                self.filters.apply(y, x)
                for band in range(n_bands):
                    x[band] = self.logarithm(x[band])
                self.cosines.apply(x, y)
                if self.kaldi:
                    y[0] = self.logarithm(energy * splat(32768.0 * 32768.0))
                store_columns(y, n_ceps, &out[i, 0], n - i)
        free(x)
