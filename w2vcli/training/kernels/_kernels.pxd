from libc.stdint cimport uint8_t, uint32_t


cdef extern from "train/kernels.h" nogil:
    enum:
        W2V_TILE_INPUTS
        W2V_TILE_TARGETS
        W2V_GROUP
        W2V_OVERRUN

    ctypedef uint8_t W2VRow

    ctypedef struct W2VPairs:
        W2VRow **inputs
        W2VRow **targets
        const uint32_t *labels
        const W2VRow *upcoming
        int input_count, target_count, width
        float rate

    ctypedef struct W2VHidden:
        W2VRow **hidden
        const float *decays
        W2VRow **spares
        const int *path_ends
        W2VRow **targets
        const uint32_t *labels
        float *sums
        int count, negatives, width
        float rate, shift

    ctypedef struct W2VWindowSums:
        W2VRow **rows
        W2VRow **results
        const int *sentence_stops
        const float *window_gains
        const float *neighbour_gains
        const float *keeps
        const W2VRow *zeros
        int count, radius, width
        int is_backward

    ctypedef struct W2VExchange:
        W2VRow *shared
        W2VRow *own
        W2VRow *start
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
            W2VRow **rows, W2VRow **ahead, int count, int width, W2VRow *mean, W2VRow *copy
        ) noexcept nogil
        void (*scatter)(
            W2VRow **rows, W2VRow **ahead, const float *shares, float first_keep, int count,
            int width, const W2VRow *mean, const W2VRow *copy,
        ) noexcept nogil
        void (*prefetch)(W2VRow **rows, int count, int width) noexcept nogil
        void (*exchange)(const W2VExchange *rows) noexcept nogil
        float (*product)(const W2VRow *first, const W2VRow *second, int width) noexcept nogil
        void (*read)(const W2VRow *row, float *floats, int width) noexcept nogil
        void (*write)(W2VRow *row, const float *floats, int width) noexcept nogil
        float (*fit)(
            W2VRow *word, W2VScalars *word_scalars, W2VRow *context, W2VScalars *context_scalars,
            int width, float target, float weight, float rate
        ) noexcept nogil


cdef class Kernels:
    cdef const W2VKernels *calls


cdef unsigned long flush_denormals() noexcept nogil
cdef void restore_denormals(unsigned long mode) noexcept nogil
