import random
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from tests.support import Recorder
from w2vcli.cli.app import run
from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.shares import share_sources
from w2vcli.corpus.text import cut_between_tokens
from w2vcli.corpus.tokens import TextOptions
from w2vcli.corpus.units import join_lines

SENTENCE = "the old king of a well-known land rode über his fields and saw nothing there"
WORDS = SENTENCE.split()
rng = random.Random(0)


def sentence(most=25):
    return " ".join(rng.choices(WORDS, k=rng.randint(3, most))).capitalize() + rng.choice(".!?")


PARAGRAPHS = [" ".join(sentence() for _ in range(rng.randint(1, 8))) for _ in range(300)]


def read(text, reporter=None, tokenize="words", **options):
    Path("text.txt").write_bytes(text.encode())
    reading = TextOptions(tokenize=tokenize, **options)
    return list(read_sentences(["text.txt"], reading, 1, reporter or Recorder()))


def wrapped(width=72, between="\n\n"):
    return between.join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)


@pytest.mark.parametrize("width", [40, 72, 120])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \r"])
def test_wrapped_text_reads_as_it_was_written(width, line_end, monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.text.BLOCK_BYTES", 5000)
    recorder = Recorder()
    assert read(wrapped(width).replace("\n", line_end), recorder) == read("\n".join(PARAGRAPHS))
    assert ["wrapped" in note and "--unit line" in note for note in recorder.notes] == [True]


def test_without_blank_lines_a_short_line_ends_a_paragraph():
    found, expected = read(wrapped(between="\n")), read("\n".join(PARAGRAPHS))
    assert [word for text in found for word in text] == [w for text in expected for w in text]
    # A paragraph whose last line happens to be full cannot be told from the next.
    assert sum(text in found for text in expected) > 0.7 * len(expected)


@pytest.mark.parametrize(
    "lines",
    [
        [sentence() for _ in range(500)],
        [sentence(8).lower()[:-1] + ", too" for _ in range(500)],
        [paragraph[:70] for paragraph in PARAGRAPHS],
        [" ".join(rng.choices(WORDS, k=12)) for _ in range(500)],
        PARAGRAPHS,
        [f"@ann {paragraph[:70]}… http://a.example/b" for paragraph in PARAGRAPHS],
        [f"2024-01-01 10:00:00 INFO worker: job {job} failed, user ann" for job in range(500)],
    ],
    ids=["sentences", "messages", "cut to one length", "tokens", "paragraphs", "posts", "a log"],
)
def test_a_text_on_each_line_is_left_alone(lines):
    recorder = Recorder()
    assert len(read("\n".join(lines), recorder)) == len(lines)
    assert recorder.notes == []


def test_wrapped_lines_stay_apart_when_asked_or_split_at_white_space():
    lines = len([line for line in wrapped().splitlines() if line])
    assert len(read(wrapped(), unit="line")) == len(read(wrapped(), tokenize="whitespace")) == lines


@given(st.text("ab \n\r", max_size=60), st.integers(1, 9), st.sampled_from(["paragraph", "file"]))
def test_units_do_not_depend_on_where_blocks_end(text, size, unit):
    expected = [[]]
    for line in text.splitlines():
        if line.split() or unit == "file":
            expected[-1] += line.split()
        else:
            expected.append([])
    blocks = (text[at : at + size].encode() for at in range(0, len(text), size))
    joined = b"".join(join_lines(cut_between_tokens(blocks, "text"), unit)).decode()
    assert joined.endswith("\n") or not text
    assert [line.split() for line in joined.split("\n") if line.split()] == [
        *filter(None, expected)
    ]


def test_ranks_do_not_share_a_file_whose_lines_are_joined():
    Path("book.txt").write_text(wrapped(), "utf-8")
    for options, is_cut in (
        (TextOptions(), True),
        (TextOptions(tokenize="words"), False),
        (TextOptions(unit="file"), False),
    ):
        assert all(share_sources(["book.txt"], options, 2)) == is_cut


def test_a_run_that_began_on_wrapped_lines_goes_on_with_them():
    """As a checkpoint of 0.3.0 does, which never joined lines."""
    Path("book.txt").write_text(wrapped(), "utf-8")
    options = {"tokenize": "words", "dim": 8, "epochs": 3, "threads": 1}

    def stop(epoch):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        w2vcli.train("book.txt", unit="line", checkpoint="run.ckpt", on_epoch=stop, **options)
    epochs = []
    resumed = w2vcli.train(
        "book.txt", checkpoint="run.ckpt", resume=True, on_epoch=epochs.append, **options
    )
    assert epochs[0].epoch == 2
    assert (resumed.matrix == w2vcli.train("book.txt", unit="line", **options).matrix).all()


def test_embed_gives_each_file_or_paragraph_a_vector(capsys):
    w2vcli.Vectors(["cat", "dog"], [[1, 0], [0, 1]]).save("vectors.bin")
    Path("pets/old").mkdir(parents=True)
    Path("pets/a.txt").write_text("\n\ncat\r\ncat\n \n\ncat dog")
    Path("pets/old/b c.txt").write_text("dog\n")
    assert run(["embed", "--corpus", "pets", "--unit", "file", "-o", "pets.safetensors"]) == 0
    files = w2vcli.load("pets.safetensors")
    assert files.words == [str(Path("pets/a.txt")), str(Path("pets/old/b c.txt"))]
    assert files.matrix.tolist() == [[0.75, 0.25], [0, 1]]
    assert run(["embed", "--corpus", "pets", "--unit", "paragraph"]) == 0
    labels = [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()]
    assert labels == ["cat cat", "cat dog", "dog"]


def test_a_table_has_no_other_unit_than_its_rows(capsys):
    assert run(["tokenize", "--corpus", "a.csv", "--text", "body", "--unit", "file"]) == 2
    assert "--unit is for plain text" in capsys.readouterr().err
