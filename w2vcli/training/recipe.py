"""The tuned numbers of training, and what each was measured on.

"wiki100" is the benchmark's corpus, and "sessions" are its item sessions (docs/benchmarks.md).
"Noisy sessions" are those of tests/training/test_quality.py.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WIDEST_TUNED_WINDOW = 30  # words


@dataclass(frozen=True)
class Rate:
    """The first learning rate of one model, where --alpha is not given."""

    usual: float
    # Many changes leave a row noisy. With n changes a word, the rate is at most `noise / sqrt(n)`,
    # though never under `least` for that reason.
    noise: float = math.inf
    least: float = 0.0
    # A row that is in a step r times gets its change r times, so the rate is at most `stable / r`.
    stable: float = math.inf
    # An update's rate is this much lower, or it would scatter the words of a narrow text's topic.
    in_update: float = 1.0
    # However short the run, it is at most this. Past `many_negatives`, which all push one way at
    # first, that falls with the root of their number.
    most: float = math.inf
    many_negatives: int = 10


@dataclass(frozen=True)
class Context:
    """How CBOW forms a word's hidden vector from the n other words of its window, and back.

    The vector is `window_gain / n**gain_exponent` times the sum of their input rows, plus
    `neighbour_gain` times the first half of the row before and the second half of the row after.
    A word's row gets the errors of those vectors in the same way, with the returns for the gains.
    The defaults are the plain mean of 2013, in which each word gets the whole error.
    """

    window_gain: float = 1.0
    gain_exponent: float = 1.0
    window_return: float = 1.0
    return_exponent: float = 0.0
    neighbour_gain: float = 0.0
    neighbour_return: float = 0.0
    varies_radius: bool = True  # from 1 to --window, so that near words weigh more
    # Each use shrinks a word's rows by the rate times this, over the root of its uses in an epoch.
    # So rare words, whose few examples are soon overfitted, are held back the most.
    weight_decay: float = 0.0

    def by_size(self, sizes: "NDArray[np.int64]") -> "NDArray[np.float64]":
        """The window's gain and its return, for each of these n."""
        import numpy as np  # only now, since --help reads this module

        # Past the width that they were tuned for, a window only spreads the same weight further.
        tuned = np.minimum(sizes, _WIDEST_TUNED_WINDOW)
        gains = self.window_gain / tuned**self.gain_exponent
        returns = self.window_return / tuned**self.return_exponent
        return np.array([gains, returns]) * (tuned / sizes)


@dataclass(frozen=True)
class Positions:
    """CBOW with positions, after Mikolov et al. 2018.

    Their learned weights for each position come out, on wiki100, as a flat window and the two
    neighbours. So they need not be learned.
    """

    # The gains at 30 words are from wiki100, and the exponents from the same text in short lines.
    # The decay gains 2 points of analogies there, 6 at dim 300, and 4 on a million tokens. More of
    # it costs SimLex.
    context: Context = Context(
        0.36, 0.75, 1.95, 0.4, 0.17, 2.2, varies_radius=False, weight_decay=0.3
    )
    # A smaller corpus than this overfits sooner, so its decay is higher by this root of its
    # shortfall, up to `most_decay_boost`. From 0.2 to 4M tokens of wiki100, and noisy sessions.
    ample_tokens: float = 16e6
    decay_exponent: float = 0.3
    most_decay_boost: float = 2.0
    window: int = 15
    ns_exponent: float = 0.6  # more favours analogies; less, similarity
    # A vector is the target row plus this much of the input row, once the tables are of one length.
    input_share: float = 0.5
    subword_input_share: float = 1.0
    # The decay leaves rare words short, so that they would count for little in a text's mean. Each
    # vector is divided by its count to this power, which changes no cosine. From the STS Benchmark.
    length_exponent: float = 0.1


@dataclass(frozen=True)
class Batches:
    """The limits of --repeatable's batches, from wiki100 and noisy sessions."""

    most_chunks: int = 16  # more leave the input rows too stale, and outgrow the cache
    most_shards: int = 16
    least_shard_words: int = 64  # among fewer, a word would too often be its own negative
    fewest: int = 128  # in a run


@dataclass(frozen=True)
class WarmStart:
    """How an update (--init-from) weighs its text against the pretrained vectors.

    Measured on one-topic updates of wiki100, and on 60 daily updates of the Online Retail sessions.
    """

    # A word moves at most this share of the way to its new place. Halfway weighs the old text and
    # the new alike.
    most_movement: float = 0.5
    # It gets half of that movement when it occurs this many times in the new text...
    half_movement_count: float = 2.5
    # ...plus this many times for each occurrence in the old text.
    old_text_weight: float = 0.03
    # The old and new spaces are aligned on this many of the most frequent shared words, whose
    # vectors are the least noisy. A mean or a rotation needs `anchors_per_dim * dim` of them.
    anchors: int = 10_000
    anchors_per_dim: int = 2
    # Old words that the text lacks serve as negatives. Those past this row would hardly be drawn.
    most_absent_words: int = 100_000
    # Old counts that a file lacks are guessed from its order by Zipf's law, as fitted to wiki100.
    zipf_exponent: float = 1.2
    zipf_offset: int = 10


