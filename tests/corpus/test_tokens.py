"""The reader against Python's own string functions."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Recorder, encode, write_lines
from w2vcli.corpus import counting
from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.encoded import STARTS_SENTENCE, CountedCorpus
from w2vcli.corpus.tokens import TextOptions, read_tokens
from w2vcli.errors import W2VError
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT
from w2vcli.words import MAX_WORD_BYTES
from w2vcli.words._prose import rewrite_prose

PIECES = [b" ", b"\t", b"\n", b"\r", b"\r\n", b"\v", b"a", b"b", b"!", b"\x01", b"\x1f", b"\x80"]
PIECES += [b"\xc3\xa9", b"\xc2\xa0", b"eightlet", b"sixteen_letters_"]
texts = st.lists(st.sampled_from(PIECES), max_size=80).map(b"".join)


def lines_of(*paths, reporter=SILENT, **reading):
    """The token lists that the reader finds, blank lines included."""
    lines = [[]]
    for block in read_tokens(list(paths), TextOptions(**reading), 3, reporter):
        words = block.packed.split(b"\n")
        assert block.counts.tolist() == np.bincount(block.ids[block.ids < len(words)]).tolist()
        for number in block.ids:
            lines[-1].append(words[number]) if number < len(words) else lines.append([])
    assert not lines.pop()
    return lines


@settings(max_examples=300)
@given(texts, st.integers(1, 40))
def test_tokens_and_lines_do_not_depend_on_where_blocks_end(text, block_bytes):
    Path("text").write_bytes(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.corpus.text.BLOCK_BYTES", block_bytes)
        assert lines_of("text") == [line.split() for line in text.splitlines()]


@given(st.lists(texts | st.sampled_from([b"a\r", b"\nb"]), max_size=5), st.integers(1, 400))
def test_files_that_share_a_block_keep_their_own_lines(files, block_bytes):
    for number, text in enumerate(files):
        Path(str(number)).write_bytes(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.corpus.text.BLOCK_BYTES", block_bytes)
        found = lines_of(*map(str, range(len(files))))
    assert found == [line.split() for text in files for line in text.splitlines()]


def test_small_files_share_a_block_and_messages_name_the_right_one():
    for name, text in {"clean": b"a b", "latin": b"caf\xe9", "long": b"y" * 2**21}.items():
        Path(name).write_bytes(text)
    reporter = Recorder()
    assert len(list(read_tokens(["clean", "latin", "clean"], TextOptions(), 2, reporter))) == 1
    assert "kept 1 bytes" in reporter.warnings[0]
    assert "(first in latin)" in reporter.warnings[0]
    with pytest.raises(W2VError, match=r"^long has a token of over"):
        lines_of("clean", "long", "clean")


def encoded_lines(corpus):
    words, lines = corpus.vocabulary.packed.split(b"\n"), []
    for token in corpus.read(0, len(corpus)):
        lines += [[]] if token & STARTS_SENTENCE else []
        lines[-1].append(words[token & ~STARTS_SENTENCE])
    return lines


@given(texts, st.integers(1, 40), st.integers(1, 9), st.integers(1, 3))
def test_the_encoded_corpus_is_the_text_without_its_rare_words(
    text, block_bytes, block_tokens, min_count
):
    Path("text").write_bytes(text)
    counts = Counter(text.split())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.corpus.text.BLOCK_BYTES", block_bytes)
        patch.setattr("w2vcli.corpus.encoded.BLOCK_TOKENS", block_tokens)
        corpus = encode("text", min_count)
    words = corpus.vocabulary.packed.split(b"\n")[:-1]
    expected = [(word, count) for word, count in counts.most_common() if count >= min_count]
    assert list(zip(words, corpus.vocabulary.counts, strict=True)) == expected

    lines = encoded_lines(corpus)
    kept = ([w for w in line.split() if counts[w] >= min_count] for line in text.splitlines())
    assert lines == [line for line in kept if line]
    assert (corpus.sentences, corpus.tokens_read) == (len(lines), counts.total())


@pytest.mark.parametrize("max_vocab", [None, 700])
def test_counts_stay_exact_past_the_memory_budget(monkeypatch, max_vocab):
    tokens = [f"word{n}" for n in np.random.default_rng(0).zipf(1.2, 60_000)]
    lines = [tokens[start : start + 7] for start in range(0, len(tokens), 7)]
    monkeypatch.setattr("w2vcli.corpus.text.BLOCK_BYTES", 20_000)
    monkeypatch.setattr(counting, "MAX_WORDS_A_TABLE", 1500)
    monkeypatch.setattr(counting, "WORDS_A_LIST", 400)
    text = CountedCorpus(read_tokens([write_lines("text", lines)], TextOptions(), 2, SILENT))
    vocabulary = text.tally.vocabulary(2, max_vocab, SILENT)
    counts = Counter(tokens)
    assert len(counts) > 5 * 1500
    assert vocabulary.counts.tolist() == [n for _, n in counts.most_common(max_vocab) if n >= 2]
    assert vocabulary.counts.tolist() == [counts[word] for word in vocabulary.words()]

    words = set(vocabulary.words())
    kept = [[word.encode() for word in line if word in words] for line in lines]
    for keep in True, False:
        corpus = text.encode(vocabulary, 2, SILENT, keep)
        assert encoded_lines(corpus) == [line for line in kept if line]
        assert (corpus.context_counts + corpus.lone_counts == vocabulary.counts).all()


def test_a_token_is_whole_up_to_the_limit_and_refused_past_it():
    longest = b"x" * MAX_WORD_BYTES
    Path("text").write_bytes(b"a " + longest + b" b " + longest)
    assert lines_of("text") == [[b"a", longest, b"b", longest]]
    for size in (MAX_WORD_BYTES + 1, 9 * MAX_WORD_BYTES):
        Path("text").write_bytes(b"a " + b"y" * size + b" b")
        with pytest.raises(
            W2VError, match=r"text has a token of over 1,048,576 bytes, starting 'yy"
        ):
            lines_of("text")


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0İΣ\u0307")), st.binary(max_size=4)
)
def test_lowercase_matches_python(text, stray):
    raw = text.encode() + stray.replace(b"\0", b"") + text.encode()
    expected = raw.decode("utf-8", "surrogateescape").lower().encode("utf-8", "surrogateescape")
    assert rewrite_prose(raw, True, False) == expected


@given(st.text("abXYéЖ中019_ \n\t-—!?()«»/$😀\u00a0\u3000"))
def test_words_match_a_regular_expression(text):
    found = rewrite_prose(text.encode(), False, True).decode()
    assert [line.split() for line in found.split("\n")] == [
        re.findall(r"\w+", line) for line in text.split("\n")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\"Don't,\" she said; 'don’t'.", "don't she said don't"),
        ("Pi is 3.14, not 1,000. End.Next", "pi is 3.14 not 1,000 end next"),
        ("ΟΔΥΣΣΕΥΣ, Σ. İSTANBUL — Москва!", "οδυσσευς σ istanbul москва"),
        ("हिन्दी भाषा। مَرْحَبًا، שָׁלוֹם", "हिन्दी भाषा مَرْحَبًا שָׁלוֹם"),
        ("می\u200cخواهم \u200c x", "می\u200cخواهم x"),
        (
            "co\u00adoperate\u200e a\u200bb cafe\u0301 ❤\ufe0f new_york",
            "cooperate a b caf\u00e9 new_york",
        ),
    ],
)
def test_prose_in_several_scripts(text, expected):
    Path("text").write_text(text, "utf-8")
    assert lines_of("text", lowercase=True, tokenize="words") == [expected.encode().split()]


def test_the_default_leaves_item_ids_whole():
    Path("text").write_text("SKU-12/b a.b@c")
    assert lines_of("text") == [[b"SKU-12/b", b"a.b@c"]]


@pytest.mark.parametrize("reading", [{}, {"lowercase": True, "tokenize": "words"}])
def test_invalid_bytes_are_kept_and_counted(reading):
    Path("text").write_bytes(b"caf\xe9 caf\xe9 \xf0\x9f caf\xc3\xa9")
    reporter = Recorder()
    assert lines_of("text", reporter=reporter, **reading) == [Path("text").read_bytes().split()]
    (warning,) = reporter.warnings
    assert warning.startswith("kept 4 bytes that are not valid utf-8")


@pytest.mark.parametrize("words", [0, 1, 255, 256, 65_535, 65_536])
def test_a_stored_block_comes_back_whole_at_each_width(words):
    Path("text").write_text("".join(f"w{n} " for n in range(words)) + "\n" + "w0 " * words)
    (block, *_) = read_tokens(["text"], TextOptions(), 1, SILENT)
    stored = BlockStore([block, block], ScratchFile())[1]
    assert stored.packed == block.packed
    np.testing.assert_array_equal(stored.ids, block.ids, strict=True)
    np.testing.assert_array_equal(stored.counts, block.counts, strict=True)
