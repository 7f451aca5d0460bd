/* SSE2 on x86-64, NEON on aarch64. */
#define LANES 4
#define TARGET
#define NAME "baseline"
#define THIS_BUILD(table) table##_baseline
#include "vector.h"
