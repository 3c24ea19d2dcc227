# A Gaussian mixture, laid out for the kernels.
#
# Everything is measured from the mixture's overall mean, so that an offset in the features costs
# no precision, and in base 2, so that exponentials are cheap:
#     log2(w_k N(x | k)) = constant_k - |W_k x - W_k mean_k|^2,  W_k' W_k = precision_k log2(e) / 2

from libc.math cimport INFINITY, M_LN2, M_LOG2E, M_PI, NAN, fabs, isnan, log2, sqrt
from libc.stdint cimport int32_t

cdef enum:
    SPAN = 4  # components, or rows of W, whose sums stay in registers together
    NOT_POSITIVE_DEFINITE = -2
    ILL_CONDITIONED = -3

cdef enum Kind:
    CENTROIDS
    DIAGONAL
    FULL


cdef struct Screen:      # see screening.pxi
    real* standard       # (width,), 1 / the deviation of each feature; NULL if there is no screen
    real* constants      # (components,), padded to SPAN
    real* lengths        # the same shape
    int32_t* pairs


cdef struct Mixture:
    Kind kind
    Py_ssize_t components, dims
    Py_ssize_t width     # dims, padded to whole vectors
    double* centre       # (width,)
    real* means          # (components, width), less the centre
    real* scales         # (components, width), the diagonal of a diagonal W
    real* constants      # (components,), padded to SPAN with -infinity
    real* terms          # what the inner loop of this kind reads, in the order that it does
    real depth           # a component this many bits below a frame's best is left out
    double conditioning  # the largest term of any W x: rounding errors grow with it
    Screen screen


