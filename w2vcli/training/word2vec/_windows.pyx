"""Turns a stretch of the corpus into training examples: subsampling, windows and targets."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.corpus._tokens cimport STARTS_SENTENCE
from w2vcli.system._files cimport read_exactly
from w2vcli.system._random cimport below, next_random
from w2vcli.training.kernels._chunks cimport scratch
from w2vcli.training.kernels._kernels cimport W2V_GROUP, W2V_OVERRUN

import numpy as np

from w2vcli.training.schedule import CHUNK_TOKENS

NOISE_USES = 4  # windows that one draw of negatives serves, at most
cdef enum:
    REUSE_DISTANCE = 100  # windows between two of them, at least


@cython.final
cdef class WindowSampler:
    def __init__(
        self, corpus, int window, keep, int negative, noise, huffman, piece_tokens=CHUNK_TOKENS,
    ):
        """`noise` is None without negative sampling, and `huffman` without hierarchical softmax."""
        self.corpus_file, self.corpus_tokens = corpus.file.fileno(), len(corpus)
        self.window, self.negative, self.noise = window, negative, noise
        # Most words are rare and always kept. They share the last entry, which keeps this in cache.
        self.keep = keep[: np.flatnonzero(keep != keep[len(keep) - 1]).max(initial=-1) + 2]
        self.path_starts, self.paths = huffman or (None, None)
        self.spacing = 2 if negative and huffman else 1
        self.piece_tokens = piece_tokens
        self.reuse = NOISE_USES
        # Windows reach into the next piece, even if subsampling drops 15 tokens in 16 there.
        self.margin = 16 * window
        self.most_words = self.piece_tokens + 2 * self.margin
        self.longest_path = np.diff(huffman[0]).max() if huffman else 0
        self.most_targets = self.piece_tokens * (1 + negative + self.longest_path)

    cdef list allocate(self, Piece *piece):
        """Gives `piece` its buffers, which live as long as the result."""
        owner = []
        self.allocate_words(piece, owner)
        piece.windows = <Window *>scratch(owner, self.piece_tokens * sizeof(Window))
        cdef size_t targets = self.most_targets + W2V_OVERRUN
        piece.targets = <uint32_t *>scratch(owner, targets * sizeof(uint32_t))
        piece.noise = <uint32_t *>scratch(owner, self.most_targets * sizeof(uint32_t))
        return owner

    cdef int allocate_words(self, Piece *piece, list owner) except -1:
        """Only the buffers that `read` fills."""
        cdef size_t tokens = self.most_words + 1
        piece.tokens = <uint32_t *>scratch(owner, tokens * sizeof(uint32_t))
        piece.words = <uint32_t *>scratch(owner, tokens * sizeof(uint32_t))
        piece.sentences = <int *>scratch(owner, tokens * sizeof(int))
        return 0

    cdef int read(
        self, Piece *piece, int64_t start, int64_t stop, uint64_t *random
    ) except -1 nogil:
        """Fills `piece` with the words of tokens start..stop, at most piece_tokens, and margins."""
        cdef int before = min(self.margin, start), own = stop - start
        cdef int after = min(self.margin, self.corpus_tokens - stop)
        read_exactly(
            self.corpus_file, piece.tokens, 4 * (before + own + after), 4 * (start - before)
        )
        piece.word_count = piece.sentences[0] = 0
        self.subsample(piece, 0, before, random)
        piece.first_own = piece.word_count
        self.subsample(piece, before, before + own, random)
        piece.stop_own = piece.word_count
        self.subsample(piece, before + own, before + own + after, random)
        return 0

    cdef void subsample(self, Piece *piece, int first, int last, uint64_t *random) noexcept nogil:
        """Appends the tokens that stay. The place after them holds the current sentence."""
        cdef const uint32_t *keep = &self.keep[0]
        cdef uint64_t state = random[0]
        cdef int index, count = piece.word_count, sentence = piece.sentences[count]
        cdef uint32_t word, rare = self.keep.shape[0] - 1
        cdef Piece own = piece[0]  # or each store would make the compiler load the pointers again
        for index in range(first, last):
            word = own.tokens[index] & ~STARTS_SENTENCE
            sentence += own.tokens[index] != word
            own.words[count], own.sentences[count] = word, sentence
            count += <uint32_t>next_random(&state) <= keep[min(word, rare)]  # no branch
        piece.word_count, piece.sentences[count], random[0] = count, sentence, state

    cdef void choose_windows(self, Piece *piece, uint64_t *random) noexcept nogil:
        """Skip-gram's windows, and their targets."""
        cdef int centre, count = 0, sentence_first = 0, sentence_last = -1
        cdef Window window
        # From a random start the radius takes each value in turn, which the processor can predict.
        cdef int radius = 1 + below(next_random(random), self.window)
        for centre in range(piece.first_own, piece.stop_own):
            while sentence_last < centre:
                sentence_first = sentence_last = sentence_last + 1
                while (
                    sentence_last + 1 < piece.word_count
                    and piece.sentences[sentence_last + 1] == piece.sentences[sentence_first]
                ):
                    sentence_last += 1
            radius = radius + 1 if radius < self.window else 1
            window.first = max(centre - radius, sentence_first)
            window.centre = centre
            window.last = min(centre + radius, sentence_last)
            window.targets_end = 0
            piece.windows[count] = window
            count += window.first < window.last
        piece.window_count = count
        self.choose_targets(piece, random)

    cdef void draw_noise(self, uint32_t *words, int count, uint64_t *random) noexcept nogil:
        cdef int index, run
        cdef const NoiseColumn *columns = &self.noise[0] if count else NULL
        cdef const NoiseColumn *column
        cdef uint64_t state = random[0], bits, scaled, size = self.noise.shape[0] if count else 0
        for index in range(count):
            bits = next_random(&state)
            scaled = (bits >> 32) * size  # the column, and below it a new fraction
            column = columns + (scaled >> 32)
            run = <uint32_t>scaled >= column.threshold
            words[index] = column.start[run] + below(bits, column.size[run])
        random[0] = state

    cdef void choose_targets(self, Piece *piece, uint64_t *random) noexcept nogil:
        """The centre word and its negatives, then the nodes of its Huffman path.

        Negatives are drawn for the piece's first windows. The later windows go through them again,
        each far from the last to use them. Each window's negatives still follow the noise
        distribution, and most are already in this core's cache.
        """
        cdef int drawn = max((piece.window_count + self.reuse - 1) // self.reuse, REUSE_DISTANCE)
        cdef int noise_count = self.negative * min(drawn, piece.window_count)
        self.draw_noise(piece.noise, noise_count, random)
        cdef uint32_t *targets = piece.targets
        cdef uint32_t word, noise, spacing = self.spacing
        cdef int64_t index, negative = self.negative, count = 0, place = 0
        cdef int64_t at
        for index in range(piece.window_count):
            word = piece.words[piece.windows[index].centre]
            if negative:
                targets[count] = 2 * spacing * word + 1
                count += 1
                for at in range(place, place + negative):
                    noise = piece.noise[at]
                    if noise != word:
                        targets[count] = 2 * spacing * noise
                        count += 1
                place = place + negative if place + negative < noise_count else 0
            if self.longest_path:
                count = self.append_path(targets, count, word)
            piece.windows[index].targets_end = count
        piece.target_count = count

    cdef void choose_group_targets(
        self, Piece *piece, const uint32_t *centres, int count, int *path_ends
    ) noexcept nogil:
        """CBOW's targets. For each group: the centre words' paths, the negatives, and the words."""
        cdef uint32_t *targets = piece.targets
        cdef const uint32_t *noise = piece.noise
        cdef uint32_t spacing = self.spacing
        cdef int64_t index, start, stop, negative = self.negative, size = 0, first = 0
        cdef bint has_paths = self.longest_path
        while first < count:
            start, stop = size, min(first + W2V_GROUP, count)
            if has_paths:
                for index in range(first, stop):
                    size = self.append_path(targets, size, centres[index])
                    path_ends[index] = size - start
            if negative:
                for index in range(negative):
                    targets[size + index] = 2 * spacing * noise[index]
                size += negative
                noise += negative
                for index in range(first, stop):
                    targets[size] = 2 * spacing * centres[index] + 1
                    size += 1
            first = stop
        piece.target_count = size

    cdef int64_t append_path(self, uint32_t *targets, int64_t count, uint32_t word) noexcept nogil:
        cdef uint32_t step, spacing = self.spacing
        cdef int64_t at
        for at in range(self.path_starts[word], self.path_starts[word + 1]):
            step = self.paths[at]
            targets[count] = 2 * (spacing * (step >> 1) + spacing - 1) + (step & 1)
            count += 1
        return count

    def examples(self, int64_t start, int64_t stop, uint64_t seed):
        """Each window as (context words, centre word, target rows, labels), for skip-gram."""
        cdef Piece piece
        cdef Window window
        cdef int64_t first, index, place, done
        _owner = self.allocate(&piece)
        found = []
        for first in range(start, stop, self.piece_tokens):
            self.read(&piece, first, min(first + self.piece_tokens, stop), &seed)
            self.choose_windows(&piece, &seed)
            done = 0
            for index in range(piece.window_count):
                window = piece.windows[index]
                words = [piece.words[place] for place in range(window.first, window.last + 1)]
                place = window.centre - window.first
                centre, words[place] = words[place], words[0]  # the order of skip-gram's step
                targets = [piece.targets[place] for place in range(done, window.targets_end)]
                rows, labels = [t >> 1 for t in targets], [t & 1 for t in targets]
                found.append((words[1:], centre, rows, labels))
                done = window.targets_end
        return found
