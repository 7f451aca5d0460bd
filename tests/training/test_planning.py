"""The defaults that a corpus decides, against figures worked out by hand."""

import numpy as np
import pytest

from w2vcli.training.choices import Choices
from w2vcli.training.planning import first_rate, settle
from w2vcli.training.recipe import Recipe


def rate_of(words, each, epochs=1, line_tokens=np.inf, sample=0, **recipe):
    """For skip-gram, at window 3, on so many words that each occur equally often."""
    settings = settle(Choices(model="sg", window=3), recipe=Recipe(rate=0.1, **recipe))
    return first_rate(settings, np.full(words, each), line_tokens, sample, epochs)


@pytest.mark.parametrize(("each", "rate"), [(9_000, 0.1), (1_000, 0.1), (250, 0.141), (1, 0.16)])
def test_a_short_run_starts_higher_up_to_a_limit(each, rate):
    assert rate_of(1_000, each, long_run_tokens=1e6) == rate


@pytest.mark.parametrize(
    ("corpus", "rate"),
    [
        ({"each": 100}, 0.1),
        ({"each": 2_500}, 0.05),  # 10,000 changes a word
        ({"each": 625, "epochs": 4}, 0.05),
        ({"each": 5_000, "line_tokens": 2}, 0.05),
        ({"each": 1_000_000}, 0.01),
    ],
    ids=str,
)
def test_many_changes_a_word_lower_the_rate_down_to_a_limit(corpus, rate):
    assert rate_of(10, **corpus, noise=5, least_rate=0.01, most_boost=1) == rate
