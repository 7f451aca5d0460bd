"""Fuzzers of text: tokens, vocabularies, phrases and edge lists."""

import re
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from native.fuzz import Fuzzer
from w2vcli.corpus._tokens import renumber, split_tokens
from w2vcli.corpus.graphs.options import GraphOptions
from w2vcli.corpus.phrases.job import PhraseJob, run_phrase_job
from w2vcli.corpus.phrases.scoring import Rule
from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.tables._sessions import join_sessions
from w2vcli.corpus.tokens import LINE_END, TextOptions
from w2vcli.corpus.vocabulary import read_vocabulary
from w2vcli.errors import W2VError
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.words._prose import rewrite_prose
from w2vcli.words.index import WordIndex

TEXT = "New York's café, ΟΔΟΣ 3.14\r\nNew York a-very-long-word-of-many-bytes\n".encode()
TABLE = b'first\tsecond\tscore\tcount\tpass\nNew\tYork\t1\t2\t1\n"a""b"\tc\t1\t2\t2\n'
EDGES = [
    b"# a comment\n1 2\n2 3\n3 1\n3 3\n",
    b'source,target,weight\r\n"a, b",c,0.5\r\nc,d,1e3\r\nd,c,2\r\n',
    b"1\t2\t7\n2\t3\t0\n\n4\t1\t2.5",
]


def tokens(text: bytes) -> None:
    for lowercase, words_only in product((False, True), repeat=2):
        rewritten = rewrite_prose(text, lowercase, words_only)
        assert lowercase or words_only or rewritten == text
    ids, table, _ = split_tokens(text)
    words = table.packed.split(b"\n")
    found = [words[number] for number in ids[ids != LINE_END]]
    expected = [re.sub(b"^(\xef\xbb\xbf)+", b"", token) for token in text.split()]
    assert found == list(filter(None, expected))
    assert table.counts().tolist() == list(Counter(found).values())
    assert table.find_all(table.packed).tolist() == list(range(len(table)))
    renumber(ids, np.arange(len(table), dtype=np.int32) - 1)

    events = [line for line in text.split(b"\n") if line.find(b"\t") > 0]
    joined, _ = join_sessions(b"".join(line + b"\n" for line in events), b"")
    assert len(re.split(b"[ \n]", joined)) == max(len(events), 1)


def vocabulary(text: bytes) -> None:
    packed, words = text + b"\n", text.split(b"\n")
    index = WordIndex(packed)
    assert index.find_all(packed).tolist() == [words.index(word) for word in words]
    assert index.pack(np.arange(len(words))) == packed
    assert 0 in index.spelt_like(index[0], 2, 5)
    hash_ngrams(packed, 1 + len(text) % 3, len(text) % 7, 1 + len(text))

    Path("vocabulary").write_bytes(text)
    listed = read_vocabulary("vocabulary", 1, None)
    assert listed.packed.count(b"\n") == len(listed.counts)


def phrases(data: bytes) -> None:
    """A corpus, then a form feed and a table of phrases."""
    text, _, table = data.partition(b"\f")
    Path("text").write_bytes(text)
    Path("table").write_bytes(table)
    with suppress(W2VError):
        run_phrase_job(PhraseJob(["text"], "/dev/null", table="table", threads=1))
    rules = [Rule("classic", 0, 1), Rule("npmi", 0, 1)]
    run_phrase_job(PhraseJob(["text"], "learned", rules, save_table="table", threads=1))
    run_phrase_job(PhraseJob(["text"], "applied", table="table", threads=1))
    assert Path("applied").read_bytes() == Path("learned").read_bytes()


def edges(text: bytes) -> None:
    Path("edges").write_bytes(text)
    for directed, weight, p in ((False, None, 1), (True, None, 0.01), (False, "3", 100)):
        graph = GraphOptions(directed, weight, walks=2, walk_length=5, p=p, q=1 / p)
        with suppress(W2VError):
            walks = list(read_sentences(["edges"], TextOptions(graph=graph), 1))
            assert walks and all(len(walk) <= 5 for walk in walks)


FUZZERS = {
    "tokens": Fuzzer(tokens, lambda: [TEXT, b"s\ta b\ns\tc\nt\td\n"]),
    "vocabulary": Fuzzer(vocabulary, lambda: ["</s> 3\nthe 9\ncafé 2\nNew York\t1\n".encode()]),
    "phrases": Fuzzer(phrases, lambda: [TEXT + b"\f" + TABLE]),
    "edges": Fuzzer(edges, lambda: EDGES),
}
