"""A model whose tables are float16 keeps the promises of any other."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support import Recorder, topic_purity, topic_sentences, write_lines
from tests.training.test_interruptions import interrupt
from w2vcli.training import trainer
from w2vcli.training.backends import repeatable
from w2vcli.training.checkpoint import load_checkpoint
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.planning import settle, table_type
from w2vcli.vectors import load_vectors
from w2vcli.vectors.rows import in_memory

OPTIONS = [
    {},
    {"negative": 12},
    {"hs": True},
    {"subwords": True, "buckets": 500},
    {"model": "sg"},
    {"model": "sg", "hs": True, "negative": 3},
    {"model": "sg", "subwords": True, "buckets": 500},
]


@pytest.fixture(autouse=True)
def text(empty_folder):
    write_lines("text", topic_sentences(900, words=25))


def float16_job(**options):
    choices = Choices(**{"dim": 20, "epochs": 3} | options)
    recipe = replace(settle(choices).recipe, float16_numbers=0)
    return Job(["text"], choices, output="out.safetensors", threads=1, recipe=recipe)


def test_only_a_large_new_word2vec_model_has_them():
    settings = settle(Choices(dim=200))
    assert table_type(settings, 80_000) == "float16"
    assert table_type(settings, 79_999) == "float32"
    assert table_type(replace(settings, subwords=True), 8_000) == "float16"
    assert table_type(replace(settings, is_update=True), 10**7) == "float32"
    assert table_type(settle(Choices(dim=200, model="glove")), 10**7) == "float32"


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_model_is_close_to_that_of_float32(options):
    job = float16_job(**options)
    run_job(job)
    found, exact = load_vectors(job.output), run_job(replace(job, recipe=None, output=None))
    for name, table in exact.tables().items():
        wanted = in_memory(table)
        if name != "subwords.bucket_rows":  # whose order the file may change
            error = np.linalg.norm(in_memory(found.tables()[name]) - wanted)
            assert 0 < error < 0.03 * np.linalg.norm(wanted), name


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_resumed_run_follows_its_plan_to_the_same_bytes(monkeypatch, options):
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)  # a chunk a round
    job = replace(float16_job(**options), checkpoint="state", resume=True)
    interrupt(job, 2)
    assert load_checkpoint("state").weights.tables["input"].dtype == np.float16
    run_job(replace(job, recipe=None), reporter := Recorder())
    assert "resuming" in reporter.notes[-2]
    run_job(replace(float16_job(**options), output="whole.safetensors"))
    assert Path(job.output).read_bytes() == Path("whole.safetensors").read_bytes()


@pytest.mark.parametrize("options", [{}, {"subwords": True, "buckets": 5_000}], ids=str)
def test_repeatable_gives_the_same_bytes_on_any_number_of_threads(monkeypatch, options):
    monkeypatch.setattr(repeatable, "FEWEST_BATCHES", 4)
    write_lines("text", topic_sentences(4_000, topics=40, words=20))
    job, reporter = float16_job(repeatable=True, **options), Recorder()
    results = {run_job(replace(job, threads=n), reporter).matrix.tobytes() for n in (1, 2, 5)}
    assert len(results) == 1
    assert not any("one thread" in note for note in reporter.notes)


@pytest.mark.parametrize("options", OPTIONS[:4], ids=str)
def test_its_checkpoint_and_its_result_give_one_update(options):
    job = replace(float16_job(**options), checkpoint="state")
    run_job(job)
    write_lines("new", topic_sentences(900, topics=9, words=25, seed=1))
    first, second = (
        run_job(Job(["new"], init_from=parent, threads=1)) for parent in ("state", job.output)
    )
    np.testing.assert_allclose(first.matrix, second.matrix, atol=1e-3)
    assert topic_purity(first) > 0.95


def test_finishing_and_writing_copy_no_table_of_ngrams(monkeypatch):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 12)) for _ in range(3000)]
    write_lines("text", random.choice(words, (300, 30)).tolist())
    monkeypatch.setattr(trainer.Trainer, "check_learning", lambda self: tracemalloc.start())
    monkeypatch.setattr("w2vcli.vectors.rows.MAX_THREADS", 1)
    job = float16_job(subwords=True, min_count=1, dim=300, epochs=1, buckets=2_000_000)
    try:
        ngram_rows = run_job(job).subwords.bucket_rows
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * 300 * len(ngram_rows)
