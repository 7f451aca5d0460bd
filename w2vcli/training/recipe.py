"""The tuned numbers of training: one flat record for each model.

scripts/ablate turns off one term at a time, to show what each is worth.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # --help reads this module
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A plan holds its recipe whole, so retuning one changes no run that has begun."""

    # The defaults of the options of these names.
    min_count: int = 5
    window: int = 5
    negative: int = 5
    ns_exponent: float = 0.65  # more favours analogies; less, similarity
    sample: float = 1e-4

    # A run sees about this many tokens, within these limits on its epochs.
    run_tokens: float = 200e6
    run_tokens_a_word: float = math.inf  # or this many for each word, if that is fewer
    fewest_epochs: int = 5
    most_epochs: int = 15

    # The default of --alpha; see `first_rate`.
    rate: float
    # A short run ends undertrained at the rate that suits a long one. It starts higher by this
    # root of its shortfall in tokens, up to `most_boost`.
    long_run_tokens: float = 80e6
    boost_exponent: float = 0.25
    most_boost: float = 1.6
    # Many changes leave a row noisy. With n changes a word, the rate is at most `noise / sqrt(n)`,
    # though never under `least_rate` for that reason.
    noise: float = math.inf
    least_rate: float = 0.0
    update_rate_share: float = 0.5  # the tables are trained already

    # From so many rows times dimensions, the tables are float16. They are then far larger than any
    # cache, and moving half the bytes gains more than converting them costs.
    float16_numbers: float = 16e6
    initial_spread: float = 4.0  # over dim; the wider it is, the sooner learning starts
    drops_lone_words: bool = True  # one that is always alone on its line has nothing to learn from
    # An update also draws negatives from this many of its parent's first words.
    parent_negatives: int = 1_000_000
    # An update's row keeps `(n + a) / (n + a + N)` of its change, if its word occurs n times in the
    # new text and N times in the parent's. Training takes a row only part of the way in its first
    # few uses, so that it needs less holding back: hence a.
    settling_count: float = 20.0  # a
    most_movement: float = 0.5  # so that what was built on the parent's vectors still works
    # For a parent that has only vectors: the length of a table's rows, and of what they share.
    trained_length: float = 2.5
    trained_offset: float = 1.7

    # CBOW's hidden vector is `window_gain / n**gain_exponent` times the sum of the n other input
    # rows of the window, plus `neighbour_gain` times the first half of the row before and the
    # second half of the row after. A row gets the errors of those vectors in the same way, with the
    # returns for the gains. These defaults are the plain mean of 2013.
    window_gain: float = 1.0
    gain_exponent: float = 1.0
    window_return: float = 1.0
    return_exponent: float = 0.0
    neighbour_gain: float = 0.0
    neighbour_return: float = 0.0
    varies_radius: bool = True  # from 1 to --window, so that near words weigh more
    # CBOW's input rows change once a piece, so a short run is cut into at least so many. One epoch
    # of a few thousand tokens would otherwise learn nothing.
    fewest_pieces: int = 2_000
    # Each use shrinks a word's rows by the rate times this, over the root of its uses in an epoch.
    # So rare words, whose few examples are soon overfitted, are held back the most.
    weight_decay: float = 0.0
    # A corpus of fewer tokens than this overfits sooner, so its decay is higher by this root of its
    # shortfall, up to `most_decay_boost`.
    ample_tokens: float = 16e6
    decay_exponent: float = 0.3
    most_decay_boost: float = 2.0

    # Whether a word's vector is its input row plus its target row, less the mean of those.
    sums_tables: bool = True
    # With positions, the input row counts this much once the two tables are of one length.
    input_share: float = 1.0
    # Decay leaves rare words short, so that they would count for little in a text's mean. Each
    # vector is divided by its count to this power, which changes no cosine.
    length_exponent: float = 0.0

    def length_gains(self, counts: NDArray[np.int64]) -> NDArray[np.float32]:
        """A column of what the vectors are multiplied by at the end."""
        relative_counts = counts.clip(1)[:, None] / counts.mean()
        return (relative_counts**-self.length_exponent).astype("float32")


