/* Chooses among the builds of a table of kernels at run time.
 *
 * W2V_DISPATCH(Table, name) defines `const Table *name(int rank)`, which gives the builds that this
 * CPU can run, fastest first, and NULL past the last. Each build defines THIS_BUILD(name).
 */
#include <stddef.h>

#ifdef __x86_64__
#include <cpuid.h>

static int has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static int has_avx512(void) { return has_avx2() && __builtin_cpu_supports("avx512f"); }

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
