/* Chooses among the builds of the kernels at run time. */
#include <stddef.h>

#include "kernels.h"

extern const W2VKernels w2v_avx512, w2v_avx2, w2v_baseline;

const W2VKernels *w2v_kernels(int rank) {
#ifdef __x86_64__
    int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && __builtin_cpu_supports("avx512f") && rank-- == 0) return &w2v_avx512;
    if (has_avx2 && rank-- == 0) return &w2v_avx2;
#endif
    return rank == 0 ? &w2v_baseline : NULL;
}

#ifdef __x86_64__
#include <xmmintrin.h>

unsigned long w2v_flush_denormals(void) {
    unsigned long mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040); /* flush-to-zero and denormals-are-zero */
    return mode;
}

void w2v_restore_denormals(unsigned long mode) { _mm_setcsr(mode); }

#else /* aarch64 handles denormals at full speed */

unsigned long w2v_flush_denormals(void) { return 0; }

void w2v_restore_denormals(unsigned long mode) { (void)mode; }

#endif
