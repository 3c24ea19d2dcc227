# Cython hands arithmetic to C unchanged, so it can treat a vector as if it were one number.
# Mix a scalar into vector arithmetic with splat().

from libc.stdint cimport int32_t

cdef extern from "simd.h" nogil:
    ctypedef double real  # float or double, as the module is built
    ctypedef double vec   # LANES reals
    ctypedef int mask     # LANES truths, to combine with & | ~; or LANES integers

    enum:
        IS_DOUBLE
        FAST_PAIRS  # whether add_pairs costs no more than one multiplication
        LANES
        ROWS  # vectors in a tile
        TILE  # frames in a tile: ROWS x LANES

    vec splat(real x)                   # x in every lane
    real lane(vec v, Py_ssize_t i)
    vec lane_numbers()                  # 0, 1, 2, ...
    mask less(vec a, vec b)             # false for NaN
    vec where(mask m, vec a, vec b)
    vec if_less(vec a, vec b, vec then, vec otherwise)  # where(less(a, b), ...) in two instructions
    unsigned lanes_above(vec a, vec b)  # bit i is set if a > b in lane i
    real sum_lanes(vec v)
    void transpose(vec* square)         # LANES vectors, in place
    vec sums_of(vec* square)            # lane i is sum_lanes(square[i]); spoils `square`

    vec* allocate(Py_ssize_t count)     # aligned; NULL on failure
    void free "deallocate"(void* p)     # for what allocate() returned
    void prefetch(const void* p)
    vec load(const real* p)
    void store(real* p, vec v)
    # These convert, and touch only min(count, LANES) values. Other lanes load as if 0.
    vec load_floats(const float* p, Py_ssize_t count)
    vec load_doubles(const double* p, Py_ssize_t count)
    void store_floats(float* p, vec v, Py_ssize_t count)
    void store_doubles(double* p, vec v, Py_ssize_t count)
    void add_to_doubles(double* p, vec v, Py_ssize_t count)
    # p - origin, subtracted before narrowing; `origin` holds LANES values.
    vec load_doubles_less(const double* p, const double* origin, Py_ssize_t count)
    # Write the chosen lanes of v to `values` and first + their numbers to `places`; return how
    # many. Both need room for LANES.
    int append_lanes(real* values, int32_t* places, unsigned chosen, vec v, int32_t first)

    vec vmax(vec a, vec b)              # b if either is NaN
    vec vmin(vec a, vec b)
    vec vabs(vec a)
    vec vsqrt(vec a)
    vec vexp2(vec x)                    # for x <= 127; never below 2^-100, so never subnormal
    vec vlog2(vec x)                    # for positive, normal x

    mask no_lanes()                     # false, or 0
    vec as_reals(mask whole)
    mask as_pairs(vec low, vec high)    # two values a lane, each rounded to 16 bits
    mask add_pairs(mask total, mask pairs, int32_t pair)  # total + low x low + high x high
