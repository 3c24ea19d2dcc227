# The M-step, and runs of whole EM steps for frames so few that Python would take longer.


cdef void estimate_component(
    const double* moments, double count, Py_ssize_t dims, Order order,
    double* mean, double* covariance,
) noexcept nogil:
    """With s = first / count: mean += s, and covariance = second / count - s s'."""
    cdef const double* first = moments + 1
    cdef const double* second = first + dims
    cdef Py_ssize_t i, j
    for i in range(dims):
        mean[i] += first[i] / count
    if order == VARIANCES:
        for i in range(dims):
            covariance[i] = second[i] / count - (first[i] / count) * (first[i] / count)
    elif order == COVARIANCES:
        for i in range(dims):
            for j in range(dims):
                covariance[i * dims + j] = (
                    second[i * dims + j] / count - (first[i] / count) * (first[j] / count)
                )


def estimate(
    const double[:, ::1] moments, const double[:, :] counts, Order order,
    double[:, ::1] means, double[:, ::1] covariances,
):
    """Move `means`, and fill a row of `covariances` for each component."""
    cdef Py_ssize_t k
    for k in range(means.shape[0]):
        estimate_component(
            &moments[k, 0], counts[k, 0], means.shape[1], order, &means[k, 0], &covariances[k, 0]
        )


def exceed(const double[:, :, ::1] covariances, const double[::1] floor):
    """Return, for each matrix, whether it less diag(floor) is positive definite."""
    cdef Py_ssize_t n = floor.shape[0], k, d
    cdef double* upper = <double*>allocate(2 * vectors_for(n * n))
    if upper == NULL:
        raise MemoryError
    answers = []
    for k in range(covariances.shape[0]):
        memcpy(upper, &covariances[k, 0, 0], n * n * sizeof(double))
        for d in range(n):
            upper[d * n + d] -= floor[d]
        answers.append(cholesky(upper, n))
    free(upper)
    return answers


cdef struct Diagonal:  # a model in training, and the rules for its steps
    Py_ssize_t components, dims
    double* weights
    double* means
    double* variances
    const double* floor
    double least_weight, worst_conditioning
    Py_ssize_t floored  # variances raised to the floor in the last step
    Loaded kept


cdef double diagonal_step(
    Diagonal* g, Frames frames, const double* sample_weight, double* moments
) noexcept nogil:
    """Return the mean log-likelihood before the step; or NaN, and leave the model as it was."""
    cdef Py_ssize_t dims = g.dims, row = 1 + 2 * dims, floored = 0, k, d
    cdef double log_likelihood = 0, total = 0, least = INFINITY
    cdef double* variance
    cdef Mixture m
    cdef int status = lay_out(
        &m, DIAGONAL, g.components, dims, g.weights, g.means, g.variances, g.kept.centre
    )
    memset(moments, 0, g.components * row * sizeof(double))
    if status == OK and m.conditioning <= g.worst_conditioning:
        if g.kept.centre == NULL and frames.n * m.width <= 2**16:  # they fit the cache
            g.kept = load_all(&m, frames)
        status = accumulate(&m, frames, g.kept, sample_weight, VARIANCES, moments, row, &log_likelihood)
    release(&m)
    for k in range(g.components):
        total, least = total + moments[k * row], min(least, moments[k * row])
    if not (status == OK and fabs(log_likelihood) < INFINITY and least > g.least_weight * total):
        return NAN
    for k in range(g.components):
        g.weights[k], variance = moments[k * row] / total, g.variances + k * dims
        estimate_component(
            moments + k * row, moments[k * row], dims, VARIANCES, g.means + k * dims, variance
        )
        for d in range(dims):
            floored += variance[d] < g.floor[d]
            variance[d] = max(variance[d], g.floor[d])
    g.floored = floored
    return log_likelihood / total


def diagonal_steps(
    x, const double[::1] sample_weight,
    double[::1] weights, double[:, ::1] means, double[:, ::1] variances,
    const double[::1] floor, double least_weight, double worst_conditioning,
    double tol, double[::1] history,
):
    """Run EM in place until `history` is full of log-likelihoods, or they gain less than `tol`.

    Stops short of a step that needs a decision: on an empty component, on float64 or on bad input.
    Returns the steps taken, and the variances that the last one floored.
    """
    cdef Frames frames = frames_of(x)
    cdef const double* given = optional(sample_weight)
    cdef Diagonal g = Diagonal(
        means.shape[0], means.shape[1], &weights[0], &means[0, 0], &variances[0, 0], &floor[0],
        least_weight, worst_conditioning, 0, nothing_loaded(),
    )
    cdef double* moments = <double*>allocate(2 * vectors_for(g.components * (1 + 2 * g.dims)))
    cdef Py_ssize_t steps = 0
    with nogil:
        while moments and steps < history.shape[0]:
            history[steps] = diagonal_step(&g, frames, given, moments)
            if isnan(history[steps]):
                break
            steps += 1
            if steps > 1 and fabs(history[steps - 1] - history[steps - 2]) < tol:
                break
    free(moments)
    free(g.kept.centre)
    return steps, g.floored
