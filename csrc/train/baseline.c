#include "../simd/baseline.h"
#include "kernels_impl.h"
