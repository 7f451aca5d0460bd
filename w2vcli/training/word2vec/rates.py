"""The default learning rate, which suits the model and the corpus."""

import math

import numpy as np

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.training.kernels._kernels import BLOCK_INPUTS
from w2vcli.training.recipe import RECIPES, Rate
from w2vcli.training.settings import Settings
from w2vcli.training.word2vec._windows import WindowSampler
from w2vcli.training.word2vec.subwords import SubwordParts

_STRETCHES, _STRETCH_TOKENS = 64, 16  # of the corpus, whose windows are looked at
_MOST_ROWS = 200  # that are looked at, of a window's words and of a word's n-grams


def model_rate(settings: Settings) -> Rate:
    recipe = RECIPES[settings.recipe]
    if settings.model == "glove":
        return recipe.glove
    if settings.has_positions:
        return recipe.subword_positions_cbow if settings.subwords else recipe.positions_cbow
    if settings.model == "cbow":
        return recipe.cbow_hs if settings.hs else recipe.cbow
    if settings.subwords:
        return recipe.subword_skip_gram_hs if settings.hs else recipe.subword_skip_gram
    return recipe.skip_gram_hs if settings.hs else recipe.skip_gram


def first_rate(
    settings: Settings, corpus: EncodedCorpus, sampler: WindowSampler, parts: SubwordParts | None
) -> float:
    if settings.alpha is not None:
        return settings.alpha
    recipe, rate = RECIPES[settings.recipe], model_rate(settings)
    tokens = len(corpus) * settings.epochs
    boost = np.clip(
        (recipe.long_run_tokens / tokens) ** recipe.boost_exponent, 1, recipe.most_boost
    )
    contexts, context_words_a_token = _some_contexts(len(corpus), sampler)
    words = np.count_nonzero(corpus.vocabulary.counts)
    changes_a_word = max(context_words_a_token * tokens / words, 1)
    quiet = max(rate.noise / changes_a_word**0.5, rate.least)
    stable = rate.stable
    if math.isfinite(stable):
        stable /= _repeats(settings, contexts, parts)
    usual = rate.usual * (1 if corpus.old_counts is None else rate.in_update)
    most = rate.most / max(settings.negative / rate.many_negatives, 1) ** 0.5
    return float(f"{min(usual * boost, quiet, stable, most):.3g}")


def _some_contexts(tokens: int, sampler: WindowSampler) -> tuple[list[list[int]], float]:
    """Windows' words from all over the corpus, and how many such words a token brings."""
    starts = np.linspace(0, tokens, _STRETCHES, endpoint=False, dtype=np.int64)
    stops = np.minimum(starts + _STRETCH_TOKENS, tokens)
    contexts = [
        context
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        for context, *_ in sampler.examples(start, stop, start)
    ]
    return contexts, sum(map(len, contexts)) / (stops - starts).sum()


def _repeats(settings: Settings, contexts: list[list[int]], parts: SubwordParts | None) -> float:
    """How many times a step's typical input row is in that step, and so gets its change.

    It is about 1 in prose, and far more among a few events, or ids that share their n-grams.
    """
    found = []
    together = BLOCK_INPUTS if settings.model == "sg" and not parts else None
    for context in contexts:
        words = context[:together]
        rows = np.array(words[:_MOST_ROWS])
        if parts:
            # A row that one word has many times is already allowed for in that word's share.
            lists = (parts.rows[parts.starts[w] : parts.starts[w + 1]] for w in rows)
            rows = np.concatenate([np.unique(own[:_MOST_ROWS]) for own in lists])
        repeats = np.unique(rows, return_counts=True)[1]
        others = (repeats**2).sum() / len(rows) - 1
        found.append(1 + others * max(len(words) / _MOST_ROWS, 1))
    return float(np.mean(found or [1]))
