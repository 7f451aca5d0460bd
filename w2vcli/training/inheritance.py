"""What an update takes over from the model that it starts from."""

from dataclasses import replace
from typing import Any

from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, option
from w2vcli.reporting import Reporter
from w2vcli.training.settings import DECLARATIONS, Settings, make_settings
from w2vcli.vectors import Vectors

# These shape what the tables mean. The rest, such as --epochs, suit one corpus only.
_MODEL = ("window", "sample", "x_max", "positions")
_OBJECTIVE = ("negative", "hs", "ns_exponent")
_NGRAMS = ("min_n", "max_n", "buckets")


def inherited_reading(
    reading: TextOptions, parent: Vectors, name: str, reporter: Reporter
) -> TextOptions:
    """New text is read as the old was, or its words would not find their rows."""
    record = parent.record
    if record is None:
        return reading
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


def inherited_settings(settings: Settings, parent: Vectors, name: str) -> Settings:
    """The user's choices, then those made for the parent, then the defaults."""
    own = {setting: getattr(settings, setting) for setting in settings.given}
    old = _choices(parent, own)
    fixed: dict[str, Any] = {"dim": parent.dim}
    # A fastText file has no record. Unless asked otherwise, it counts as its words' vectors.
    if settings.subwords or (parent.subwords and parent.record and settings.model != "glove"):
        fixed |= {"subwords": True} | _ngrams(parent, name)
    for setting, value in fixed.items():
        if own.get(setting, value) != value:
            raise UsageError(
                f"{option(setting)} is {own[setting]}, but {name} has {value}; leave it out"
            )
    if not old and len(fixed) == 1:
        return replace(settings, **fixed)
    inherited = make_settings(**old | own | {"subwords": "subwords" in fixed})
    return replace(inherited, **fixed)


def with_inherited_order(settings: Settings, parent: Vectors) -> Settings:
    """The tables are blended with the parent's, so they must mean the same.

    This overrides the default for items, so it comes after that.
    """
    if not (parent.record and parent.record.tables):
        return settings
    return replace(settings, is_ordered=parent.record.settings.get("is_ordered", False))


def _choices(parent: Vectors, own: dict[str, Any]) -> dict[str, Any]:
    """The parent's model and what was chosen for it, unless this run has chosen another."""
    old = parent.record.settings if parent.record else {}
    if "model" not in old or own.get("model", old["model"]) != old["model"]:
        return {}
    names = _MODEL if "negative" in own or "hs" in own else _MODEL + _OBJECTIVE
    chosen = [name for name in names if name in DECLARATIONS and name in old.get("given", ())]
    return {name: old.get(name) for name in ("model", *chosen)}


def _ngrams(parent: Vectors, name: str) -> dict[str, int]:
    subwords = parent.subwords
    if subwords is None or not (subwords.max_n and subwords.buckets):
        raise UsageError(
            f"{name} has no subwords to update; leave out {option('subwords', True)}, "
            f"or {option('init_from')}"
        )
    return {setting: getattr(subwords, setting) for setting in _NGRAMS}
