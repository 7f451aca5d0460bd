"""The hash table of words, fixed and growing, against a dict."""

import random
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.words import pack_words, unpack_words
from w2vcli.words.counter import WordCounter
from w2vcli.words.index import WordIndex

# Empty words, NUL bytes, and words that differ only in or past the last bytes that a slot holds.
word = st.builds(
    str.__add__, st.sampled_from(["", "1234567", "x" * 9, "x" * 15]), st.text("a\0é", max_size=3)
)


@given(st.lists(word), st.lists(word))
def test_an_index_finds_each_words_first_row(words, asked):
    index = WordIndex(pack_words(words))
    assert list(index) == words
    assert index.first_rows.tolist() == list(map(words.index, words))
    expected = [words.index(one) if one in words else None for one in asked]
    assert list(map(index.find, asked)) == expected
    assert index.find_all(pack_words(asked)).tolist() == [-1 if r is None else r for r in expected]
    assert unpack_words(index.pack(np.arange(len(words))[::-1].copy())) == words[::-1]


def test_a_counter_keeps_its_rows_as_it_grows():
    rng = random.Random(0)
    words = ["".join(rng.choices("ab", k=rng.randrange(16))) for _ in range(20_000)]
    counter, expected = WordCounter(), Counter(words)
    counter.add(pack_words(words), np.ones(len(words), np.int64))
    assert unpack_words(counter.packed) == list(expected)
    assert counter.counts().tolist() == list(expected.values())
    assert counter.find_all(counter.packed).tolist() == list(range(len(expected)))


def test_words_fall_into_the_parts_that_released_checkpoints_were_counted_in():
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = [letters[:size] for size in (1, 2, 3, 5, 7, 8, 9, 16, 17, 20)]
    parts = {}
    for part in range(4):
        counter = WordCounter()
        counter.add(pack_words(words), np.ones(len(words), np.int64), part, 4)
        parts |= dict.fromkeys(unpack_words(counter.packed), part)
    assert [parts[word] for word in words] == [0, 1, 2, 0, 1, 3, 2, 1, 0, 2]  # as 0.3.0 gives
