#ifdef __x86_64__
#include "../simd/avx512.h"
#include "kernels_impl.h"
#endif
