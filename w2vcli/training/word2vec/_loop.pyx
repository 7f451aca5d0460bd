"""The Hogwild loop of skip-gram and CBOW, with or without subwords: windows to kernel steps."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from w2vcli.training.kernels._chunks cimport Chunk, claim, prefetch, scratch
from w2vcli.training.kernels._kernels cimport (
    W2V_LOOKAHEAD,
    W2V_MEANS_TARGETS,
    W2V_MEANS_WINDOWS,
    Kernels,
    W2VExchange,
    W2VKernels,
    W2VMeans,
    W2VPairs,
    W2VWindow,
    flush_denormals,
    restore_denormals,
)
from w2vcli.training.kernels._curvature cimport SAMPLE_ROWS, Curvature, measure
from w2vcli.training.word2vec._windows cimport Piece, WindowSampler

import numpy as np

cdef enum:
    INPUTS_AHEAD = 6  # how far past the widest window the input row to prefetch is


cdef struct TableView:
    # A table as one thread sees it: with copies of its own of the first rows (see hot_rows.py).
    float *bases[2]  # the shared table; its own rows, and after them their last exchanged values
    int64_t hot_floats


cdef inline float *row_at(const TableView *table, int64_t offset) noexcept nogil:
    # An index rather than a branch, which would be mispredicted half the time.
    return table.bases[offset < table.hot_floats] + offset


@cython.final
cdef class SharedTable:
    """A table, and what is needed to merge the threads' copies of its hot rows."""

    cdef float[:, ::1] rows
    cdef int hot_rows
    cdef const float[::1] pairs
    cdef const int64_t[::1] partners
    cdef float along, across

    def __init__(self, rows, hot):
        self.rows, self.hot_rows = rows, len(hot.pairs)
        self.pairs, self.partners, self.along, self.across = hot

    cdef TableView view(self, list owner) except *:
        cdef TableView view
        view.hot_floats = self.hot_rows * self.rows.shape[1]
        cdef size_t size = view.hot_floats * sizeof(float)
        view.bases[0] = &self.rows[0, 0]
        view.bases[1] = <float *>scratch(owner, 2 * size)
        with nogil:
            memcpy(view.bases[1], view.bases[0], size)
            memcpy(view.bases[1] + view.hot_floats, view.bases[1], size)
        return view


cdef struct Worker:
    # All that one thread writes, apart from the weights.
    Piece piece
    float **inputs  # (words) each word's input row
    float **targets  # (targets + lookahead)
    float *signs  # (targets + lookahead)
    float *means  # with `sums`, the scratch of CBOW's step
    float *sums
    float *open_words  # (open_slots, 2, stride) subword means, and their copies
    float **parts  # the rows of one word's subwords
    TableView input_table, target_table
    int opened, closed  # with subwords, the words closed..opened have a mean
    float *axes  # (2, stride) scratch of the exchange
    int64_t unshared_windows  # trained since the last exchange of hot rows
    double unshared_rates  # the sum of the learning rates of the tokens since then
    double loss
    int64_t pairs


@cython.final
cdef class Thread:
    cdef Worker worker
    cdef list buffers


