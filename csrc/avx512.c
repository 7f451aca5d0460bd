#ifdef __x86_64__
#define LANES 16
#define TARGET __attribute__((target("avx512f,avx2,fma,prfchw")))
#define KERNELS w2v_avx512
#define NAME "avx512"
#include "kernels_impl.h"
#endif
