/* What training needs to ask of the CPU: which kernels it runs, and how it treats denormals. */
#include "../simd/dispatch.h"
#include "kernels.h"

W2V_DISPATCH(W2VKernels, w2v_float32_kernels)
W2V_DISPATCH(W2VKernels, w2v_float16_kernels)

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
