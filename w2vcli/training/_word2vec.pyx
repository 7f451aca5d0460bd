"""The Hogwild loop of skip-gram and CBOW, with or without subwords: windows to kernel steps."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.training._chunks cimport Chunk, claim, prefetch, scratch
from w2vcli.training._kernels cimport (
    W2V_LOOKAHEAD,
    Kernels,
    W2VKernels,
    W2VStep,
    flush_denormals,
    restore_denormals,
)
from w2vcli.training._windows cimport Piece, Window, WindowSampler

import numpy as np

cdef enum:
    INPUTS_AHEAD = 4  # how far past the widest window the input row to prefetch is
    WINDOWS_PER_HOT_ROW = 8  # between exchanges, which then take a few percent of the time


cdef struct TableView:
    # A table as one thread sees it: with copies of its own of the first rows (see hot_rows.py).
    float *bases[2]  # the shared table; its own rows, and after them their last exchanged values
    int64_t hot_floats


cdef inline float *row_at(const TableView *table, int64_t offset) noexcept nogil:
    # An index rather than a branch, which would be mispredicted half the time.
    return table.bases[offset < table.hot_floats] + offset


cdef TableView view_table(float[:, ::1] table, int hot_rows, list owner) except *:
    cdef TableView view
    view.hot_floats = hot_rows * table.shape[1]
    view.bases[0] = &table[0, 0]
    view.bases[1] = <float *>scratch(owner, 2 * view.hot_floats * sizeof(float))
    return view


cdef struct Worker:
    # All that one thread writes, apart from the weights.
    Piece piece
    float **inputs  # (words) each word's input row
    float **targets  # (targets + lookahead)
    float *signs  # (targets + lookahead)
    float *mean  # (2, stride) CBOW's mean of a window, and its copy
    float *open_words  # (open_slots, 2, stride) subword means, and their copies
    float **parts  # the rows of one word's subwords
    TableView input_table, target_table
    int64_t unshared_windows  # trained since the last exchange of hot rows
    double loss
    int64_t pairs


@cython.final
cdef class Word2VecLoop:
    cdef const W2VKernels *kernels
    cdef WindowSampler sampler
    cdef float[:, ::1] input_table, target_table
    cdef int dim, stride
    cdef bint is_cbow
    # With subwords, word w is the mean of the input rows parts[part_starts[w]:part_starts[w + 1]].
    cdef const int64_t[::1] part_starts
    cdef const uint32_t[::1] parts
    cdef int most_parts, open_slots
    cdef int hot_inputs, hot_targets, windows_per_exchange
    cdef float share

    def __init__(
        self, Kernels kernels, sampler, input_table, target_table, dim, is_cbow, subwords, hot
    ):
        self.kernels, self.sampler = kernels.calls, sampler
        self.input_table, self.target_table = input_table, target_table
        self.dim, self.stride, self.is_cbow = dim, input_table.shape[1], is_cbow
        self.part_starts, self.parts = subwords or (None, None)
        self.hot_inputs, self.hot_targets, self.share = hot
        self.windows_per_exchange = WINDOWS_PER_HOT_ROW * (self.hot_inputs + self.hot_targets)
        if subwords:
            self.most_parts = np.diff(subwords[0]).max()
            self.open_slots = 2 * self.sampler.window + 1

    def run(self, const Chunk[::1] chunks, int64_t[::1] counter):
        """Trains chunks claimed from `counter` until none is left. Returns (loss, pairs)."""
        cdef Worker worker
        owner = self.sampler.allocate(&worker.piece)
        cdef size_t words = self.sampler.piece_tokens + 2 * self.sampler.margin
        cdef size_t targets = self.sampler.most_targets + W2V_LOOKAHEAD
        cdef size_t row_bytes = self.stride * sizeof(float)
        worker.inputs = <float **>scratch(owner, words * sizeof(float *))
        worker.targets = <float **>scratch(owner, targets * sizeof(float *))
        worker.signs = <float *>scratch(owner, targets * sizeof(float))
        worker.mean = <float *>scratch(owner, 2 * row_bytes)
        worker.open_words = <float *>scratch(owner, self.open_slots * 2 * row_bytes)
        worker.parts = <float **>scratch(owner, self.most_parts * sizeof(float *))
        worker.loss = worker.pairs = 0
        worker.input_table = view_table(self.input_table, self.hot_inputs, owner)
        worker.target_table = view_table(self.target_table, self.hot_targets, owner)

        cdef int64_t index
        cdef unsigned long mode = flush_denormals()
        try:
            with nogil:
                self.exchange(&worker)
                index = claim(&counter[0])
                while index < chunks.shape[0]:
                    self.train_chunk(&worker, chunks[index])
                    index = claim(&counter[0])
                self.exchange(&worker)
        finally:
            restore_denormals(mode)
        return worker.loss, worker.pairs

    cdef void exchange(self, Worker *worker) noexcept nogil:
        self.exchange_table(worker.input_table)
        self.exchange_table(worker.target_table)
        worker.unshared_windows = 0

    cdef void exchange_table(self, TableView table) noexcept nogil:
        cdef float *own = table.bases[1]
        cdef int64_t size = table.hot_floats
        self.kernels.exchange(table.bases[0], own, own + size, size, self.share)

    cdef int train_chunk(self, Worker *worker, Chunk chunk) except -1 nogil:
        cdef uint64_t random = chunk.seed
        cdef int64_t start = chunk.start, stop
        cdef double slope = (chunk.last_rate - chunk.first_rate) / (chunk.stop - chunk.start)
        while start < chunk.stop:
            stop = min(start + self.sampler.piece_tokens, chunk.stop)
            self.sampler.sample(&worker.piece, start, stop, &random)
            if worker.piece.window_count:
                self.find_rows(worker)
                self.train_piece(
                    worker,
                    chunk.first_rate + slope * (start - chunk.start),
                    slope * (stop - start) / worker.piece.window_count,
                )
            worker.unshared_windows += worker.piece.window_count
            if worker.unshared_windows > self.windows_per_exchange:
                self.exchange(worker)
            start = stop
        return 0

    cdef void find_rows(self, Worker *worker) noexcept nogil:
        cdef Piece *piece = &worker.piece
        cdef TableView inputs = worker.input_table, targets = worker.target_table
        cdef int64_t index, stride = self.stride
        if self.open_slots:
            for index in range(piece.word_count):
                worker.inputs[index] = worker.open_words + index % self.open_slots * 2 * stride
        else:
            for index in range(piece.word_count):
                worker.inputs[index] = row_at(&inputs, piece.words[index] * stride)
        for index in range(piece.target_count):
            worker.targets[index] = row_at(&targets, (piece.targets[index] >> 1) * stride)
            worker.signs[index] = <int>(piece.targets[index] & 1) * 2 - 1
        for index in range(piece.target_count, piece.target_count + W2V_LOOKAHEAD):
            worker.targets[index] = worker.mean

    cdef void train_piece(self, Worker *worker, float first_rate, float slope) noexcept nogil:
        cdef Piece *piece = &worker.piece
        cdef float *copy = worker.mean + self.stride
        cdef float **context
        cdef float *centre
        cdef Window window
        cdef int index, size, ahead, done = 0, reach = self.sampler.window
        cdef int opened = 0, closed = 0  # with subwords, the words closed..opened have a mean
        cdef W2VStep step
        step.width = self.dim
        for index in range(piece.window_count):
            window = piece.windows[index]
            if self.open_slots:
                self.slide(worker, &closed, &opened, window.centre - reach, window.last + 1)
            step.targets, step.signs = worker.targets + done, worker.signs + done
            step.target_count, done = window.targets_end - done, window.targets_end
            ahead = min(window.centre + reach + INPUTS_AHEAD, piece.word_count - 1)
            step.upcoming = worker.inputs[ahead]
            step.rate = first_rate + slope * index

            # The first word takes the centre's place, which makes the context contiguous.
            centre = worker.inputs[window.centre]
            worker.inputs[window.centre] = worker.inputs[window.first]
            context, size = worker.inputs + window.first + 1, window.last - window.first
            if self.is_cbow:
                self.kernels.gather(context, size, self.dim, worker.mean, copy)
                step.inputs, step.input_count = &worker.mean, 1
                worker.loss += self.kernels.step(&step)
                self.kernels.scatter(context, size, self.dim, worker.mean, copy)
            else:
                step.inputs, step.input_count = context, size
                worker.loss += self.kernels.step(&step)
            worker.inputs[window.centre] = centre
            worker.pairs += step.input_count * step.target_count
        if self.open_slots:
            self.slide(worker, &closed, &opened, opened, opened)

    cdef void slide(
        self, Worker *worker, int *closed, int *opened, int first, int stop
    ) noexcept nogil:
        """Moves the range of words that have a subword mean forward, to cover first..stop.

        A mean is trained as an input row while windows can reach it, and its change goes back to
        its subwords after that. Each is then visited twice a token, and not twice a pair.
        """
        cdef float *mean
        cdef int count
        while closed[0] < min(first, opened[0]):
            count, mean = self.find_parts(worker, closed[0]), worker.inputs[closed[0]]
            self.kernels.scatter(worker.parts, count, self.dim, mean, mean + self.stride)
            closed[0] += 1
        if opened[0] < first:
            closed[0] = opened[0] = first
        while opened[0] < stop:
            count, mean = self.find_parts(worker, opened[0]), worker.inputs[opened[0]]
            self.kernels.gather(worker.parts, count, self.dim, mean, mean + self.stride)
            opened[0] += 1
            if opened[0] + 4 < worker.piece.word_count:
                self.prefetch_parts(worker, opened[0])

    cdef void prefetch_parts(self, Worker *worker, int position) noexcept nogil:
        """Three stages, each a word further on: rows, the list of them, and where that starts."""
        cdef const uint32_t *words = worker.piece.words + position
        self.kernels.prefetch(worker.parts, self.find_parts(worker, position + 1), self.dim)
        prefetch(&self.parts[self.part_starts[words[3]]])
        prefetch(&self.parts[self.part_starts[words[3] + 1] - 1])
        prefetch(&self.part_starts[words[4]])

    cdef int find_parts(self, Worker *worker, int position) noexcept nogil:
        cdef int64_t word = worker.piece.words[position], stride = self.stride
        cdef int64_t index, first = self.part_starts[word]
        cdef int count = self.part_starts[word + 1] - first
        for index in range(count):
            worker.parts[index] = row_at(&worker.input_table, self.parts[first + index] * stride)
        return count
