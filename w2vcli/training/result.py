"""From trained weights to the finished model: its vectors, and the record of how they were made."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

import w2vcli
from w2vcli.training.models import MODEL_CLASSES
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Weights
from w2vcli.training.update.merge import merge
from w2vcli.training.update.overlap import Overlap
from w2vcli.vectors import Vectors
from w2vcli.vectors.pairs import Pairs
from w2vcli.vectors.record import Record, TrainedTables
from w2vcli.vectors.rows import LazyRows, Rows


@dataclass(frozen=True)
class Origin:
    """Where a model came from."""

    lowercase: bool
    tokenize: str
    corpus_hash: str
    parent_hash: str | None = None


def final_vectors(
    weights: Weights,
    overlap: Overlap | None,
    origin: Origin | None,
    pairs: Pairs | None,
    is_trained: NDArray[np.bool_] | None = None,
) -> Vectors:
    """Nothing can be trained or saved from `weights` afterwards. An update has an `overlap`.

    A new model's vectors are worked out from its tables whenever they are read, so that writing
    them takes no more memory. With no `origin` there is no record.
    """
    plan, counts = weights.plan, weights.vocabulary.counts
    known_counts: NDArray[np.int64] | None = counts
    if overlap:
        with _fixed_rounding(plan):
            vectors, tables = merge(MODEL_CLASSES[plan.model], weights, overlap, origin is not None)
        known_counts = None if overlap.parent.vectors.counts is None else overlap.all_counts()
    else:
        vectors, tables = _finish(weights, origin is not None, is_trained)
    if origin is None:
        return vectors
    record = Record(
        **asdict(origin),
        events=plan.is_for_events,
        settings=plan.facts(),
        version=w2vcli.__version__,
        counts=known_counts,
        tables=tables,
        pairs=pairs,
    )
    return vectors.with_record(record)


def _finish(
    weights: Weights, keeps_tables: bool, is_trained: NDArray[np.bool_] | None
) -> tuple[Vectors, TrainedTables | None]:
    """Words that are not `is_trained` get zeros, or they would pass for each other's neighbours."""
    model, counts = MODEL_CLASSES[weights.plan.model], weights.vocabulary.counts
    tables = list(model.word_tables(weights, counts)) if keeps_tables else []
    vectors = model.finish(weights)
    if is_trained is not None and not is_trained.all() and not weights.plan.subwords:
        vectors = Vectors(vectors.index, _zero_unless(is_trained, vectors.rows))
        tables = [_zero_unless(is_trained, table) for table in tables]
    return vectors, TrainedTables(*tables) if tables else None


def _zero_unless(is_kept: NDArray[np.bool_], rows: Rows) -> Rows:
    shape = len(rows), rows.shape[1]
    return LazyRows(shape, lambda words: np.where(is_kept[words, None], rows[words], 0))


def _fixed_rounding(plan: Plan) -> AbstractContextManager[object]:
    """BLAS rounds differently on each number of threads, so a repeatable run gives it one."""
    if not plan.repeatable:
        return nullcontext()
    from threadpoolctl import threadpool_limits  # slow to import

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
