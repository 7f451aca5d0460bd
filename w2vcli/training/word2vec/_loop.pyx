"""What the loops of skip-gram and CBOW share: threads, their hot rows, and subwords."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from w2vcli.training.kernels._chunks cimport Chunk, claim, prefetch, scratch
from w2vcli.training.kernels._curvature cimport SAMPLE_ROWS, Curvature, measure
from w2vcli.training.kernels._kernels cimport (
    W2V_OVERRUN,
    Kernels,
    W2VExchange,
    W2VRow,
    flush_denormals,
    restore_denormals,
)

import numpy as np


cdef class Thread:
    """One thread's state, and the buffers that it points into."""


cdef class SharedTable:
    """A table, and what is needed to merge the threads' copies of its hot rows."""

    def __init__(self, rows, hot):
        self.rows, self.hot_rows = rows.view(np.uint8), len(hot.pairs)
        self.pairs, self.partners, self.along, self.across = hot

    cdef TableView view(self, list owner) except *:
        cdef TableView view
        view.hot_bytes = self.hot_rows * self.rows.shape[1]
        view.bases[0] = &self.rows[0, 0]
        view.bases[1] = <W2VRow *>scratch(owner, 2 * view.hot_bytes)
        return view

    cdef void copy_hot_rows(self, TableView view) noexcept nogil:
        memcpy(view.bases[1], view.bases[0], view.hot_bytes)
        memcpy(view.bases[1] + view.hot_bytes, view.bases[1], view.hot_bytes)