cdef inline Py_ssize_t triangle_terms(Py_ssize_t dims) noexcept nogil:
    """Terms of one full component: for each SPAN rows of W, their offsets and their columns."""
    cdef Py_ssize_t spans = round_up(dims, SPAN) // SPAN
    return SPAN * (spans + SPAN * spans * (spans + 1) // 2)


cdef int lay_out(
    Mixture* m, Kind kind, Py_ssize_t components, Py_ssize_t dims,
    const double* weights, const double* means, const double* covariances, const double* centre,
) noexcept nogil:
    """Fill `m`; `release` frees it.

    CENTROIDS take no weights, and one row of variances or none. `centre` may be NULL.
    """
    cdef Py_ssize_t width = round_up(dims, LANES), padded = round_up(components, SPAN), k, d
    cdef Py_ssize_t n_terms = padded * (triangle_terms(dims) if kind == FULL else 2 * dims)
    cdef Py_ssize_t size = vectors_for(2 * width + 2 * components * width + padded + n_terms)
    m.kind, m.components, m.dims, m.width, m.conditioning = kind, components, dims, width, 0
    m.depth = 44 if IS_DOUBLE else max(20, 12 + log2(components))
    m.centre, m.screen.standard = <double*>allocate(size), NULL
    if m.centre == NULL:
        return NO_MEMORY
    memset(m.centre, 0, size * sizeof(vec))
    m.means = <real*>(m.centre + width)
    m.scales = m.means + components * width
    m.constants = m.scales + components * width
    m.terms = m.constants + padded
    for k in range(components, padded):
        m.constants[k] = -INFINITY

    for k in range(components):
        for d in range(dims):
            m.centre[d] += means[k * dims + d] * (weights[k] if weights else 1.0 / components)
    for d in range(dims):
        # Rounded, so that float32 frames can subtract it exactly.
        m.centre[d] = centre[d] if centre else <real>m.centre[d]
    for k in range(components):
        for d in range(dims):
            m.means[k * width + d] = means[k * dims + d] - m.centre[d]

    for k in range(components):
        if kind == CENTROIDS:
            lay_out_centroid(m, k, covariances)
        elif kind == DIAGONAL:
            lay_out_diagonal(m, k, weights[k], covariances + k * dims)
    if kind == DIAGONAL and worth_screening(components, dims):
        return lay_out_screen(m, weights)
    return lay_out_full(m, weights, covariances) if kind == FULL else OK


cdef void release(Mixture* m) noexcept nogil:
    free(m.centre)
    free(m.screen.standard)


cdef void lay_out_centroid(Mixture* m, Py_ssize_t k, const double* variances) noexcept nogil:
    """The nearest centroid has the largest c . x - c . c / 2, each term over its variance."""
    cdef real* terms = m.terms + k // SPAN * SPAN * m.dims + k % SPAN
    cdef const real* mean = m.means + k * m.width
    cdef double norm = 0
    cdef Py_ssize_t d
    for d in range(m.dims):
        terms[d * SPAN] = mean[d] / variances[d] if variances else mean[d]
        norm += <double>terms[d * SPAN] * mean[d]
    m.constants[k] = -norm / 2


cdef void lay_out_diagonal(
    Mixture* m, Py_ssize_t k, double weight, const double* variances
) noexcept nogil:
    cdef real* terms = m.terms + 2 * (k // SPAN * SPAN * m.dims + k % SPAN)
    cdef const real* mean = m.means + k * m.width
    cdef real* scales = m.scales + k * m.width
    cdef double scale, product = 1, log_determinant = 0, largest = m.conditioning
    cdef Py_ssize_t d
    for d in range(m.dims):  # apart from the rest, so that the compiler makes vectors of it
        scales[d] = sqrt(M_LOG2E / 2 / variances[d])
    for d in range(m.dims):
        terms[2 * SPAN * d] = scale = scales[d]
        terms[2 * SPAN * d + 1] = scale * mean[d]
        largest = max(largest, fabs(scale * mean[d]) if 1e-12 < scale < 1e12 else INFINITY)
        product *= scale  # one logarithm serves many factors
        if not 1e-100 < product < 1e100:
            log_determinant, product = log_determinant + log2(product), 1
    m.conditioning = largest
    m.constants[k] = log_constant(weight, log_determinant + log2(product), m.dims)


cdef inline double log_constant(double weight, double log_determinant, Py_ssize_t dims) noexcept nogil:
    """log2(weight / sqrt(det(2 pi covariance))), given log2 det W."""
    return log2(weight) + log_determinant - dims * log2(M_PI * M_LOG2E) / 2


cdef bint cholesky(double* upper, Py_ssize_t n) noexcept nogil:
    """Turn a matrix's upper triangle into U, where U' U is the matrix. False unless positive definite."""
    cdef Py_ssize_t i, j, d
    cdef double scale, factor
    for j in range(n):
        if not upper[j * n + j] > 0:
            return False
        scale = 1 / sqrt(upper[j * n + j])
        for d in range(j, n):
            upper[j * n + d] *= scale
        for i in range(j + 1, n):
            factor = upper[j * n + i]
            for d in range(i, n):
                upper[i * n + d] -= factor * upper[j * n + d]
    return True


cdef bint invert_cholesky(const double* covariance, Py_ssize_t n, double* w, double* upper) noexcept nogil:
    """Set w = L^-1, where L L' = covariance, by elimination. False unless positive definite."""
    cdef Py_ssize_t i, j, d
    cdef double scale, factor
    memcpy(upper, covariance, n * n * sizeof(double))
    if not cholesky(upper, n):
        return False
    memset(w, 0, n * n * sizeof(double))
    for j in range(n):
        scale, w[j * n + j] = 1 / upper[j * n + j], 1
        for d in range(j + 1):
            w[j * n + d] *= scale
        for i in range(j + 1, n):
            factor = upper[j * n + i]
            for d in range(j + 1):
                w[i * n + d] -= factor * w[j * n + d]
    return True


cdef int lay_out_full(Mixture* m, const double* weights, const double* covariances) noexcept nogil:
    cdef Py_ssize_t n = m.dims, k, row, d
    cdef double* w = <double*>allocate(2 * vectors_for(2 * n * n + n))
    if w == NULL:
        return NO_MEMORY
    cdef double* reach = w + 2 * n * n
    cdef const real* mean
    cdef real* terms
    cdef double log_determinant, offset, value, scale = sqrt(M_LOG2E / 2)
    for k in range(m.components):
        if not invert_cholesky(covariances + k * n * n, n, w, w + n * n):
            free(w)
            return NOT_POSITIVE_DEFINITE
        mean, log_determinant = m.means + k * m.width, 0
        for d in range(n):
            reach[d] = fabs(mean[d]) + 4 * sqrt(covariances[(k * n + d) * n + d])
        for row in range(n):
            terms = m.terms + k * triangle_terms(n) + triangle_terms(row // SPAN * SPAN) + row % SPAN
            offset = 0
            for d in range(row + 1):
                value = scale * w[row * n + d]
                terms[SPAN * (d + 1)] = value
                offset -= value * mean[d]
                m.conditioning = max(m.conditioning, fabs(value) * reach[d])
            terms[0] = offset
            log_determinant += log2(value)
            if not 1e-12 < value < 1e12:
                m.conditioning = INFINITY
        m.constants[k] = log_constant(weights[k], log_determinant, n)
    free(w)
    return OK
