"""What the native sampler really draws, against the formulas."""

import heapq
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from tests.support import encode, plan_for
from w2vcli.training.schedule import MAX_CHUNKS, Schedule, chunk_bounds
from w2vcli.training.word2vec._windows import NOISE_USES, WindowSampler
from w2vcli.training.word2vec.huffman import huffman_paths
from w2vcli.training.word2vec.sampling import keep_thresholds, noise_table

falling_counts = st.lists(st.integers(1, 10**12) | st.integers(1, 6), min_size=2, max_size=60).map(
    lambda counts: np.array(sorted(counts, reverse=True))
)


def examples(corpus, window=2, sample=0.0, negative=1, exponent=0.75, hs=False):
    counts = corpus.vocabulary.counts
    sampler = WindowSampler(
        corpus,
        window,
        keep_thresholds(counts, sample),
        negative,
        noise_table(counts, exponent) if negative else None,
        huffman_paths(counts) if hs else None,
    )
    chunks = Schedule(chunk_bounds(len(corpus)), 1, 1, 0.1).epoch(0)
    return [
        e for start, stop, seed, *_ in chunks.tolist() for e in sampler.examples(start, stop, seed)
    ]


def zipf_corpus():
    counts = [20000, 9000, 4000, 4000, 1500, 600, 600, 600, 100]
    tokens = [f"w{word}" for word, count in enumerate(counts) for _ in range(count)]
    random.Random(0).shuffle(tokens)
    return encode([tokens]), np.array(counts)


def assert_binomial(seen, trials, chances, repeats=1):
    """Within five standard deviations; a draw that is used `repeats` times varies more."""
    deviation = np.sqrt(repeats * trials * chances * (1 - chances))
    assert (np.abs(seen - trials * chances) <= 5 * deviation + 1e-6).all()


@pytest.mark.parametrize("exponent", [0.75, 0, 1, -0.5])
def test_negatives_follow_the_counts_to_a_power(exponent):
    corpus, counts = zipf_corpus()
    drawn = examples(corpus, negative=3, exponent=exponent)
    assert all(targets[0] == centre not in targets[1:] for _, centre, targets, _ in drawn)
    assert all(labels == [1] + [0] * (len(labels) - 1) for *_, labels in drawn)
    seen = np.bincount([target for _, _, targets, _ in drawn for target in targets[1:]])
    # A word is no negative of itself, so only the other words' windows can draw it.
    chances = counts**exponent / (counts**exponent).sum()
    assert_binomial(seen, 3 * (counts.sum() - counts), chances, NOISE_USES)


@given(falling_counts, st.floats(-2, 2))
def test_the_noise_table_holds_the_exact_distribution(counts, exponent):
    table, chances = noise_table(counts, exponent), np.zeros(len(counts))
    for threshold, starts, sizes in table:
        first = threshold / 2**32
        for share, start, size in zip((first, 1 - first), starts, sizes, strict=True):
            chances[start : start + size] += share / size / len(table)
    weights = counts.astype(float) ** exponent
    assert chances == pytest.approx(weights / weights.sum(), abs=1e-8)


@pytest.mark.parametrize("sample", [1e-3, 2e-2])
def test_words_are_kept_at_the_classic_rate(sample):
    corpus, counts = zipf_corpus()
    kept = np.bincount([centre for _, centre, _, _ in examples(corpus, 8, sample)])
    ratio = sample / (counts / counts.sum())
    assert_binomial(kept, counts, np.minimum(np.sqrt(ratio) + ratio, 1))


def test_the_default_threshold_spares_a_small_vocabulary():
    many, few = (encode([[f"w{word}" for word in range(size)] * 5]) for size in (20_000, 50))
    assert plan_for(many, model="sg").sample == 1e-4
    assert plan_for(few, model="sg", sample=0).sample == 0
    kept = keep_thresholds(few.vocabulary.counts, plan_for(few, model="sg").sample)
    assert (kept == 2**32 - 1).all()


def test_a_long_line_is_trained_whole_with_an_evenly_drawn_radius():
    size, window = 10_000, 4  # several chunks, and every word distinct
    drawn = examples(encode([[f"w{place}" for place in range(size)]]), window)
    assert sorted(centre for _, centre, _, _ in drawn) == list(range(size))
    radii = Counter()
    for context, centre, _, _ in drawn:
        radii[radius := max(abs(word - centre) for word in context)] += 1
        span = range(max(centre - radius, 0), min(centre + radius + 1, size))
        assert sorted(context) == [word for word in span if word != centre]
    assert_binomial(np.array([radii[r + 1] for r in range(window)]), size, 1 / window)


