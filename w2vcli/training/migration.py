"""Turns a checkpoint of format 1 or 2 into one of today's. No other module knows of them."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.training.choices import DEFAULTS
from w2vcli.training.plan import Plan
from w2vcli.training.planning import default_sample, first_rate
from w2vcli.training.protocols import Weights
from w2vcli.training.recipe import Recipe, choose_recipe
from w2vcli.training.update.overlap import Overlap
from w2vcli.training.update.parent import Parent
from w2vcli.training.word2vec.huffman import leaf_rows, node_rows
from w2vcli.training.word2vec.result import as_fasttext
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import safetensors
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import take
from w2vcli.words.index import WordIndex

State = dict[str, Any]
Tensors = dict[str, NDArray[Any]]

OLD_VERSIONS = ("1", "2")

# The numbers that gave those formats' tables their meaning. The rest of a recipe is today's.
_PLAIN_MEAN = {
    **{"window_gain": 1.0, "gain_exponent": 1.0, "window_return": 1.0, "return_exponent": 0.0},
    **{"neighbour_gain": 0.0, "neighbour_return": 0.0, "varies_radius": True, "weight_decay": 0.0},
}
_POSITIONS = {
    **{"window_gain": 0.36, "gain_exponent": 0.75, "window_return": 1.95, "return_exponent": 0.4},
    **{"neighbour_gain": 0.17, "neighbour_return": 2.2, "varies_radius": False},
    "weight_decay": 0.3,
}
_FORMAT_1_DEFAULTS = {
    **{"model": "cbow", "dim": 100, "window": 5, "ns_exponent": 0.65, "hs": False, "sample": None},
    **{"epochs": 5, "alpha": None, "seed": 0, "min_count": 5, "max_vocab": None, "x_max": 10.0},
    **{"subwords": False, "min_n": 3, "max_n": 6, "buckets": 2_000_000},
}


def migrate(version: str, state: State, tensors: Tensors) -> tuple[State, Tensors]:
    settings, parent = state["settings"], _parent(tensors)
    if (version == "1") == ("given" in settings):
        raise ValueError("the format's number, which the checksum leaves out, was changed")
    if version == "1":
        settings = _format_2_settings(settings)
    plan = _plan(settings, _recipe(settings), parent is not None, tensors["counts"])
    if settings["recipe"] == "format 1" and plan.hs:
        _move_to_todays_tree(tensors, plan, parent)
    if parent and plan.subwords:
        parent = _with_ngrams(parent, tensors, plan, state["tokens"])
    if parent:
        tensors["parent"] = np.frombuffer(safetensors.to_bytes(parent), np.uint8)
    return state | {"plan": asdict(plan)}, tensors


def _parent(tensors: Tensors) -> Vectors | None:
    if "earlier.words" not in tensors:
        return None
    index = WordIndex(tensors["earlier.words"].tobytes())
    record = Record(counts=tensors.get("earlier.counts"))
    return Vectors(index, tensors["earlier.vectors"], record=record)


def _with_ngrams(parent: Vectors, tensors: Tensors, plan: Plan, tokens: int) -> Vectors:
    """These formats hold only a parent's vectors, so the run's own rows stand in for the rest."""
    vocabulary = Vocabulary(tensors["words"].tobytes(), tensors["counts"])
    tables = {name: tensors[f"table.{name}"] for name in ("input", "target")}
    trained = as_fasttext(Weights(plan, vocabulary, tokens, tables)).subwords
    assert trained
    outputs = trained.all_output_rows()
    assert outputs is not None
    overlap = Overlap(vocabulary, Parent(parent, ""))
    output_rows, shared = np.zeros_like(parent.matrix), np.flatnonzero(~overlap.is_new)
    output_rows[overlap.rows[shared]] = take(outputs, shared)
    subwords = replace(
        trained,
        word_rows=trained.own_rows_for(parent.index.packed, parent.matrix),
        counts=overlap.parent.counts,
        output_rows=output_rows,
    )
    return Vectors(parent.index, parent.matrix, subwords, parent.record)


def _format_2_settings(settings: State) -> State:
    """Format 1 does not say which settings were given, so any that is not a default counts."""
    defaults = _FORMAT_1_DEFAULTS | {"negative": 0 if settings["hs"] else 5}
    given = [name for name, default in defaults.items() if settings[name] != default]
    later = {"positions": False, "repeatable": False, "recipe": "format 1"}
    return settings | later | {"given": given}


def _recipe(settings: State) -> Recipe:
    model, positions, hs = settings["model"], settings["positions"], settings["hs"]
    recipe = choose_recipe(
        model, positions, settings["subwords"], hs, settings["recipe"] == "items"
    )
    numbers: State = dict(_POSITIONS if model == "cbow" and positions and not hs else _PLAIN_MEAN)
    # These two decide the vocabulary, which must come out as it was saved. A run that format 1
    # began may have been saved since in format 2.
    is_first = settings["recipe"] == "format 1"
    numbers["drops_lone_words"] = not is_first
    numbers["parent_negatives"] = 0 if is_first or model == "glove" else 100_000
    return replace(recipe, **numbers)


def _plan(settings: State, recipe: Recipe, is_update: bool, counts: NDArray[np.int64]) -> Plan:
    plan = Plan(
        model=settings["model"],
        **{name: settings.get(name, default) for name, default in DEFAULTS.items()},
        is_for_events=settings["recipe"] == "items",
        is_graph=False,
        is_update=is_update,
        table_type="float32",
        recipe=recipe,
        given={name: settings[name] for name in settings["given"] if name != "recipe"},
    )
    if settings["sample"] is None:
        plan = replace(plan, sample=default_sample(recipe, counts))
    if settings["alpha"] is None:  # format 1 does not hold its default rate, so it gets today's
        plan = replace(plan, alpha=first_rate(plan, counts, np.inf, plan.sample, plan.epochs))
    return plan


def _move_to_todays_tree(tensors: Tensors, plan: Plan, parent: Vectors | None) -> None:
    """Format 1's Huffman tree gave a tie to the leaf, and left out a parent's counts."""
    counts = todays_counts = tensors["counts"]
    if parent:
        vocabulary = Vocabulary(tensors["words"].tobytes(), counts)
        todays_counts = Overlap(vocabulary, Parent(parent, "")).total_counts
    # A little more for each leaf makes an inner node heavier than a leaf of the same count.
    untied = counts.astype(object) * len(counts) + 1
    nodes = tensors["table.target"][1::2] if plan.negative else tensors["table.target"]
    nodes[:] = node_rows(todays_counts, leaf_rows(untied, nodes))
