# A constant matrix times LANES frames at once.

cdef enum:
    GROUP_ROWS = 8


cdef class BandedMatrix:
    """A matrix whose rows are zero outside a short run, as filters and stacked DCTs are.

    Rows are kept in groups that share one run, so each input is loaded once a group.
    """

    cdef Py_ssize_t n_rows, n_groups
    cdef Py_ssize_t* runs  # first and last + 1 column of each group
    cdef real* values      # [group][column of its run][row]

    def __cinit__(self, const double[:, ::1] matrix):
        cdef Py_ssize_t width = matrix.shape[1], group, row, column, first, last, used = 0
        self.n_rows = matrix.shape[0]
        self.n_groups = round_up(self.n_rows, GROUP_ROWS) // GROUP_ROWS
        self.runs = <Py_ssize_t*>allocate(self.n_groups)
        self.values = <real*>allocate(vectors_for(self.n_groups * GROUP_ROWS * width))
        if self.runs == NULL or self.values == NULL:
            raise MemoryError
        for group in range(self.n_groups):
            first, last = width, 0
            for row in range(group * GROUP_ROWS, min((group + 1) * GROUP_ROWS, self.n_rows)):
                for column in range(width):
                    if matrix[row, column] != 0:
                        first, last = min(first, column), max(last, column + 1)
            self.runs[2 * group], self.runs[2 * group + 1] = first, last
            for column in range(first, last):
                for row in range(group * GROUP_ROWS, (group + 1) * GROUP_ROWS):
                    self.values[used] = matrix[row, column] if row < self.n_rows else 0
                    used += 1

    def __dealloc__(self):
        free(self.runs)
        free(self.values)

    cdef void apply(self, const vec* x, vec* y) noexcept nogil:
        """y = matrix x, padded to whole groups."""
        cdef vec total[GROUP_ROWS]
        cdef const real* values = self.values
        cdef Py_ssize_t group, column, row
        for group in range(self.n_groups):
            for row in range(GROUP_ROWS):
                total[row] = splat(0)
            for column in range(self.runs[2 * group], self.runs[2 * group + 1]):
                for row in range(GROUP_ROWS):
                    total[row] += x[column] * splat(values[row])
                values += GROUP_ROWS
            for row in range(GROUP_ROWS):
                y[group * GROUP_ROWS + row] = total[row]
