# What speech detection measures in each frame.


def activity(
    const float[::1] signal, Py_ssize_t start, Py_ssize_t hop, Py_ssize_t length, Py_ssize_t lag,
    float[::1] decibels, float[::1] crossings,
):
    """Energy and zero crossings of x[j] - x[j - lag], which is free of DC and weak in hum."""
    cdef Py_ssize_t n = decibels.shape[0], group, i, j
    cdef vec energy, count, previous, current
    cdef vec* x = allocate(length + LANES)
    if x == NULL:
        raise MemoryError
    with nogil:
        for group in range(vectors_for(n)):
            i = group * LANES
            load_columns(&signal[start + i * hop], hop, n - i, length, x)
            energy, count, previous = splat(1e-36), splat(0), splat(0)
            for j in range(lag, length):
                current = x[j] - x[j - lag]
                energy += current * current
                count += if_less(current * previous, splat(0), splat(1), splat(0))
                previous = current
            store_floats(&decibels[i], vlog2(energy) * splat(3.010299956639812), n - i)
            store_floats(&crossings[i], count, n - i)
    free(x)
