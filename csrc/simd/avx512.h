/* x86-64 with AVX-512. */
#define LANES 16
#ifdef W2V_EMULATE_AVX512 /* so that scripts/sanitize runs this build's code on any x86-64 CPU */
#define TARGET
#else
#define TARGET __attribute__((target("avx512f,avx2,fma,prfchw")))
#endif
#define NAME "avx512"
#define THIS_BUILD(table) table##_avx512
#include "vector.h"
