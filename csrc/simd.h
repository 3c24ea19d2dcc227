/* One vector type and its primitives: the only place that knows the instruction set.
 *
 * `real` is float, or double under PRECISION_DOUBLE. `vec` is one register of LANES reals and
 * takes + - * / like a scalar. `mask` is the result of comparing two vecs. simd.pxd describes
 * each primitive.
 */
#ifndef VOXGAUSS_SIMD_H
#define VOXGAUSS_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* A tile is ROWS vectors of frames: as many as keep 4 x ROWS running sums in registers. */
#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define ROWS 4
#define INTRINSIC(name) TYPED(_mm512_##name)
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define ROWS 2
#define INTRINSIC(name) TYPED(_mm256_##name)
#elif defined(__SSE2__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define ROWS 2
#define INTRINSIC(name) TYPED(_mm_##name)
#else
#define VECTOR_BYTES 16
#define ROWS 4
#endif

#ifdef PRECISION_DOUBLE
typedef double real;
typedef int64_t integer;
typedef uint64_t natural;
#define IS_DOUBLE 1
#define LANES (VECTOR_BYTES / 8)
#define MANTISSA_BITS 52
#define TYPED(name) name##_pd
#else
typedef float real;
typedef int32_t integer;
typedef uint32_t natural;
#define IS_DOUBLE 0
#define LANES (VECTOR_BYTES / 4)
#define MANTISSA_BITS 23
#define TYPED(name) name##_ps
#endif
#define TILE (ROWS * LANES)

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef integer mask __attribute__((vector_size(VECTOR_BYTES)));
typedef natural bit_patterns __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(LANES * 4)));
typedef double doubles __attribute__((vector_size(LANES * 8)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));

#define PRIMITIVE static inline __attribute__((always_inline))

#if LANES == 2
#define EACH_LANE(f) f(0), f(1)
#elif LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#elif LANES == 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), \
                     f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#endif

#ifdef __clang__
#define SHUFFLE(a, b, f) __builtin_shufflevector(a, b, EACH_LANE(f))
#else
#define SHUFFLE(a, b, f) __builtin_shuffle(a, b, (mask){EACH_LANE(f)})
#endif

/* ---- Lanes ---- */

PRIMITIVE vec splat(real x) { return x - (vec){0}; }
PRIMITIVE real lane(vec v, ptrdiff_t i) { return v[i]; }
PRIMITIVE vec lane_numbers(void) { return (vec){EACH_LANE(+)}; }
PRIMITIVE mask less(vec a, vec b) { return (mask)(a < b); }

PRIMITIVE vec where(mask m, vec a, vec b) { return (vec)((m & (mask)a) | (~m & (mask)b)); }

PRIMITIVE vec if_less(vec a, vec b, vec then, vec otherwise) {
#if defined(__AVX512F__) && !IS_DOUBLE
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
#elif defined(__AVX2__) && !defined(__AVX512F__)
    return INTRINSIC(blendv)(otherwise, then, (vec)(a < b));
#else
    return where(less(a, b), then, otherwise);
#endif
}

PRIMITIVE unsigned lanes_above(vec a, vec b) {
#if defined(__AVX512F__) && IS_DOUBLE
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
#elif defined(__AVX512F__)
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif defined(INTRINSIC)
    return INTRINSIC(movemask)((vec)(a > b));
#else
    unsigned above = 0;
    for (int i = 0; i < LANES; i++) above |= (unsigned)(a[i] > b[i]) << i;
    return above;
#endif
}

PRIMITIVE real sum_lanes(vec v) {
#define ACROSS_1(i) (i ^ 1)
#define ACROSS_2(i) (i ^ 2)
#define ACROSS_4(i) (i ^ 4)
#define ACROSS_8(i) (i ^ 8)
#if LANES > 8
    v += SHUFFLE(v, v, ACROSS_8);
#endif
#if LANES > 4
    v += SHUFFLE(v, v, ACROSS_4);
#endif
#if LANES > 2
    v += SHUFFLE(v, v, ACROSS_2);
#endif
    return (v + SHUFFLE(v, v, ACROSS_1))[0];
}

