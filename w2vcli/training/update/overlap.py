"""How the words of an update line up with those of its parent."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.training.update.parent import Parent


class Overlap:
    """The updated model has the parent's words in their rows, and then the new ones.

    Each array has an entry for each word of the update's vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary, parent: Parent) -> None:
        self.vocabulary, self.parent = vocabulary, parent
        numbers = vocabulary.table().find_all(parent.vectors.index.packed)
        shared = np.flatnonzero(numbers >= 0)
        self.rows = np.full(len(vocabulary), -1)  # in the updated model
        self.rows[numbers[shared]] = shared
        self.is_new = self.rows < 0
        self.rows[self.is_new] = len(parent.vectors) + np.arange(self.is_new.sum())
        self.is_in_text = vocabulary.counts > 0
        self.parent_counts = np.zeros(len(vocabulary), np.int64)
        self.parent_counts[numbers[shared]] = parent.counts[shared]
        self.total_counts = vocabulary.counts + self.parent_counts

    def all_words(self) -> bytes:
        """Those of the updated model, packed."""
        return self.parent.vectors.index.packed + self.vocabulary.select(self.is_new).packed

    def all_counts(self) -> NDArray[np.int64]:
        """How often each word of the updated model has occurred."""
        counts = np.append(self.parent.counts, np.zeros(self.is_new.sum(), np.int64))
        counts[self.rows] = self.total_counts
        return counts


def with_parent_words(corpus: EncodedCorpus, parent: Parent, most: int) -> EncodedCorpus:
    """Adds those of the parent's first words that the text lacks, with a count of 0.

    Negatives are then drawn from the old text and the new together. Drawn from a narrow text alone,
    they would be the words of its own topic, which training would push apart.
    """
    own = corpus.vocabulary
    overlap = Overlap(own, parent)
    absent = np.setdiff1d(np.arange(min(len(parent.vectors), most)), overlap.rows)
    zeros = np.zeros(len(absent), np.int64)
    return replace(
        corpus,
        vocabulary=Vocabulary(
            own.packed + parent.vectors.index.pack(absent), np.append(own.counts, zeros)
        ),
        context_counts=np.append(corpus.context_counts, zeros),
        lone_counts=np.append(corpus.lone_counts, zeros),
        parent_counts=np.append(overlap.parent_counts, parent.counts[absent]),
    )
