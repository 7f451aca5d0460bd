from collections import Counter
from pathlib import Path

import pytest

from tests.support import Recorder, topic_sentences, write_lines
from w2vcli.corpus.vocabulary import read_vocabulary
from w2vcli.errors import W2VError
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job


def test_a_saved_vocabulary_holds_the_counts_and_trains_alike():
    sentences = topic_sentences(200)
    corpus, options = [write_lines("text", sentences)], {"dim": 4, "max_vocab": 50}
    first = run_job(Job(corpus, Choices(**options), save_vocab="vocab", threads=1))
    counts = Counter(word for sentence in sentences for word in sentence).most_common(50)
    assert Path("vocab").read_text() == "".join(f"{word} {count}\n" for word, count in counts)
    second = run_job(Job(corpus, Choices(dim=4), read_vocab="vocab", threads=1))
    assert (second.words, second.matrix.tobytes()) == (first.words, first.matrix.tobytes())


@pytest.mark.parametrize(
    "text",
    [
        b"b\xc2\xa0c 9\n\xff 7\n",
        b"\xef\xbb\xbfb\xc2\xa0c\t9 \r\n\r\n\xff  7",
        b"</s> 30\nrare 4\n\xff 7\nb\xc2\xa0c 9\n",
    ],
)
def test_a_vocabulary_as_people_save_it(text):
    Path("vocab").write_bytes(text)
    vocabulary = read_vocabulary("vocab", 5, None)
    assert (vocabulary.words(), vocabulary.counts.tolist()) == (["b\u00a0c", "\udcff"], [9, 7])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 9\nb\n", "line 2: expected a word and its count"),
        ("a -3\n", "line 1: expected"),
        ("a 9\nb 8\na 7\n", "line 3: 'a' is listed twice"),
        ("".join(f"w{n} {'9' * 18}\n" for n in range(10)), "more than 64 bits"),
        ("a 4\n", "no word that reaches --min-count 5"),
    ],
)
def test_a_bad_vocabulary_is_refused(text, message):
    Path("vocab").write_text(text)
    with pytest.raises(W2VError, match=message):
        read_vocabulary("vocab", 5, None)


def test_listed_words_that_never_occur_are_reported():
    Path("vocab").write_text("t0w0 9\nt0w1 9\nabsent 8\n")
    reporter = Recorder()
    run_job(Job([write_lines("text", topic_sentences(200))], read_vocab="vocab"), reporter)
    assert reporter.warnings[0].startswith("1 words never share a line")
