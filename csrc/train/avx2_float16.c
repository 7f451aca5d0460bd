#define W2V_FLOAT16
#include "avx2.c"
