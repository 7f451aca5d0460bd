/* Chooses among the builds of a table of kernels at run time.
 *
 * W2V_DISPATCH(Table, name) defines `const Table *name(int rank)`, which gives the builds that this
 * CPU can run, fastest first, and NULL past the last. Each build defines THIS_BUILD(name).
 */
#include <stddef.h>

#ifdef __x86_64__
#include <cpuid.h>

/* CPUID is asked directly: `__builtin_cpu_supports` needs a library that not every linker has. */
enum { AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xE6 }; /* bits of XCR0 */

static int has_features(unsigned leaf_1, unsigned leaf_7, unsigned registers) {
    unsigned a, b, c, d;
    leaf_1 |= bit_OSXSAVE;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & leaf_1) != leaf_1) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0)); /* the registers that the OS saves */
    if ((a & registers) != registers) return 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & leaf_7) == leaf_7;
}

static int has_avx2(void) {
    return has_features(bit_AVX | bit_FMA | bit_F16C, bit_AVX2, AVX_REGISTERS);
}

static int has_avx512(void) {
#ifdef W2V_EMULATE_AVX512
    return 1;
#endif
    return has_features(0, bit_AVX512F, AVX512_REGISTERS) && has_avx2();
}

/* A row that is prefetched only for reading must be taken from the other cores again to be written. */
static int can_prefetch_for_writing(void) {
    unsigned a, b, c, d;
    return __get_cpuid(0x80000001, &a, &b, &c, &d) && c & bit_PRFCHW;
}

#define W2V_DISPATCH(Table, name)                                                        \
    extern const Table name##_avx512, name##_avx2, name##_avx2_haswell, name##_baseline; \
    const Table *name(int rank) {                                                        \
        if (has_avx512() && rank-- == 0) return &name##_avx512;                          \
        if (has_avx2() && rank-- == 0)                                                   \
            return can_prefetch_for_writing() ? &name##_avx2 : &name##_avx2_haswell;     \
        return rank == 0 ? &name##_baseline : NULL;                                      \
    }

#else

#define W2V_DISPATCH(Table, name)       \
    extern const Table name##_baseline; \
    const Table *name(int rank) { return rank == 0 ? &name##_baseline : NULL; }

#endif