# With positions, after Mikolov et al. 2018. Their learned weights for each position come out, on
# Wikipedia, as a flat window and the two neighbours. So they need not be learned.
CBOW = Recipe(
    window=15,
    ns_exponent=0.6,
    rate=0.12,
    noise=13,
    least_rate=0.04,
    window_gain=0.36,
    gain_exponent=0.75,
    window_return=1.95,
    return_exponent=0.4,
    neighbour_gain=0.17,
    neighbour_return=2.2,
    varies_radius=False,
    weight_decay=0.3,
    input_share=0.5,
    length_exponent=0.1,
)
SUBWORD_CBOW = replace(CBOW, rate=0.1, input_share=1.0, length_exponent=0.0)
PLAIN_CBOW = Recipe(rate=0.08, noise=5.4, least_rate=0.05)
SKIP_GRAM = Recipe(rate=0.055, noise=5.4, least_rate=0.015)
SUBWORD_SKIP_GRAM = replace(SKIP_GRAM, rate=0.035)

# Hierarchical softmax takes about twice as many steps a word.
CBOW_HS = Recipe(negative=0, rate=0.04, noise=1.5, least_rate=0.04)
SKIP_GRAM_HS = Recipe(negative=0, rate=0.0275, noise=2.7, least_rate=0.01)
SUBWORD_SKIP_GRAM_HS = replace(SKIP_GRAM_HS, rate=0.0175)

# The paper's window and epochs. At word2vec's, GloVe cannot tell 30 items apart.
GLOVE = Recipe(
    window=15,
    fewest_epochs=15,
    rate=0.1,
    most_boost=1.0,
    float16_numbers=math.inf,  # AdaGrad's sums lie in the same table
    parent_negatives=0,
    trained_length=2.0,
    trained_offset=0.0,
)

# Skip-gram on an event log. The other models take its minimum count and its epochs.
ITEMS = Recipe(
    min_count=1,
    window=4,
    negative=10,
    ns_exponent=0.3,
    sample=0.0,
    run_tokens=10e6,
    fewest_epochs=3,
    most_epochs=50,
    rate=0.04,
    most_boost=1.0,
)

# Skip-gram on a graph's walks. The other models take only its minimum count.
NODES = Recipe(
    min_count=1,
    ns_exponent=0.3,
    sample=0.0,
    run_tokens_a_word=800,  # one epoch of the default walks, and more of fewer or shorter ones
    fewest_epochs=1,
    rate=0.03,
    most_boost=1.0,
)

# The C tool's, for `w2v classic word2vec`.
CLASSIC_CBOW = Recipe(
    ns_exponent=0.75,
    rate=0.05,
    most_boost=1.0,
    initial_spread=0.5,
    drops_lone_words=False,
    sums_tables=False,
)
CLASSIC_SKIP_GRAM = replace(CLASSIC_CBOW, rate=0.025)


def choose_recipe(
    model: str,
    positions: bool,
    subwords: bool,
    hs: bool,
    is_for_events: bool,
    is_graph: bool = False,
) -> Recipe:
    own = _text_recipe(model, positions, subwords, hs)
    if not is_for_events and not is_graph:
        return own
    if model == "sg" and not hs:
        return NODES if is_graph else ITEMS
    if is_graph:
        return replace(own, min_count=NODES.min_count)
    shared = ("min_count", "run_tokens", "fewest_epochs", "most_epochs", "most_boost")
    return replace(own, **{name: getattr(ITEMS, name) for name in shared})


def _text_recipe(model: str, positions: bool, subwords: bool, hs: bool) -> Recipe:
    if model == "glove":
        return GLOVE
    if model == "sg" and hs:
        return SUBWORD_SKIP_GRAM_HS if subwords else SKIP_GRAM_HS
    if model == "sg":
        return SUBWORD_SKIP_GRAM if subwords else SKIP_GRAM
    if hs:
        return CBOW_HS
    if not positions:
        return PLAIN_CBOW
    return SUBWORD_CBOW if subwords else CBOW
