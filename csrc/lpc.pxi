# Linear prediction, one frame a lane. A(z) = 1 + a[1] z^-1 + ... + a[p] z^-p.

cdef enum:
    LAGS = 7  # lags summed in one pass: 7 sums and 7 samples fit in 16 registers


cdef inline Py_ssize_t padded_length(Py_ssize_t length, Py_ssize_t order) noexcept nogil:
    """Vectors that `autocorrelate` needs for a frame and the zeros after it."""
    return length + order + 3 * LAGS + LANES


cdef void autocorrelate(vec* x, Py_ssize_t length, Py_ssize_t order, vec* r) noexcept nogil:
    """r[k] = sum_j x[j] x[j + k], for k = 0..order."""
    cdef vec total[LAGS]
    cdef vec ahead[LAGS]  # a ring of x[j + lag ...], so that each sample is loaded once
    cdef Py_ssize_t group, lag, block, j, i, k
    memset(x + length, 0, (order + 3 * LAGS) * sizeof(vec))
    for group in range(order // LAGS + 1):
        lag = group * LAGS
        for k in range(LAGS):
            total[k] = splat(0)
            ahead[k] = x[lag + k]
        for block in range((length - lag + LAGS - 1) // LAGS):
            j = block * LAGS
            for i in range(LAGS):
                for k in range(LAGS):
                    total[k] += x[j + i] * ahead[(i + k) % LAGS]
                ahead[i] = x[j + i + lag + LAGS]
        for k in range(LAGS):
            if lag + k <= order:
                r[lag + k] = total[k]


cdef vec levinson_durbin(const vec* r, Py_ssize_t order, vec* a, vec* reflection) noexcept nogil:
    """Solve the normal equations for a[0..order]; return the prediction error.

    A lane stops at the order where its error is lost in rounding (silence, a pure tone), which
    keeps every |reflection| below 1 and the filter stable.
    """
    cdef vec error = r[0], residual, k, low, high
    cdef vec negligible = r[0] * splat(1e-14 if IS_DOUBLE else 1e-7)
    cdef mask live = less(splat(0), error)
    cdef Py_ssize_t m, j
    a[0] = splat(1)
    for m in range(1, order + 1):
        residual = r[m]
        for j in range(1, m):
            residual += a[j] * r[m - j]
        k = -residual / error
        live = live & less(negligible, error + k * residual)
        k = where(live, k, splat(0))
        for j in range(1, m // 2 + 1):
            low, high = a[j], a[m - j]
            a[j] = low + k * high
            a[m - j] = high + k * low
        a[m] = k
        reflection[m - 1] = k
        error += k * residual
    return error


cdef void cepstral_recursion(const vec* a, Py_ssize_t order, Py_ssize_t count, vec* c) noexcept nogil:
    """c[n - 1] = c_n of 1/A(z), from n c_n = -n a_n - sum_{k<n} k c_k a_{n-k}."""
    cdef vec total
    cdef Py_ssize_t n, k
    for n in range(1, count + 1):
        total = -splat(n) * a[n] if n <= order else splat(0)
        for k in range(max(1, n - order), n):
            total -= c[k - 1] * a[n - k]
        c[n - 1] = total
    for n in range(1, count + 1):
        c[n - 1] *= splat(1.0 / n)
