from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef struct NoiseColumn:
    uint32_t threshold
    uint32_t[2] start
    uint32_t[2] size


cdef struct Window:
    int first, centre, last  # positions of words: first..last, the centre included
    int targets_end  # its targets follow the previous window's, up to here


cdef struct Piece:
    # A stretch of the corpus with every random choice made, so that rows can be prefetched.
    uint32_t *tokens  # as read, with a margin on each side
    uint32_t *words  # those that subsampling kept
    int *sentences  # (word_count) which sentence each is in
    Window *windows  # skip-gram's; their positions are in `words`
    uint32_t *noise  # words drawn as negatives
    uint32_t *targets  # 2 * row of the target table + label
    int word_count, window_count, target_count
    int first_own, stop_own  # the words between these are not of a margin


cdef class WindowSampler:
    cdef int corpus_file
    cdef int64_t corpus_tokens
    cdef readonly int window, negative, reuse
    cdef readonly int piece_tokens, margin, longest_path, most_words, most_targets
    cdef const uint32_t[::1] keep
    cdef const NoiseColumn[::1] noise
    cdef const int64_t[::1] path_starts
    cdef const uint32_t[::1] paths
    cdef uint32_t spacing  # 2 when the rows of words and of nodes alternate in the target table

    cdef list allocate(self, Piece *piece)
    cdef int allocate_words(self, Piece *piece, list owner) except -1
    cdef int read(
        self, Piece *piece, int64_t start, int64_t stop, uint64_t *random
    ) except -1 nogil
    cdef void subsample(self, Piece *piece, int first, int last, uint64_t *random) noexcept nogil
    cdef void draw_noise(self, uint32_t *words, int count, uint64_t *random) noexcept nogil
    cdef void choose_windows(self, Piece *piece, uint64_t *random) noexcept nogil
    cdef void choose_targets(self, Piece *piece, uint64_t *random) noexcept nogil
    cdef void choose_group_targets(
        self, Piece *piece, const uint32_t *centres, int count, int *path_ends
    ) noexcept nogil
    cdef int64_t append_path(self, uint32_t *targets, int64_t count, uint32_t word) noexcept nogil
