# The processor's limit, for the benchmarks to compare the kernels with.


def multiply_add(Py_ssize_t rounds, real factor=0.5):
    """Do nothing but independent multiply-adds in registers; return how many."""
    cdef vec sums[12]
    cdef vec total = splat(0)
    cdef Py_ssize_t i, _
    for i in range(12):
        sums[i] = splat(i * factor)
    for _ in range(rounds):
        for i in range(12):
            sums[i] = sums[i] * splat(factor) + splat(factor)
    for i in range(12):
        total += sums[i]
    return rounds * 12 * LANES if sum_lanes(total) else 0  # used, so that it is computed
