# The kernels for Cython code: `from voxgauss cimport capi`.
#
# Arrays are C-contiguous, and the caller owns them. Each function runs on the calling thread, needs
# no GIL, checks its sizes and values, and returns a Status. Results are those of the Python function
# of the same name. Compiled code outlives an upgrade, so no signature or number here ever changes.

cpdef enum Status:
    OK = 0
    NO_MEMORY = -1
    BAD_SIZE = -2   # a count is negative, or outside what the Python function takes
    BAD_VALUE = -3  # NaN, infinity, an overflow, or a value that the function rules out
    BAD_MODEL = -4  # weights that do not sum to 1, or covariances that are not positive definite

# The number of whole frames in a signal: 1 + (n_samples - length) // hop, or 0.
cdef Py_ssize_t frame_count(Py_ssize_t n_samples, Py_ssize_t length, Py_ssize_t hop) noexcept nogil

# frames (n, length) to r (n, order + 1).
cdef int autocorrelation(
    const double* frames, Py_ssize_t n, Py_ssize_t length, Py_ssize_t order, double* r
) noexcept nogil

# r (n, order + 1) to a (n, order + 1), error (n,) and reflection (n, order).
cdef int levinson(
    const double* r, Py_ssize_t n, Py_ssize_t order, double* a, double* error, double* reflection
) noexcept nogil

# a (n, order + 1), each row starting with 1, to c (n, n_ceps).
cdef int lpc_to_cepstrum(
    const double* a, Py_ssize_t n, Py_ssize_t order, Py_ssize_t n_ceps, float* c
) noexcept nogil

# samples (n_samples,) to c (frame_count(n_samples, length, hop), n_ceps). Sizes are in samples.
cdef int lpcc(
    const float* samples, Py_ssize_t n_samples, Py_ssize_t length, Py_ssize_t hop,
    double preemphasis, Py_ssize_t order, Py_ssize_t n_ceps, float* c,
) noexcept nogil

# x (n, dims) to ln p(x), out (n,), for weights (components,), means (components, dims) and
# covariances (components, dims) or, if `full`, (components, dims, dims).
# Each call lays the model out afresh, so pass many frames at once.
cdef int log_likelihood(
    const float* x, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full, float* out,
) noexcept nogil

# The same, in float64 throughout.
cdef int log_likelihood_double(
    const double* x, Py_ssize_t n, Py_ssize_t dims, Py_ssize_t components,
    const double* weights, const double* means, const double* covariances, bint full, double* out,
) noexcept nogil
