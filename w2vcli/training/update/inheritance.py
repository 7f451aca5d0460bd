"""What an update takes over from the model that it starts from."""

from dataclasses import replace
from typing import Any

from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, option
from w2vcli.reporting import Reporter
from w2vcli.training.choices import Choices
from w2vcli.training.update.parent import Parent

# These shape what the tables mean. The rest, such as --epochs, suit one corpus only.
_MODEL = ("window", "sample", "x_max", "positions")
_OBJECTIVE = ("negative", "hs", "ns_exponent")
_NGRAMS = ("min_n", "max_n", "buckets")


def inherited_reading(reading: TextOptions, parent: Parent, reporter: Reporter) -> TextOptions:
    """New text is read as the old was, or its words would not find their rows."""
    record, name = parent.vectors.record, parent.name
    if record is None:
        return reading
    # An edge list would pass for lines of two words.
    if record.settings.get("graph") and not reading.graph:
        raise UsageError(f"{name} holds the nodes of a graph; add {option('graph', True)}")
    for setting in "lowercase", "tokenize":
        own, old = getattr(reading, setting), getattr(record, setting)
        if own == old:
            continue
        if own == getattr(TextOptions, setting):
            reading = replace(reading, **{setting: old})
            reporter.note(f"reading with {option(setting, old)}, as for {name}")
        else:
            reporter.warn(f"{name} was trained without {option(setting, own)}; words may not match")
    return reading


def inherited_choices(own: dict[str, Any], parent: Parent) -> dict[str, Any]:
    """The user's choices, then those made for the parent, and what its tables fix."""
    vectors = parent.vectors
    fixed: dict[str, Any] = {"dim": vectors.dim}
    # A fastText file has no record. Unless asked otherwise, it counts as its words' vectors.
    keeps_subwords = vectors.subwords and vectors.record and own.get("model") != "glove"
    if own.get("subwords", keeps_subwords):
        fixed |= {"subwords": True} | _ngrams(parent)
    for name, value in fixed.items():
        if own.get(name, value) != value:
            raise UsageError(
                f"{option(name)} is {own[name]}, but {parent.name} has {value}; leave it out"
            )
    return _parents_choices(parent, own) | own | fixed


def _parents_choices(parent: Parent, own: dict[str, Any]) -> dict[str, Any]:
    """The parent's model and what was chosen for it, unless this run has chosen another."""
    record = parent.vectors.record
    old = record.settings if record else {}
    if "model" not in old or own.get("model", old["model"]) != old["model"]:
        return {}
    has_own_objective = "negative" in own or own.get("hs", old.get("hs")) != old.get("hs")
    names = _MODEL if has_own_objective else _MODEL + _OBJECTIVE
    chosen = [name for name in names if name in old.get("given", ())]
    return Choices(**{name: old.get(name) for name in ("model", *chosen)}).given()


def _ngrams(parent: Parent) -> dict[str, int]:
    subwords = parent.vectors.subwords
    if subwords is None or not (subwords.max_n and subwords.buckets):
        raise UsageError(
            f"{parent.name} has no subwords to update; leave out {option('subwords', True)}, "
            f"or {option('init_from')}"
        )
    return {name: getattr(subwords, name) for name in _NGRAMS}
