"""Chooses the words that a run trains, and encodes its corpus for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.counting import count_vocabulary
from w2vcli.corpus.encoded import EncodedCorpus, check_corpus, encode_corpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.training.plan import Plan, Settings
from w2vcli.training.planning import minimum_count, resolve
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


@dataclass(frozen=True)
class Preparation:
    """A corpus that has been read into blocks, and all else that decides its vocabulary."""

    store: BlockStore
    name: str  # of the corpus
    listed: Vocabulary | None  # from --read-vocab
    parent: Parent | None
    threads: int
    reporter: Reporter

    def prepare(self, settings: Settings) -> Prepared:
        """A plan, such as a saved run's, is followed as it is. Mere settings are resolved."""
        return self.encode(self.choose_words(settings), settings)

    def choose_words(self, settings: Settings) -> Vocabulary:
        if not self.store.tokens:
            raise W2VError(f"the corpus {self.name} is empty")
        if self.listed is not None:
            return self.listed
        min_count, known = self._min_count(settings), None
        if self.parent:  # its words train however rare they now are
            known = Vocabulary(self.parent.vectors.index.packed, self.parent.counts).table()
        return count_vocabulary(self.store, min_count, settings.max_vocab, self.reporter, known)

    def encode(self, vocabulary: Vocabulary, settings: Settings) -> Prepared:
        """Refuses a corpus with nothing to learn from, and leaves out words with no context."""
        recipe, min_count = settings.recipe, self._min_count(settings)
        if not len(vocabulary):
            raise W2VError(
                f"no word of {self.name} ({self.store.tokens:,} tokens) reaches "
                f"{option('min_count', min_count)}; lower it, or give more text"
            )
        corpus = self._encode(vocabulary)
        check_corpus(corpus, self.name, has_sessions=settings.is_for_events)
        has_context = corpus.context_counts > 0
        # A listed vocabulary fixes the rows of the output, unless those are an update's.
        may_drop = recipe.drops_lone_words and (self.listed is None or self.parent is not None)
        if may_drop and not has_context.all():
            corpus.file.close()
            corpus = self._encode(vocabulary.select(has_context))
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
        tokens = self.store.tokens
        return minimum_count(settings, tokens / (tokens + self.parent.counts.sum()))

    def _encode(self, vocabulary: Vocabulary) -> EncodedCorpus:
        return encode_corpus(self.store, vocabulary, ScratchFile(), self.threads, self.reporter)


def report_corpus(prepared: Prepared, name: str, reporter: Reporter) -> None:
    corpus = prepared.corpus
    is_trained = corpus.vocabulary.counts > 0
    words = np.count_nonzero(is_trained)
    reporter.note(f"{name}: {corpus.tokens_read:,} tokens, {words:,} words in the vocabulary")
    if prepared.lone_words:
        reporter.note(
            f"left out {prepared.lone_words:,} words that never share a line with another"
        )
    if idle := np.count_nonzero(is_trained & (corpus.context_counts == 0)):
        reporter.warn(f"{idle:,} words never share a line with another, so they are not trained")
