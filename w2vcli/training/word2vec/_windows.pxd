from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from w2vcli.training.kernels._kernels cimport W2VWindow


cdef struct NoiseColumn:
    uint32_t threshold
    uint32_t[2] start
    uint32_t[2] size


cdef struct Piece:
    # A stretch of the corpus with every random choice made, so that rows can be prefetched.
    uint32_t *tokens  # as read, with a margin on each side
    uint32_t *words  # those that subsampling kept
    int32_t *sentences  # (word_count) which sentence each is in
    W2VWindow *windows  # their positions are in `words`
    uint32_t *noise  # words drawn as negatives
    uint32_t *targets  # 2 * row of the target table + label
    int32_t word_count, window_count, target_count


cdef class WindowSampler:
    cdef int corpus_file
    cdef int64_t corpus_tokens
    cdef readonly int window, negative, reuse
    cdef readonly int piece_tokens, margin, most_targets
    cdef const uint32_t[::1] keep
    cdef const NoiseColumn[::1] noise
    cdef const int64_t[::1] path_starts
    cdef const uint32_t[::1] paths
    cdef uint32_t spacing  # 2 when the rows of words and of nodes alternate in the target table

    cdef list allocate(self, Piece *piece)
    cdef int sample(
        self, Piece *piece, int64_t start, int64_t stop, uint64_t *random
    ) except -1 nogil
    cdef void subsample(self, Piece *piece, int first, int last, uint64_t *random) noexcept nogil
    cdef void choose_windows(
        self, Piece *piece, int first, int last, uint64_t *random
    ) noexcept nogil
    cdef int draw_noise(self, Piece *piece, uint64_t *random) noexcept nogil
    cdef void choose_targets(self, Piece *piece, int noise_count) noexcept nogil
