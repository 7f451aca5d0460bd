from libc.stdint cimport uint32_t


cdef extern from "train/kernels.h" nogil:
    enum:
        W2V_TILE_INPUTS
        W2V_TILE_TARGETS
        W2V_GROUP
        W2V_OVERRUN

    ctypedef struct W2VPairs:
        float **inputs
        float **targets
        const uint32_t *labels
        const float *upcoming
        int input_count, target_count, width
        float rate

    ctypedef struct W2VHidden:
        float **hidden
        const float *decays
        float **spares
        const int *path_ends
        float **targets
        const uint32_t *labels
        float *sums
        int count, negatives, width
        float rate, shift

    ctypedef struct W2VWindowSums:
        float **rows
        float **results
        const int *sentence_stops
        const float *window_gains
        const float *neighbour_gains
        const float *keeps
        const float *zeros
        int count, radius, width
        int is_backward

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
        float (*step_hidden)(const W2VHidden *step) noexcept nogil
        void (*window_sums)(const W2VWindowSums *sums) noexcept nogil
        void (*gather)(
            float **rows, float **ahead, int count, int width, float *mean, float *copy
        ) noexcept nogil
        void (*scatter)(
            float **rows, float **ahead, const float *shares, int count, int width,
            const float *mean, const float *copy,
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
