"""CBOW without races: the phases of _cbow.pyx over a batch of chunks, one after another.

1. By chunk: form the hidden vectors from the input table, which stands still, and draw negatives.
2. By shard of the vocabulary, dealt afresh for each batch: train the shard's centre words against
   the shard's negatives.
3. By chunk: turn the errors into each word's change.
4. By owner of input rows: add the changes.

No row has two writers in a phase, and nothing depends on which thread does which task. So the
result is the same for any number of threads.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.system._random cimport below
from w2vcli.training.kernels._chunks cimport Chunk, claim, scratch
from w2vcli.training.kernels._kernels cimport flush_denormals, restore_denormals
from w2vcli.training.word2vec._cbow cimport CbowLoop, Centre, Scratch, Span, groups_of
from w2vcli.training.word2vec._loop cimport Thread, ThreadState
from w2vcli.training.word2vec._windows cimport Piece


cdef extern from "progress.h" nogil:
    ctypedef struct W2VMonitor:
        pass
    void w2v_monitor_init(W2VMonitor *progress)
    void w2v_monitor_destroy(W2VMonitor *progress)
    void w2v_wait_for(W2VMonitor *progress, int64_t *done, int64_t tasks, int spins)
    void w2v_finish_task(W2VMonitor *progress, int64_t *done, int64_t phase_stop)

cdef enum:
    MOST_SHARDS = 64
    SPINS = 2000  # some tens of microseconds, about what it takes to wake a thread
    DONE = 8  # the place in `counter` of the tasks finished, a cache line after those claimed


cdef struct ByShard:
    # Shard s has `items[starts[s]:starts[s + 1]]`.
    uint32_t *items
    int[MOST_SHARDS + 1] starts


cdef struct Dealt:
    # What phase 1 leaves of a chunk, beside its span.
    Piece piece
    ByShard centres  # places in the span
    ByShard negatives  # words


cdef inline uint32_t shard_of(uint32_t word, uint64_t deal, int shards) noexcept nogil:
    return below((word + 1ULL) * (deal | 1) >> 32, shards)  # multiply-shift hashing


cdef void sort_by_shard(
    ByShard *result, const uint32_t *items, const uint32_t *words, int count, uint64_t deal,
    int shards,
) noexcept nogil:
    """An item is a place in `words`, or a word itself if that is NULL."""
    cdef int[MOST_SHARDS + 1] places
    cdef int index, shard
    for shard in range(shards + 1):
        places[shard] = 0
    for index in range(count):
        places[shard_of(words[items[index]] if words else items[index], deal, shards) + 1] += 1
    for shard in range(shards):
        places[shard + 1] += places[shard]
    result.starts = places
    for index in range(count):
        shard = shard_of(words[items[index]] if words else items[index], deal, shards)
        result.items[places[shard]] = items[index]
        places[shard] += 1


@cython.final
cdef class CbowBatches:
    cdef CbowLoop loop
    cdef int batch_chunks, shards, pieces, owners, spins
    cdef Span *spans
    cdef Dealt *dealt
    cdef list buffers
    cdef W2VMonitor progress

    def __cinit__(self):
        w2v_monitor_init(&self.progress)

    def __dealloc__(self):
        w2v_monitor_destroy(&self.progress)

    def __init__(
        self, CbowLoop loop, int batch_chunks, int shards, int pieces, int owners, may_spin
    ):
        """`loop` has no hot rows. Chunks of several `pieces` go through the phases that often."""
        loop.serve_batches(batch_chunks)
        self.loop, self.batch_chunks, self.shards = loop, batch_chunks, min(shards, MOST_SHARDS)
        self.pieces, self.spins = pieces, SPINS * may_spin
        self.owners = min(owners, batch_chunks)  # each goes through all of a batch's words
        self.buffers = owner = []
        self.spans = <Span *>scratch(owner, batch_chunks * sizeof(Span))
        self.dealt = <Dealt *>scratch(owner, batch_chunks * sizeof(Dealt))
        cdef size_t size = loop.sampler.piece_tokens * sizeof(uint32_t)
        cdef size_t groups = groups_of(loop.sampler.piece_tokens)
        cdef int index
        for index in range(batch_chunks):
            loop.sampler.allocate_words(&self.dealt[index].piece, owner)
            loop.allocate_span(&self.spans[index], owner)
            self.dealt[index].centres.items = <uint32_t *>scratch(owner, size)
            self.dealt[index].negatives.items = <uint32_t *>scratch(
                owner, groups * loop.sampler.negative * sizeof(uint32_t)
            )

    def buffer_bytes(self, threads):
        return sum(map(len, self.buffers)) + self.loop.buffer_bytes(threads)

    def run(self, const Chunk[::1] chunks, int64_t[::1] counter):
        """Does tasks claimed from `counter` until none is left. Returns (loss, pairs)."""
        cdef Thread thread = self.loop.start()
        cdef int64_t[5] phases = [0, self.batch_chunks, self.shards, self.batch_chunks, self.owners]
        cdef int phase, count
        for phase in range(4):
            phases[phase + 1] += phases[phase]  # now where each phase's tasks start in a batch's
        cdef int64_t ticket, turn, first, task, batch_ticket
        cdef unsigned long mode = flush_denormals()
        try:
            with nogil:
                while True:
                    ticket = claim(&counter[0])
                    turn, task = ticket // phases[4], ticket % phases[4]
                    first = turn // self.pieces * self.batch_chunks
                    if first >= chunks.shape[0]:
                        break
                    batch_ticket, phase = ticket - task, 0
                    while task >= phases[phase + 1]:
                        phase += 1
                    count = min(self.batch_chunks, chunks.shape[0] - first)
                    w2v_wait_for(
                        &self.progress, &counter[DONE], batch_ticket + phases[phase], self.spins
                    )
                    try:
                        self.do(
                            &thread.state, &chunks[first], count, turn % self.pieces,
                            phase, task - phases[phase],
                        )
                    finally:  # or the other threads would wait for ever after an error
                        w2v_finish_task(
                            &self.progress, &counter[DONE], batch_ticket + phases[phase + 1]
                        )
        finally:
            restore_denormals(mode)
        return self.loop.finish(thread)

    cdef int do(
        self, ThreadState *state, const Chunk *chunks, int count, int piece, int phase, int task
    ) except -1 nogil:
        cdef float rate = (chunks[0].first_rate + chunks[count - 1].last_rate) / 2
        if phase == 0 and task < count:
            self.deal_piece(state, chunks[task], piece, task, chunks[0].seed * (2 * piece + 1))
        elif phase == 1:
            self.train_shard(state, task, count, rate)
        elif phase == 2 and task < count:
            self.loop.form_changes(state, &self.spans[task])
        elif phase == 3:
            self.loop.add_changes(state, self.spans, count, rate, task, self.owners)
        return 0

    cdef int deal_piece(
        self, ThreadState *state, Chunk chunk, int64_t piece, int index, uint64_t deal
    ) except -1 nogil:
        cdef Dealt *dealt = &self.dealt[index]
        cdef Span *span = &self.spans[index]
        cdef uint64_t random = chunk.seed + piece
        cdef int64_t size = self.loop.sampler.piece_tokens
        cdef int64_t start = min(chunk.start + piece * size, chunk.stop)
        self.loop.sampler.read(&dealt.piece, start, min(start + size, chunk.stop), &random)
        self.loop.form_hidden(state, &dealt.piece, span, &random)
        sort_by_shard(
            &dealt.centres, <uint32_t *>span.centres, span.words, span.centre_count, deal,
            self.shards,
        )
        cdef int negatives = groups_of(span.centre_count) * self.loop.sampler.negative
        self.loop.sampler.draw_noise(state.piece.noise, negatives, &random)
        sort_by_shard(&dealt.negatives, state.piece.noise, NULL, negatives, deal, self.shards)
        return 0

    cdef void train_shard(
        self, ThreadState *state, int shard, int count, float rate
    ) noexcept nogil:
        """Trains the shard's centres from every chunk, as many at a time as the scratch holds."""
        cdef Centre *centres = (<Scratch *>state.own).centres
        cdef const ByShard *own
        cdef const Span *span
        cdef int chunk, index, first_chunk = 0, size = 0
        cdef int64_t place
        for chunk in range(count):
            own, span = &self.dealt[chunk].centres, &self.spans[chunk]
            if size + own.starts[shard + 1] - own.starts[shard] > self.loop.sampler.piece_tokens:
                self.train_centres(state, size, shard, first_chunk, count, rate)
                first_chunk, size = chunk, 0
            for index in range(own.starts[shard], own.starts[shard + 1]):
                place = own.items[index]
                centres[size] = Centre(span.hidden + place * self.loop.row_bytes, span.words[place])
                size += 1
        self.train_centres(state, size, shard, first_chunk, count, rate)

    cdef void train_centres(
        self, ThreadState *state, int size, int shard, int first_chunk, int count, float rate
    ) noexcept nogil:
        """Takes the shard's negatives from `first_chunk` on, and again if they are too few."""
        cdef int needed = groups_of(size) * self.loop.sampler.negative
        cdef uint32_t *noise = state.piece.noise
        cdef const ByShard *own
        cdef int chunk, index, found = 0
        for chunk in range(first_chunk, first_chunk + count):
            own = &self.dealt[chunk % count].negatives
            for index in range(own.starts[shard], own.starts[shard + 1]):
                if found < needed:
                    noise[found] = own.items[index]
                    found += 1
        for index in range(found, needed):
            if found:
                noise[index] = noise[index - found]
            else:  # the shard's only known words
                noise[index] = (<Scratch *>state.own).centres[index % size].word
        self.loop.train_targets(state, size, rate)
