#ifdef __x86_64__
#include "../simd/avx2_haswell.h"
#include "kernels_impl.h"
#endif
