# Linear prediction, one frame a lane. A(z) = 1 + a[1] z^-1 + ... + a[p] z^-p.

cdef enum:
    LAGS = 11  # lags summed in one pass, over
    STEP = 3   # so many samples at a time: with one more operand they fit in 16 registers
    WAYS = 4   # vectors of frames that hide each other's latency in the recursions


cdef inline Py_ssize_t padded_length(Py_ssize_t length, Py_ssize_t order) noexcept nogil:
    """Vectors that `autocorrelate` needs for a frame and the zeros after it."""
    return length + LAGS + STEP + LANES


cdef inline void sum_lags(
    const vec* x, Py_ssize_t length, Py_ssize_t lag, int count, vec* total
) noexcept nogil:
    """total[k] = r[lag + k] for k < count, which is a constant at each call."""
    cdef const vec* here
    cdef Py_ssize_t block, i, k
    for k in range(count):
        total[k] = splat(0)
    for block in range((length - lag + STEP - 1) // STEP):
        here = x + block * STEP
        for k in range(count):
            for i in range(STEP):
                total[k] += here[i] * here[lag + k + i]


cdef void autocorrelate(vec* x, Py_ssize_t length, Py_ssize_t order, vec* r) noexcept nogil:
    """r[k] = sum_j x[j] x[j + k], for k = 0..order."""
    cdef vec total[LAGS]
    cdef Py_ssize_t group, lag, k
    memset(x + length, 0, (LAGS + STEP) * sizeof(vec))
    for group in range(order // LAGS + 1):
        lag = group * LAGS
        if order - lag < LAGS - 1:
            sum_lags(x, length, lag, LAGS - 1, total)
        else:
            sum_lags(x, length, lag, LAGS, total)
        for k in range(LAGS):
            if lag + k <= order:
                r[lag + k] = total[k]


cdef inline void solve_together(
    int ways, const vec* r, Py_ssize_t order, vec* a, vec* reflection, vec* error
) noexcept nogil:
    """The Levinson-Durbin recursion on `ways` interleaved vectors: r[k * ways + w] is lag k.

    A lane stops at the order where its error is lost in rounding (silence, a pure tone), which
    keeps every |reflection| below 1 and the filter stable.
    """
    cdef vec residual[WAYS]
    cdef vec k[WAYS]
    cdef mask live[WAYS]
    cdef vec low, high, negligible = splat(1e-14 if IS_DOUBLE else 1e-7)
    cdef Py_ssize_t m, j, w
    for w in range(ways):
        a[w], error[w], live[w] = splat(1), r[w], less(splat(0), r[w])
    for m in range(1, order + 1):
        for w in range(ways):
            residual[w] = r[m * ways + w]
        for j in range(1, m):
            for w in range(ways):
                residual[w] += a[j * ways + w] * r[(m - j) * ways + w]
        for w in range(ways):
            k[w] = -residual[w] / error[w]
            live[w] &= less(negligible * r[w], error[w] + k[w] * residual[w])
            k[w] = where(live[w], k[w], splat(0))
            a[m * ways + w] = reflection[(m - 1) * ways + w] = k[w]
            error[w] += k[w] * residual[w]
        for j in range(1, m // 2 + 1):
            for w in range(ways):
                low, high = a[j * ways + w], a[(m - j) * ways + w]
                a[j * ways + w] = low + k[w] * high
                a[(m - j) * ways + w] = high + k[w] * low


cdef vec levinson_durbin(const vec* r, Py_ssize_t order, vec* a, vec* reflection) noexcept nogil:
    """Solve the normal equations for a[0..order]; return the prediction error."""
    cdef vec error
    solve_together(1, r, order, a, reflection, &error)
    return error


cdef inline void cepstral_recursion(
    int ways, const vec* a, Py_ssize_t order, Py_ssize_t count, vec* c
) noexcept nogil:
    """c[n - 1] = c_n of 1/A(z), from n c_n = -n a_n - sum_{k<n} k c_k a_{n-k}; interleaved."""
    cdef vec total[WAYS]
    cdef Py_ssize_t n, k, w
    for n in range(1, count + 1):
        for w in range(ways):
            total[w] = -splat(n) * a[n * ways + w] if n <= order else splat(0)
        for k in range(max(1, n - order), n):
            for w in range(ways):
                total[w] -= c[(k - 1) * ways + w] * a[(n - k) * ways + w]
        for w in range(ways):
            c[(n - 1) * ways + w] = total[w]
    for n in range(1, count + 1):
        for w in range(ways):
            c[(n - 1) * ways + w] *= splat(1.0 / n)