/* log2(LANES) perfect shuffles transpose a square. AVX2 crosses its halves only in the last. */
PRIMITIVE void transpose(vec *square) {
#if VECTOR_BYTES == 32
#define GROUP (LANES / 2)
#else
#define GROUP LANES
#endif
#define ZIP_LOW(i) (i / GROUP * GROUP + i % GROUP / 2 + i % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + GROUP / 2)
    vec next[LANES];
    _Pragma("GCC unroll 4") for (int round = 1; round < GROUP; round *= 2) {
        _Pragma("GCC unroll 8") for (int i = 0; i < LANES / 2; i++) {
            int row = 2 * i / GROUP * GROUP + i % (GROUP / 2);
            next[2 * i] = SHUFFLE(square[row], square[row + GROUP / 2], ZIP_LOW);
            next[2 * i + 1] = SHUFFLE(square[row], square[row + GROUP / 2], ZIP_HIGH);
        }
        _Pragma("GCC unroll 16") for (int i = 0; i < LANES; i++) square[i] = next[i];
    }
#if GROUP < LANES
#define LOW_HALVES(i) (i % GROUP + i / GROUP * LANES)
#define HIGH_HALVES(i) (LOW_HALVES(i) + GROUP)
    for (int i = 0; i < GROUP; i++) {
        square[i] = SHUFFLE(next[i], next[i + GROUP], LOW_HALVES);
        square[i + GROUP] = SHUFFLE(next[i], next[i + GROUP], HIGH_HALVES);
    }
#endif
}

PRIMITIVE vec sums_of(vec *square) {
#define EVEN_LANES(i) (i / GROUP * GROUP + 2 * i % GROUP + i % GROUP / (GROUP / 2) * LANES)
#define ODD_LANES(i) (EVEN_LANES(i) + 1)
    _Pragma("GCC unroll 4") for (int n = LANES / 2; n >= LANES / GROUP; n /= 2)
        _Pragma("GCC unroll 8") for (int i = 0; i < n; i++)
            square[i] = SHUFFLE(square[2 * i], square[2 * i + 1], EVEN_LANES) +
                        SHUFFLE(square[2 * i], square[2 * i + 1], ODD_LANES);
#if GROUP < LANES
    return SHUFFLE(square[0], square[1], LOW_HALVES) + SHUFFLE(square[0], square[1], HIGH_HALVES);
#else
    return square[0];
#endif
}

/* ---- Memory ---- */

/* Aligned by hand, with the offset in the byte before: glibc seldom reuses a freed block of
 * posix_memalign's, so a program that kept many small results would grow by one for each. */
PRIMITIVE vec *allocate(ptrdiff_t count) {
    unsigned char *block = malloc(count * sizeof(vec) + 64);
    if (!block) return NULL;
    int offset = 64 - (uintptr_t)block % 64;
    block[offset - 1] = offset;
#ifdef __SANITIZE_ADDRESS__
    __asan_poison_memory_region(block + offset + count * sizeof(vec), 64 - offset);
#endif
    return (vec *)(block + offset);
}

PRIMITIVE void deallocate(void *p) {
    if (p) free((unsigned char *)p - ((unsigned char *)p)[-1]);
}

PRIMITIVE void prefetch(const void *p) { __builtin_prefetch(p); }
PRIMITIVE vec load(const real *p) { vec v; memcpy(&v, p, sizeof v); return v; }
PRIMITIVE void store(real *p, vec v) { memcpy(p, &v, sizeof v); }

/* The first `count` 32-bit words of a register, touching no memory past them. */
#if defined(__AVX512F__)
#define FIRST_WORDS(count) ((__mmask16)((1u << (count)) - 1))
PRIMITIVE words load_words(const void *p, int count) {
    return (words)_mm512_maskz_loadu_epi32(FIRST_WORDS(count), p);
}
PRIMITIVE void store_words(void *p, words w, int count) {
    _mm512_mask_storeu_epi32(p, FIRST_WORDS(count), (__m512i)w);
}
#elif defined(__AVX2__)
#define FIRST_WORDS(count) ((__m256i)((words){0, 1, 2, 3, 4, 5, 6, 7} < (count)))
PRIMITIVE words load_words(const void *p, int count) {
    return (words)(count == 8 ? _mm256_loadu_si256(p) : _mm256_maskload_epi32(p, FIRST_WORDS(count)));
}
PRIMITIVE void store_words(void *p, words w, int count) {
    /* A masked store takes AMD's processors a dozen cycles. */
    if (count == 8) _mm256_storeu_si256(p, (__m256i)w);
    else if (count == 4) memcpy(p, &w, 16);
    else _mm256_maskstore_epi32(p, FIRST_WORDS(count), (__m256i)w);
}
#else
PRIMITIVE words load_words(const void *p, int count) {
    int32_t w[4] = {0};
    for (int i = 0; i < 4; i++) if (i < count) memcpy(w + i, (const char *)p + 4 * i, 4);
    return (words){w[0], w[1], w[2], w[3]};
}
PRIMITIVE void store_words(void *p, words w, int count) {
    for (int i = 0; i < 4; i++) if (i < count) memcpy((char *)p + 4 * i, (char *)&w + 4 * i, 4);
}
#endif

/* A vec's worth of either width: half a register, one, or two. */
typedef union { floats narrow; doubles wide; words registers[2]; } either;

