"""CBOW's loop. A piece of the corpus is trained in three phases:

1. Running sums of the input rows give each word's hidden vector, at a cost that does not depend on
   the window.
2. The hidden vectors are trained against their targets, and each is replaced by its error.
3. Running sums of the errors give each word's change, which its input row gets once.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from w2vcli.training.kernels._chunks cimport below, next_random, scratch
from w2vcli.training.kernels._curvature cimport dot
from w2vcli.training.kernels._kernels cimport W2VHidden, W2VWindowSums
from w2vcli.training.word2vec._loop cimport TableView, Thread, ThreadState, Word2VecLoop, row_at
from w2vcli.training.word2vec._windows cimport Piece

import numpy as np

cdef enum:
    CHANGES_AHEAD = 8  # how far on the row to prefetch is
    ERROR_PAIRS = 32  # of a span, on which its curvature is measured
    # The repeats of a chunk's rows are counted in this many slots, which rows then seldom share.
    WORD_SLOTS = 1 << 12
    SUBWORD_SLOTS = 1 << 15


cdef inline float repeat_share(float pull, float repeats) noexcept nogil:
    """The share of each change to a row that gets `repeats` at once, none having seen the others.

    This is the rule of merging.py, (1 - exp(-pull)) / pull, in a form that is quicker to work out.
    `pull` is that of one repeat.
    """
    return 1 / (1 + <float>0.5 * pull * max(repeats - 1, <float>0))


cdef inline bint is_owned(uint32_t row, int owner, int owners) noexcept nogil:
    return below(row * 2654435761U, owners) == <uint32_t>owner


cdef int reach(const Piece *piece, int centre, int side, int radius) noexcept nogil:
    """The place of the farthest word of a window, on side -1 or 1."""
    cdef int place = centre
    while (
        (place - centre) * side < radius
        and 0 <= place + side < piece.word_count
        and piece.sentences[place + side] == piece.sentences[centre]
    ):
        place += side
    return place


cdef class CbowLoop(Word2VecLoop):
    def __init__(self, *shared, context, group, batch):
        """`shared` is as for `Word2VecLoop`. `batch` is the chunks whose changes come at once."""
        super().__init__(*shared)
        self.group, self.slots = group, batch * (SUBWORD_SLOTS if self.most_parts else WORD_SLOTS)
        self.is_batched = batch > 1
        self.most_words = min(
            self.sampler.piece_tokens + 2 * self.sampler.window, self.sampler.corpus_tokens
        )
        sizes = np.arange(2 * self.sampler.window + 1).clip(1)
        self.window_gains, self.window_returns = context.by_size(sizes).astype(np.float32)
        self.neighbour_gain = context.neighbour_gain
        self.neighbour_return = context.neighbour_return
        self.varies_radius = context.varies_radius

    cdef void *allocate(self, list owner) except NULL:
        cdef Scratch *own = <Scratch *>scratch(owner, sizeof(Scratch))
        cdef size_t words = self.most_words, windows = self.sampler.piece_tokens
        cdef size_t row_bytes = self.stride * sizeof(float)
        if not self.is_batched:
            self.allocate_span(&own.span, owner, self.most_parts)
        own.inputs = <float **>scratch(owner, words * sizeof(float *))
        own.outputs = <float **>scratch(owner, words * sizeof(float *))
        own.window_gains = <float *>scratch(owner, words * sizeof(float))
        own.neighbour_gains = <float *>scratch(owner, words * sizeof(float))
        own.centres = <Centre *>scratch(owner, windows * sizeof(Centre))
        own.hidden = <float **>scratch(owner, (windows + 2 * self.group) * sizeof(float *))
        own.words = <uint32_t *>scratch(owner, windows * sizeof(uint32_t))
        own.own_ends = <int *>scratch(owner, windows * sizeof(int))
        own.copies = <float **>scratch(owner, self.group * sizeof(float *))
        cdef float *copies = <float *>scratch(owner, self.group * row_bytes)
        cdef int index
        for index in range(self.group):
            own.copies[index] = copies + index * self.stride
        cdef size_t own_targets = self.group * (1 + self.sampler.longest_path) + 16
        own.sums = <float *>scratch(owner, own_targets * 16 * sizeof(float))
        own.repeats = <float *>scratch(owner, self.slots * sizeof(float))
        return own

    cdef int allocate_span(self, Span *span, list owner, bint with_means) except -1:
        cdef size_t size = <size_t>self.most_words * self.stride * sizeof(float)
        span.hidden = <float *>scratch(owner, size)
        span.means = <float *>scratch(owner, size * with_means)
        span.sentence_stops = <int *>scratch(owner, self.most_words * sizeof(int))
        span.sizes = <int *>scratch(owner, self.most_words * sizeof(int))
        span.centres = <int *>scratch(owner, self.sampler.piece_tokens * sizeof(int))
        return 0

    cdef void train_piece(
        self, ThreadState *state, uint64_t *random, float first_rate, float last_rate
    ) noexcept nogil:
        cdef Scratch *own = <Scratch *>state.own
        cdef Span *span = &own.span
        cdef float rate = (first_rate + last_rate) / 2
        self.form_hidden(state, &state.piece, span, random)
        state.piece.window_count = span.centre_count

        cdef int64_t index, place
        for index in range(span.centre_count):
            place = span.centres[index]
            own.centres[index] = Centre(span.hidden + place * self.stride, span.words[place])
        cdef int groups = (span.centre_count + self.group - 1) // self.group
        self.sampler.draw_noise(state.piece.noise, groups * self.sampler.negative, random)
        self.train_targets(state, span.centre_count, rate)

        if self.most_parts:
            self.form_changes(state, span)
            self.add_changes(state, span, 1, rate, 0, 1)
        else:
            self.train_inputs(state, span, rate)

    def last_choices(self, Thread thread):
        """For tests, of the thread's last piece: (words, sentences, own places, radius, noise)."""
        cdef Piece piece = thread.state.piece
        cdef int groups = (piece.window_count + self.group - 1) // self.group
        return (
            [piece.words[place] for place in range(piece.word_count)],
            [piece.sentences[place] for place in range(piece.word_count)],
            range(piece.first_own, piece.stop_own),
            (<Scratch *>thread.state.own).span.radius,
            [piece.noise[index] for index in range(groups * self.sampler.negative)],
        )

    cdef void form_hidden(
        self, ThreadState *state, const Piece *piece, Span *span, uint64_t *random
    ) noexcept nogil:
        """Fills `span`. A word that is not one of its centres gets zeros, as its error."""
        cdef Scratch *own = <Scratch *>state.own
        cdef int radius = self.sampler.window
        if self.varies_radius:
            radius = 1 + below(next_random(random), radius)
        cdef int offset = piece.first_own, count = piece.stop_own - piece.first_own
        if count:
            offset = reach(piece, piece.first_own, -1, radius)
            count = reach(piece, piece.stop_own - 1, 1, radius) + 1 - offset
        cdef const int *sentences = piece.sentences + offset
        span.words = piece.words + offset
        span.count, span.radius, span.centre_count = count, radius, 0

        cdef int place, size, start = 0, stop = 0
        cdef bint is_centre
        for place in range(count):
            if place == stop:
                start = stop
                while stop < count and sentences[stop] == sentences[start]:
                    stop += 1
            span.sentence_stops[place] = stop
            size = min(place + radius, stop - 1) - max(place - radius, start)
            span.sizes[place] = size
            is_centre = size and piece.first_own <= place + offset < piece.stop_own
            own.window_gains[place] = self.window_gains[size] * is_centre
            own.neighbour_gains[place] = self.neighbour_gain * is_centre
            own.outputs[place] = span.hidden + <int64_t>place * self.stride
            if is_centre:
                span.centres[span.centre_count] = place
                span.centre_count += 1
        self.find_inputs(state, span)
        self.sum_windows(state, span, is_backward=False, adds=False)

    cdef void find_inputs(self, ThreadState *state, const Span *span) noexcept nogil:
        cdef float **inputs = (<Scratch *>state.own).inputs
        cdef TableView table = state.input_table
        cdef int64_t place, stride = self.stride
        cdef int parts
        if not self.most_parts:
            for place in range(span.count):
                inputs[place] = row_at(&table, span.words[place] * stride)
            return
        for place in range(span.count):
            inputs[place] = span.means + place * stride
            parts = self.find_parts(state, span.words[place])
            self.kernels.gather(state.parts, parts, self.dim, inputs[place], inputs[place])
            if place + 5 < span.count:
                self.prefetch_parts(state, span.words + place + 1)

    cdef void train_targets(self, ThreadState *state, int count, float rate) noexcept nogil:
        """Trains the first `count` of the scratch's centres, against the piece's noise."""
        cdef Scratch *own = <Scratch *>state.own
        # The windows of a group share their negatives, so they are taken from far apart.
        cdef int groups = (count + self.group - 1) // self.group
        cdef int group, index, size = 0
        for group in range(groups):
            index = group
            while index < count:
                own.hidden[size] = own.centres[index].hidden
                own.words[size] = own.centres[index].word
                size += 1
                index += groups
        for index in range(count, count + 2 * self.group):
            own.hidden[index] = state.zeros  # for the step to prefetch
        self.sampler.choose_group_targets(&state.piece, own.words, count, self.group, own.own_ends)
        self.find_targets(state)

        cdef int own_targets, first = 0, done = 0
        cdef W2VHidden step
        step.copies, step.sums, step.negatives = own.copies, own.sums, self.sampler.negative
        step.width, step.rate = self.dim, rate
        while first < count:
            step.hidden, step.own_ends = own.hidden + first, own.own_ends + first
            step.count = min(self.group, count - first)
            step.targets, step.signs = state.targets + done, state.signs + done
            state.loss += self.kernels.step_hidden(&step)
            own_targets = step.own_ends[step.count - 1]
            state.pairs += own_targets + step.count * step.negatives
            done += own_targets + step.negatives
            first += step.count

    cdef void train_inputs(self, ThreadState *state, const Span *span, float rate) noexcept nogil:
        """As `form_changes` and then `add_changes`, in one pass. It needs plain words."""
        cdef Scratch *own = <Scratch *>state.own
        cdef float share, pull = self.measure_stiffness(span) / rate
        cdef int place
        self.count_repeats(state, span, 1)
        for place in range(span.count):
            share = repeat_share(pull, own.repeats[span.words[place] & (self.slots - 1)])
            own.window_gains[place] = self.window_returns[span.sizes[place]] * share
            own.neighbour_gains[place] = self.neighbour_return * share
        own.inputs, own.outputs = own.outputs, own.inputs  # from the errors, to the input rows
        self.sum_windows(state, span, is_backward=True, adds=True)

    cdef void form_changes(self, ThreadState *state, Span *span) noexcept nogil:
        """Puts each word's change in `span.means`."""
        cdef Scratch *own = <Scratch *>state.own
        cdef int64_t place
        span.stiffness = self.measure_stiffness(span)
        for place in range(span.count):
            own.inputs[place] = span.hidden + place * self.stride
            own.outputs[place] = span.means + place * self.stride
            own.window_gains[place] = self.window_returns[span.sizes[place]]
            own.neighbour_gains[place] = self.neighbour_return
        self.sum_windows(state, span, is_backward=True, adds=False)

    cdef float measure_stiffness(self, const Span *span) noexcept nogil:
        """The pull of one repeat of a row, times the rate.

        A span's rows all get their changes at once, and at worst all move the hidden vectors the
        same way. The loss's curvature in a direction is about the mean square of the errors along
        it. Products of errors from far apart then measure the stiffest direction.
        """
        cdef int64_t first, second, half = span.centre_count // 2
        cdef int index, size, pairs = min(half, ERROR_PAIRS)
        cdef double product, squares = 0, gains = 0
        for index in range(pairs):
            first = span.centres[index * half // pairs]
            second = span.centres[index * half // pairs + half]
            product = dot(
                span.hidden + first * self.stride, span.hidden + second * self.stride, self.dim
            )
            squares += product * product
            size = span.sizes[first]
            gains += (self.window_gains[size] * size + self.neighbour_gain) * (
                self.window_returns[size] * size + self.neighbour_return
            )
        return gains / pairs * sqrt(squares / pairs) if pairs else 0

    cdef void add_changes(
        self, ThreadState *state, const Span *spans, int count, float rate, int owner, int owners
    ) noexcept nogil:
        """Adds the spans' changes to those input rows that fall to `owner`."""
        cdef float pull = 0
        cdef int index
        for index in range(count):
            pull += spans[index].stiffness / (rate * count)
        self.count_repeats(state, spans, count)
        for index in range(count):
            if self.most_parts:
                self.add_to_subwords(state, spans + index, pull, owner, owners)
            else:
                self.add_to_words(state, spans + index, pull, owner, owners)

    cdef void count_repeats(self, ThreadState *state, const Span *spans, int count) noexcept nogil:
        cdef float *repeats = (<Scratch *>state.own).repeats
        cdef uint32_t word, mask = self.slots - 1
        cdef int64_t index, place, part
        memset(repeats, 0, self.slots * sizeof(float))
        for index in range(count):
            for place in range(spans[index].count):
                word = spans[index].words[place]
                if not self.most_parts:
                    repeats[word & mask] += 1
                else:
                    for part in range(self.part_starts[word], self.part_starts[word + 1]):
                        repeats[self.parts[part] & mask] += self.word_shares[word]

    cdef void add_to_words(
        self, ThreadState *state, const Span *span, float pull, int owner, int owners
    ) noexcept nogil:
        cdef Scratch *own = <Scratch *>state.own
        cdef float **rows = own.outputs
        cdef float **changes = own.inputs
        cdef float *shares = own.window_gains
        cdef int64_t place, word, index, count = 0
        for place in range(span.count):  # with no branch, which would be mispredicted
            word = span.words[place]
            rows[count] = row_at(&state.input_table, word * self.stride)
            changes[count] = span.means + place * self.stride
            shares[count] = repeat_share(pull, own.repeats[word & (self.slots - 1)])
            count += is_owned(word, owner, owners)
        for index in range(count):
            if index + CHANGES_AHEAD < count:
                self.kernels.prefetch(rows + index + CHANGES_AHEAD, 1, self.dim)
                self.kernels.prefetch(changes + index + CHANGES_AHEAD, 1, self.dim)
            self.kernels.scatter(
                rows + index, shares + index, 1, self.dim, changes[index], state.zeros
            )

    cdef void add_to_subwords(
        self, ThreadState *state, const Span *span, float pull, int owner, int owners
    ) noexcept nogil:
        cdef const float *repeats = (<Scratch *>state.own).repeats
        cdef int64_t place, part, row, count
        cdef uint32_t word
        for place in range(span.count):
            if owners == 1 and place + 4 < span.count:
                self.prefetch_parts(state, span.words + place)
            word, count = span.words[place], 0
            for part in range(self.part_starts[word], self.part_starts[word + 1]):
                row = self.parts[part]
                state.parts[count] = row_at(&state.input_table, row * self.stride)
                state.part_shares[count] = self.word_shares[word] * repeat_share(
                    pull, repeats[row & (self.slots - 1)]
                )
                count += is_owned(row, owner, owners)
            self.kernels.scatter(
                state.parts, state.part_shares, count, self.dim,
                span.means + place * self.stride, state.zeros,
            )

    cdef void sum_windows(
        self, ThreadState *state, const Span *span, bint is_backward, bint adds
    ) noexcept nogil:
        cdef Scratch *own = <Scratch *>state.own
        cdef W2VWindowSums sums = W2VWindowSums(
            own.inputs, own.outputs, span.sentence_stops, own.window_gains, own.neighbour_gains,
            state.zeros, span.count, span.radius, self.dim, is_backward, adds,
        )
        self.kernels.window_sums(&sums)