cdef class Word2VecLoop:
    """A model's loop fills in `allocate` and `train_piece`."""

    def __init__(self, Kernels kernels, sampler, input_table, target_table, dim, subwords, hot):
        self.kernels, self.sampler = kernels.calls, sampler
        self.input_table = SharedTable(input_table, hot.input)
        self.target_table = SharedTable(target_table, hot.target)
        self.dim, self.padded_dim, self.row_bytes = dim, input_table.shape[1], input_table[0].nbytes
        self.part_starts, self.parts, self.word_shares = subwords or (None, None, None)
        self.most_parts = np.diff(subwords[0]).max() if subwords else 0
        self.windows_per_exchange = hot.windows_per_exchange
        self.idle_threads = []

    cdef void *allocate(self, list owner) except NULL:
        """What `ThreadState.own` points to."""
        raise NotImplementedError

    cdef void train_piece(
        self, ThreadState *state, uint64_t *random, float first_rate, float last_rate
    ) noexcept nogil:
        """Trains the words that were just read, and sets the piece's `window_count`."""

    def run(self, const Chunk[::1] chunks, int64_t[::1] counter):
        """Trains chunks claimed from `counter` until none is left. Returns (loss, pairs)."""
        thread = self.start()
        self.train(thread, chunks, counter)
        return self.finish(thread)

    def buffer_bytes(self, threads):
        """The most memory that training on so many threads takes, beside the tables."""
        return threads * sum(map(len, self.new_thread().buffers))

    def start(self):
        """One thread's buffers, with fresh copies of the hot rows."""
        cdef Thread thread = self.idle_threads.pop() if self.idle_threads else self.new_thread()
        thread.state.loss, thread.state.pairs = 0, 0
        with nogil:
            self.input_table.copy_hot_rows(thread.state.input_table)
            self.target_table.copy_hot_rows(thread.state.target_table)
        return thread

    cdef Thread new_thread(self):
        cdef Thread thread = Thread()
        cdef ThreadState *state = &thread.state
        thread.buffers = owner = self.sampler.allocate(&state.piece)
        cdef size_t targets = self.sampler.most_targets + W2V_OVERRUN
        state.targets = <W2VRow **>scratch(owner, targets * sizeof(W2VRow *))
        state.parts = <W2VRow **>scratch(owner, self.most_parts * sizeof(W2VRow *))
        state.part_shares = <float *>scratch(owner, self.most_parts * sizeof(float))
        state.zeros = <W2VRow *>scratch(owner, self.row_bytes)
        state.axes = <float *>scratch(owner, 2 * self.padded_dim * sizeof(float))
        state.partners = <float *>scratch(owner, SAMPLE_ROWS * self.padded_dim * sizeof(float))
        state.own = self.allocate(owner)
        state.input_table = self.input_table.view(owner)
        state.target_table = self.target_table.view(owner)
        return thread

    def train(self, Thread thread, const Chunk[::1] chunks, int64_t[::1] counter):
        cdef int64_t index
        cdef unsigned long mode = flush_denormals()
        try:
            with nogil:
                index = claim(&counter[0])
                while index < chunks.shape[0]:
                    self.train_chunk(&thread.state, chunks[index])
                    index = claim(&counter[0])
        finally:
            restore_denormals(mode)

    def finish(self, Thread thread):
        """Passes on the thread's last changes to the hot rows. Returns (loss, pairs)."""
        with nogil:
            self.exchange(&thread.state)
        self.idle_threads.append(thread)  # new buffers for every round would cost a few percent
        return thread.state.loss, thread.state.pairs

    cdef void exchange(self, ThreadState *state) noexcept nogil:
        if not self.windows_per_exchange or not state.unshared_windows:
            return
        cdef W2VExchange inputs = self.plan_exchange(
            state, self.input_table, state.input_table, &state.target_table, state.axes
        )
        cdef W2VExchange targets = self.plan_exchange(
            state, self.target_table, state.target_table, &state.input_table,
            state.axes + self.padded_dim,
        )
        self.kernels.exchange(&inputs)
        self.kernels.exchange(&targets)
        state.unshared_windows, state.unshared_rates = 0, 0

    cdef W2VExchange plan_exchange(
        self, ThreadState *state, SharedTable table, TableView view, TableView *other, float *axis
    ) noexcept nogil:
        """Measures the pull on a table's rows, from the rows of the other that they meet."""
        cdef W2VRow *partner
        cdef int index
        for index in range(SAMPLE_ROWS):
            partner = row_at(other, table.partners[index] * self.row_bytes)
            self.kernels.read(partner, state.partners + index * self.padded_dim, self.padded_dim)
        cdef Curvature curvature = measure(state.partners, self.padded_dim, axis)
        cdef W2VExchange rows
        rows.shared, rows.own = view.bases[0], view.bases[1]
        rows.start = rows.own + view.hot_bytes
        rows.count, rows.stride, rows.axis = table.hot_rows, self.padded_dim, axis
        rows.pairs = &table.pairs[0] if table.hot_rows else NULL
        rows.along = state.unshared_rates * table.along * curvature.along
        rows.across = state.unshared_rates * table.across * curvature.across
        return rows

    cdef int train_chunk(self, ThreadState *state, Chunk chunk) except -1 nogil:
        cdef uint64_t random = chunk.seed
        cdef int64_t start = chunk.start, stop
        cdef double slope = (chunk.last_rate - chunk.first_rate) / (chunk.stop - chunk.start)
        cdef double rate
        while start < chunk.stop:
            stop = min(start + self.sampler.piece_tokens, chunk.stop)
            rate = chunk.first_rate + slope * (start - chunk.start)
            self.sampler.read(&state.piece, start, stop, &random)
            self.train_piece(state, &random, rate, rate + slope * (stop - start))
            state.unshared_windows += state.piece.window_count
            state.unshared_rates += (stop - start) * rate
            if state.unshared_windows > self.windows_per_exchange:
                self.exchange(state)
            start = stop
        return 0

    cdef void find_targets(self, ThreadState *state) noexcept nogil:
        # Copies, or each store would make the compiler load them again.
        cdef const uint32_t *targets = state.piece.targets
        cdef W2VRow **rows = state.targets
        cdef TableView table = state.target_table
        cdef int64_t index, count = state.piece.target_count, row_bytes = self.row_bytes
        for index in range(count):
            rows[index] = row_at(&table, (targets[index] >> 1) * row_bytes)
        look_up_pages(rows, count)
        for index in range(count, count + W2V_OVERRUN):
            rows[index] = state.zeros

    cdef int find_parts(self, ThreadState *state, uint32_t word) noexcept nogil:
        cdef int64_t index, first = self.part_starts[word], row_bytes = self.row_bytes
        cdef int count = self.part_starts[word + 1] - first
        cdef TableView table = state.input_table
        cdef const uint32_t *parts = &self.parts[first]
        cdef W2VRow **rows = state.parts
        for index in range(count):
            rows[index] = row_at(&table, parts[index] * row_bytes)
        return count

    cdef void prefetch_parts(self, ThreadState *state, const uint32_t *words) noexcept nogil:
        """Three stages, each a word further on: rows, the list of them, and where that starts."""
        self.kernels.prefetch(state.parts, self.find_parts(state, words[1]), self.dim)
        prefetch(&self.parts[self.part_starts[words[3]]])
        prefetch(&self.parts[self.part_starts[words[3] + 1] - 1])
        prefetch(&self.part_starts[words[4]])
        prefetch(&self.word_shares[words[0]])
