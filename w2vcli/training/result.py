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

    With no `origin` there is no record, which saves the memory of its tables.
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
    model, tables = MODEL_CLASSES[weights.plan.model], []
    if keeps_tables:
        inputs, targets = model.word_tables(weights, weights.vocabulary.counts)
        tables = [inputs.copy(), targets]  # finishing overwrites the inputs
    vectors = model.finish(weights)
    if is_trained is not None and not is_trained.all() and not weights.plan.subwords:
        vectors = Vectors(vectors.index, np.where(is_trained[:, None], vectors.matrix, 0))
        for table in tables:
            table[~is_trained] = 0
    return vectors, TrainedTables(*tables) if tables else None


def _fixed_rounding(plan: Plan) -> AbstractContextManager[object]:
    """BLAS rounds differently on each number of threads, so a repeatable run gives it one."""
    if not plan.repeatable:
        return nullcontext()
    from threadpoolctl import threadpool_limits  # slow to import

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
