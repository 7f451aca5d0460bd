#ifdef __x86_64__
#include "../simd/avx2.h"
#include "kernels_impl.h"
#endif
