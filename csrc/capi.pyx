"""The kernels as C functions, for Cython and Numba code. voxgauss/capi.pxd describes them.

This module checks the arguments, and forwards them to the kernel build that import chose.
"""

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer
from libc.math cimport INFINITY, M_PI, cos, fabs, sqrt
from libc.stdlib cimport free, malloc

import os

import voxgauss
from voxgauss import _checks, _native, limits
from voxgauss.gmm import mixture

ctypedef fused number:
    float
    double

cdef enum:  # what the kernels return, besides OK and NO_MEMORY
    NOT_POSITIVE_DEFINITE = -2
    ILL_CONDITIONED = -3

ctypedef int (*Autocorrelation)(const double*, Py_ssize_t, Py_ssize_t, Py_ssize_t, double*) noexcept nogil
ctypedef int (*Levinson)(const double*, Py_ssize_t, Py_ssize_t, double*, double*, double*) noexcept nogil
ctypedef int (*Cepstrum)(const double*, Py_ssize_t, Py_ssize_t, Py_ssize_t, float*) noexcept nogil
ctypedef int (*Lpcc)(
    const float*, Py_ssize_t, Py_ssize_t, Py_ssize_t, const double*, Py_ssize_t, double,
    Py_ssize_t, Py_ssize_t, float*,
) noexcept nogil
ctypedef int (*LogLikelihood)(
    const void*, bint, Py_ssize_t, Py_ssize_t, Py_ssize_t, const double*, const double*, const double*,
    bint, double, void*,
) noexcept nogil


cdef void* exported(str module, str name) except NULL:
    capsule = getattr(_native.kernels(), module).__pyx_capi__[name]
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))


cdef Autocorrelation autocorrelation_rows = <Autocorrelation>exported("predictive", "autocorrelation_rows")
cdef Levinson levinson_rows = <Levinson>exported("predictive", "levinson_rows")
cdef Cepstrum cepstrum_rows = <Cepstrum>exported("predictive", "cepstrum_rows")
cdef Lpcc lpcc_rows = <Lpcc>exported("predictive", "lpcc_rows")
cdef LogLikelihood score_single = <LogLikelihood>exported("mixtures", "log_likelihood_rows")
cdef LogLikelihood score_double = <LogLikelihood>exported("mixtures_double", "log_likelihood_rows")

cdef Py_ssize_t MAX_LENGTH = limits.MAX_FRAME_SAMPLES, MAX_ORDER = limits.MAX_LPC_ORDER
cdef Py_ssize_t MAX_DIMENSIONS = limits.MAX_DIMENSIONS, MAX_COMPONENTS = limits.MAX_COMPONENTS
cdef double LOUDEST_SAMPLE = _checks.LOUDEST_SAMPLE, WORST_CONDITIONING = mixture.WORST_CONDITIONING


def get_include():
    """Return the folder to add to Cython's include path, so that it finds voxgauss/capi.pxd."""
    return os.path.dirname(os.path.dirname(voxgauss.__file__))


cdef bint within(const number* values, Py_ssize_t count, double limit) noexcept nogil:
    """Whether every |value| is below `limit`, which NaN is not."""
    cdef number bound = <number>limit
    cdef int inside = 1
    cdef Py_ssize_t i
    for i in range(count):
        inside &= (values[i] < bound) & (values[i] > -bound)  # no branch, so that it vectorises
    return inside


cdef int finished(int status, const number* results, Py_ssize_t count) noexcept nogil:
    return BAD_VALUE if status == OK and not within(results, count, INFINITY) else status


cdef Py_ssize_t frame_count(Py_ssize_t n_samples, Py_ssize_t length, Py_ssize_t hop) noexcept nogil:
    return 1 + (n_samples - length) // hop if 1 <= length <= n_samples and hop >= 1 else 0


cdef int autocorrelation(
    const double* frames, Py_ssize_t n, Py_ssize_t length, Py_ssize_t order, double* r
) noexcept nogil:
    if not (n >= 0 and 1 <= length <= MAX_LENGTH and 0 <= order <= MAX_LENGTH):
        return BAD_SIZE
    return finished(autocorrelation_rows(frames, n, length, order, r), r, n * (order + 1))


