"""Turns lines of raw text into vectors: the mean of their words' vectors, plain or weighted."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from w2vcli.analysis.texts._means import mean_rows
from w2vcli.analysis.texts.batches import Batch, text_batches
from w2vcli.analysis.texts.phrases import PhraseFinder
from w2vcli.analysis.texts.tokens import NO_WORD, UNKNOWN, TokenCodes, without_punctuation
from w2vcli.corpus.text import INNER_SPACE, SourceText
from w2vcli.corpus.tokens import LINE_END, TextOptions, tokenize_block
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.queries import Lookup, UnknownWordError
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import Floats, Indices, in_threads, unit
from w2vcli.vectors.word_index import WordIndex
from w2vcli.words import encode, quote, unpack_words

Weighting = Literal["mean", "sif"]

SIF_SMOOTHING = 0.001  # Arora, Liang and Ma 2017
_VALUES_AT_ONCE = 1 << 22
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


class Embedded(NamedTuple):
    batch: Batch
    matrix: Floats  # a row for each text, of zeros if it has no known word
    known: Indices  # how many of each text's words and phrases have a vector
    words: int
    unknown_words: int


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
        self._rows = TokenCodes(self._row)

    def embed(self, batches: Iterable[Batch]) -> Iterator[Embedded]:
        """Works on several batches at once, so it reads a few ahead."""
        most = max(1, _VALUES_AT_ONCE // self.lookup.vectors.dim)
        parts = (part for batch in batches for part in batch.split(most))
        for embedded in in_threads(self._embed, parts):
            self.texts += len(embedded.matrix)
            self.words += embedded.words
            self.unknown_words += embedded.unknown_words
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
        return f"{known:,} of {self.words:,} words ({share:.1%}) in {texts} have a vector"

    def _embed(self, batch: Batch) -> Embedded:
        lines = batch.lines
        if self._trims and not lines.isascii() and not self._has_no_break_spaces:
            lines = lines.replace(_NO_BREAK_SPACE, b" ")
        if self._are_ids and self.lookup.finder.has_spaces:
            lines = b"".join(map(self._with_whole_ids, batch.texts()))
        block, _ = tokenize_block(self._reading, [SourceText(lines, batch.source)])
        tokens = WordIndex(block.spellings)
        ends = np.flatnonzero(block.ids == LINE_END)
        ids = np.minimum(block.ids, len(tokens), dtype=np.int64)
        rows = self.lookup.vectors.index.find_all(tokens.packed)
        inexact = np.flatnonzero(rows < 0)
        rows[inexact] = self._rows.of(tokens.pack(inexact))
        matrix, places = self._token_vectors(rows, tokens)
        terms = np.append(places, -1)[ids]  # for each token and line end: a row of `matrix`, or -1
        is_unknown = (places < 0) & (rows == UNKNOWN)
        words, unknown = block.counts[rows != NO_WORD].sum(), block.counts[is_unknown].sum()
        if len(ids) > 2 and self._phrases:
            found = self._phrases.find(ids, tokens.packed)
            for offset in range(found.lengths.max(initial=0)):
                joined = found.starts[found.lengths > offset] + offset
                unknown -= is_unknown[ids[joined]].sum()
                terms[joined] = -1
            phrases, which = np.unique(found.rows, return_inverse=True)
            terms[found.starts] = len(matrix) + which
            matrix = np.concatenate([matrix, self._weighted_rows(phrases)])
        means, known = mean_rows(matrix, terms, ends)
        return Embedded(batch, means, known, int(words), int(unknown))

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
        if not self._trims or (bare := without_punctuation(token)) == token:
            return UNKNOWN
        if not bare:
            return NO_WORD
        return UNKNOWN if (row := find(bare, ignore_case)) is None else row

    def _token_vectors(self, rows: Indices, tokens: WordIndex) -> tuple[Floats, Indices]:
        """The weighted vectors of the tokens that have one, and each token's place there or -1."""
        matrix = self._weighted_rows(rows[rows >= 0])
        places = np.where(rows >= 0, np.cumsum(rows >= 0) - 1, -1)
        if not self.lookup.vectors.subwords:
            return matrix, places
        unseen = np.flatnonzero(rows == UNKNOWN)
        words = unpack_words(tokens.pack(unseen))
        bare = map(without_punctuation, words) if self._trims else words
        built = self.lookup.matrix(list(map(self.lookup.finder.unseen_spelling, bare)))
        places[unseen] = np.where(built.any(axis=1), len(matrix) + np.arange(len(built)), -1)
        return np.concatenate([matrix, built]), places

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
        return np.asarray(SIF_SMOOTHING / (SIF_SMOOTHING + sizes / sizes.sum()), np.float32)

    @cached_property
    def _has_no_break_spaces(self) -> bool:
        return _NO_BREAK_SPACE in self.lookup.vectors.index.packed

    @cached_property
    def _phrases(self) -> PhraseFinder | None:
        underscores = not self._are_ids and b"_" in self.lookup.vectors.index.packed
        if not underscores and not self.lookup.finder.has_spaces:
            return None
        return PhraseFinder(self.lookup, self._trims, underscores)