@cython.final
cdef class Word2VecLoop:
    cdef const W2VKernels *kernels
    cdef WindowSampler sampler
    cdef SharedTable input_table, target_table
    cdef int dim, stride
    cdef int cbow_targets  # the most that one step of CBOW takes; 0 for skip-gram
    # With subwords, word w is the mean of the input rows parts[part_starts[w]:part_starts[w + 1]].
    cdef const int64_t[::1] part_starts
    cdef const uint32_t[::1] parts
    cdef const float[::1] part_shares  # how much of the mean's change each of those rows gets
    cdef int most_parts, open_slots
    cdef int windows_per_exchange

    def __init__(
        self, Kernels kernels, sampler, input_table, target_table, dim, cbow_targets, subwords, hot
    ):
        self.kernels, self.sampler = kernels.calls, sampler
        self.input_table = SharedTable(input_table, hot.input)
        self.target_table = SharedTable(target_table, hot.target)
        self.dim, self.stride, self.cbow_targets = dim, input_table.shape[1], cbow_targets
        self.part_starts, self.parts, self.part_shares = subwords or (None, None, None)
        self.windows_per_exchange = hot.windows_per_exchange
        if subwords:
            self.most_parts = np.diff(subwords[0]).max()
            self.open_slots = 2 * self.sampler.window + W2V_MEANS_WINDOWS

    def run(self, const Chunk[::1] chunks, int64_t[::1] counter):
        """Trains chunks claimed from `counter` until none is left. Returns (loss, pairs)."""
        thread = self.start()
        self.train(thread, chunks, counter)
        return self.finish(thread)

    def start(self):
        """One thread's buffers, and its copies of the hot rows."""
        cdef Thread thread = Thread()
        cdef Worker *worker = &thread.worker
        thread.buffers = owner = self.sampler.allocate(&worker.piece)
        cdef size_t words = self.sampler.piece_tokens + 2 * self.sampler.margin
        cdef size_t targets = self.sampler.most_targets + W2V_LOOKAHEAD
        cdef size_t row_bytes = self.stride * sizeof(float)
        worker.inputs = <float **>scratch(owner, words * sizeof(float *))
        worker.targets = <float **>scratch(owner, targets * sizeof(float *))
        worker.signs = <float *>scratch(owner, targets * sizeof(float))
        worker.means = <float *>scratch(owner, W2V_MEANS_WINDOWS * row_bytes)
        worker.sums = <float *>scratch(owner, W2V_MEANS_TARGETS * 16 * sizeof(float))
        worker.open_words = <float *>scratch(owner, self.open_slots * 2 * row_bytes)
        worker.parts = <float **>scratch(owner, self.most_parts * sizeof(float *))
        worker.axes = <float *>scratch(owner, 2 * row_bytes)
        worker.input_table = self.input_table.view(owner)
        worker.target_table = self.target_table.view(owner)
        return thread

    def train(self, Thread thread, const Chunk[::1] chunks, int64_t[::1] counter):
        cdef int64_t index
        cdef unsigned long mode = flush_denormals()
        try:
            with nogil:
                index = claim(&counter[0])
                while index < chunks.shape[0]:
                    self.train_chunk(&thread.worker, chunks[index])
                    index = claim(&counter[0])
        finally:
            restore_denormals(mode)

    def finish(self, Thread thread):
        """Passes on the thread's last changes to the hot rows. Returns (loss, pairs)."""
        with nogil:
            self.exchange(&thread.worker)
        return thread.worker.loss, thread.worker.pairs

    cdef void exchange(self, Worker *worker) noexcept nogil:
        if not self.windows_per_exchange or not worker.unshared_windows:
            return
        cdef W2VExchange inputs = self.plan_exchange(
            worker, self.input_table, worker.input_table, &worker.target_table, worker.axes
        )
        cdef W2VExchange targets = self.plan_exchange(
            worker, self.target_table, worker.target_table, &worker.input_table,
            worker.axes + self.stride,
        )
        self.kernels.exchange(&inputs)
        self.kernels.exchange(&targets)
        worker.unshared_windows, worker.unshared_rates = 0, 0

    cdef W2VExchange plan_exchange(
        self, Worker *worker, SharedTable table, TableView view, TableView *other, float *axis
    ) noexcept nogil:
        """Measures the pull on a table's rows, from the rows of the other that they meet."""
        cdef float *partners[SAMPLE_ROWS]
        cdef int index
        for index in range(SAMPLE_ROWS):
            partners[index] = row_at(other, table.partners[index] * self.stride)
        cdef Curvature curvature = measure(partners, self.stride, axis)
        cdef W2VExchange rows
        rows.shared, rows.own = view.bases[0], view.bases[1]
        rows.start = rows.own + view.hot_floats
        rows.count, rows.stride, rows.axis = table.hot_rows, self.stride, axis
        rows.pairs = &table.pairs[0] if table.hot_rows else NULL
        rows.along = worker.unshared_rates * table.along * curvature.along
        rows.across = worker.unshared_rates * table.across * curvature.across
        return rows

    cdef int train_chunk(self, Worker *worker, Chunk chunk) except -1 nogil:
        cdef uint64_t random = chunk.seed
        cdef int64_t start = chunk.start, stop
        cdef double slope = (chunk.last_rate - chunk.first_rate) / (chunk.stop - chunk.start)
        while start < chunk.stop:
            stop = min(start + self.sampler.piece_tokens, chunk.stop)
            self.sampler.sample(&worker.piece, start, stop, &random)
            if worker.piece.window_count:
                self.train_piece(
                    worker,
                    chunk.first_rate + slope * (start - chunk.start),
                    slope * (stop - start) / worker.piece.window_count,
                )
            worker.unshared_windows += worker.piece.window_count
            worker.unshared_rates += (stop - start) * chunk.first_rate
            if worker.unshared_windows > self.windows_per_exchange:
                self.exchange(worker)
            start = stop
        return 0

    cdef void find_rows(self, Worker *worker) noexcept nogil:
        # Copies, or each store would make the compiler load them again.
        cdef Worker own = worker[0]
        cdef Piece piece = own.piece
        cdef TableView inputs = own.input_table, targets = own.target_table
        cdef int64_t index, stride = self.stride
        if self.open_slots:
            for index in range(piece.word_count):
                own.inputs[index] = own.open_words + index % self.open_slots * 2 * stride
        else:
            for index in range(piece.word_count):
                own.inputs[index] = row_at(&inputs, piece.words[index] * stride)
        for index in range(piece.target_count):
            own.targets[index] = row_at(&targets, (piece.targets[index] >> 1) * stride)
        for index in range(piece.target_count):  # a loop of its own is vectorised
            own.signs[index] = <int>(piece.targets[index] & 1) * 2 - 1
        for index in range(piece.target_count, piece.target_count + W2V_LOOKAHEAD):
            own.targets[index] = own.means

    cdef void train_piece(self, Worker *worker, float first_rate, float slope) noexcept nogil:
        self.find_rows(worker)
        worker.opened = worker.closed = 0
        if self.cbow_targets:
            self.train_cbow(worker, first_rate, slope)
        else:
            self.train_skip_gram(worker, first_rate, slope)
        if self.open_slots:
            self.slide(worker, worker.opened, worker.opened)

    cdef void train_skip_gram(self, Worker *worker, float first_rate, float slope) noexcept nogil:
        cdef W2VWindow window
        cdef float *centre
        cdef int index, done = 0
        cdef W2VPairs step
        step.width = self.dim
        for index in range(worker.piece.window_count):
            window = worker.piece.windows[index]
            if self.open_slots:
                self.slide(worker, window.centre - self.sampler.window, window.last + 1)
            step.targets, step.signs = worker.targets + done, worker.signs + done
            step.target_count, done = window.targets_end - done, window.targets_end
            step.upcoming = self.upcoming(worker, window.centre)[0]
            step.rate = first_rate + slope * index

            # The first word takes the centre's place, which makes the context contiguous.
            centre = worker.inputs[window.centre]
            worker.inputs[window.centre] = worker.inputs[window.first]
            step.inputs = worker.inputs + window.first + 1
            step.input_count = window.last - window.first
            worker.loss += self.kernels.step_pairs(&step)
            worker.inputs[window.centre] = centre
            worker.pairs += step.input_count * step.target_count

    cdef void train_cbow(self, Worker *worker, float first_rate, float slope) noexcept nogil:
        """A step takes two neighbouring windows if their targets fit, else one, or part of one."""
        cdef const W2VWindow *window
        cdef const W2VWindow *last
        cdef const uint32_t *words = worker.piece.words
        cdef int limit, index = 0, count = worker.piece.window_count
        cdef W2VMeans step
        step.inputs, step.targets, step.signs = worker.inputs, worker.targets, worker.signs
        step.means, step.sums, step.width = worker.means, worker.sums, self.dim
        step.targets_stop = 0
        while index < count:
            window = last = worker.piece.windows + index
            limit = step.targets_stop + self.cbow_targets
            if (
                index + 1 < count
                and window[1].centre == window.centre + 1
                and window[1].targets_end <= limit
                # In a run of one word, both would correct the same error and overshoot.
                and words[window.centre] != words[window.centre + 1]
            ):
                last += 1
            if self.open_slots:
                self.slide(
                    worker, window.centre - self.sampler.window, max(window.last, last.last) + 1
                )
            step.windows, step.window_count = window, last - window + 1
            step.targets_start, step.targets_stop = step.targets_stop, min(last.targets_end, limit)
            step.upcoming = self.upcoming(worker, window.centre)
            step.rate = first_rate + slope * index
            worker.loss += self.kernels.step_means(&step)
            if step.targets_stop == last.targets_end:
                index += step.window_count
        worker.pairs += worker.piece.target_count

    cdef inline float **upcoming(self, Worker *worker, int centre) noexcept nogil:
        """The input rows to prefetch, for this window and the next."""
        cdef int ahead = centre + self.sampler.window + INPUTS_AHEAD
        return worker.inputs + min(ahead, worker.piece.word_count - W2V_MEANS_WINDOWS)

    cdef void slide(self, Worker *worker, int first, int stop) noexcept nogil:
        """Moves the range of words that have a subword mean forward, to cover first..stop.

        A mean is trained as an input row while windows can reach it, and its change goes back to
        its subwords after that. Each is then visited twice a token, and not twice a pair.
        """
        cdef float *mean
        cdef float share
        cdef int count
        while worker.closed < min(first, worker.opened):
            count, mean = self.find_parts(worker, worker.closed), worker.inputs[worker.closed]
            share = self.part_shares[worker.piece.words[worker.closed]]
            self.kernels.scatter(worker.parts, count, self.dim, mean, mean + self.stride, share)
            worker.closed += 1
        if worker.opened < first:
            worker.closed = worker.opened = first
        while worker.opened < stop:
            count, mean = self.find_parts(worker, worker.opened), worker.inputs[worker.opened]
            self.kernels.gather(worker.parts, count, self.dim, mean, mean + self.stride)
            worker.opened += 1
            if worker.opened + 4 < worker.piece.word_count:
                self.prefetch_parts(worker, worker.opened)

    cdef void prefetch_parts(self, Worker *worker, int position) noexcept nogil:
        """Three stages, each a word further on: rows, the list of them, and where that starts."""
        cdef const uint32_t *words = worker.piece.words + position
        self.kernels.prefetch(worker.parts, self.find_parts(worker, position + 1), self.dim)
        prefetch(&self.parts[self.part_starts[words[3]]])
        prefetch(&self.parts[self.part_starts[words[3] + 1] - 1])
        prefetch(&self.part_starts[words[4]])
        prefetch(&self.part_shares[words[0]])

    cdef int find_parts(self, Worker *worker, int position) noexcept nogil:
        cdef int64_t word = worker.piece.words[position], stride = self.stride
        cdef int64_t index, first = self.part_starts[word]
        cdef int count = self.part_starts[word + 1] - first
        for index in range(count):
            worker.parts[index] = row_at(&worker.input_table, self.parts[first + index] * stride)
        return count
