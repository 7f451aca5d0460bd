"""Chooses the words that a run trains, and encodes its corpus for them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.counting import count_vocabulary
from w2vcli.corpus.encoded import EncodedCorpus, check_corpus, encode_corpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.training import warm_start
from w2vcli.training.checkpoint import Checkpoint
from w2vcli.training.overlap import Overlap
from w2vcli.training.recipe import BUCKETS_A_WORD, LEAST_BUCKETS, RECIPES
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors


class ChosenWords(NamedTuple):
    vocabulary: Vocabulary
    settings: Settings  # with the minimum count that was used


@dataclass(frozen=True)
class Prepared:
    corpus: EncodedCorpus  # the caller closes its file
    settings: Settings  # with the minimum count that was used
    lone_words: int  # how many were left out, since each was always alone on its line
    overlap: Overlap | None  # with the vectors of --init-from
    saved: Checkpoint | None = None  # the run to go on from

    @cached_property
    def digest(self) -> str:
        """It reads the whole corpus, and both a checkpoint and a model's record need it."""
        return self.saved.corpus_digest if self.saved else self.corpus.digest()


@dataclass(frozen=True)
class Preparation:
    """A corpus that has been read into blocks, and all else that decides its vocabulary."""

    store: BlockStore
    name: str  # of the corpus
    listed: Vocabulary | None  # from --read-vocab
    pretrained: Vectors | None  # from --init-from
    threads: int
    reporter: Reporter

    def prepare(self, settings: Settings, saved: Checkpoint | None) -> Prepared:
        """Uses the saved run's settings if this is that run's corpus, and else those given."""
        if saved and saved.weights.tokens == self.store.tokens:
            prepared = self.encode(self.choose_words(saved.weights.settings, is_resolved=True))
            if prepared.digest == saved.corpus_digest:
                return replace(prepared, saved=saved)
            prepared.corpus.file.close()
        prepared = self.encode(self.choose_words(settings))
        return replace(prepared, settings=self._sized_settings(prepared))

    def _sized_settings(self, prepared: Prepared) -> Settings:
        """Fills in the defaults that follow the size of the vocabulary or of the corpus."""
        corpus, settings = prepared.corpus, prepared.settings
        if settings.subwords and "buckets" not in settings.given and self.pretrained is None:
            wanted = max(BUCKETS_A_WORD * len(corpus.vocabulary), LEAST_BUCKETS)
            settings = replace(settings, buckets=min(wanted, Settings.buckets))
        if "epochs" in settings.given:
            return settings
        recipe = RECIPES[settings.recipe]
        if settings.recipe == "items":
            return replace(settings, epochs=recipe.epochs_for(len(corpus)))
        # GloVe has epochs of its own, and an update's few are part of how far it moves words.
        if settings.model != "glove" and self.pretrained is None:
            return replace(settings, epochs=recipe.epochs_for(corpus.tokens_read))
        return settings

    def choose_words(self, settings: Settings, is_resolved: bool = False) -> ChosenWords:
        """An update may lower the minimum count, unless a saved run has resolved it already."""
        if not self.store.tokens:
            raise W2VError(f"the corpus {self.name} is empty")
        if self.listed is not None:
            return ChosenWords(self.listed, settings)
        count = partial(count_vocabulary, self.store, reporter=self.reporter)
        known = warm_start.as_vocabulary(self.pretrained).table() if self.pretrained else None
        least_count = RECIPES[settings.recipe].least_update_count
        is_fixed = is_resolved or "min_count" in settings.given or settings.min_count < least_count
        if known is None or is_fixed:
            return ChosenWords(count(settings.min_count, settings.max_vocab, known=known), settings)

        vocabulary = count(least_count, settings.max_vocab, known=known)
        is_known = known.find(vocabulary.spellings) >= 0
        min_count = warm_start.lowest_min_count(vocabulary.counts[~is_known], known.size, settings)
        vocabulary = vocabulary.select(is_known | (vocabulary.counts >= min_count))
        return ChosenWords(vocabulary, replace(settings, min_count=min_count))

    def encode(self, words: ChosenWords) -> Prepared:
        """Refuses a corpus with nothing to learn from, and leaves out words with no context."""
        vocabulary, settings = words
        if not len(vocabulary):
            raise W2VError(
                f"no word of {self.name} ({self.store.tokens:,} tokens) reaches "
                f"{option('min_count', settings.min_count)}; lower it, or give more text"
            )
        recipe = RECIPES[settings.recipe]
        corpus = self._encode(vocabulary)
        check_corpus(corpus, self.name)
        has_context = corpus.context_counts > 0
        # A listed vocabulary fixes the rows of the output, unless those are an update's.
        may_drop = recipe.drops_lone_words and (self.listed is None or self.pretrained is not None)
        if may_drop and not has_context.all():
            corpus.file.close()
            corpus = self._encode(vocabulary.select(has_context))
        lone_words = len(vocabulary) - len(corpus.vocabulary)
        if self.pretrained and recipe.keeps_old_words_in_play and settings.model != "glove":
            corpus = warm_start.add_old_words(corpus, self.pretrained, settings)
        overlap = Overlap(corpus.vocabulary, self.pretrained, settings) if self.pretrained else None
        return Prepared(corpus, settings, lone_words, overlap)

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
