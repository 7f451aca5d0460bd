"""How --repeatable divides CBOW's work. None of it may depend on the number of threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.recipe import RECIPES
from w2vcli.training.schedule import Schedule
from w2vcli.training.settings import Settings


class Batching(NamedTuple):
    chunks: int  # in a batch; a power of two
    shards: int  # of the vocabulary
    pieces: int  # in a chunk


def choose_batching(
    settings: Settings, schedule: Schedule, noise: NDArray[np.float64], piece_tokens: int
) -> Batching | None:
    """None where the run is too small to divide, or the model has no such schedule."""
    if settings.model != "cbow" or settings.hs:  # a Huffman path crosses many shards
        return None
    limits = RECIPES[settings.recipe].batches
    # So many equally common words would repeat as often as these do.
    common_words = 1 / np.square(noise / noise.sum()).sum()
    shards = min(limits.most_shards, int(common_words / limits.least_shard_words))
    run_chunks = (len(schedule.bounds) - 1) * schedule.epochs
    chunks = min(limits.most_chunks, shards, run_chunks // limits.fewest)
    if chunks < 2:
        return None
    return Batching(
        1 << (chunks.bit_length() - 1), shards, -(-int(schedule.bounds[1]) // piece_tokens)
    )
