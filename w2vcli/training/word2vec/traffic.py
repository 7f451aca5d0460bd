"""How busy each row of a word2vec model is, which decides how parallel changes to it combine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.training.plan import Settings

_POSITIONS_CONTEXT_WORDS = 6  # of a plain mean that pulls as hard

Rates = NDArray[np.float64]
# (starts, rows): word w has the rows `rows[starts[w]:starts[w + 1]]`.
RowLists = tuple[NDArray[np.int64], NDArray[np.integer]]


@dataclass(frozen=True)
class Traffic:
    windows_per_token: float  # the share of tokens that subsampling keeps
    context_words: float  # about how many a window has beside its centre
    pairs: dict[str, Rates]  # by table: how many are expected to move each row, for each token


def estimate_traffic(
    corpus: EncodedCorpus,
    settings: Settings,
    keep: NDArray[np.uint32],
    noise: Rates | None,
    huffman: RowLists | None,
    subwords: RowLists | None,
) -> Traffic:
    """`noise` is each word's weight as a negative, and `huffman` is as from `huffman_paths`."""
    kept = (keep.astype(float) + 1) / 2**32
    centres = kept * corpus.context_counts / len(corpus)  # windows on each word, for each token
    windows = float(centres.sum())
    # Lines of one token have no window, so they do not make the others shorter.
    line_tokens = corpus.context_counts.sum() / (corpus.sentences - corpus.lone_counts.sum())
    context_words = float(min(settings.window + 1, line_tokens - 1))
    if settings.has_positions:  # a wide window's words each count for less
        context_words = min(context_words, _POSITIONS_CONTEXT_WORDS)

    spacing = 2 if noise is not None and huffman else 1
    targets = np.zeros(spacing * len(centres) - bool(huffman))
    if noise is not None:
        targets[::spacing] = centres + noise * (settings.negative * windows / noise.sum())
    if huffman:
        starts, steps = huffman
        targets[spacing - 1 :: spacing] = _spread(centres, (starts, steps >> 1))
    inputs = _spread(centres, subwords) if subwords else centres
    pairs = {
        "input": inputs * (context_words * targets.sum() / windows),
        "target": targets * (1 if settings.model == "cbow" else context_words),
    }
    return Traffic(windows, context_words, pairs)


def _spread(by_word: Rates, lists: RowLists) -> Rates:
    """For each row, the sum over the words that list it."""
    starts, rows = lists
    return np.asarray(np.bincount(rows, np.repeat(by_word, np.diff(starts))), float)
