"""Everything besides the corpus that decides which vectors come out."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from w2vcli.errors import UsageError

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
    ns_exponent: float = 0.65
    hs: bool = False
    sample: float | None = None  # None suits the threshold to the vocabulary
    epochs: int = 5
    alpha: float | None = None  # None suits the rate to the model and the length of the run
    seed: int = 0
    min_count: int = 5
    max_vocab: int | None = None
    subwords: bool = False
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    x_max: float = 10.0
    classic: bool = False  # the C tool's initial weights, rates, noise and output


def option_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def describe_setting(setting: str, value: object) -> str:
    """A setting as a user would give it."""
    if setting == "model":
        return f"--{value}"
    if value is None or isinstance(value, bool):
        return option_name(setting) if value else f"no {option_name(setting)}"
    return f"{option_name(setting)} {value}"


def make_settings(**options: Any) -> Settings:
    """Settings from the options given; None stands for one that was not."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in LIMITS.keys() & given.keys():
        given[name] = _checked_number(name, given[name])
    settings = Settings(**_defaults(Settings(**given)) | given)
    if settings.model not in MODELS:
        raise UsageError(f"the model must be one of {', '.join(MODELS)}, not {settings.model}")
    for name, reason in _inapplicable(settings).items():
        if given.get(name, False) is not False:
            raise UsageError(f"{option_name(name)} {reason}")
    if not settings.negative and not settings.hs:
        raise UsageError("--negative 0 leaves nothing to learn from; raise it, or add --hs")
    if settings.min_n > settings.max_n:
        raise UsageError(f"--min-n {settings.min_n} is more than --max-n {settings.max_n}")
    return settings


def _defaults(settings: Settings) -> dict[str, Any]:
    """The defaults that depend on other settings."""
    if settings.classic:
        return {"ns_exponent": 0.75}
    return {"negative": 0} if settings.hs else {}


def _inapplicable(settings: Settings) -> dict[str, str]:
    """The options that these settings would ignore, each with the reason."""
    reasons: dict[str, str] = {}
    if not settings.subwords:
        reasons |= dict.fromkeys(("min_n", "max_n", "buckets"), "applies only with --subwords")
    if settings.model == "glove":
        word2vec_only = ("negative", "ns_exponent", "hs", "sample", "subwords", "classic")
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
