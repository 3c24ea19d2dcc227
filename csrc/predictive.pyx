"""Linear prediction over whole arrays. Built in double precision, which Levinson-Durbin needs.

The `api` functions take C-contiguous rows and return OK or NO_MEMORY.
"""

include "tiles.pxi"
include "framing.pxi"
include "lpc.pxi"


cdef api int autocorrelation_rows(
    const double* frames, Py_ssize_t n, Py_ssize_t length, Py_ssize_t order, double* out
) noexcept nogil:
    return autocorrelate_rows(frames, n, length, order, out)


cdef int autocorrelate_rows(
    const number* frames, Py_ssize_t n, Py_ssize_t length, Py_ssize_t order, double* out
) noexcept nogil:
    cdef vec* r = allocate(order + 1 + padded_length(length, order))
    if r == NULL:
        return NO_MEMORY
    cdef vec* x = r + order + 1
    cdef Py_ssize_t group, i
    for group in range(vectors_for(n)):
        i = group * LANES
        load_columns(frames + i * length, length, n - i, length, x)
        autocorrelate(x, length, order, r)
        store_columns(r, order + 1, out + i * (order + 1), n - i)
    free(r)
    return OK


cdef api int levinson_rows(
    const double* lags, Py_ssize_t n, Py_ssize_t order,
    double* coefficients, double* errors, double* reflections,
) noexcept nogil:
    cdef Py_ssize_t width = order + 1, group, i
    cdef vec* a = allocate(3 * width + LANES)
    if a == NULL:
        return NO_MEMORY
    cdef vec* reflection = a + width
    cdef vec* r = reflection + width
    for group in range(vectors_for(n)):
        i = group * LANES
        load_columns(lags + i * width, width, n - i, width, r)
        store_doubles(errors + i, levinson_durbin(r, order, a, reflection), n - i)
        store_columns(a, width, coefficients + i * width, n - i)
        store_columns(reflection, order, reflections + i * order, n - i)
    free(a)
    return OK


cdef api int cepstrum_rows(
    const double* coefficients, Py_ssize_t n, Py_ssize_t order, Py_ssize_t n_ceps, float* out
) noexcept nogil:
    cdef Py_ssize_t width = order + 1, group, i
    cdef vec* c = allocate(n_ceps + width + LANES)
    if c == NULL:
        return NO_MEMORY
    cdef vec* a = c + n_ceps
    for group in range(vectors_for(n)):
        i = group * LANES
        load_columns(coefficients + i * width, width, n - i, width, a)
        cepstral_recursion(1, a, order, n_ceps, c)
        store_columns(c, n_ceps, out + i * n_ceps, n - i)
    free(c)
    return OK


cdef api int lpcc_rows(
    const float* signal, Py_ssize_t start, Py_ssize_t hop, Py_ssize_t n,
    const double* window, Py_ssize_t length, double preemphasis,
    Py_ssize_t order, Py_ssize_t n_ceps, float* out,
) noexcept nogil:
    cdef Py_ssize_t width = order + 1, group, w, i, k
    cdef vec error[WAYS]
    cdef vec* r = allocate((WAYS + 1) * (3 * width + n_ceps) + padded_length(length, order))
    if r == NULL:
        return NO_MEMORY
    cdef vec* a = r + WAYS * width
    cdef vec* reflection = a + WAYS * width
    cdef vec* c = reflection + WAYS * width
    cdef vec* single = c + WAYS * n_ceps  # one way's lags or cepstra
    cdef vec* x = single + width + n_ceps
    for group in range(round_up(n, WAYS * LANES) // (WAYS * LANES)):
        for w in range(WAYS):
            i = (group * WAYS + w) * LANES
            if i < n:
                load_frames(
                    signal, start + i * hop, hop, n - i, length, preemphasis, <const real*>window, x
                )
                autocorrelate(x, length, order, single)
            for k in range(width):
                r[k * WAYS + w] = single[k]
        solve_together(WAYS, r, order, a, reflection, error)
        cepstral_recursion(WAYS, a, order, n_ceps, c)
        for w in range(min(vectors_for(n) - group * WAYS, <Py_ssize_t>WAYS)):
            i = (group * WAYS + w) * LANES
            for k in range(n_ceps):
                single[k] = c[k * WAYS + w]
            store_columns(single, n_ceps, out + i * n_ceps, n - i)
    free(r)
    return OK


def autocorrelation(const number[:, ::1] frames, double[:, ::1] out):
    with nogil:
        check(autocorrelate_rows(
            &frames[0, 0], out.shape[0], frames.shape[1], out.shape[1] - 1, &out[0, 0]
        ))


def levinson(const double[:, ::1] r, double[:, ::1] a, double[::1] error, double[:, ::1] reflection):
    with nogil:
        check(levinson_rows(
            &r[0, 0], r.shape[0], r.shape[1] - 1, &a[0, 0], &error[0], &reflection[0, 0]
        ))


def cepstrum(const double[:, ::1] a, float[:, ::1] out):
    with nogil:
        check(cepstrum_rows(&a[0, 0], a.shape[0], a.shape[1] - 1, out.shape[1], &out[0, 0]))


def lpcc(
    const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, const double[::1] window,
    double preemphasis, Py_ssize_t order, float[:, ::1] out,
):
    with nogil:
        check(lpcc_rows(
            &signal[0], start, hop, out.shape[0], &window[0], window.shape[0], preemphasis,
            order, out.shape[1], &out[0, 0],
        ))
