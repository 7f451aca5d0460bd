#define W2V_FLOAT16
#include "baseline.c"
