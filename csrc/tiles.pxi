# One frame a lane: moving rows of an array into vectors and back.

from libc.string cimport memcpy, memset

from simd cimport *

ctypedef fused number:
    float
    double

cdef enum:
    OK = 0
    NO_MEMORY = -1


cdef int check(int status) except -1 nogil:
    if status == NO_MEMORY:
        with gil:
            raise MemoryError
    return OK


cdef inline Py_ssize_t vectors_for(Py_ssize_t count) noexcept nogil:
    return (count + LANES - 1) // LANES


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline vec load_numbers(const number* p, Py_ssize_t count) noexcept nogil:
    if number is float:
        return load_floats(p, count)
    else:
        return load_doubles(p, count)


cdef inline void store_numbers(number* p, vec v, Py_ssize_t count) noexcept nogil:
    if number is float:
        store_floats(p, v, count)
    else:
        store_doubles(p, v, count)


cdef void load_columns(
    const number* rows, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t width, vec* columns
) noexcept nogil:
    """Set lane i of columns[j] to rows[i * stride + j], for j < width.

    Rows may overlap, as frames of a signal do. Lanes past `count` repeat the last row, so they
    need no special arithmetic. `columns` has room for round_up(width, LANES) vectors.
    """
    cdef vec square[LANES]
    cdef const number* row[LANES]
    cdef Py_ssize_t i, block, j
    for i in range(LANES):
        row[i] = rows + min(i, count - 1) * stride
    for block in range(vectors_for(width)):
        j = block * LANES
        if j + LANES <= width:
            for i in range(LANES):
                square[i] = load_numbers(row[i] + j, LANES)
        else:
            for i in range(LANES):
                square[i] = load_numbers(row[i] + j, width - j)
        transpose(square)
        for i in range(LANES):
            columns[j + i] = square[i]


cdef void store_columns(
    const vec* columns, Py_ssize_t width, number* rows, Py_ssize_t count
) noexcept nogil:
    """Set rows[i * width + j] to lane i of columns[j], for i < min(count, LANES)."""
    cdef vec square[LANES]
    cdef Py_ssize_t i, block, j
    for block in range(vectors_for(width)):
        j = block * LANES
        for i in range(LANES):
            square[i] = columns[min(j + i, width - 1)]
        transpose(square)
        for i in range(min(count, <Py_ssize_t>LANES)):
            store_numbers(rows + i * width + j, square[i], width - j)
