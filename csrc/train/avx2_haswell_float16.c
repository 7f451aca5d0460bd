#define W2V_FLOAT16
#include "avx2_haswell.c"
