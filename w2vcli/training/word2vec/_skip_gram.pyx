"""Skip-gram's loop: each window's input rows against its centre word and negatives."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.training.kernels._chunks cimport scratch
from w2vcli.training.kernels._kernels cimport W2VPairs, W2VRow
from w2vcli.training.word2vec._loop cimport (
    TableView,
    ThreadState,
    Word2VecLoop,
    look_up_pages,
    row_at,
)
from w2vcli.training.word2vec._windows cimport Window

cdef enum:
    INPUTS_AHEAD = 6  # how far past the widest window the input row to prefetch is


cdef struct Inputs:
    W2VRow **rows  # (words) each word's input row
    W2VRow *means  # with subwords, a ring of (slots, 2) rows: words' means, and their copies
    int slots
    int opened, closed  # the words closed..opened have a mean


@cython.final
cdef class SkipGramLoop(Word2VecLoop):
    cdef void *allocate(self, list owner) except NULL:
        cdef Inputs *inputs = <Inputs *>scratch(owner, sizeof(Inputs))
        inputs.rows = <W2VRow **>scratch(owner, self.sampler.most_words * sizeof(W2VRow *))
        inputs.slots = 2 * self.sampler.window + 2 if self.most_parts else 0
        inputs.means = <W2VRow *>scratch(owner, <size_t>inputs.slots * 2 * self.row_bytes)
        return inputs

    cdef void train_piece(
        self, ThreadState *state, uint64_t *random, float first_rate, float last_rate
    ) noexcept nogil:
        self.sampler.choose_windows(&state.piece, random)
        if not state.piece.window_count:
            return
        self.find_targets(state)
        self.find_inputs(state)
        cdef Inputs *inputs = <Inputs *>state.own
        cdef W2VRow **rows = inputs.rows
        cdef float slope = (last_rate - first_rate) / state.piece.window_count
        cdef Window window
        cdef W2VRow *centre
        cdef int index, ahead, done = 0
        cdef W2VPairs step
        step.width = self.dim
        for index in range(state.piece.window_count):
            window = state.piece.windows[index]
            if inputs.slots:
                self.slide(state, window.centre - self.sampler.window, window.last + 1)
            step.targets, step.labels = state.targets + done, state.piece.targets + done
            step.target_count, done = window.targets_end - done, window.targets_end
            ahead = window.centre + self.sampler.window + INPUTS_AHEAD
            step.upcoming = rows[min(ahead, state.piece.word_count - 1)]
            step.rate = first_rate + slope * index

            # The first word takes the centre's place, which makes the context contiguous.
            centre = rows[window.centre]
            rows[window.centre] = rows[window.first]
            step.inputs = rows + window.first + 1
            step.input_count = window.last - window.first
            state.loss += self.kernels.step_pairs(&step)
            rows[window.centre] = centre
            state.pairs += step.input_count * step.target_count
        if inputs.slots:
            self.slide(state, inputs.opened, inputs.opened)

    cdef void find_inputs(self, ThreadState *state) noexcept nogil:
        # Copies, or each store would make the compiler load them again.
        cdef Inputs inputs = (<Inputs *>state.own)[0]
        cdef TableView table = state.input_table
        cdef const uint32_t *words = state.piece.words
        cdef int64_t index, row_bytes = self.row_bytes
        if inputs.slots:
            (<Inputs *>state.own).opened = (<Inputs *>state.own).closed = 0
            for index in range(state.piece.word_count):
                inputs.rows[index] = inputs.means + index % inputs.slots * 2 * row_bytes
        else:
            for index in range(state.piece.word_count):
                inputs.rows[index] = row_at(&table, words[index] * row_bytes)
            look_up_pages(inputs.rows, state.piece.word_count)

    cdef void slide(self, ThreadState *state, int first, int stop) noexcept nogil:
        """Moves the range of words that have a subword mean forward, to cover first..stop.

        A mean is trained as an input row while windows can reach it, and its change goes back to
        its subwords after that. Each is then visited twice a token, and not twice a pair.
        """
        cdef Inputs *inputs = <Inputs *>state.own
        cdef const uint32_t *words = state.piece.words
        cdef W2VRow *mean
        cdef float share
        cdef int part, count
        while inputs.closed < min(first, inputs.opened):
            count, mean = self.find_parts(state, words[inputs.closed]), inputs.rows[inputs.closed]
            share = self.word_shares[words[inputs.closed]]
            for part in range(count):
                state.part_shares[part] = share
            self.kernels.scatter(
                state.parts, state.parts, state.part_shares, 1, count, self.dim,
                mean, mean + self.row_bytes,
            )
            inputs.closed += 1
        if inputs.opened < first:
            inputs.closed = inputs.opened = first
        while inputs.opened < stop:
            count, mean = self.find_parts(state, words[inputs.opened]), inputs.rows[inputs.opened]
            self.kernels.gather(
                state.parts, state.parts, count, self.dim, mean, mean + self.row_bytes
            )
            inputs.opened += 1
            if inputs.opened + 4 < state.piece.word_count:
                self.prefetch_parts(state, words + inputs.opened)
