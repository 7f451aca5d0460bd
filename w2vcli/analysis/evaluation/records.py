"""Scores a set of any kind, as the record that `evaluate --json` prints and Python returns."""

from dataclasses import asdict
from typing import Any

from w2vcli.analysis.evaluation.scores import (
    AnalogyScore,
    Tally,
    score_analogies,
    score_sentences,
    score_similarity,
)
from w2vcli.analysis.evaluation.sets import AnalogySet, SimilaritySet
from w2vcli.analysis.texts.embedder import Embedder
from w2vcli.reporting import Reporter
from w2vcli.vectors.search import Method


def score_set(
    embedder: Embedder,
    loaded: AnalogySet | SimilaritySet,
    restrict: int | None,
    method: Method,
    include_inputs: bool,
    reporter: Reporter,
) -> dict[str, Any]:
    lookup = embedder.lookup
    if isinstance(loaded, AnalogySet):
        score = score_analogies(lookup, loaded, restrict, method, include_inputs, reporter)
        record = {"kind": "analogies", "method": method, **_analogy_record(score)}
    elif loaded.has_sentences:
        ranked = asdict(score_sentences(embedder, loaded))
        record = {"kind": "sentences", "weighting": embedder.weighting, **ranked}
        reporter.note(f"{loaded.name}: {embedder.coverage()}")
    else:
        record = {"kind": "similarity", **asdict(score_similarity(lookup, loaded))}
    return {"set": loaded.name, **record}


def _analogy_record(score: AnalogyScore) -> dict[str, Any]:
    def counts(tally: Tally) -> dict[str, Any]:
        return {"score": tally.score, **asdict(tally)}

    return {
        **counts(score.overall),
        "restrict": score.restrict,
        "semantic": score.semantic.score,
        "syntactic": score.syntactic.score,
        "groups": [
            {"section": "semantic", **counts(score.semantic)},
            {"section": "syntactic", **counts(score.syntactic)},
        ],
        "sections": [{"section": name, **counts(one)} for name, one in score.sections.items()],
    }
