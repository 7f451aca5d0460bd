from libc.stdint cimport int64_t, uint32_t

from w2vcli.training.kernels._kernels cimport W2VKernels, W2VRow
from w2vcli.training.word2vec._loop cimport TableView
from w2vcli.training.word2vec._repeats cimport Repeats


cdef struct DistinctWords:
    int count
    int *which  # for each word of the span, its place among these
    uint32_t *words  # (count)
    float *occurrences  # (count)
    float *shares  # (count) how much of a word's change each of its rows gets
    W2VRow *vectors  # (count) rows: the mean of each word's rows, and then its change
    uint32_t *rows  # of the input table, word after word
    int64_t *starts  # (count + 1) where each word's rows start


cdef struct Visit:
    # One thread's scratch.
    int *places  # (word slots) a hash table of places among the distinct words, or -1
    W2VRow **rows  # the rows about to be visited, word after word
    float *shares  # of the change, for each of those
    int64_t *starts  # where each word's start
    W2VRow *zeros  # a row


cdef class InputRows:
    cdef const W2VKernels *kernels
    cdef int dim, row_bytes, most_words
    cdef int64_t most_rows  # of a span
    cdef uint32_t word_slots  # a power of two; a slot is the low bits of a number
    cdef const int64_t[::1] part_starts  # with the next two, as in `Word2VecLoop`
    cdef const uint32_t[::1] parts
    cdef const float[::1] word_shares
    cdef const float[::1] decays  # as in `CbowLoop`

    cdef int allocate_words(self, DistinctWords *distinct, list owner) except -1
    cdef int allocate_visit(self, Visit *visit, list owner) except -1
    cdef void find(
        self, Visit *visit, const uint32_t *words, int count, DistinctWords *distinct
    ) noexcept nogil
    cdef void list_rows(self, DistinctWords *distinct) noexcept nogil
    cdef void gather(self, Visit *visit, TableView table, DistinctWords *distinct) noexcept nogil
    cdef void count_repeats(self, Repeats repeats, const DistinctWords *distinct) noexcept nogil
    cdef void add_changes(
        self, Visit *visit, TableView table, const DistinctWords *distinct, float rate,
        Repeats repeats, int owner, int owners,
    ) noexcept nogil
