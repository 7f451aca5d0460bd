import inspect
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import w2vcli
from tests.support import topic_sentences, write_lines
from tests.systems import STOPPABLE, stop
from w2vcli.cli.app import run
from w2vcli.training.plan import Settings

SENTENCES = topic_sentences(400)


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, ""),
        ({"model": "glove", "x_max": 3, "alpha": 0.03}, "--glove --x-max 3 --alpha 0.03"),
        ({"hs": True, "negative": 2, "ns_exponent": 0.1}, "--hs --negative 2 --ns-exponent 0.1"),
        ({"dim": 8, "window": 2, "epochs": 2, "seed": 4}, "--dim 8 --window 2 --epochs 2 --seed 4"),
        ({"model": "sg", "min_count": 50, "sample": 0}, "--sg --min-count 50 --sample 0"),
        (
            {"subwords": True, "min_n": 2, "max_n": 3, "buckets": 99, "max_vocab": 30},
            "--subwords --min-n 2 --max-n 3 --buckets 99 --max-vocab 30",
        ),
    ],
)
def test_token_lists_give_the_commands_file(keywords, options):
    corpus = write_lines("corpus.txt", SENTENCES)
    assert run(["train", "--corpus", corpus, "--threads", "1", *options.split()]) == 0
    w2vcli.train(iter(SENTENCES), threads=1, **keywords).save("python.bin")
    assert Path("python.bin").read_bytes() == Path("vectors.bin").read_bytes()


def test_numbers_may_be_of_any_type_that_holds_their_value():
    plain = {"dim": 8, "max_vocab": 50, "alpha": 0.0625, "hs": True, "lowercase": True}
    other = {"dim": np.int8(8), "max_vocab": 5e1, "alpha": np.float32(0.0625)}
    other |= {"hs": np.True_, "lowercase": np.True_, "encoding": "UTF8"}
    first, second = (
        w2vcli.train(SENTENCES, threads=1, checkpoint="c", **k) for k in (plain, other)
    )
    np.testing.assert_array_equal(first.matrix, second.matrix)
    for wrong in (8.5, "8"):
        with pytest.raises(w2vcli.W2VError, match=f"^dim must be a whole .* not {wrong!r}"):
            w2vcli.train(SENTENCES, dim=wrong)


def test_training_outlives_a_failed_save(caplog):
    keywords = {"checkpoint": "state", "resume": True, "epochs": 2}
    first = w2vcli.train(SENTENCES, **keywords)
    with pytest.raises(w2vcli.W2VError):
        first.save("missing/vectors.bin")
    caplog.set_level("INFO")
    np.testing.assert_array_equal(w2vcli.train(SENTENCES, **keywords).matrix, first.matrix)
    assert caplog.messages[-2] == "resuming from state after 2 of 2 epochs"
    w2vcli.train(SENTENCES[1:], **keywords)
    assert "epoch 2/2" in caplog.messages[-1]
    assert not Path("state.previous").exists()


def test_every_setting_has_a_keyword():
    derived = {"is_for_events", "is_graph", "is_update", "recipe", "given"}
    settings = {field.name for field in fields(Settings)} - derived
    assert settings <= inspect.signature(w2vcli.train).parameters.keys()


def test_paths_come_singly_or_several_at_once():
    whole = write_lines("whole.txt", SENTENCES)
    parts = [write_lines("a.txt", SENTENCES[:99]), write_lines("b.txt", SENTENCES[99:])]
    expected = w2vcli.train(SENTENCES, threads=1)
    for corpus in (whole, Path(whole), parts, map(Path, parts)):
        found = w2vcli.train(corpus, threads=1)
        assert found.words == expected.words
        np.testing.assert_array_equal(found.matrix, expected.matrix)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["the cat sat", "on the mat"], "if it is a sentence, split it first"),
        ([["the", "cat"], "the mat"], "sentence 2 of <token lists> is a string"),
        (["a.txt", ["the", "cat"]], "mixes paths with token lists"),
        ([[1, 2, 3]], "not a list of strings"),
        ([], "is empty"),
        ("absent.txt", "does not exist"),
    ],
)
def test_a_wrong_corpus_is_explained(corpus, message):
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.train(corpus)


def test_a_data_frame_is_not_taken_for_its_column_names():
    frame = pd.DataFrame({"user": ["a", "a"], "sku": ["b", "c"]})
    vectors = w2vcli.Vectors(["user", "sku"], np.eye(2))
    with pytest.raises(w2vcli.W2VError, match="to_parquet"):
        w2vcli.train(frame, session="user", item="sku")
    with pytest.raises(w2vcli.W2VError, match="to_parquet"):
        w2vcli.evaluate(vectors, sessions=frame)
    with pytest.raises(w2vcli.W2VError, match="give one column"):
        w2vcli.embed(vectors, frame)


def test_an_error_in_the_callers_generator_is_raised_as_it_is():
    def sentences():
        yield from SENTENCES
        raise ConnectionError("the database went away")

    with pytest.raises(ConnectionError):
        w2vcli.train(sentences())


def test_a_files_defects_are_python_warnings():
    Path("twice.txt").write_text("a 1 0\nb 0 1\na 1 1\n")
    with pytest.warns(UserWarning, match="repeats the word 'a'"):
        vectors = w2vcli.load("twice.txt")
    assert vectors.matrix.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(w2vcli.UnknownWordError):
        vectors["c"]


def test_the_import_is_light_and_ctrl_c_stops_training():
    script = """if True:
        import logging, sys, w2vcli
        assert "numpy" not in sys.modules
        logging.basicConfig(level="INFO")
        try:
            w2vcli.train("corpus.txt", epochs=1_000_000)
        except KeyboardInterrupt:
            print(len(w2vcli.train("corpus.txt", epochs=1)))
    """
    write_lines("corpus.txt", SENTENCES)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes, **STOPPABLE) as process:
        try:
            assert any("epoch 1/" in line for line in process.stderr)
            stop(process, signal.SIGINT)
            assert process.communicate(timeout=30)[0] == "80\n"
        finally:
            process.kill()
