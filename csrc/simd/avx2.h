/* x86-64 with AVX2. */
#define LANES 8
#define TARGET __attribute__((target("avx2,fma,f16c,prfchw")))
#define NAME "avx2"
#define THIS_BUILD(table) table##_avx2
#include "vector.h"
