"""Everything besides the corpus that decides which vectors come out.

To add a setting, declare it in `Settings` and give `api.train` a keyword of the same name.
`w2v train` makes its options from these declarations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from w2vcli.errors import UsageError, option
from w2vcli.training.recipe import DEFAULT, ITEM_SETTINGS, ITEM_SKIP_GRAM_SETTINGS, RECIPES

MODELS = {
    "cbow": "Predict a word from its window and its two neighbours (the default).",
    "sg": "Skip-gram: predict it from each word of its window.",
    "glove": "GloVe: fit the logarithms of co-occurrence counts.",
}
WORD2VEC = ("cbow", "sg")
_LARGEST = 2**63 - 1

Default = TypeVar("Default")


class Declaration(NamedTuple):
    panel: str  # of `w2v train --help`
    help: str
    # The least and the most, as ints for a whole number. The most is far beyond any use, and
    # catches slips. A flag has no limits.
    limits: tuple[float, float] | None
    shown: str | None  # the default in words, where it depends on something else
    models: Sequence[str]  # those that it applies to


def _setting(
    default: Default,
    panel: str,
    help: str,
    limits: tuple[float, float] | None = None,
    shown: str | None = None,
    models: Sequence[str] = tuple(MODELS),
) -> Default:
    declaration = Declaration(panel, help, limits, shown, models)
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True)
class Settings:
    """Made by `make_settings`, which checks them and fills in what depends on the model.

    A default of None is resolved once the corpus is known. A flag whose default is True is the
    option `--no-NAME`.
    """

    model: str = "cbow"  # a key of MODELS
    min_count: int = _setting(
        5,
        "Vocabulary",
        "Drop words that occur fewer times.",
        limits=(1, _LARGEST),
        shown="5; from 2 in an update",
    )
    max_vocab: int | None = _setting(
        None, "Vocabulary", "Keep only this many of the most frequent words.", limits=(2, 2**31 - 1)
    )
    positions: bool = _setting(
        True, "Model", "CBOW over the plain mean of its window, as in 2013.", models=["cbow"]
    )
    subwords: bool = _setting(
        False, "Model", "Build words from character n-grams, as fastText.", models=WORD2VEC
    )
    min_n: int = _setting(3, "Model", "The shortest n-gram.", limits=(1, 32))
    max_n: int = _setting(6, "Model", "The longest n-gram.", limits=(1, 32))
    buckets: int = _setting(
        2_000_000,
        "Model",
        "Rows that n-grams are hashed to.",
        limits=(1, 1_000_000_000),
        shown="2000000; 32 a word if fewer",
    )
    dim: int = _setting(100, "Model", "Numbers in a vector.", limits=(1, 10_000))
    window: int = _setting(
        5,
        "Model",
        "The farthest context word, on each side.",
        limits=(1, 10_000),
        shown=f"{DEFAULT.positions.window}; 5 with --sg, --hs or --no-positions",
    )
    negative: int = _setting(
        5,
        "Objective",
        "Noise words per example.",
        limits=(0, 1_000),
        shown="5; 0 with --hs",
        models=WORD2VEC,
    )
    ns_exponent: float = _setting(
        DEFAULT.ns_exponent,
        "Objective",
        "Noise follows counts to this power.",
        limits=(-2.0, 2.0),
        shown=f"{DEFAULT.positions.ns_exponent}; {DEFAULT.ns_exponent} without positions",
        models=WORD2VEC,
    )
    hs: bool = _setting(
        False, "Objective", "Hierarchical softmax; add --negative for both.", models=WORD2VEC
    )
    sample: float | None = _setting(
        None,
        "Objective",
        "Thin out words more frequent than this; 0 keeps all.",
        limits=(0.0, 1.0),
        shown="1e-4, or 1/words if higher",
        models=WORD2VEC,
    )
    x_max: float = _setting(
        10.0,
        "Objective",
        "GloVe: the count that gets full weight.",
        limits=(1e-3, 1e12),
        models=["glove"],
    )
    epochs: int = _setting(
        5,
        "Schedule",
        "Passes over the corpus.",
        limits=(1, 1_000_000),
        shown=f"{DEFAULT.most_epochs}, down to {DEFAULT.fewest_epochs} for a large corpus",
    )
    alpha: float | None = _setting(
        None, "Schedule", "The first learning rate.", limits=(1e-9, 100.0), shown="suits the model"
    )
    seed: int = _setting(0, "Schedule", "With one thread, fixes the result.", limits=(0, _LARGEST))
    repeatable: bool = _setting(False, "Schedule", "Give the same bytes on any number of threads.")
    is_ordered: bool = False  # skip-gram predicts a word only from those before it
    recipe: str = "default"  # a key of RECIPES
    given: Sequence[str] = ()  # the names of those above that the user chose

    @property
    def can_recommend(self) -> bool:
        """Whether its two tables tell what comes next. A finished model then keeps them."""
        return self.model == "sg" and self.negative > 0 and not self.subwords

    @property
    def has_positions(self) -> bool:
        """Hierarchical softmax has no target row for a word, and measures no better with them."""
        return self.model == "cbow" and self.positions and not self.hs


DECLARATIONS: dict[str, Declaration] = {
    setting.name: setting.metadata["declaration"]
    for setting in fields(Settings)
    if setting.metadata
}


def make_settings(**keywords: Any) -> Settings:
    """Settings from the keywords given; None stands for one that was not."""
    given = {name: _checked(name, value) for name, value in keywords.items() if value is not None}
    # A flag that is left as it was has not been chosen.
    given = {name: value for name, value in given.items() if not _is_default_flag(name, value)}
    settings = _with_model_defaults(Settings(**given, given=tuple(sorted(given))))
    _check_together(settings)
    return settings


def with_item_defaults(settings: Settings) -> Settings:
    """The settings for an event log."""

    def unless_given(defaults: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in defaults.items() if name not in settings.given}

    settings = replace(settings, recipe="items", **unless_given(ITEM_SETTINGS))
    if settings.model != "sg" or settings.hs:
        return settings
    return replace(settings, is_ordered=True, **unless_given(ITEM_SKIP_GRAM_SETTINGS))


def describe_run(settings: Settings, is_update: bool) -> str:
    """The settings whose defaults depend on the corpus, as a user would give them."""
    names = ["epochs", "alpha", "sample"]
    if is_update:
        names.append("min_count")
    options = []
    for name in names:
        value = getattr(settings, name)
        if isinstance(value, float):
            value = float(f"{value:g}") or 0  # six digits are enough to read
        if value is not None:
            options.append(option(name, value))
    return f"training with {' '.join(options)}"


def _is_default_flag(name: str, value: object) -> bool:
    return isinstance(value, bool) and value is getattr(Settings, name)


def _checked(name: str, value: Any) -> Any:
    if name == "model" and value not in tuple(MODELS):
        raise UsageError(f"the model must be one of {', '.join(MODELS)}, not {value}")
    if name not in DECLARATIONS:
        return value
    limits = DECLARATIONS[name].limits
    return bool(value) if limits is None else _checked_number(name, value, *limits)


def _checked_number(name: str, value: Any, least: float, most: float) -> float:
    """As Python's own int or float, where a program may give `1e4` or one of numpy's numbers."""
    is_number = isinstance(value, Real)
    is_in_range = is_number and least <= value <= most
    if isinstance(least, int):
        if is_in_range and value % 1 == 0:
            return int(value)
        wanted = f"a whole number from {least:,} to {most:,}"
    else:
        if is_in_range:
            return float(value)
        wanted = f"from {least:g} to {most:g}"
    shown = repr(value) if isinstance(value, str) else value
    raise UsageError(f"{option(name)} must be {wanted}, not {shown}")


def _with_model_defaults(settings: Settings) -> Settings:
    """Fills in the defaults that depend on other settings."""
    recipe = RECIPES[settings.recipe]

    def default(name: str, value: Default) -> Default:
        return getattr(settings, name) if name in settings.given else value

    if settings.model == "glove":
        return replace(
            settings,
            window=default("window", recipe.glove_window),
            epochs=default("epochs", recipe.glove_epochs),
        )
    settings = replace(settings, positions=default("positions", recipe.has_positions))
    ns_exponent = recipe.positions.ns_exponent if settings.has_positions else recipe.ns_exponent
    return replace(
        settings,
        window=default("window", recipe.positions.window if settings.has_positions else 5),
        ns_exponent=default("ns_exponent", ns_exponent),
        negative=default("negative", 0 if settings.hs else Settings.negative),
    )


def _check_together(settings: Settings) -> None:
    """Refuses settings that contradict each other, and any that the run would ignore."""
    for name in DECLARATIONS:
        if name in settings.given and (reason := _why_ignored(name, settings)):
            raise UsageError(f"{option(name)} {reason}")
    if not settings.negative and not settings.hs:
        raise UsageError(
            f"{option('negative', 0)} leaves nothing to learn from; "
            f"raise it, or add {option('hs', True)}"
        )
    if settings.min_n > settings.max_n:
        raise UsageError(
            f"{option('min_n', settings.min_n)} is more than {option('max_n', settings.max_n)}"
        )


def _why_ignored(name: str, settings: Settings) -> str | None:
    models = DECLARATIONS[name].models
    if settings.model not in models:
        if len(models) == 1:
            return f"applies only with {option('model', models[0])}"
        return f"does not apply to {option('model', settings.model)}"
    if name in ("min_n", "max_n", "buckets") and not settings.subwords:
        return f"applies only with {option('subwords', True)}"
    if name == "ns_exponent" and settings.hs and not settings.negative:
        return f"applies only to negative sampling; give {option('negative')} too"
    return None
