"""Gaussian mixtures and k-means. Built in both precisions: double serves ill-conditioned models."""

cimport cython

include "tiles.pxi"
include "mixture.pxi"
include "frames.pxi"
include "densities.pxi"
include "screening.pxi"
include "posteriors.pxi"
include "kmeans.pxi"
include "members.pxi"
include "moments.pxi"
include "updates.pxi"
include "adapted.pxi"
include "peak.pxi"

SEED_CANDIDATES = CANDIDATES
MODELS_PER_TILE = TILE


cdef const double* optional(const double[::1] values):
    if values is None:
        return NULL
    return &values[0]


cdef const double* values_of(array) except NULL:
    """The data of a C-contiguous float64 array of any shape, which the caller keeps alive."""
    cdef const double[:, ::1] matrix
    cdef const double[:, :, ::1] stack
    if array.ndim == 2:
        matrix = array
        return &matrix[0, 0]
    stack = array
    return &stack[0, 0, 0]


cdef class Kernel:
    """A mixture ready to run; with no weights, centroids, which may share one row of variances."""

    cdef Mixture m

    def __cinit__(self, const double[::1] weights, const double[:, ::1] means, covariances):
        cdef Kind kind = CENTROIDS
        cdef const double* shares = optional(weights)
        cdef const double* spreads = NULL
        if covariances is not None:
            spreads = values_of(covariances)
        if shares:
            kind = DIAGONAL if covariances.ndim == 2 else FULL
        status = lay_out(&self.m, kind, means.shape[0], means.shape[1], shares, &means[0, 0], spreads, NULL)
        if status == NOT_POSITIVE_DEFINITE:
            raise ArithmeticError("a covariance matrix is not positive definite")
        check(status)

    def __dealloc__(self):
        release(&self.m)

    @property
    def conditioning(self):
        return self.m.conditioning

    def score(self, x, number[::1] log_likelihoods, number[:, ::1] shares):
        cdef Frames frames = frames_of(x)
        cdef number* wanted = &shares[0, 0] if shares.shape[1] else NULL
        with nogil:
            check(score_frames(&self.m, frames, &log_likelihoods[0], wanted))

    def label(self, x, Py_ssize_t[::1] labels):
        cdef Frames frames = frames_of(x)
        with nogil:
            check(label_frames(&self.m, frames, &labels[0]))

    def accumulate(self, x, const double[::1] weights, Order order, double[:, ::1] moments):
        """Add to `moments`; return the log-likelihood, or for centroids minus the inertia."""
        cdef Frames frames = frames_of(x)
        cdef const double* given = optional(weights)
        cdef double total = 0
        cdef double* rows = &moments[0, 0]
        state = release_gil(frames.n * moments.shape[0] * moments.shape[1])
        status = accumulate(&self.m, frames, nothing_loaded(), given, order, rows, moments.shape[1], &total)
        retake_gil(state)
        check(status)
        return total


cdef api int log_likelihood_rows(
    const void* x, bint is_double, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full,
    double worst_conditioning, void* out,
) noexcept nogil:
    """ln p(x), in the type of x. Returns OK, NO_MEMORY, NOT_POSITIVE_DEFINITE or ILL_CONDITIONED."""
    cdef Mixture m
    cdef int status = lay_out(&m, FULL if full else DIAGONAL, components, dims, weights, means, covariances, NULL)
    if status == OK and m.conditioning > worst_conditioning:
        status = ILL_CONDITIONED
    elif status == OK and is_double:
        status = score_frames(&m, Frames(x, True, n), <double*>out, <double*>NULL)
    elif status == OK:
        status = score_frames(&m, Frames(x, False, n), <float*>out, <float*>NULL)
    release(&m)
    return status
