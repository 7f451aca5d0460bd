"""From trained weights to the finished model: its vectors, and the record of how they were made."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import NDArray

import w2vcli
from w2vcli.training import warm_start
from w2vcli.training.models import MODEL_CLASSES
from w2vcli.training.overlap import Overlap
from w2vcli.training.protocols import Weights
from w2vcli.training.settings import Settings
from w2vcli.training.subword_update import trained_ngram_rows, with_subwords
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.vectors import Vectors
from w2vcli.vectors.record import Record, TrainedTables


@dataclass(frozen=True)
class Origin:
    """Where a model came from."""

    lowercase: bool
    tokenize: str
    corpus_hash: str
    parent_hash: str | None = None


def keeps_tables(settings: Settings, pretrained: Vectors | None) -> bool:
    """Whether the model is one that can recommend. An update is only if its parent was."""
    return settings.can_recommend and (pretrained is None or _tables(pretrained) is not None)


def final_vectors(
    weights: Weights,
    overlap: Overlap | None,
    origin: Origin | None,
    is_trained: NDArray[np.bool_] | None = None,
) -> Vectors:
    """Nothing can be trained or saved from `weights` afterwards. An update has an `overlap`.

    With no `origin` there is no record, which saves the memory of its tables. Words that are not
    `is_trained` get rows of zeros, or they would pass for each other's neighbours.
    """
    settings, counts = weights.settings, weights.vocabulary.counts
    pretrained = overlap.pretrained if overlap else None
    tables = None
    if origin and keeps_tables(settings, pretrained):
        tables = [table.copy() for table in Word2Vec.word_rows(weights)]
    ngram_rows = None
    if pretrained and pretrained.subwords and settings.subwords:
        ngram_rows = trained_ngram_rows(weights)
    vectors = MODEL_CLASSES[settings.model].finish(weights)

    if overlap and pretrained:
        with _fixed_rounding(settings):
            trained, vectors = vectors, warm_start.merge(pretrained, vectors, overlap)
        if ngram_rows is not None:
            vectors = with_subwords(vectors, pretrained, trained, ngram_rows, overlap)
        if tables and (old := _tables(pretrained)):
            tables = [overlap.blend(old.input, tables[0]), overlap.blend(old.target, tables[1])]
    elif is_trained is not None and not is_trained.all() and not settings.subwords:
        vectors = Vectors(vectors.index, np.where(is_trained[:, None], vectors.matrix, 0))
        for table in tables or ():
            table[~is_trained] = 0

    if origin is None:
        return vectors
    record = Record(
        **asdict(origin),
        events=settings.recipe == "items",
        settings=asdict(settings) | {"given": list(settings.given)},
        version=w2vcli.__version__,
        counts=counts,
        tables=TrainedTables(*tables) if tables else None,
    )
    if overlap:
        old_counts = overlap.pretrained.counts
        total = None if old_counts is None else overlap.total_counts(old_counts)
        record = replace(record, counts=total)
    return vectors.with_record(record)


def _fixed_rounding(settings: Settings) -> AbstractContextManager[object]:
    """BLAS rounds differently on each number of threads, so a repeatable run gives it one."""
    if not settings.repeatable:
        return nullcontext()
    from threadpoolctl import threadpool_limits  # slow to import

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def _tables(vectors: Vectors) -> TrainedTables | None:
    return vectors.record.tables if vectors.record else None
