"""Which words a run trains, and which corpora it refuses."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from tests.support import Recorder, topic_sentences, write_lines
from w2vcli.corpus.encoded import CountedCorpus, without_lone_words
from w2vcli.corpus.tokens import TokenBlock, split_tokens
from w2vcli.errors import W2VError
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job

SESSIONS = topic_sentences(600)
ALONE = [[f"alone{item}"] for item in range(10)] * 8


@given(st.lists(st.text("abcd\n", max_size=8), min_size=1, max_size=6), st.integers(1, 9))
def test_lone_tokens_are_counted_across_blocks(texts, block_tokens):
    texts = ["a a "] + [" ".join(text) for text in texts]
    split = [split_tokens(text.encode()) for text in texts]
    counted = CountedCorpus(TokenBlock(ids, t.packed, t.counts()) for ids, t, _ in split)
    vocabulary = counted.tally.vocabulary(2, None, SILENT)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.corpus.encoded.BLOCK_TOKENS", block_tokens)
        corpus, words = counted.encode(vocabulary, 1, SILENT, keep=True), vocabulary.words()
    lines = [[w for w in line.split() if w in words] for line in " ".join(texts).split("\n")]
    alone = Counter(line[0] for line in lines if len(line) == 1)
    assert corpus.lone_counts.tolist() == [alone[word] for word in words]
    assert (corpus.lone_counts + corpus.context_counts == vocabulary.counts).all()

    direct = counted.encode(vocabulary.select(corpus.context_counts > 0), 1, SILENT)
    rewritten = without_lone_words(corpus, 2, SILENT)
    assert (rewritten.digest(), rewritten.sentences) == (direct.digest(), direct.sentences)
    assert rewritten.lone_counts.tolist() == direct.lone_counts.tolist()
    assert rewritten.context_counts.tolist() == direct.context_counts.tolist()


def test_scratch_files_never_hold_over_four_bytes_a_token(monkeypatch):
    sizes, write = {}, ScratchFile.write

    def watched(file, offset, data):
        write(file, offset, data)
        sizes[file] = max(sizes.get(file, 0), file.size)

    monkeypatch.setattr(ScratchFile, "write", watched)
    w2vcli.train(SESSIONS + ALONE)
    assert sum(sizes.values()) == 4 * sum(map(len, SESSIONS + ALONE))


@pytest.mark.parametrize("options", [{}, {"model": "sg"}, {"model": "glove"}], ids=str)
def test_words_that_are_always_alone_get_no_vector(options):
    job = Job([write_lines("text", SESSIONS + ALONE)], Choices(**options), save_vocab="vocab")
    vectors = run_job(job, reporter := Recorder())
    assert set(vectors.words) == {word for session in SESSIONS for word in session}
    assert [line.split()[0] for line in Path("vocab").read_text().splitlines()] == vectors.words
    assert sum("left out 10 words" in note for note in reporter.notes) == 1


def test_words_that_are_nearly_always_alone_are_not_each_others_neighbours():
    once = [[f"alone{topic}", f"t{topic}w0", f"t{topic}w1"] for topic in range(8)]
    vectors = w2vcli.train(SESSIONS + ALONE * 20 + once, model="sg", threads=1)
    assert max(vectors.similarity("alone0", f"alone{topic}") for topic in range(1, 8)) < 0.7


def test_listed_words_that_never_train_keep_a_row_of_zeros():
    run_job(Job([write_lines("text", SESSIONS)], save_vocab="vocab"))
    Path("vocab").write_text("absent 900\nalone0 800\n" + Path("vocab").read_text())
    job = Job([write_lines("text", SESSIONS + ALONE)], read_vocab="vocab")
    vectors = run_job(job, reporter := Recorder())
    assert np.flatnonzero(~vectors.matrix.any(axis=1)).tolist() == [0, 1]
    assert reporter.warnings[0].startswith("2 words never share a line")

    run_job(Job(["text"], read_vocab="vocab", checkpoint="state"))
    updated = w2vcli.train(SESSIONS, init_from="state")
    assert np.flatnonzero(~updated.matrix.any(axis=1)).tolist() == [0, 1]


def test_a_corpus_of_nearly_all_lone_tokens_is_refused():
    events = [[word] for session in SESSIONS for word in session]
    with pytest.raises(W2VError, match=r"of the [\d,]+ lines .* only one word"):
        w2vcli.train(events + SESSIONS[:200])
    assert len(w2vcli.train(events[:2000] + SESSIONS)) == 80  # as in a log of many bounces


@pytest.mark.parametrize(
    "options", [{}, {"model": "sg"}, {"hs": True}, {"model": "glove"}], ids=str
)
def test_a_run_that_ends_at_chance_is_an_error(options):
    with pytest.raises(W2VError, match=r"no better than chance(?s:.*)alpha from 1e-06"):
        w2vcli.train(SESSIONS, alpha=1e-6, **options)


def test_ids_that_never_come_again_are_an_error():
    unique = [[f"id{line}-{place}" for place in range(4)] for line in range(3000)]
    with pytest.raises(W2VError, match="no better than chance"):
        w2vcli.train(unique, min_count=1, epochs=1)
