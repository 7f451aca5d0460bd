"""What a user may choose for a run. `w2v train` makes its options from these declarations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple

from w2vcli.errors import UsageError, checked_number, option
from w2vcli.training.recipe import CBOW, SKIP_GRAM

MODELS = {
    "cbow": "CBOW: predict a word from all the words near it (the default).",
    "sg": "Skip-gram: predict a word from each word near it.",
    "glove": "GloVe: fit the logarithms of co-occurrence counts.",
}
WORD2VEC = ("cbow", "sg")
_LARGEST = 2**63 - 1


class Declaration(NamedTuple):
    panel: str  # of `w2v train --help`
    help: str
    # Where it depends on the model or the corpus, planning.py works it out, and this is None.
    # A flag whose default is True is the option `--no-NAME`.
    default: float | None
    shown: str | None  # such a default in words
    # The least and the most, as ints for a whole number. The most is far beyond any use, and
    # catches slips. A flag has no limits.
    limits: tuple[float, float] | None
    models: Sequence[str]  # those that it applies to


def _choice(
    panel: str,
    help: str,
    *,
    default: float | None = None,
    shown: str | None = None,
    limits: tuple[float, float] | None = None,
    models: Sequence[str] = tuple(MODELS),
) -> Any:
    declaration = Declaration(panel, help, default, shown, limits, models)
    return field(default=None, metadata={"declaration": declaration})


@dataclass(frozen=True, kw_only=True)
class Choices:
    """None stands for what the user left open. Each value is checked by itself here."""

    model: str | None = None  # a key of MODELS
    min_count: int | None = _choice(
        "Vocabulary",
        "Drop words that occur fewer times.",
        shown=f"{CBOW.min_count}; from 2 in an update",
        limits=(1, _LARGEST),
    )
    max_vocab: int | None = _choice(
        "Vocabulary", "Keep only this many of the most frequent words.", limits=(2, 2**31 - 1)
    )
    positions: bool | None = _choice(
        "Model",
        "CBOW over the plain mean of its window, as in 2013.",
        default=True,
        models=["cbow"],
    )
    subwords: bool | None = _choice(
        "Model", "Build words from character n-grams, as fastText.", default=False, models=WORD2VEC
    )
    min_n: int | None = _choice("Model", "The shortest n-gram.", default=3, limits=(1, 32))
    max_n: int | None = _choice("Model", "The longest n-gram.", default=6, limits=(1, 32))
    buckets: int | None = _choice(
        "Model",
        "Rows that n-grams are hashed to.",
        shown="2000000; 32 a word if fewer",
        limits=(1, 1_000_000_000),
    )
    dim: int | None = _choice("Model", "Numbers in a vector.", default=100, limits=(1, 10_000))
    window: int | None = _choice(
        "Model",
        "The farthest context word, on each side.",
        shown=f"{CBOW.window}; {SKIP_GRAM.window} with --sg, --hs or --no-positions",
        limits=(1, 10_000),
    )
    negative: int | None = _choice(
        "Objective",
        "Noise words per example.",
        shown=f"{CBOW.negative}; 0 with --hs",
        limits=(0, 1_000),
        models=WORD2VEC,
    )
    ns_exponent: float | None = _choice(
        "Objective",
        "Noise follows counts to this power.",
        shown=f"{CBOW.ns_exponent}; {SKIP_GRAM.ns_exponent} without positions",
        limits=(-2.0, 2.0),
        models=WORD2VEC,
    )
    hs: bool | None = _choice(
        "Objective",
        "Hierarchical softmax; add --negative for both.",
        default=False,
        models=WORD2VEC,
    )
    sample: float | None = _choice(
        "Objective",
        "Thin out words more frequent than this; 0 keeps all.",
        shown="1e-4, or 1/words if higher",
        limits=(0.0, 1.0),
        models=WORD2VEC,
    )
    x_max: float | None = _choice(
        "Objective",
        "GloVe: the count that gets full weight.",
        default=10.0,
        limits=(1e-3, 1e12),
        models=["glove"],
    )
    epochs: int | None = _choice(
        "Schedule",
        "Passes over the corpus.",
        shown=f"{CBOW.most_epochs}, down to {CBOW.fewest_epochs} for a large corpus",
        limits=(1, 1_000_000),
    )
    alpha: float | None = _choice(
        "Schedule", "The first learning rate.", shown="suits the model", limits=(1e-9, 100.0)
    )
    seed: int | None = _choice(
        "Schedule", "With one thread, fixes the result.", default=0, limits=(0, _LARGEST)
    )
    repeatable: bool | None = _choice(
        "Schedule", "Give the same bytes on any number of threads.", default=False
    )

    def __post_init__(self) -> None:
        if self.model not in (None, *MODELS):
            raise UsageError(f"the model must be one of {', '.join(MODELS)}, not {self.model}")
        for name, value in self.given().items():
            if name in DECLARATIONS:
                object.__setattr__(self, name, _checked(name, value))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


DECLARATIONS: dict[str, Declaration] = {
    choice.name: choice.metadata["declaration"] for choice in fields(Choices) if choice.metadata
}
DEFAULTS: dict[str, Any] = {name: declared.default for name, declared in DECLARATIONS.items()}


def _checked(name: str, value: Any) -> float | None:
    declaration = DECLARATIONS[name]
    if declaration.limits:
        return checked_number(name, value, *declaration.limits)
    if value not in (True, False):
        raise UsageError(f"{option(name)} must be True or False, not {value!r}")
    return bool(value)
