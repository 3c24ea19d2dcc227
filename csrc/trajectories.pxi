# Filters along time, applied to each feature. Here a lane is a feature, not a frame.

from libc.math cimport sqrt


cdef inline Py_ssize_t window_start(Py_ssize_t t, Py_ssize_t window, Py_ssize_t n) noexcept nogil:
    """A window is centred on its frame, but slides inward at the ends to stay whole."""
    return max(0, min(t - window // 2, n - window))


def deltas(float[:, ::1] features, Py_ssize_t dims, Py_ssize_t width):
    """Fill each further group of `dims` columns with the regression slope of the one before."""
    cdef Py_ssize_t n = features.shape[0], source, t, block, d, step
    cdef vec slope, scale = splat(3.0 / (width * (width + 1.0) * (2 * width + 1)))
    with nogil:
        for source in range(features.shape[1] // dims - 1):
            for t in range(n):
                for block in range(vectors_for(dims)):
                    d = block * LANES
                    slope = splat(0)
                    for step in range(1, width + 1):
                        slope += splat(step) * (
                            load_floats(&features[min(t + step, n - 1), source * dims + d], dims - d)
                            - load_floats(&features[max(t - step, 0), source * dims + d], dims - d)
                        )
                    store_floats(&features[t, (source + 1) * dims + d], slope * scale, dims - d)


cdef inline void add_frame(
    const number* x, const number* origin, Py_ssize_t dims, double sign,
    double* total, double* squares,
) noexcept nogil:
    cdef double deviation
    cdef Py_ssize_t d
    for d in range(dims):
        deviation = <double>x[d] - origin[d]
        total[d] += sign * deviation
        squares[d] += sign * deviation * deviation


def normalize(const number[:, ::1] x, Py_ssize_t window, bint variance, float[:, ::1] out):
    """Subtract the mean of `window` frames, and with `variance` divide by their deviation."""
    cdef Py_ssize_t n = x.shape[0], dims = x.shape[1], first, summed = -1, t, s, d
    cdef const number* origin = NULL
    cdef double spread
    cdef double* total = <double*>allocate(2 * vectors_for(4 * dims))
    if total == NULL:
        raise MemoryError
    cdef double* squares = total + dims
    cdef double* mean = squares + dims
    cdef double* scale = mean + dims
    with nogil:
        for t in range(n):
            first = window_start(t, window, n)
            if first != summed:
                if first % window == 0:  # sum afresh, so that rounding never builds up
                    origin = &x[first + window - 1, 0]
                    memset(total, 0, 2 * dims * sizeof(double))
                    for s in range(first, first + window):
                        add_frame(&x[s, 0], origin, dims, 1, total, squares)
                else:
                    add_frame(&x[first - 1, 0], origin, dims, -1, total, squares)
                    add_frame(&x[first + window - 1, 0], origin, dims, 1, total, squares)
                summed = first
                for d in range(dims):
                    mean[d] = total[d] / window
                    spread = squares[d] / window - mean[d] * mean[d]
                    scale[d] = 1 / sqrt(spread) if variance and spread > 0 else 1
                    mean[d] += origin[d]
            for d in range(dims):
                out[t, d] = (x[t, d] - mean[d]) * scale[d]
    free(total)


def warp(const float[:, ::1] x, Py_ssize_t start, const float[::1] quantiles, float[:, ::1] out):
    """Replace each value by quantiles[below + not above - 1], its mid-rank in its window."""
    cdef Py_ssize_t dims = x.shape[1], window = (quantiles.shape[0] + 1) // 2, t, block, d, s, i
    cdef const float* column
    cdef vec value, other, below, above
    with nogil:
        for t in range(out.shape[0]):
            for block in range(vectors_for(dims)):
                d = block * LANES
                value = load_floats(&x[start + t, d], dims - d)
                column = &x[window_start(start + t, window, x.shape[0]), d]
                below = above = splat(0)
                for s in range(window):
                    other = load_floats(column + s * dims, dims - d)
                    below += if_less(other, value, splat(1), splat(0))
                    above += if_less(value, other, splat(1), splat(0))
                for i in range(min(dims - d, <Py_ssize_t>LANES)):
                    out[t, d + i] = quantiles[window - 1 + <Py_ssize_t>lane(below - above, i)]


def rasta(const float[:, ::1] x, real pole, float[:, ::1] out):
    """y[t] = pole y[t-1] + (2 x[t] + x[t-1] - x[t-3] - 2 x[t-4]) / 10, with x[t<0] = x[0]."""
    cdef Py_ssize_t dims = x.shape[1], t, block, d, lag
    cdef vec past[5]
    cdef vec y
    with nogil:
        for t in range(x.shape[0]):
            for block in range(vectors_for(dims)):
                d = block * LANES
                for lag in range(5):
                    past[lag] = load_floats(&x[max(t - lag, 0), d], dims - d)
                y = load_floats(&out[t - 1, d], dims - d) if t else splat(0)
                y = splat(pole) * y + splat(0.2) * (past[0] - past[4]) + splat(0.1) * (past[1] - past[3])
                # A steady input would decay into subnormals, which are slow.
                store_floats(&out[t, d], if_less(vabs(y), splat(1e-30), splat(0), y), dims - d)
