"""Chooses the words that a run trains, and encodes its corpus for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import CountedCorpus, EncodedCorpus, check_corpus, without_lone_words
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.reporting import Reporter
from w2vcli.training.plan import Plan, Settings
from w2vcli.training.planning import minimum_count, resolve
from w2vcli.training.protocols import Weights
from w2vcli.training.update.overlap import Overlap, with_parent_words
from w2vcli.training.update.parent import Parent


@dataclass(frozen=True)
class Prepared:
    corpus: EncodedCorpus  # the caller closes its file
    plan: Plan
    lone_words: int  # how many were left out, since each was always alone on its line
    overlap: Overlap | None  # with an update's parent

    @cached_property
    def digest(self) -> str:
        """It reads the whole corpus, and both a checkpoint and a model's record need it."""
        return self.corpus.digest()

    @property
    def is_trained(self) -> NDArray[np.bool_]:
        """Which words the text has beside another."""
        return self.corpus.context_counts > 0


@dataclass(frozen=True)
class Preparation:
    """A corpus that has been read and counted, and all else that decides its vocabulary."""

    text: CountedCorpus
    name: str  # of the corpus
    listed: Vocabulary | None  # from --read-vocab
    parent: Parent | None
    threads: int
    reporter: Reporter

    def prepare(self, settings: Settings, keep: bool = False) -> Prepared:
        """A plan, such as a saved run's, is followed as it is. Mere settings are resolved.

        It uses up the text, unless `keep` asks for a copy.
        """
        return self.encode(self.choose_words(settings), settings, keep)

    def needs_own_words(self, saved: Weights, settings: Settings) -> bool:
        """Whether a saved run may be of this text, but chose its words by other defaults."""
        own, usual = saved.plan, (settings.recipe, self._min_count(settings))
        return saved.tokens == self.text.tokens and (own.recipe, own.min_count) != usual

    def choose_words(self, settings: Settings) -> Vocabulary:
        if not self.text.tokens:
            raise W2VError(f"the corpus {self.name} is empty")
        if self.listed is not None:
            return self.listed
        min_count, known = self._min_count(settings), None
        if self.parent:  # its words train however rare they now are
            known = Vocabulary(self.parent.vectors.index.packed, self.parent.counts).table()
        return self.text.tally.vocabulary(min_count, settings.max_vocab, self.reporter, known)

    def encode(self, vocabulary: Vocabulary, settings: Settings, keep: bool = False) -> Prepared:
        """Refuses a corpus with nothing to learn from, and leaves out words with no context."""
        recipe, min_count = settings.recipe, self._min_count(settings)
        if not len(vocabulary):
            raise W2VError(
                f"no word of {self.name} ({self.text.tokens:,} tokens) reaches "
                f"{option('min_count', min_count)}; lower it, or give more text"
            )
        corpus = self.text.encode(vocabulary, self.threads, self.reporter, keep)
        check_corpus(corpus, self.name, has_sessions=settings.is_for_events)
        # A listed vocabulary fixes the rows of the output, unless those are an update's.
        if recipe.drops_lone_words and (self.listed is None or self.parent is not None):
            corpus = without_lone_words(corpus, self.threads, self.reporter)
        lone_words, overlap = len(vocabulary) - len(corpus.vocabulary), None
        if self.parent:
            corpus = with_parent_words(corpus, self.parent, recipe.parent_negatives)
            overlap = Overlap(corpus.vocabulary, self.parent)
        plan = settings if isinstance(settings, Plan) else resolve(settings, min_count, corpus)
        return Prepared(corpus, plan, lone_words, overlap)

    def _min_count(self, settings: Settings) -> int:
        if isinstance(settings, Plan):
            return settings.min_count
        if self.parent is None or self.listed is not None:
            return minimum_count(settings)
        tokens = self.text.tokens
        return minimum_count(settings, tokens / (tokens + self.parent.counts.sum()))


def report_corpus(prepared: Prepared, name: str, reporter: Reporter) -> None:
    corpus = prepared.corpus
    is_counted = corpus.vocabulary.counts > 0
    words = np.count_nonzero(is_counted)
    reporter.note(f"{name}: {corpus.tokens_read:,} tokens, {words:,} words in the vocabulary")
    if prepared.lone_words:
        reporter.note(
            f"left out {prepared.lone_words:,} words that never share a line with another"
        )
    if idle := np.count_nonzero(is_counted & ~prepared.is_trained):
        reporter.warn(f"{idle:,} words never share a line with another, so they are not trained")
