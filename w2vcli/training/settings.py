"""Everything besides the corpus that decides which vectors come out."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from w2vcli.errors import UsageError
from w2vcli.training.recipe import DEFAULT, RECIPES

MODELS = ("cbow", "sg", "glove")

# option: (least, most). The upper limits are far beyond any use, and catch slips.
LIMITS: dict[str, tuple[float, float]] = {
    "dim": (1, 10_000),
    "window": (1, 10_000),
    "negative": (0, 1_000),
    "ns_exponent": (-2.0, 2.0),
    "sample": (0.0, 1.0),
    "epochs": (1, 1_000_000),
    "alpha": (1e-9, 100.0),
    "seed": (0, 2**63 - 1),
    "min_count": (1, 2**63 - 1),
    "max_vocab": (2, 2**31 - 1),
    "min_n": (1, 32),
    "max_n": (1, 32),
    "buckets": (1, 1_000_000_000),
    "x_max": (1e-3, 1e12),
}


@dataclass(frozen=True)
class Settings:
    """Made by `make_settings`, which checks them and fills in what depends on the model."""

    model: str = "cbow"
    dim: int = 100
    window: int = 5
    negative: int = 5
    ns_exponent: float = DEFAULT.ns_exponent
    hs: bool = False
    sample: float | None = None  # None suits the threshold to the vocabulary
    epochs: int = 5
    alpha: float | None = None  # None suits the rate to the model and the length of the run
    seed: int = 0
    min_count: int = 5  # an update may lower it, where it was not given
    max_vocab: int | None = None
    subwords: bool = False
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    x_max: float = 10.0
    recipe: str = "default"  # a key of RECIPES
    given: Sequence[str] = ()  # the names of those above that the user chose


def option_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def describe_setting(setting: str, value: object) -> str:
    """A setting as a user would give it."""
    if setting == "model":
        return f"--{value}"
    if value is None or isinstance(value, bool):
        return option_name(setting) if value else f"no {option_name(setting)}"
    return f"{option_name(setting)} {value}"


def describe_run(settings: Settings, is_update: bool) -> str:
    """The settings whose defaults depend on the corpus, as a user would give them."""
    names = ["epochs", "alpha", "sample", *["min_count"] * is_update]
    values = {name: getattr(settings, name) for name in names}
    options = [f"{option_name(n)} {value:g}" for n, value in values.items() if value is not None]
    return f"training with {' '.join(options)}"


def make_settings(**options: Any) -> Settings:
    """Settings from the options given; None stands for one that was not."""
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    for name in LIMITS.keys() & given.keys():
        given[name] = _checked_number(name, given[name])
    settings = Settings(**_defaults(Settings(**given)) | given, given=tuple(sorted(given)))
    if settings.model not in MODELS:
        raise UsageError(f"the model must be one of {', '.join(MODELS)}, not {settings.model}")
    for name, reason in _inapplicable(settings).items():
        if name in given:
            raise UsageError(f"{option_name(name)} {reason}")
    if not settings.negative and not settings.hs:
        raise UsageError("--negative 0 leaves nothing to learn from; raise it, or add --hs")
    if settings.min_n > settings.max_n:
        raise UsageError(f"--min-n {settings.min_n} is more than --max-n {settings.max_n}")
    return settings


def _defaults(settings: Settings) -> dict[str, Any]:
    """The defaults that depend on other settings."""
    recipe = RECIPES[settings.recipe]
    if settings.model == "glove":
        return {"window": recipe.glove_window, "epochs": recipe.glove_epochs}
    return {"ns_exponent": recipe.ns_exponent, "negative": 0 if settings.hs else Settings.negative}


def _inapplicable(settings: Settings) -> dict[str, str]:
    """The options that these settings would ignore, each with the reason."""
    reasons: dict[str, str] = {}
    if not settings.subwords:
        reasons |= dict.fromkeys(("min_n", "max_n", "buckets"), "applies only with --subwords")
    if settings.model == "glove":
        word2vec_only = ("negative", "ns_exponent", "hs", "sample", "subwords")
        reasons |= dict.fromkeys(word2vec_only, "does not apply to --glove")
    else:
        reasons["x_max"] = "applies only with --glove"
    if not settings.negative and settings.hs:
        reasons["ns_exponent"] = "applies only to negative sampling; give --negative too"
    return reasons


def _checked_number(name: str, value: Any) -> float:
    """As Python's own int or float, where a program may give `1e4` or one of numpy's numbers."""
    least, most = LIMITS[name]
    kind = type(least)
    is_number = isinstance(value, Real)
    if is_number and least <= value <= most and (kind is float or value % 1 == 0):
        return kind(value)
    span = (
        f"a whole number from {least:,} to {most:,}"
        if kind is int
        else f"from {least:g} to {most:g}"
    )
    shown = repr(value) if isinstance(value, str) else value
    raise UsageError(f"{option_name(name)} must be {span}, not {shown}")
