#include "../simd/dispatch.h"
#include "kernels.h"

W2V_DISPATCH(W2VSearchKernels, w2v_search_kernels)
