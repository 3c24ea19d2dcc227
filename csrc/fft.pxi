# The power spectrum of LANES real frames at once.
#
# A frame of N real samples is read as N/2 complex ones, transformed in place by decimation in
# frequency (radix 4, and one radix-2 pass if needed), and untangled into N/2 + 1 bins.

from libc.math cimport M_PI, cos, sin


cdef struct Fft:
    Py_ssize_t size   # N, a power of two, at least 4
    real* twiddles    # exp(-2 pi i k / N) as (real, imaginary), for k < N
    int* reversed     # where bin k of the half-size transform ends up


cdef int plan_fft(Fft* fft, Py_ssize_t size) noexcept nogil:
    """Fill `fft`; free(fft.twiddles) releases it."""
    cdef Py_ssize_t k, half = size // 2
    fft.size = size
    fft.twiddles = <real*>allocate(vectors_for(3 * size))
    if fft.twiddles == NULL:
        return NO_MEMORY
    fft.reversed = <int*>(fft.twiddles + 2 * size)
    for k in range(size):
        fft.twiddles[2 * k] = cos(2 * M_PI * k / size)
        fft.twiddles[2 * k + 1] = -sin(2 * M_PI * k / size)
    fft.reversed[0] = 0
    for k in range(1, half):
        fft.reversed[k] = fft.reversed[k // 2] // 2 + k % 2 * (half // 2)
    return OK


cdef inline void put_rotated(vec* z, vec re, vec im, const real* w, bint rotate) noexcept nogil:
    if rotate:
        z[0] = re * splat(w[0]) - im * splat(w[1])
        z[1] = re * splat(w[1]) + im * splat(w[0])
    else:
        z[0], z[1] = re, im


cdef inline void butterfly(
    vec* a, Py_ssize_t gap, const real* twiddles, Py_ssize_t turn, bint rotate
) noexcept nogil:
    """Two radix-2 steps on the complex values at a, a + gap, a + 2 gap and a + 3 gap."""
    cdef vec* b = a + gap
    cdef vec* c = b + gap
    cdef vec* d = c + gap
    cdef vec ac_re = a[0] + c[0], ac_im = a[1] + c[1], ca_re = a[0] - c[0], ca_im = a[1] - c[1]
    cdef vec bd_re = b[0] + d[0], bd_im = b[1] + d[1], db_re = b[0] - d[0], db_im = b[1] - d[1]
    a[0], a[1] = ac_re + bd_re, ac_im + bd_im
    put_rotated(b, ac_re - bd_re, ac_im - bd_im, twiddles + 2 * turn, rotate)
    put_rotated(c, ca_re + db_im, ca_im - db_re, twiddles + turn, rotate)
    put_rotated(d, ca_re - db_im, ca_im + db_re, twiddles + 3 * turn, rotate)


cdef void transform(const Fft* fft, vec* z, Py_ssize_t span) noexcept nogil:
    """Transform span / 2 complex values into bit-reversed order. Recursion keeps it in cache."""
    cdef Py_ssize_t gap = span // 4, step = 4 * fft.size // span, j
    if span == 4:
        z[0], z[1], z[2], z[3] = z[0] + z[2], z[1] + z[3], z[0] - z[2], z[1] - z[3]
        return
    butterfly(z, gap, fft.twiddles, 0, False)
    for j in range(1, gap // 2):
        butterfly(z + 2 * j, gap, fft.twiddles, j * step, True)
    if gap == 8:
        for j in range(4):
            butterfly(z + 8 * j, 2, fft.twiddles, 0, False)
    elif gap > 2:
        for j in range(4):
            transform(fft, z + j * gap, gap)


cdef void power_spectrum(const Fft* fft, vec* x, vec* power) noexcept nogil:
    """power[k] = |2 X_k|^2 for k = 0..N/2. Overwrites x, N vectors."""
    cdef Py_ssize_t half = fft.size // 2, k
    cdef vec even_re, even_im
    cdef vec odd[2]
    cdef const vec* low
    cdef const vec* high
    transform(fft, x, fft.size)
    for k in range(half // 2 + 1):
        low = x + 2 * fft.reversed[k]
        high = x + 2 * fft.reversed[(half - k) & (half - 1)]
        even_re, even_im = low[0] + high[0], low[1] - high[1]
        put_rotated(odd, low[1] + high[1], high[0] - low[0], fft.twiddles + 2 * k, True)
        power[k] = squared_norm(even_re + odd[0], even_im + odd[1])
        power[half - k] = squared_norm(even_re - odd[0], even_im - odd[1])


cdef inline vec squared_norm(vec re, vec im) noexcept nogil:
    return re * re + im * im
