cdef extern from "train/kernels.h" nogil:
    enum:
        W2V_BLOCK_INPUTS
        W2V_BLOCK_TARGETS
        W2V_LOOKAHEAD
        W2V_MEANS_WINDOWS
        W2V_MEANS_TARGETS

    ctypedef struct W2VPairs:
        float **inputs
        float **targets
        const float *signs
        const float *upcoming
        int input_count, target_count, width
        float rate

    ctypedef struct W2VWindow:
        int first, centre, last, targets_end

    ctypedef struct W2VMeans:
        const W2VWindow *windows
        float **inputs
        float **targets
        const float *signs
        float **upcoming
        float *means
        float *sums
        int window_count, width, targets_start, targets_stop
        float rate

    ctypedef struct W2VExchange:
        float *shared
        float *own
        float *start
        const float *pairs
        const float *axis
        int count, stride
        float along, across

    ctypedef struct W2VScalars:
        float bias, row_squares, bias_squares

    ctypedef struct W2VKernels:
        const char *name
        float (*step_pairs)(const W2VPairs *step) noexcept nogil
        float (*step_means)(const W2VMeans *step) noexcept nogil
        void (*gather)(float **rows, int count, int width, float *mean, float *copy) noexcept nogil
        void (*scatter)(
            float **rows, int count, int width, const float *mean, const float *copy, float share
        ) noexcept nogil
        void (*prefetch)(float **rows, int count, int width) noexcept nogil
        void (*exchange)(const W2VExchange *rows) noexcept nogil
        float (*fit)(
            float *word, W2VScalars *word_scalars, float *context, W2VScalars *context_scalars,
            int width, float target, float weight, float rate
        ) noexcept nogil


cdef class Kernels:
    cdef const W2VKernels *calls


cdef unsigned long flush_denormals() noexcept nogil
cdef void restore_denormals(unsigned long mode) noexcept nogil
