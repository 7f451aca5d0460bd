"""Where every setting gets its value: from the user, or else a parent, or else a default.

`settle` does what can be done before the text is read, so that a mistake is refused at once.
`resolve` adds the defaults that the corpus decides. No value is set twice.
"""

import math
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.errors import UsageError, option
from w2vcli.training.choices import DECLARATIONS, DEFAULTS, Choices
from w2vcli.training.plan import Plan, Settings
from w2vcli.training.recipe import Recipe, choose_recipe
from w2vcli.training.update.inheritance import inherited_choices
from w2vcli.training.update.parent import Parent
from w2vcli.training.word2vec.sampling import keep_thresholds

LEAST_UPDATE_COUNT = 2  # one use tells too little of a new word
NGRAMS_A_WORD = 10  # about the most that a word brings of its own
# fastText's number of buckets, or fewer where they are ample for those.
MOST_BUCKETS, LEAST_BUCKETS, BUCKETS_A_WORD = 2_000_000, 10_000, 32


def settle(
    choices: Choices,
    parent: Parent | None = None,
    is_for_events: bool = False,
    recipe: Recipe | None = None,
    is_graph: bool = False,
) -> Settings:
    """A `recipe` takes the place of the model's own."""
    given, record = choices.given(), None
    if parent:
        given, record = inherited_choices(given, parent), parent.vectors.record
        is_for_events |= bool(record and record.events)
    values: dict[str, Any] = (
        DEFAULTS | {"model": "sg" if is_for_events or is_graph else "cbow"} | given
    )
    recipe = recipe or choose_recipe(
        values["model"],
        values["positions"],
        values["subwords"],
        values["hs"],
        is_for_events,
        is_graph,
    )
    for name in ("window", "negative", "ns_exponent"):
        values[name] = given.get(name, getattr(recipe, name))
    settings = Settings(
        **{field.name: values[field.name] for field in fields(Settings) if field.name in values},
        is_for_events=is_for_events,
        is_graph=is_graph,
        is_update=parent is not None,
        recipe=recipe,
        given=given,
    )
    _check_together(settings, choices)
    return settings


def resolve(settings: Settings, min_count: int, corpus: EncodedCorpus) -> Plan:
    """`min_count` is that of `minimum_count`, with which the corpus was encoded."""
    given, recipe, counts = settings.given, settings.recipe, corpus.vocabulary.counts
    buckets = given.get("buckets", default_buckets(len(counts)))
    sample = given.get("sample", default_sample(recipe, counts))
    words = int(np.count_nonzero(counts))
    epochs = given.get("epochs", default_epochs(settings, corpus.tokens_read, words))
    alpha = given.get("alpha")
    if alpha is None:
        alpha = first_rate(settings, counts, len(corpus) / corpus.sentences, sample, epochs)
    return Plan(
        **vars(settings),
        min_count=min_count,
        buckets=buckets,
        sample=sample,
        epochs=epochs,
        alpha=alpha,
        table_type=table_type(settings, len(counts)),
    )


def minimum_count(settings: Settings, text_share: float = 1) -> int:
    """An update is only a share of all the text, so a new word needs only that share of the count.

    A nightly one would otherwise never see a slow seller often enough.
    """
    usual = settings.recipe.min_count
    lowered = max(math.ceil(usual * text_share), LEAST_UPDATE_COUNT)
    return int(settings.given.get("min_count", min(usual, lowered)))


def default_buckets(words: int) -> int:
    return min(max(BUCKETS_A_WORD * words, LEAST_BUCKETS), MOST_BUCKETS)


def default_sample(recipe: Recipe, counts: NDArray[np.int64]) -> float:
    """In a small vocabulary every word is frequent, and a fixed threshold would drop most text."""
    return recipe.sample and max(recipe.sample, 1 / int(np.count_nonzero(counts)))


def default_epochs(settings: Settings, tokens: int, words: int) -> int:
    recipe = settings.recipe
    if settings.is_update and not settings.is_for_events and not settings.is_graph:
        return recipe.fewest_epochs
    run_tokens = min(recipe.run_tokens, recipe.run_tokens_a_word * words)
    return max(recipe.fewest_epochs, min(round(run_tokens / tokens), recipe.most_epochs))


def first_rate(
    settings: Settings, counts: NDArray[np.int64], line_tokens: float, sample: float, epochs: int
) -> float:
    """The recipe's rate, raised for a short run and lowered for a noisy one. `Recipe` says why."""
    recipe, tokens = settings.recipe, counts.sum(dtype=float)
    shortfall = recipe.long_run_tokens / (tokens * epochs)
    rate = recipe.rate * min(max(shortfall**recipe.boost_exponent, 1), recipe.most_boost)
    if settings.is_update:
        rate *= recipe.update_rate_share
    kept_share = counts @ (keep_thresholds(counts, sample) / 2**32) / tokens
    context_words = min(settings.window + 1, line_tokens * kept_share)
    changes_a_word = tokens * kept_share * context_words * epochs / np.count_nonzero(counts)
    quiet_rate = max(recipe.noise / math.sqrt(max(changes_a_word, 1)), recipe.least_rate)
    return float(f"{min(rate, quiet_rate):.3g}")


def table_type(settings: Settings, words: int) -> str:
    """An update keeps float32, since it must give back what it leaves of its parent exactly."""
    rows = words * (NGRAMS_A_WORD if settings.subwords else 1)
    is_large = rows * settings.dim >= settings.recipe.float16_numbers
    return "float16" if is_large and not settings.is_update else "float32"


def describe_plan(plan: Plan) -> str:
    """The settings whose defaults depend on the corpus, as a user would give them."""
    values: dict[str, float] = {"epochs": plan.epochs, "alpha": plan.alpha}
    if plan.model != "glove":
        values["sample"] = float(f"{plan.sample:g}") or 0  # six digits are enough to read
    if plan.is_update:
        values["min_count"] = plan.min_count
    return f"training with {' '.join(option(name, value) for name, value in values.items())}"


def _check_together(settings: Settings, choices: Choices) -> None:
    """Refuses settings that contradict each other, and any choice that the run would ignore."""
    for name, value in choices.given().items():
        if name == "model" or value is DECLARATIONS[name].default:  # such as hs=False
            continue
        if reason := _why_ignored(name, settings):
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