@dataclass(frozen=True)
class Recipe:
    """All that decides the vectors and is no option. The defaults are those of `w2v train`."""

    # CBOW's `usual` and all of skip-gram's are from wiki100. `noise` and `least` are from sessions
    # for CBOW, and from noisy sessions for skip-gram. `stable` is from logs of a few event types,
    # and `in_update` from one-topic updates of wiki100 and daily updates of sessions.
    cbow: Rate = Rate(0.08, noise=5.4, least=0.05, stable=0.2, in_update=0.8, most=0.15)
    positions_cbow: Rate = Rate(0.12, noise=13, least=0.04, in_update=0.4, most=0.15)
    subword_positions_cbow: Rate = Rate(0.1, noise=13, least=0.04, in_update=0.4, most=0.12)
    skip_gram: Rate = Rate(0.055, noise=5.4, least=0.015, stable=0.08, in_update=0.55)
    subword_skip_gram: Rate = Rate(0.035, noise=5.4, least=0.015, stable=0.08, in_update=0.55)
    # Hierarchical softmax takes about twice as many steps a word.
    cbow_hs: Rate = Rate(0.04, noise=1.5, least=0.04, stable=0.2, in_update=0.65)
    skip_gram_hs: Rate = Rate(0.0275, noise=2.7, least=0.01, stable=0.08, in_update=0.55)
    subword_skip_gram_hs: Rate = Rate(0.0175, noise=2.7, least=0.01, stable=0.08, in_update=0.55)
    glove: Rate = Rate(0.1)

    # A short run ends undertrained at the rate that suits a long one. It starts higher by this
    # root of its shortfall in tokens, up to `most_boost`. From the first 1 to 17M of wiki100.
    long_run_tokens: float = 80e6
    boost_exponent: float = 0.25
    most_boost: float = 1.6

    # A run sees about this many tokens, within these limits on its epochs. On 1 to 17M tokens of
    # wiki100, 15 epochs are far better than 5, and 40 little better than 15.
    run_tokens: float = 200e6
    fewest_epochs: int = 5
    most_epochs: int = 15

    has_positions: bool = True  # unless --no-positions is given
    positions: Positions = Positions()
    # CBOW's input rows change once a piece, so a short run is cut finer. From 400 to 30,000 tokens.
    fewest_pieces: int = 2_000
    least_piece_tokens: int = 32
    batches: Batches = Batches()

    # The papers' window and epochs. At word2vec's, GloVe cannot tell 30 items apart.
    glove_window: int = 15
    glove_epochs: int = 15
    # The paper's: a cell's weight is (count / --x-max) to this power, up to 1.
    glove_weight_exponent: float = 0.75
    # Pretrained vectors start at about the length that GloVe's own training gives.
    glove_trained_length: float = 2.0
    # A run must end below this share of the loss of zero vectors. It is a margin, not a fit.
    glove_chance_share: float = 0.99

    # From wiki100.
    ns_exponent: float = 0.65
    trained_length: float = 1.7  # that pretrained vectors start at; from the updates above
    initial_spread: float = 4.0  # over dim; the wider it is, the sooner learning starts
    # Whether a word's vector is its input row plus its target row, less the mean of those.
    sums_tables: bool = True
    # That mean is weighted by the counts to this power. Less favours analogies; more, similarity.
    centring_exponent: float = 0.25

    # Whether a word that is always alone on its line is left out. It has nothing to learn from.
    drops_lone_words: bool = True
    warm_start: WarmStart = WarmStart()
    # Whether an update is also trained against the old words that its text lacks.
    keeps_old_words_in_play: bool = True
    # A nightly update never sees a slow seller --min-count times. So by default it takes new words
    # down to this count, as far as they number at most `rare_words`, or that share of the old ones.
    least_update_count: int = 2
    rare_words: int = 1_000
    rare_share: float = 0.05
    # Whether a Huffman tree takes a leaf before an inner node of the same weight. fastText, which
    # builds the tree again from a model's counts, does not.
    huffman_prefers_leaves: bool = False

    def epochs_for(self, tokens: int) -> int:
        return max(self.fewest_epochs, min(round(self.run_tokens / tokens), self.most_epochs))


DEFAULT = Recipe()

# For event logs, from those of docs/benchmarks.md.
ITEMS = replace(
    DEFAULT,
    skip_gram=Rate(0.04, stable=0.08, in_update=0.55),
    most_boost=1.0,
    run_tokens=100e6,
    fewest_epochs=3,
    most_epochs=20,
    warm_start=WarmStart(old_text_weight=0.01),
)
ITEM_SETTINGS = {"model": "sg", "min_count": 1}
ITEM_SKIP_GRAM_SETTINGS = {"window": 2, "negative": 15, "ns_exponent": 0.3, "sample": 0.0}

# The default --buckets, up to the most. A word brings at most about 10 n-grams of its own.
BUCKETS_A_WORD = 32
LEAST_BUCKETS = 10_000

CLASSIC = Recipe(
    cbow=Rate(0.05),
    skip_gram=Rate(0.025),
    cbow_hs=Rate(0.05),
    skip_gram_hs=Rate(0.025),
    most_boost=1.0,
    has_positions=False,
    ns_exponent=0.75,
    initial_spread=0.5,
    sums_tables=False,
    drops_lone_words=False,
)

# A checkpoint of format 1 does not hold its rate, so its run goes on by the recipe that began it.
FORMAT_1 = replace(
    DEFAULT,
    skip_gram=Rate(0.055, stable=0.08),
    subword_skip_gram=Rate(0.035, stable=0.08),
    skip_gram_hs=Rate(0.0275, stable=0.08),
    subword_skip_gram_hs=Rate(0.0175, stable=0.08),
    drops_lone_words=False,
    keeps_old_words_in_play=False,
    huffman_prefers_leaves=True,
)

RECIPES = {"default": DEFAULT, "items": ITEMS, "classic": CLASSIC, "format 1": FORMAT_1}
