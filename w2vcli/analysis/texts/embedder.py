"""Turns lines of raw text into vectors: the mean of their words' vectors, plain or weighted."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.texts._means import mean_rows
from w2vcli.analysis.texts.batches import Batch, text_batches
from w2vcli.analysis.texts.phrases import PhraseFinder
from w2vcli.analysis.texts.tokens import (
    NO_WORD,
    TOKENS_REMEMBERED,
    UNKNOWN,
    TokenCodes,
    spellings_of_parts,
    without_punctuation,
    without_sentence_marks,
)
from w2vcli.corpus.text import INNER_SPACE, SourceText
from w2vcli.corpus.tokens import LINE_END, TextOptions, TokenBlock, tokenize_block
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.queries import Lookup, UnknownWordError
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import Floats, Indices, in_threads, unit
from w2vcli.words import encode, quote, unpack_words
from w2vcli.words.index import WordIndex

Weighting = Literal["mean", "sif"]

SIF_SMOOTHING = 0.001  # Arora, Liang and Ma 2017
_VALUES_AT_ONCE = 1 << 22
_LEFT_OUT_NAMED = 10
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


class Embedded(NamedTuple):
    batch: Batch
    matrix: Floats  # a row for each text, of zeros if it has no known word
    known: Indices  # how many of each text's words and phrases have a vector
    words: int
    unknown_words: int
    left_out: list[str]  # the first few of those


class _Parts(NamedTuple):
    """An unknown token, cut at its punctuation."""

    rows: list[int]
    unknown: list[str]


class _TokenVectors(NamedTuple):
    matrix: Floats  # weighted
    sizes: Indices  # how many words each row is the sum of
    places: Indices  # each token's row of `matrix`, or -1
    unknown: Indices  # the tokens that are left out, wholly or in part


def sif_weights(counts: NDArray[np.number], smoothing: float = SIF_SMOOTHING) -> Floats:
    """A word whose share of the text is `smoothing` gets a half, and a rare one nearly 1."""
    return np.asarray(smoothing / (smoothing + counts / counts.sum()), np.float32)


class Embedder:
    """Reads text as `lowercase` and `tokenize` say or, failing those, as the model's was read."""

    def __init__(
        self,
        lookup: Lookup,
        weighting: Weighting = "mean",
        lowercase: bool = False,
        tokenize: str | None = None,
    ) -> None:
        if weighting not in ("mean", "sif"):
            raise UsageError(f"{option('weighting')} must be mean or sif, not {weighting}")
        if weighting == "sif" and is_sorted_by_word(lookup.vectors):
            raise W2VError(
                f"{option('weighting', 'sif')} must know which words are frequent, but the vectors "
                "are sorted by word and have no counts; leave it out, or use the unsorted file"
            )
        self.lookup = lookup
        self.texts = self.words = self.unknown_words = 0
        record = lookup.vectors.record or Record()
        self.weighting = weighting
        self._reading = TextOptions(lowercase or record.lowercase, tokenize or record.tokenize)
        self._are_ids = record.events
        self._trims = tokenize is None and not self._are_ids
        self._splits = tokenize != "whitespace" and not self._are_ids
        # A model with subwords has a vector for `c++` itself, and need not make do with `c`.
        self._trim = without_sentence_marks if lookup.vectors.subwords else without_punctuation
        self._rows = TokenCodes(self._row)
        self._parts = lru_cache(TOKENS_REMEMBERED)(self._find_parts)
        self._left_out: list[str] = []
        self._building = threading.Lock()

    def embed(self, batches: Iterable[Batch]) -> Iterator[Embedded]:
        """Works on several batches at once, so it reads a few ahead."""
        most = max(1, _VALUES_AT_ONCE // self.lookup.vectors.dim)
        parts = (part for batch in batches for part in batch.split(most))
        for embedded in in_threads(self._embed, parts):
            self.texts += len(embedded.matrix)
            self.words += embedded.words
            self.unknown_words += embedded.unknown_words
            named = dict.fromkeys(self._left_out + embedded.left_out)
            self._left_out = list(named)[: _LEFT_OUT_NAMED + 1]
            yield embedded

    def matrix(self, texts: Iterable[str]) -> tuple[Floats, Indices]:
        """A row for each text, and how many of its words are known."""
        matrices = [np.empty((0, self.lookup.vectors.dim), np.float32)]
        known = [np.empty(0, np.int64)]
        for embedded in self.embed(text_batches(texts)):
            matrices.append(embedded.matrix)
            known.append(embedded.known)
        return np.concatenate(matrices), np.concatenate(known)

    def cosines(self, texts: Sequence[str]) -> tuple[Floats, Indices]:
        """The cosine of each two texts in turn, and how many words of each are known."""
        matrix, known = self.matrix(texts)
        units = unit(matrix) if len(matrix) else matrix
        return np.vecdot(units[::2], units[1::2]).clip(-1, 1), known.reshape(-1, 2)

    def no_known_word(self, text: str) -> UnknownWordError:
        words = text.split()
        if len(words) == 1:
            return self.lookup.unknown_word(words[0])
        return UnknownWordError(
            f"no word of {quote(text)} is in the vocabulary" if words else "the text is empty"
        )

    def coverage(self) -> str:
        known = self.words - self.unknown_words
        share = math.floor(1000 * known / max(self.words, 1)) / 1000  # 100% must mean all
        texts = "1 text" if self.texts == 1 else f"{self.texts:,} texts"
        summary = f"{known:,} of {self.words:,} words ({share:.1%}) in {texts} have a vector"
        names = ", ".join(map(quote, self._left_out[:_LEFT_OUT_NAMED]))
        more = " and others" if len(self._left_out) > _LEFT_OUT_NAMED else ""
        return f"{summary}, but not {names}{more}" if names else summary

    def word_rows(self, batch: Batch) -> tuple[Indices, int]:
        """The row of each known word or phrase, with -1 after each text; and how many are not."""
        block, tokens, ids, rows = self._tokenize(batch)
        terms = np.append(rows, -1)[ids]
        if finder := self._phrases():
            matches = finder.find(ids, tokens.packed)
            terms[matches.places()] = NO_WORD
            terms[matches.starts] = matches.rows
        is_end = block.ids == LINE_END
        return terms[is_end | (terms >= 0)], int(np.count_nonzero(~is_end & (terms == UNKNOWN)))

    def _tokenize(self, batch: Batch) -> tuple[TokenBlock, WordIndex, Indices, Indices]:
        """The block, its distinct tokens, each token's place among those, and the row of each.

        A line end's place is one past the last.
        """
        lines = batch.lines
        if self._trims and not lines.isascii() and not self._has_no_break_spaces:
            lines = lines.replace(_NO_BREAK_SPACE, b" ")
        if self._are_ids and self.lookup.finder.has_spaces:
            lines = b"".join(map(self._with_whole_ids, batch.texts()))
        block, _ = tokenize_block(self._reading, [SourceText(lines, batch.source)])
        tokens = WordIndex(block.packed)
        ids = np.minimum(block.ids, len(tokens), dtype=np.int64)
        rows = self.lookup.vectors.index.find_all(tokens.packed)
        inexact = np.flatnonzero(rows < 0)
        rows[inexact] = self._rows.of(tokens.pack(inexact))
        return block, tokens, ids, rows

    def _embed(self, batch: Batch) -> Embedded:
        block, tokens, ids, rows = self._tokenize(batch)
        ends = np.flatnonzero(block.ids == LINE_END)
        found = self._token_vectors(rows, tokens)
        matrix = found.matrix
        terms = np.append(found.places, -1)[ids]  # for each token and line end: a row, or -1
        misses = np.zeros(len(tokens), np.int64)  # how often each token goes without a vector
        misses[found.unknown] = block.counts[found.unknown]
        if len(ids) > 2 and (finder := self._phrases()):
            matches = finder.find(ids, tokens.packed)
            joined = matches.places()
            np.subtract.at(misses, ids[joined], 1)
            terms[joined] = -1
            phrases, which = np.unique(matches.rows, return_inverse=True)
            terms[matches.starts] = len(matrix) + which
            matrix = np.concatenate([matrix, self._weighted_rows(phrases)])
        sizes = np.append(found.sizes, np.ones(len(matrix) - len(found.sizes), np.int64))
        means, known = mean_rows(matrix, sizes, terms, ends)
        missed = np.flatnonzero(misses > 0)
        named = unpack_words(tokens.pack(missed[: _LEFT_OUT_NAMED + 1]))
        left_out = [word for token in named for word in self._parts(token).unknown]
        words = block.counts[rows != NO_WORD].sum()
        return Embedded(batch, means, known, int(words), int(misses[missed].sum()), left_out)

    def _with_whole_ids(self, line: str) -> bytes:
        """Protects the spaces of an event log's ids, which tabs part or which fill the line."""
        fields = []
        for field in line.removesuffix("\r").split("\t"):
            if self._row(field) == UNKNOWN:
                field = field.strip(" ")
            is_whole = "\t" in line or self._row(field) != UNKNOWN
            fields.append(encode(field).replace(b" ", INNER_SPACE) if is_whole else encode(field))
        return b" ".join(fields) + b"\n"

    def _row(self, token: str) -> int:
        find, ignore_case = self.lookup.finder.find, self.lookup.ignore_case
        if (row := find(token, ignore_case)) is not None:
            return row
        if not self._trims or token.isalnum():
            return UNKNOWN
        if not without_punctuation(token):
            return NO_WORD
        return UNKNOWN if (row := find(self._trim(token), ignore_case)) is None else row

    def _find_parts(self, token: str) -> _Parts:
        """Of a part's spellings, the most frequent wins."""
        find, ignore_case = self.lookup.finder.find, self.lookup.ignore_case
        parts = _Parts([], [])
        for spellings in spellings_of_parts(token) if self._splits else []:
            rows = [row for one in spellings if (row := find(one, ignore_case)) is not None]
            if rows:
                parts.rows.append(min(rows))
            else:
                parts.unknown.append(spellings[0])
        return parts if parts.rows else _Parts([], [self._trim(token) if self._trims else token])

    def _token_vectors(self, rows: Indices, tokens: WordIndex) -> _TokenVectors:
        """A token without a row gets the vector of its subwords, or else the sum of its parts."""
        unseen = np.flatnonzero(rows == UNKNOWN)
        words = unpack_words(tokens.pack(unseen))
        if self.lookup.vectors.subwords:
            bare = map(self._trim, words) if self._trims else words
            built = self.lookup.matrix(list(map(self.lookup.finder.unseen_spelling, bare)))
            has_vector = is_whole = built.any(axis=1)
            built, sizes = built[has_vector], np.ones(has_vector.sum(), np.int64)
        else:
            parts = list(map(self._parts, words))
            has_vector = np.array([bool(one.rows) for one in parts], bool)
            is_whole = np.array([not one.unknown for one in parts], bool)
            sizes = np.array([len(one.rows) for one in parts if one.rows], np.int64)
            each = self._weighted_rows(np.array([r for one in parts for r in one.rows], np.int64))
            built = np.add.reduceat(each, np.cumsum(sizes) - sizes)
        exact = np.flatnonzero(rows >= 0)
        matrix = np.concatenate([self._weighted_rows(rows[exact]), built])
        places = np.full(len(rows), -1)
        places[np.append(exact, unseen[has_vector])] = np.arange(len(matrix))
        return _TokenVectors(
            matrix, np.append(np.ones_like(exact), sizes), places, unseen[~is_whole]
        )

    def _weighted_rows(self, rows: Indices) -> Floats:
        matrix = self.lookup.stored_rows(rows)
        if self.weighting == "sif":
            matrix *= self._sif_weights[rows, None]
        return matrix

    @cached_property
    def _sif_weights(self) -> Floats:
        vectors = self.lookup.vectors
        counts = vectors.counts
        # By Zipf's law, a word's frequency goes as one over its rank.
        sizes = (
            counts if counts is not None and counts.any() else 1 / np.arange(1, len(vectors) + 1)
        )
        return sif_weights(sizes)

    @cached_property
    def _has_no_break_spaces(self) -> bool:
        return _NO_BREAK_SPACE in self.lookup.vectors.index.packed

    def _phrases(self) -> PhraseFinder | None:
        with self._building:  # or each thread would build a finder of its own
            return self._phrase_finder

    @cached_property
    def _phrase_finder(self) -> PhraseFinder | None:
        underscores = not self._are_ids and b"_" in self.lookup.vectors.index.packed
        if not underscores and not self.lookup.finder.has_spaces:
            return None
        return PhraseFinder(self.lookup, self._trims, underscores)