PRIMITIVE void load_either(either *e, const void *p, ptrdiff_t count, int size) {
    int n = (int)count * (size / 4), full = VECTOR_BYTES / 4;
    e->registers[0] = load_words(p, n < full ? n : full);
    if (size > (int)sizeof(real))
        e->registers[1] = n > full ? load_words((const int32_t *)p + full, n - full) : (words){0};
}

PRIMITIVE void store_either(void *p, const either *e, ptrdiff_t count, int size) {
    int n = (int)count * (size / 4), full = VECTOR_BYTES / 4;
    store_words(p, e->registers[0], n < full ? n : full);
    if (size > (int)sizeof(real) && n > full)
        store_words((int32_t *)p + full, e->registers[1], n - full);
}

PRIMITIVE vec load_floats(const float *p, ptrdiff_t count) {
    either e;
    if (count >= LANES) memcpy(&e.narrow, p, sizeof(floats));
    else load_either(&e, p, count, 4);
#if defined(__AVX512F__) && IS_DOUBLE
    return _mm512_cvtps_pd(e.narrow); /* GCC would convert it in two halves */
#elif defined(__AVX2__) && IS_DOUBLE
    return _mm256_cvtps_pd(e.narrow);
#else
    return __builtin_convertvector(e.narrow, vec);
#endif
}

PRIMITIVE vec load_doubles_less(const double *p, const double *origin, ptrdiff_t count) {
    either e, o = {.registers = {{0}, {0}}};
    load_either(&e, p, count < LANES ? count : LANES, 8);
    if (origin) load_either(&o, origin, LANES, 8);
    return __builtin_convertvector(e.wide - o.wide, vec);
}

PRIMITIVE vec load_doubles(const double *p, ptrdiff_t count) {
    return load_doubles_less(p, NULL, count);
}

PRIMITIVE void store_floats(float *p, vec v, ptrdiff_t count) {
    either e = {.registers = {{0}, {0}}};
    e.narrow = __builtin_convertvector(v, floats);
    if (count >= LANES) memcpy(p, &e.narrow, sizeof(floats));
    else store_either(p, &e, count, 4);
}

PRIMITIVE void store_doubles(double *p, vec v, ptrdiff_t count) {
    either e = {.wide = __builtin_convertvector(v, doubles)};
    store_either(p, &e, count < LANES ? count : LANES, 8);
}

PRIMITIVE void add_to_doubles(double *p, vec v, ptrdiff_t count) {
    either e;
    load_either(&e, p, count < LANES ? count : LANES, 8);
    e.wide += __builtin_convertvector(v, doubles);
    store_either(p, &e, count < LANES ? count : LANES, 8);
}

#if defined(__AVX2__) && !defined(__AVX512F__)
/* For each byte, the positions of its set bits, a nibble each, lowest first. */
#define BITS_BELOW(n, i) __builtin_popcount((n) & ((1 << (i)) - 1))
#define POSITION(n, i) (((n) >> (i) & 1) * (i##u) << 4 * BITS_BELOW(n, i))
#define POSITIONS_1(n) POSITION(n, 1) | POSITION(n, 2) | POSITION(n, 3) | POSITION(n, 4) | \
                       POSITION(n, 5) | POSITION(n, 6) | POSITION(n, 7)
#define POSITIONS_4(n) POSITIONS_1(n), POSITIONS_1(n + 1), POSITIONS_1(n + 2), POSITIONS_1(n + 3)
#define POSITIONS_16(n) POSITIONS_4(n), POSITIONS_4(n + 4), POSITIONS_4(n + 8), POSITIONS_4(n + 12)
#define POSITIONS_64(n) POSITIONS_16(n), POSITIONS_16(n + 16), POSITIONS_16(n + 32), POSITIONS_16(n + 48)
static const int32_t set_bits[] = {POSITIONS_64(0), POSITIONS_64(64), POSITIONS_64(128), POSITIONS_64(192)};
#endif

