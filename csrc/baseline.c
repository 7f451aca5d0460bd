/* SSE2 on x86-64, NEON on aarch64. */
#define LANES 4
#define TARGET
#define KERNELS w2v_baseline
#define NAME "baseline"
#include "kernels_impl.h"