cdef int levinson(
    const double* r, Py_ssize_t n, Py_ssize_t order, double* a, double* error, double* reflection
) noexcept nogil:
    cdef Py_ssize_t i
    if not (n >= 0 and 1 <= order <= MAX_ORDER):
        return BAD_SIZE
    for i in range(n):
        if r[i * (order + 1)] < 0 or not within(r + i * (order + 1), order + 1, INFINITY):
            return BAD_VALUE
    return levinson_rows(r, n, order, a, error, reflection)


cdef int lpc_to_cepstrum(
    const double* a, Py_ssize_t n, Py_ssize_t order, Py_ssize_t n_ceps, float* c
) noexcept nogil:
    cdef Py_ssize_t i
    if not (n >= 0 and 0 <= order <= MAX_ORDER and 1 <= n_ceps <= MAX_DIMENSIONS):
        return BAD_SIZE
    for i in range(n):
        if a[i * (order + 1)] != 1 or not within(a + i * (order + 1), order + 1, INFINITY):
            return BAD_VALUE
    return finished(cepstrum_rows(a, n, order, n_ceps, c), c, n * n_ceps)


cdef int lpcc(
    const float* samples, Py_ssize_t n_samples, Py_ssize_t length, Py_ssize_t hop,
    double preemphasis, Py_ssize_t order, Py_ssize_t n_ceps, float* c,
) noexcept nogil:
    cdef Py_ssize_t j, n = frame_count(n_samples, length, hop)
    if not (1 <= order <= MAX_ORDER and order < length <= MAX_LENGTH):
        return BAD_SIZE
    if not (n_samples >= 0 and hop >= 1 and 1 <= n_ceps <= MAX_DIMENSIONS):
        return BAD_SIZE
    if not (0 <= preemphasis <= 1 and within(samples, n_samples, LOUDEST_SAMPLE)):
        return BAD_VALUE
    cdef double* window = <double*>malloc(length * sizeof(double))
    if window == NULL:
        return NO_MEMORY
    for j in range(length):
        window[j] = 0.54 - 0.46 * cos(2 * M_PI * j / (length - 1))
    cdef int status = lpcc_rows(samples, 0, hop, n, window, length, preemphasis, order, n_ceps, c)
    free(window)
    return status


cdef bint is_symmetric(const double* matrix, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(i):
            if fabs(matrix[i * n + j] - matrix[j * n + i]) > 1e-4 * sqrt(matrix[i * n + i] * matrix[j * n + j]):
                return False
    return True


cdef bint is_mixture(
    Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full,
) noexcept nogil:
    """The rules of `GMM`. The kernel itself finds a matrix that is not positive definite."""
    cdef Py_ssize_t size = dims * dims if full else dims, step = dims + 1 if full else 1, k, d
    cdef double total = 0
    for k in range(components):
        total += weights[k]
        if weights[k] < 0 or (full and not is_symmetric(covariances + k * size, dims)):
            return False
        for d in range(dims):
            if covariances[k * size + d * step] < 1e-300:
                return False
    return (
        fabs(total - 1) <= 1e-4
        and within(means, components * dims, INFINITY)
        and within(covariances, components * size, INFINITY)
    )


cdef int score(
    const number* x, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full, number* out,
) noexcept nogil:
    cdef int status = ILL_CONDITIONED
    if not (n >= 0 and 1 <= dims <= MAX_DIMENSIONS and 1 <= components <= MAX_COMPONENTS):
        return BAD_SIZE
    if not is_mixture(dims, components, weights, means, covariances, full):
        return BAD_MODEL
    if number is float:
        status = score_single(x, False, n, dims, components, weights, means, covariances, full, WORST_CONDITIONING, out)
    if status == ILL_CONDITIONED:
        status = score_double(x, number is double, n, dims, components, weights, means, covariances, full, INFINITY, out)
    return BAD_MODEL if status == NOT_POSITIVE_DEFINITE else finished(status, out, n)


cdef int log_likelihood(
    const float* x, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full, float* out,
) noexcept nogil:
    return score(x, n, dims, components, weights, means, covariances, full, out)


cdef int log_likelihood_double(
    const double* x, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full, double* out,
) noexcept nogil:
    return score(x, n, dims, components, weights, means, covariances, full, out)
