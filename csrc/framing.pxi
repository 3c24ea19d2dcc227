# Pre-emphasis and windowing of LANES frames at once.


cdef vec samples_before(
    const float* signal, Py_ssize_t start, Py_ssize_t hop, Py_ssize_t count
) noexcept nogil:
    """The sample just before each frame, or 0 at the start of the signal."""
    cdef real before[LANES]
    cdef Py_ssize_t i, first
    for i in range(LANES):
        first = start + min(i, count - 1) * hop
        before[i] = signal[first - 1] if first else 0
    return load(before)


cdef void emphasize_and_window(
    vec* x, Py_ssize_t length, vec before, real preemphasis, const real* window
) noexcept nogil:
    """x[j] <- w[j] (x[j] - preemphasis x[j - 1]), with x[-1] = before."""
    cdef vec sample
    cdef Py_ssize_t j
    for j in range(length):
        sample = x[j]
        x[j] = (sample - splat(preemphasis) * before) * splat(window[j])
        before = sample


cdef void load_frames(
    const float* signal, Py_ssize_t start, Py_ssize_t hop, Py_ssize_t count,
    Py_ssize_t length, real preemphasis, const real* window, vec* x,
) noexcept nogil:
    """Windowed frames of the pre-emphasised signal, the first at sample `start`."""
    load_columns(signal + start, hop, count, length, x)
    emphasize_and_window(x, length, samples_before(signal, start, hop, count), preemphasis, window)
