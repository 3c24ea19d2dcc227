"""Which kernel builds this processor and operating system can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    /* The compiler's test includes whether the OS saves the wide registers. */
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512dq") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512vnni"))
    """
    const bint HAS_AVX2, HAS_AVX512


def supported():
    """Return the names of the builds that can run, slowest first."""
    runs = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX2 and HAS_AVX512}
    return [name for name in runs if runs[name]]
