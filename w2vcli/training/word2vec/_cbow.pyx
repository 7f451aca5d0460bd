"""CBOW's loop. A piece of the corpus is trained in three phases:

1. Running sums of the input rows give each word's hidden vector, at a cost that does not depend on
   the window.
2. The hidden vectors are trained against their targets, and each is replaced by its error.
3. Running sums of the errors give each word's change, which its input row gets once.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.system._random cimport below, next_random
from w2vcli.training.kernels._chunks cimport scratch
from w2vcli.training.kernels._kernels cimport W2V_GROUP, W2VHidden, W2VRow, W2VWindowSums
from w2vcli.training.word2vec._distinct cimport DistinctWords, InputRows
from w2vcli.training.word2vec._loop cimport (
    TableView,
    Thread,
    ThreadState,
    Word2VecLoop,
    look_up_pages,
    row_at,
)
from w2vcli.training.word2vec._repeats cimport (
    allocate_repeats,
    count_changes,
    repeat_share,
    reset_repeats,
)
from w2vcli.training.word2vec._windows cimport Piece

import math

import numpy as np

USUAL_NEGATIVES = 5

cdef enum:
    ERROR_PAIRS = 16  # of a span, on which its curvature is measured


def score_shift(negative):
    """What CBOW takes from the score of a word and of its negatives, before the sigmoid.

    Each doubling of the negatives lowers every pair's best score by log 2. Rows that had to learn
    that would all grow long in one direction, and drown what tells them apart. So it is given, as
    in noise-contrastive estimation, and the rows learn the scores of the usual number.
    """
    return math.log(max(negative / USUAL_NEGATIVES, 1))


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
    def __init__(self, *shared, context, decays):
        """`shared` is as for `Word2VecLoop`."""
        super().__init__(*shared)
        self.most_words = min(
            self.sampler.piece_tokens + 2 * self.sampler.window, self.sampler.corpus_tokens
        )
        if self.most_parts:
            self.input_rows = InputRows(self, decays, self.most_words)
        self.decays = decays
        sizes = np.arange(2 * self.sampler.window + 1).clip(1)
        self.window_gains, self.window_returns = context.by_size(sizes).astype(np.float32)
        self.neighbour_gain = context.neighbour_gain
        self.neighbour_return = context.neighbour_return
        self.varies_radius = context.varies_radius
        self.shift = score_shift(self.sampler.negative)

    def serve_batches(self, spans):
        """Leaves the phases to `CbowBatches`, which brings so many spans' changes at once."""
        self.batch_spans = spans
        self.input_rows = InputRows(self, self.decays, self.most_words)

    cdef void *allocate(self, list owner) except NULL:
        cdef Scratch *own = <Scratch *>scratch(owner, sizeof(Scratch))
        cdef size_t words = self.most_words, windows = self.sampler.piece_tokens
        if not self.batch_spans:
            self.allocate_span(&own.span, owner)
        if self.input_rows is not None:
            self.input_rows.allocate_visit(&own.visit, owner)
        own.inputs = <W2VRow **>scratch(owner, words * sizeof(W2VRow *))
        own.outputs = <W2VRow **>scratch(owner, words * sizeof(W2VRow *))
        own.window_gains = <float *>scratch(owner, words * sizeof(float))
        own.neighbour_gains = <float *>scratch(owner, words * sizeof(float))
        own.keeps = <float *>scratch(owner, words * sizeof(float))
        own.centres = <Centre *>scratch(owner, windows * sizeof(Centre))
        own.hidden = <W2VRow **>scratch(owner, (windows + 2 * W2V_GROUP) * sizeof(W2VRow *))
        own.words = <uint32_t *>scratch(owner, windows * sizeof(uint32_t))
        own.decays = <float *>scratch(owner, windows * sizeof(float))
        own.path_ends = <int *>scratch(owner, windows * sizeof(int))
        own.spares = <W2VRow **>scratch(owner, W2V_GROUP * sizeof(W2VRow *))
        cdef W2VRow *spares = <W2VRow *>scratch(owner, W2V_GROUP * self.row_bytes)
        cdef int index
        for index in range(W2V_GROUP):
            own.spares[index] = spares + index * self.row_bytes
        cdef size_t nodes = W2V_GROUP * self.sampler.longest_path + 16
        own.sums = <float *>scratch(owner, nodes * 16 * sizeof(float))
        allocate_repeats(&own.repeats, max(self.batch_spans, 1), self.most_parts, owner)
        return own

    cdef int allocate_span(self, Span *span, list owner) except -1:
        cdef size_t size = <size_t>self.most_words * self.row_bytes
        span.hidden = <W2VRow *>scratch(owner, size)
        span.sentence_stops = <int *>scratch(owner, self.most_words * sizeof(int))
        span.sizes = <int *>scratch(owner, self.most_words * sizeof(int))
        span.centres = <int *>scratch(owner, self.sampler.piece_tokens * sizeof(int))
        if self.input_rows is not None:
            self.input_rows.allocate_words(&span.distinct, owner)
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
            own.centres[index] = Centre(span.hidden + place * self.row_bytes, span.words[place])
        cdef int groups = groups_of(span.centre_count)
        self.sampler.draw_noise(state.piece.noise, groups * self.sampler.negative, random)
        self.train_targets(state, span.centre_count, rate)

        if self.most_parts:
            self.form_changes(state, span)
            self.add_changes(state, span, 1, rate, 0, 1)
        else:
            self.train_inputs(state, span, rate)

    def last_draws(self, Thread thread):
        """For tests, of the thread's last piece: (words, sentences, own places, radius, noise)."""
        cdef Piece piece = thread.state.piece
        cdef int groups = groups_of(piece.window_count)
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
        span.count, span.radius = count, radius

        # Copies, or each store would make the compiler load them again.
        cdef Scratch sums = own[0]
        cdef Span filled = span[0]
        cdef const float *window_gains = &self.window_gains[0]
        cdef float gain = self.neighbour_gain
        cdef int64_t place, size, start = 0, stop = 0, centres = 0, row_bytes = self.row_bytes
        cdef int64_t first_own = piece.first_own - offset, stop_own = piece.stop_own - offset
        for place in range(count):
            if place == stop:
                start = stop
                while stop < count and sentences[stop] == sentences[start]:
                    stop += 1
            size = min(place + radius, stop - 1) - max(place - radius, start)
            filled.sentence_stops[place], filled.sizes[place] = stop, size
            sums.outputs[place] = filled.hidden + place * row_bytes
            if size and first_own <= place < stop_own:
                sums.window_gains[place], sums.neighbour_gains[place] = window_gains[size], gain
                filled.centres[centres] = place
                centres += 1
            else:
                sums.window_gains[place] = sums.neighbour_gains[place] = 0
        span.centre_count = centres
        self.find_inputs(state, span)
        self.sum_windows(state, span, is_backward=False)

    cdef void find_inputs(self, ThreadState *state, Span *span) noexcept nogil:
        cdef Scratch *own = <Scratch *>state.own
        cdef W2VRow **inputs = own.inputs
        cdef TableView table = state.input_table
        cdef int64_t place, row_bytes = self.row_bytes
        if self.input_rows is not None:
            self.input_rows.find(&own.visit, span.words, span.count, &span.distinct)
        if not self.most_parts:
            for place in range(span.count):
                inputs[place] = row_at(&table, span.words[place] * row_bytes)
            look_up_pages(inputs, span.count)
            return
        self.input_rows.gather(&own.visit, table, &span.distinct)
        for place in range(span.count):
            inputs[place] = span.distinct.vectors + span.distinct.which[place] * row_bytes

    cdef void train_targets(self, ThreadState *state, int count, float rate) noexcept nogil:
        """Trains the first `count` of the scratch's centres, against the piece's noise."""
        cdef Scratch own = (<Scratch *>state.own)[0]
        # The windows of a group share their negatives, so they are taken from far apart.
        cdef int groups = groups_of(count)
        cdef int group, index, size = 0
        for group in range(groups):
            index = group
            while index < count:
                own.hidden[size] = own.centres[index].hidden
                own.words[size] = own.centres[index].word
                size += 1
                index += groups
        cdef const float *decays = &self.decays[0]
        for index in range(count):
            own.decays[index] = rate * decays[own.words[index]]
        for index in range(count, count + 2 * W2V_GROUP):
            own.hidden[index] = state.zeros  # for the step to prefetch
        if self.batch_spans:  # these lie all over the batch
            look_up_pages(own.hidden, count)
        self.sampler.choose_group_targets(&state.piece, own.words, count, own.path_ends)
        self.find_targets(state)

        cdef int own_targets, first = 0, done = 0
        cdef W2VHidden step
        step.spares, step.sums, step.negatives = own.spares, own.sums, self.sampler.negative
        step.width, step.rate, step.shift = self.dim, rate, self.shift
        while first < count:
            step.hidden, step.path_ends = own.hidden + first, own.path_ends + first
            step.decays = own.decays + first
            step.count = min(W2V_GROUP, count - first)
            step.targets, step.labels = state.targets + done, state.piece.targets + done
            state.loss += self.kernels.step_hidden(&step)
            own_targets = step.path_ends[step.count - 1] + (step.count if step.negatives else 0)
            state.pairs += own_targets + step.count * step.negatives
            done += own_targets + step.negatives
            first += step.count

    cdef void train_inputs(self, ThreadState *state, const Span *span, float rate) noexcept nogil:
        """As `form_changes` and then `add_changes`, in one pass over the rows where they lie.

        It needs plain words, whose training would take a third longer the other way.
        """
        cdef Scratch *own = <Scratch *>state.own
        own.inputs, own.outputs = own.outputs, own.inputs  # from the errors, to the input rows
        reset_repeats(&own.repeats, self.measure_stiffness(span) / rate)
        cdef Scratch sums = own[0]
        cdef const uint32_t *words = span.words
        cdef const int *sizes = span.sizes
        cdef const float *decays = &self.decays[0]
        cdef const float *window_returns = &self.window_returns[0]
        cdef float neighbour_return = self.neighbour_return
        cdef float share
        cdef int64_t place, count = span.count
        for place in range(count):
            count_changes(sums.repeats, words[place], 1)
        for place in range(count):
            share = repeat_share(sums.repeats, words[place])
            sums.window_gains[place] = window_returns[sizes[place]] * share
            sums.neighbour_gains[place] = neighbour_return * share
            sums.keeps[place] = 1 - rate * decays[words[place]] * share
        self.sum_windows(state, span, is_backward=True)

    cdef void form_changes(self, ThreadState *state, Span *span) noexcept nogil:
        """Replaces the vector of each distinct word with its change."""
        cdef Scratch *own = <Scratch *>state.own
        cdef DistinctWords distinct = span.distinct
        cdef int64_t place, index, reached = 0
        span.stiffness = self.measure_stiffness(span)
        for place in range(span.count):
            index = distinct.which[place]
            own.inputs[place] = span.hidden + place * self.row_bytes
            own.outputs[place] = distinct.vectors + index * self.row_bytes
            own.window_gains[place] = self.window_returns[span.sizes[place]]
            own.neighbour_gains[place] = self.neighbour_return
            # The distinct words are in the order of their first places, which clear their vectors.
            own.keeps[place] = index < reached
            reached += index == reached
        self.sum_windows(state, span, is_backward=True)

    cdef float measure_stiffness(self, const Span *span) noexcept nogil:
        """The pull of one repeat of a row, times the rate.

        A span's rows all get their changes at once, and at worst all move the hidden vectors the
        same way. The loss's curvature in a direction is about the mean square of the errors along
        it. Products of errors from far apart then measure the stiffest direction.
        """
        cdef int64_t first, second, half = span.centre_count // 2, row_bytes = self.row_bytes
        cdef int index, size, pairs = min(half, ERROR_PAIRS)
        cdef double product, squares = 0, gains = 0
        for index in range(pairs):
            first = span.centres[index * half // pairs]
            second = span.centres[index * half // pairs + half]
            product = self.kernels.product(
                span.hidden + first * row_bytes, span.hidden + second * row_bytes, self.dim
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
        cdef Scratch *own = <Scratch *>state.own
        cdef float pull = 0
        cdef int index
        for index in range(count):
            pull += spans[index].stiffness / (rate * count)
        reset_repeats(&own.repeats, pull)
        for index in range(count):
            self.input_rows.count_repeats(own.repeats, &spans[index].distinct)
        for index in range(count):
            self.input_rows.add_changes(
                &own.visit, state.input_table, &spans[index].distinct, rate, own.repeats,
                owner, owners,
            )

    cdef void sum_windows(
        self, ThreadState *state, const Span *span, bint is_backward
    ) noexcept nogil:
        cdef Scratch *own = <Scratch *>state.own
        cdef W2VWindowSums sums = W2VWindowSums(
            own.inputs, own.outputs, span.sentence_stops, own.window_gains, own.neighbour_gains,
            own.keeps, state.zeros, span.count, span.radius, self.dim, is_backward,
        )
        self.kernels.window_sums(&sums)