@pytest.mark.parametrize("sample", [0, 2e-5])
def test_no_window_crosses_a_line_end(sample):
    rng = random.Random(0)
    lines = [[f"{line}:{place}" for place in range(rng.randint(1, 9))] for line in range(1500)]
    corpus = encode(lines)
    line_of = [word.split(":")[0] for word in corpus.vocabulary.words()]
    drawn = examples(corpus, 5, sample)
    assert all(
        {line_of[w] for w in context} == {line_of[centre]} for context, centre, _, _ in drawn
    )
    everything = sum(len(line) for line in lines if len(line) > 1)
    assert everything / 4 < len(drawn) < everything if sample else len(drawn) == everything


@given(falling_counts)
def test_the_huffman_code_is_prefix_free_and_shortest(counts):
    starts, steps = huffman_paths(counts)
    paths = [steps[start:stop].tolist() for start, stop in pairwise(starts)]
    codes = sorted("".join(str(step & 1) for step in path) for path in paths)
    assert not any(longer.startswith(code) for code, longer in pairwise(codes))
    # Each prefix of a code is one node, and the root is the first.
    nodes = {(tuple(path[:depth]), step >> 1) for path in paths for depth, step in enumerate(path)}
    assert sorted(node for _, node in nodes) == list(range(len(counts) - 1))
    assert ((), 0) in nodes

    heap, shortest = sorted(counts.tolist()), 0
    while len(heap) > 1:
        shortest += (merged := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, merged)
    assert (np.diff(starts) * counts).sum() == shortest


def test_both_objectives_get_rows_of_their_own():
    corpus, counts = zipf_corpus()
    starts, steps = huffman_paths(counts)
    for _, centre, targets, labels in examples(corpus, negative=2, hs=True)[:200]:
        path = steps[starts[centre] : starts[centre + 1]]
        assert targets[0] == 2 * centre
        assert not any(target % 2 for target in targets[: -len(path)])
        assert targets[-len(path) :] == (2 * (path >> 1) + 1).tolist()
        assert labels[-len(path) :] == (path & 1).tolist()


@pytest.mark.parametrize("tokens", [1, 1024, 1025, 50_000, 2**32 + 5, 10**12])
def test_an_epoch_covers_each_token_once_as_the_rate_falls_linearly(tokens):
    chunks = Schedule(chunk_bounds(tokens), epochs=4, seed=7, alpha=0.08).epoch(1)
    assert len(chunks) <= MAX_CHUNKS
    starts, stops = np.sort(chunks["start"]), np.sort(chunks["stop"])
    assert (starts[0], stops[-1]) == (0, tokens)
    assert (starts[1:] == stops[:-1]).all()
    done = np.cumsum(chunks["stop"] - chunks["start"]) / tokens
    np.testing.assert_allclose(chunks["last_rate"], 0.06 - 0.02 * done, rtol=1e-6)


def test_each_epoch_and_seed_has_its_own_order_and_streams():
    bounds = chunk_bounds(100_000)
    plans = [Schedule(bounds, 2, seed, 0.1).epoch(epoch) for seed in (0, 1) for epoch in (0, 1)]
    assert len({plan["start"].tobytes() for plan in plans}) == 4
    assert len({seed for plan in plans for seed in plan["seed"]}) == 4 * len(plans[0])
    assert plans[1]["last_rate"][-1] == pytest.approx(1e-5)


def test_a_fasttext_model_has_its_nodes_where_fasttext_looks_for_them():
    """fastText rebuilds the tree from the counts. Its node i, in order of making, has row i."""
    rng = np.random.default_rng(0)
    cycle = [f"w{word}" for word in range(12)]
    lines = [cycle[: rng.integers(2, 7) * 2] for _ in range(300)]
    model = w2vcli.train(lines, model="sg", hs=True, subwords=True, window=1, dim=16, sample=0)
    counts, rows = model.subwords.counts.tolist(), model.subwords.output_rows
    # On a tie it takes an inner node before a leaf, and the later of two leaves.
    heap = [(count, 1, -word, [word]) for word, count in enumerate(counts)]
    heapq.heapify(heap)
    log_chances = np.zeros((len(counts), len(counts)))  # of each word, from each word
    for node in range(len(counts) - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        scores = (model.matrix @ rows[node])[:, None]
        log_chances[:, left[3]] -= np.logaddexp(0, scores)
        log_chances[:, right[3]] -= np.logaddexp(0, -scores)
        heapq.heappush(heap, (left[0] + right[0], 0, node, left[3] + right[3]))
    places = np.array([cycle.index(word) for word in model.words])
    assert (abs(places[log_chances.argmax(axis=1)] - places) == 1).all()
