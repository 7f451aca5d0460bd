#define W2V_FLOAT16
#include "avx512.c"
