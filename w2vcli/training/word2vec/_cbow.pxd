from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.training.kernels._kernels cimport W2V_GROUP, W2VRow
from w2vcli.training.word2vec._distinct cimport DistinctWords, InputRows, Visit
from w2vcli.training.word2vec._loop cimport ThreadState, Word2VecLoop
from w2vcli.training.word2vec._repeats cimport Repeats
from w2vcli.training.word2vec._windows cimport Piece


cdef struct Span:
    # The words that the windows of a piece reach, and a vector for each.
    const uint32_t *words
    int count, radius
    int *sentence_stops  # (count) where each word's sentence stops
    int *sizes  # (count) how many other words each word's window has
    W2VRow *hidden  # (count) rows: each word's hidden vector, and then its error
    int *centres  # the places of the words that are trained as centres
    int centre_count
    float stiffness  # see `measure_stiffness`
    DistinctWords distinct  # only where the loop has `input_rows`


cdef struct Centre:
    W2VRow *hidden
    uint32_t word


cdef struct Scratch:
    Span span
    Visit visit
    Repeats repeats
    W2VRow **inputs  # (words) with the next four, the arguments of the running sums
    W2VRow **outputs
    float *window_gains
    float *neighbour_gains
    float *keeps
    Centre *centres  # (windows) those about to be trained, in the order of the text
    W2VRow **hidden  # (windows + 2 groups) their hidden vectors, group by group
    uint32_t *words  # (windows) their words, likewise
    float *decays  # (windows) the share by which each of their target rows shrinks
    int *path_ends  # (windows) where each one's Huffman path ends, within its group
    W2VRow **spares  # (group) rows for the step
    float *sums  # for the step


cdef inline int groups_of(int windows) noexcept nogil:
    return (windows + W2V_GROUP - 1) // W2V_GROUP


cdef class CbowLoop(Word2VecLoop):
    cdef const float[::1] window_gains, window_returns  # by the size of the window
    cdef float neighbour_gain, neighbour_return
    cdef float shift  # see `score_shift`
    cdef bint varies_radius
    cdef int batch_spans  # 0 outside batches, where each thread has a span of its own
    cdef int most_words
    cdef const float[::1] decays  # by word, at a rate of 1
    cdef InputRows input_rows  # None for plain words outside a batch, whose rows are used in place

    cdef int allocate_span(self, Span *span, list owner) except -1
    cdef void form_hidden(
        self, ThreadState *state, const Piece *piece, Span *span, uint64_t *random
    ) noexcept nogil
    cdef void find_inputs(self, ThreadState *state, Span *span) noexcept nogil
    cdef void train_targets(self, ThreadState *state, int count, float rate) noexcept nogil
    cdef void train_inputs(self, ThreadState *state, const Span *span, float rate) noexcept nogil
    cdef void form_changes(self, ThreadState *state, Span *span) noexcept nogil
    cdef float measure_stiffness(self, const Span *span) noexcept nogil
    cdef void add_changes(
        self, ThreadState *state, const Span *spans, int count, float rate, int owner, int owners
    ) noexcept nogil
    cdef void sum_windows(
        self, ThreadState *state, const Span *span, bint is_backward
    ) noexcept nogil