/* Without branches: which lanes are chosen cannot be predicted. */
PRIMITIVE int append_lanes(real *values, int32_t *places, unsigned chosen, vec v, int32_t first) {
#if defined(__AVX512F__)
    words numbers = (words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
    numbers = (words)_mm512_maskz_compress_epi32(chosen, (__m512i)numbers);
    memcpy(places, &numbers, 4 * LANES);
    store(values, INTRINSIC(maskz_compress)(chosen, v));
    return __builtin_popcount(chosen);
#elif defined(__AVX2__) && !IS_DOUBLE
    words lanes = ((words){0} + set_bits[chosen]) >> (words){0, 4, 8, 12, 16, 20, 24, 28};
    words numbers = (lanes & 7) + first;
    memcpy(places, &numbers, sizeof numbers);
    store(values, _mm256_permutevar8x32_ps(v, (__m256i)lanes));
    return __builtin_popcount(chosen);
#else
    int count = 0;
    for (int i = 0; i < LANES; i++) {
        values[count] = v[i];
        places[count] = first + i;
        count += chosen >> i & 1;
    }
    return count;
#endif
}

/* ---- Arithmetic ---- */

#ifdef INTRINSIC
PRIMITIVE vec vmax(vec a, vec b) { return INTRINSIC(max)(a, b); }
PRIMITIVE vec vmin(vec a, vec b) { return INTRINSIC(min)(a, b); }
PRIMITIVE vec vsqrt(vec a) { return INTRINSIC(sqrt)(a); }
#else
PRIMITIVE vec vmax(vec a, vec b) { return where(less(b, a), a, b); }
PRIMITIVE vec vmin(vec a, vec b) { return where(less(a, b), a, b); }
PRIMITIVE vec vsqrt(vec a) {
    for (int i = 0; i < LANES; i++) a[i] = sqrt(a[i]);
    return a;
}
#endif
PRIMITIVE vec vabs(vec a) { return (vec)((mask)a & ~(mask)splat(-0.0)); }

/* 2^x = 2^n 2^f with n whole and |f| <= 1/2. */
PRIMITIVE vec vexp2(vec x) {
#if IS_DOUBLE /* the series, sum (f ln 2)^i / i! */
    static const real series[] = {
        1.0, 0.6931471805599453, 0.2402265069591007, 0.05550410866482158, 0.009618129107628477,
        1.3333558146428443e-3, 1.5403530393381608e-4, 1.525273380405984e-5, 1.3215486790144307e-6,
        1.0178086009239699e-7, 7.054911620801123e-9, 4.4455382718708114e-10};
#else /* the polynomial of least relative error, 9e-8 */
    static const real series[] = {1, 0.693146978, 0.240222421, 0.0555073374, 0.00967151277, 0.00132647273};
#endif
    const int degree = sizeof series / sizeof(real) - 1;
    x = vmax(splat(-100), x);
#if defined(__AVX512F__)
    vec f = INTRINSIC(reduce)(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    /* Adding this rounds x, and leaves n plus the exponent's bias in the low bits. */
    const vec rounder = splat(((integer)3 << (MANTISSA_BITS - 1)) + (IS_DOUBLE ? 1023 : 127));
    vec n = x + rounder, f = x - (n - rounder);
#endif
    vec power = splat(series[degree]);
    for (int i = degree - 1; i >= 0; i--) power = power * f + series[i];
#if defined(__AVX512F__)
    return INTRINSIC(scalef)(power, x - f);
#else
    return power * (vec)((bit_patterns)n << MANTISSA_BITS);
#endif
}

/* x = 2^n m with m within a factor sqrt 2 of 1; ln m = 2 (s + s^3/3 + ...), s = (m-1)/(m+1). */
PRIMITIVE vec vlog2(vec x) {
    const mask low = (mask)splat(M_SQRT1_2), offset = (mask)x - low;
    vec m = (vec)((offset & (((integer)1 << MANTISSA_BITS) - 1)) + low);
    vec s = (m - 1) / (m + 1), sum = splat(0);
    for (int i = IS_DOUBLE ? 19 : 9; i > 0; i -= 2) sum = sum * (s * s) + (real)(2 * M_LOG2E / i);
    return __builtin_convertvector(offset >> MANTISSA_BITS, vec) + sum * s;
}

/* ---- Pairs of 16-bit integers ---- */

#if defined(INTRINSIC) && !IS_DOUBLE
#define FAST_PAIRS 1
#else
#define FAST_PAIRS 0
#endif

PRIMITIVE mask no_lanes(void) { return (mask){0}; }
PRIMITIVE vec as_reals(mask whole) { return __builtin_convertvector(whole, vec); }

PRIMITIVE mask as_pairs(vec low, vec high) {
    const vec rounder = splat((integer)3 << (MANTISSA_BITS - 1));
    return (mask)(((bit_patterns)(low + rounder) & 0xffff) | (bit_patterns)(high + rounder) << 16);
}

PRIMITIVE mask add_pairs(mask total, mask pairs, int32_t pair) {
#if !FAST_PAIRS
    for (int i = 0; i < LANES; i++)
        total[i] += (int16_t)pairs[i] * (int16_t)pair + (int16_t)(pairs[i] >> 16) * (pair >> 16);
    return total;
#elif defined(__AVX512F__)
    return (mask)_mm512_dpwssd_epi32((__m512i)total, (__m512i)pairs, _mm512_set1_epi32(pair));
#elif defined(__AVX2__)
    return total + (mask)_mm256_madd_epi16((__m256i)pairs, _mm256_set1_epi32(pair));
#else
    return total + (mask)_mm_madd_epi16((__m128i)pairs, _mm_set1_epi32(pair));
#endif
}

#endif
