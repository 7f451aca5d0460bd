/* x86-64 with AVX-512. */
#define LANES 16
#define TARGET __attribute__((target("avx512f,avx2,fma,prfchw")))
#define NAME "avx512"
#define THIS_BUILD(table) table##_avx512
#include "vector.h"
