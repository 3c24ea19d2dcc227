# All roots of a real polynomial, one polynomial a lane (Durand and Kerner).

cdef enum:
    MAX_DEGREE = 11
    MAX_SWEEPS = 40

cdef real LONGEST_STEP = 0.25
cdef real SETTLED_STEP = 1e-3  # convergence is quadratic, so the error is then near 1e-6


cdef struct Polynomial:
    vec a[MAX_DEGREE + 1]   # z^degree + a[1] z^(degree - 1) + ... + a[degree]
    vec re[2 * MAX_DEGREE]  # the roots, twice over, so that any root's successors lie in a row
    vec im[2 * MAX_DEGREE]
    vec unrest              # the longest step of the last sweep
    Py_ssize_t degree
    bint settled


cdef inline vec refine_root(Polynomial* p, Py_ssize_t degree, Py_ssize_t i) noexcept nogil:
    """z_i <- z_i - A(z_i) / prod_{j != i} (z_i - z_j); return the step's length."""
    cdef vec x = p.re[i], y = p.im[i], twice = x + x, norm = squared_norm(x, y)
    cdef vec linear = p.a[0], constant = p.a[1], p_re = splat(1), p_im = splat(0), d_re, d_im
    cdef Py_ssize_t k
    # A(z) modulo the real quadratic with the root z_i takes half of Horner's complex arithmetic.
    for k in range(2, degree + 1):
        linear, constant = constant + twice * linear, p.a[k] - norm * linear
    for k in range(1, degree):
        d_re, d_im = x - p.re[i + k], y - p.im[i + k]
        p_re, p_im = p_re * d_re - p_im * d_im, p_re * d_im + p_im * d_re
    cdef vec a_re = linear * x + constant, a_im = linear * y
    d_re, d_im = a_re * p_re + a_im * p_im, a_im * p_re - a_re * p_im
    cdef vec size = vabs(d_re) + vabs(d_im)
    cdef vec scale = splat(1) / vmax(
        squared_norm(p_re, p_im) + splat(1e-30), size * splat(1 / LONGEST_STEP)
    )
    p.re[i] = p.re[i + degree] = x - d_re * scale
    p.im[i] = p.im[i + degree] = y - d_im * scale
    return size * scale


cdef void guess_roots(Polynomial* p) noexcept nogil:
    """A ring that is not symmetric about the real axis, or pairs could not part."""
    cdef double turn_re = cos(2 * M_PI / p.degree), turn_im = sin(2 * M_PI / p.degree)
    cdef double x = 0.9 * cos(0.8 * M_PI / p.degree), y = 0.9 * sin(0.8 * M_PI / p.degree)
    cdef Py_ssize_t i
    for i in range(p.degree):
        p.re[i] = p.re[i + p.degree] = splat(x)
        p.im[i] = p.im[i + p.degree] = splat(y)
        x, y = x * turn_re - y * turn_im, x * turn_im + y * turn_re
    p.unrest, p.settled = splat(0), False


cdef void find_roots(Polynomial* polynomials, Py_ssize_t count) noexcept nogil:
    """Find roots that lie inside the unit circle.

    Each step waits for the one before, so the polynomials take turns to keep the processor busy.
    """
    cdef Polynomial* p
    cdef Py_ssize_t unsettled, sweep, i, n
    for n in range(count):
        guess_roots(polynomials + n)
    for sweep in range(MAX_SWEEPS):
        for i in range(MAX_DEGREE):
            for n in range(count):
                p = polynomials + n
                if p.settled or i >= p.degree:
                    continue
                if p.degree == MAX_DEGREE:  # a constant degree unrolls
                    p.unrest = vmax(p.unrest, refine_root(p, MAX_DEGREE, i))
                else:
                    p.unrest = vmax(p.unrest, refine_root(p, p.degree, i))
        unsettled = 0
        for n in range(count):
            p = polynomials + n
            p.settled = not lanes_above(p.unrest, splat(SETTLED_STEP))
            p.unrest = splat(0)
            unsettled += not p.settled
        if not unsettled:
            break
