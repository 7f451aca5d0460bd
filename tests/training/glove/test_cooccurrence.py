from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import encode, topic_sentences
from w2vcli.reporting import SILENT
from w2vcli.training.glove import cooccurrence

lines = st.lists(
    st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=25), min_size=1, max_size=6
)


def counted(corpus, window, threads=2):
    words = corpus.vocabulary.words()
    cells = {}
    for band in cooccurrence.map_bands(lambda band: band, corpus, window, threads, SILENT):
        for row, column, count in zip(*band, strict=True):
            assert (words[row], words[column]) not in cells
            cells[words[row], words[column]] = cells[words[column], words[row]] = count
    return cells


@settings(max_examples=40)
@given(lines, st.integers(1, 20), st.sampled_from([7, 30, 1000]))
def test_counts_match_brute_force(sentences, window, segment):
    expected = Counter()
    for words in sentences:
        for i, first in enumerate(words):
            for j, second in enumerate(words):
                if 0 < abs(i - j) <= window:
                    expected[first, second] += 1 / abs(i - j)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cooccurrence, "SEGMENT_TOKENS", segment)
        assert counted(encode(sentences), window) == pytest.approx(dict(expected), rel=1e-6)


def test_spilling_and_threads_change_no_count(monkeypatch):
    corpus = encode(topic_sentences(300, words=50, lengths=(1, 60)))
    in_memory = counted(corpus, 19, threads=1)
    monkeypatch.setattr(cooccurrence, "SEGMENT_TOKENS", 1000)
    assert counted(corpus, 19, threads=3) == in_memory
