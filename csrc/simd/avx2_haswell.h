/* The CPUs that have AVX2 but cannot prefetch for writing. */
#define LANES 8
#define TARGET __attribute__((target("avx2,fma,f16c")))
#define NAME "avx2"
#define THIS_BUILD(table) table##_avx2_haswell
#include "vector.h"
