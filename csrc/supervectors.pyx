"""From a recording's cepstra to its supervector. Here a lane is a component.

Soft clusters share one variance and nearly every frame counts in each, so both the posteriors and
the sums are dense matrix products.
"""

from libc.stdlib cimport free

include "tiles.pxi"
include "trajectories.pxi"

cdef enum:
    SIDE = 4     # rows of a product that share the registers
    FRAMES = 48  # in a tile

# See voxgauss.gmm.supervector for the equations.
cdef real RELEVANCE = 2, COUNT_POWER = 0.75, ENERGY_FLOOR = 0.3, ENERGY_POWER = 0.35


def trajectory(const float[:, :] static, real mean_kept, float[:, ::1] out):
    """Write `static` less its mean, of which a share stays but for c0, and then its derivatives."""
    cdef Py_ssize_t n = static.shape[0], dims = static.shape[1], t, d
    cdef vec mean, removed
    with nogil:
        for d from 0 <= d < dims by LANES:
            mean = splat(0)
            for t in range(n):
                mean += load_floats(&static[t, d], dims - d)
            removed = if_less(lane_numbers(), splat(1 - d), splat(1), splat(1 - mean_kept))
            mean *= removed / splat(n)
            for t in range(n):
                store_floats(&out[t, d], load_floats(&static[t, d], dims - d) - mean, dims - d)
    if out.shape[1] > dims:
        deltas(out, dims, 2)


cdef inline void add_product(
    const real* a, Py_ssize_t row_step, Py_ssize_t step, Py_ssize_t rows, Py_ssize_t depth,
    const vec* b, Py_ssize_t width, vec* out,
) noexcept nogil:
    """out[i] += sum_j a[i row_step + j step] b[j], where rows of b and out are `width` vectors."""
    cdef vec total[SIDE][ROWS]
    cdef Py_ssize_t first, k, i, r, j
    for k from 0 <= k < width by ROWS:
        for first from 0 <= first < rows by SIDE:
            for i in range(SIDE):
                for r in range(ROWS):
                    total[i][r] = out[(first + i) * width + k + r]
            for j in range(depth):
                for i in range(SIDE):
                    for r in range(ROWS):
                        total[i][r] += splat(a[(first + i) * row_step + j * step]) * b[j * width + k + r]
            for i in range(SIDE):
                for r in range(ROWS):
                    out[(first + i) * width + k + r] = total[i][r]


cdef inline void soften(vec* logits, Py_ssize_t width) noexcept nogil:
    """Turn one frame's base-2 logits into posteriors."""
    cdef vec best = logits[0], total = splat(0)
    cdef Py_ssize_t k
    for k in range(1, width):
        best = vmax(best, logits[k])
    cdef real top = lane(best, 0)
    for k in range(1, LANES):
        top = max(top, lane(best, k))
    for k in range(width):
        logits[k] = vexp2(vmax(logits[k] - splat(top), splat(-60)))  # no subnormal products
        total += logits[k]
    total = splat(1 / sum_lanes(total))
    for k in range(width):
        logits[k] *= total


cdef class Encoder:
    """Frames are first standardised: y = (x - centre) / scale, with a last column of ones.

    Args:
        slopes: (D + 1, K). y . slopes are the posteriors' base-2 logarithms, but for a constant.
        means, deviations: (D, K), of y.
    """

    cdef const double[::1] centre, gain
    cdef Py_ssize_t dims, components, width
    cdef vec* slopes
    cdef vec* means
    cdef vec* precisions

    def __cinit__(
        self, centre, scale, const double[:, :] slopes, const double[:, :] means,
        const double[:, :] deviations,
    ):
        cdef Py_ssize_t d, k, at
        self.centre, self.gain = centre, 1 / scale
        self.dims, self.components = means.shape[0], means.shape[1]
        self.width = round_up(vectors_for(self.components), ROWS)
        cdef Py_ssize_t size = (self.dims + 1) * self.width
        self.slopes = allocate(3 * size)
        if self.slopes == NULL:
            raise MemoryError
        memset(self.slopes, 0, 3 * size * sizeof(vec))
        self.means, self.precisions = self.slopes + size, self.slopes + 2 * size
        for k in range(self.components, self.width * LANES):
            (<real*>self.slopes)[self.dims * self.width * LANES + k] = -1e30
        for d in range(self.dims + 1):
            for k in range(self.components):
                at = d * self.width * LANES + k
                (<real*>self.slopes)[at] = slopes[d, k]
                if d < self.dims:
                    (<real*>self.means)[at] = means[d, k]
                    (<real*>self.precisions)[at] = 1 / deviations[d, k]

    def __dealloc__(self):
        free(self.slopes)

    def run(self, const number[:, ::1] x, float[::1] out):
        """Fill `out`, (D K,). Return its length before it was scaled to 1."""
        cdef Py_ssize_t columns = round_up(self.dims + 1, SIDE), width = self.width, start, n, t, d
        cdef Py_ssize_t size = (columns + FRAMES) * width + vectors_for(FRAMES * columns)
        cdef vec* sums = allocate(size)
        if sums == NULL:
            raise MemoryError
        cdef vec* posteriors = sums + columns * width
        cdef real* y = <real*>(posteriors + FRAMES * width)
        cdef const double* centre = &self.centre[0]
        cdef const double* gain = &self.gain[0]
        cdef const number* frame
        cdef real length
        with nogil:
            memset(sums, 0, size * sizeof(vec))
            for start from 0 <= start < x.shape[0] by FRAMES:
                n = min(x.shape[0] - start, <Py_ssize_t>FRAMES)
                for t in range(n):
                    frame = &x[start + t, 0]
                    for d in range(self.dims):
                        y[t * columns + d] = (frame[d] - centre[d]) * gain[d]
                    y[t * columns + self.dims] = 1
                memset(posteriors, 0, FRAMES * width * sizeof(vec))
                add_product(y, columns, 1, n, self.dims + 1, self.slopes, width, posteriors)
                for t in range(n):
                    soften(posteriors + t * width, width)
                add_product(y, 1, columns, columns, n, posteriors, width, sums)
            length = self.shifts(sums, posteriors, &out[0])
        free(sums)
        return length

    cdef real shifts(self, vec* sums, vec* gains, float* out) noexcept nogil:
        """Turn the sums, whose last row is the counts, into the supervector."""
        cdef Py_ssize_t width = self.width, components = self.components, d, k
        cdef const vec* counts = sums + self.dims * width
        cdef vec* energies = gains + width
        cdef vec total = splat(0), shift
        for k in range(width):
            gains[k], energies[k] = power(counts[k] + splat(RELEVANCE), -COUNT_POWER), splat(0)
            for d in range(self.dims):
                shift = sums[d * width + k] - counts[k] * self.means[d * width + k]
                shift *= self.precisions[d * width + k] * gains[k]
                sums[d * width + k] = shift
                energies[k] += shift * shift
            total += energies[k]
        cdef vec floor = splat(ENERGY_FLOOR * sum_lanes(total) / components + 1e-20)
        total = splat(0)
        for k in range(width):
            gains[k] = power(energies[k] + floor, -ENERGY_POWER)
            total += energies[k] * gains[k] * gains[k]
        cdef real length = sqrt(sum_lanes(total)) + 1e-20
        for d in range(self.dims):
            for k in range(vectors_for(components)):
                shift = sums[d * width + k] * gains[k] * splat(1 / length)
                store_floats(out + d * components + k * LANES, shift, components - k * LANES)
        return length


cdef inline vec power(vec x, real exponent) noexcept nogil:
    return vexp2(vlog2(x) * splat(exponent))
