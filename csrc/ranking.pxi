# The few largest of many values, in each lane, with no branch.

cdef enum:
    KEPT = 4


cdef inline void keep_largest(vec* keys, vec* values, vec key, vec value) noexcept nogil:
    """Insert (key, value) among KEPT pairs that are sorted by falling key."""
    cdef Py_ssize_t k
    for k in range(KEPT):
        values[k], value = (
            if_less(keys[k], key, value, values[k]), if_less(keys[k], key, values[k], value)
        )
        keys[k], key = vmax(keys[k], key), vmin(keys[k], key)
