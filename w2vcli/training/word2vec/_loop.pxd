from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.training.kernels._chunks cimport Chunk, prefetch
from w2vcli.training.kernels._kernels cimport W2VExchange, W2VKernels, W2VRow
from w2vcli.training.word2vec._windows cimport Piece, WindowSampler


cdef struct TableView:
    # A table as one thread sees it: with copies of its own of the first rows (see hot_rows.py).
    W2VRow *bases[2]  # the shared table; its own rows, and after them their last exchanged values
    int64_t hot_bytes


cdef inline W2VRow *row_at(const TableView *table, int64_t offset) noexcept nogil:
    # An index rather than a branch, which would be mispredicted half the time.
    return table.bases[offset < table.hot_bytes] + offset


cdef inline void look_up_pages(W2VRow **rows, int64_t count) noexcept nogil:
    """Gets the rows' addresses into the TLB.

    A prefetch stalls until its page is looked up. Between steps, each would wait alone; here
    several wait at once.
    """
    cdef int64_t index
    for index in range(count):
        prefetch(rows[index])


cdef struct ThreadState:
    # All that one thread writes, apart from the weights.
    Piece piece
    TableView input_table, target_table
    W2VRow **targets  # (targets + overrun) the rows of `piece.targets`
    W2VRow **parts  # the rows of one word's subwords
    float *part_shares  # how much of the word's change each of those gets
    W2VRow *zeros  # a row
    float *axes  # (2, padded_dim) with the next, scratch of the exchange
    float *partners  # (SAMPLE_ROWS, padded_dim)
    void *own  # what only one model needs
    int64_t unshared_windows  # trained since the last exchange of hot rows
    double unshared_rates  # the sum of the learning rates of the tokens since then
    double loss
    int64_t pairs


cdef class Thread:
    cdef ThreadState state
    cdef list buffers


cdef class SharedTable:
    cdef W2VRow[:, ::1] rows
    cdef int hot_rows
    cdef const float[::1] pairs
    cdef const int64_t[::1] partners
    cdef float along, across

    cdef TableView view(self, list owner) except *
    cdef void copy_hot_rows(self, TableView view) noexcept nogil


cdef class Word2VecLoop:
    cdef const W2VKernels *kernels
    cdef WindowSampler sampler
    cdef SharedTable input_table, target_table
    cdef int dim, padded_dim, row_bytes
    cdef readonly int windows_per_exchange
    # With subwords, word w is the mean of the input rows parts[part_starts[w]:part_starts[w + 1]].
    cdef const int64_t[::1] part_starts
    cdef const uint32_t[::1] parts
    cdef const float[::1] word_shares  # how much of the mean's change each of those rows gets
    cdef int most_parts  # of a word; 0 without subwords
    cdef list idle_threads

    cdef Thread new_thread(self)
    cdef void *allocate(self, list owner) except NULL
    cdef void train_piece(
        self, ThreadState *state, uint64_t *random, float first_rate, float last_rate
    ) noexcept nogil
    cdef int train_chunk(self, ThreadState *state, Chunk chunk) except -1 nogil
    cdef void exchange(self, ThreadState *state) noexcept nogil
    cdef W2VExchange plan_exchange(
        self, ThreadState *state, SharedTable table, TableView view, TableView *other, float *axis
    ) noexcept nogil
    cdef void find_targets(self, ThreadState *state) noexcept nogil
    cdef int find_parts(self, ThreadState *state, uint32_t word) noexcept nogil
    cdef void prefetch_parts(self, ThreadState *state, const uint32_t *words) noexcept nogil
