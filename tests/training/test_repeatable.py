"""--repeatable: the same bytes on any number of threads."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from tests.support import Recorder, topic_purity, topic_sentences, write_lines
from tests.training.test_interruptions import interrupt
from w2vcli.training import schedule, trainer
from w2vcli.training.backends import repeatable
from w2vcli.training.checkpoint import load_checkpoint
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.word2vec import model

SUBWORDS = {"subwords": True, "buckets": 5_000}
LINES = topic_sentences(4_000, topics=40, words=20)


@pytest.fixture(autouse=True)
def batchings(empty_folder, monkeypatch):
    """Writes the text, lets its short runs have batches, and lists those that runs choose."""
    write_lines("text", LINES)
    monkeypatch.setattr(repeatable, "FEWEST_BATCHES", 4)
    monkeypatch.setattr(model, "LEAST_PIECE_TOKENS", schedule.CHUNK_TOKENS)
    chosen, choose = [], repeatable.choose_batching

    def choose_and_note(*arguments):
        chosen.append(choose(*arguments))
        return chosen[-1]

    monkeypatch.setattr(repeatable, "choose_batching", choose_and_note)
    return chosen


def new_job(**options):
    chosen = Choices(**{"dim": 20, "epochs": 2, "repeatable": True} | options)
    return Job(["text"], chosen, output="out.safetensors")


def written(job, threads, reporter=None):
    run_job(replace(job, threads=threads), reporter or Recorder())
    return Path(job.output).read_bytes()


def says_one_thread(reporter):
    return any("--repeatable trains this on one thread" in note for note in reporter.notes)


@pytest.mark.parametrize("options", [{}, SUBWORDS, {"positions": False}], ids=str)
def test_any_number_of_threads_gives_the_same_bytes(batchings, options):
    job, reporter = new_job(**options), Recorder()
    assert len({written(job, threads, reporter) for threads in (1, 2, 5, 16)}) == 1
    assert all(batching.chunks > 1 for batching in batchings)
    assert not says_one_thread(reporter)


def test_another_seed_gives_other_vectors():
    first, second = (run_job(new_job(seed=seed)).matrix for seed in (0, 1))
    assert (first != second).all()


@pytest.mark.parametrize("options", [{}, SUBWORDS], ids=str)
def test_batches_learn(options):
    assert topic_purity(run_job(new_job(epochs=5, **options))) > 0.95


def test_the_real_recipe_cuts_a_short_run_into_small_pieces(monkeypatch, batchings):
    monkeypatch.setattr(model, "LEAST_PIECE_TOKENS", 32)
    job = new_job(epochs=8)
    assert written(job, 1) == written(job, 2)
    assert batchings[0].chunks > 1
    assert batchings[0].pieces > 1


def test_chunks_of_several_pieces(monkeypatch, batchings):
    monkeypatch.setattr(schedule, "MAX_CHUNKS", 14)
    assert written(new_job(), 1) == written(new_job(), 5)
    assert batchings[0].chunks > 1
    assert batchings[0].pieces == 3


@pytest.mark.parametrize("options", [{}, SUBWORDS, {"model": "sg"}], ids=str)
def test_a_run_may_be_resumed_on_other_threads(monkeypatch, options):
    job = new_job(**options)
    whole = written(job, 2)
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)  # a batch a round
    job = replace(job, checkpoint="state", resume=True)
    interrupt(replace(job, threads=3), rounds=1)
    interrupt(replace(job, threads=1), rounds=2)
    assert load_checkpoint("state").position.chunk > 0
    assert written(job, 7, reporter := Recorder()) == whole
    assert any("resuming" in note for note in reporter.notes)


@pytest.mark.parametrize("options", [{}, SUBWORDS], ids=str)
def test_an_update(batchings, options):
    old = write_lines("old", topic_sentences(3_000, topics=35, words=20, seed=1))
    run_job(replace(new_job(dim=100, **options), corpus=[old], output="old.safetensors"))
    job, results = replace(new_job(dim=100, **options), init_from="old.safetensors"), set()
    for threads in (1, 3):
        with threadpool_limits(threads):
            results.add(written(job, threads))
    assert len(results) == 1
    assert batchings[-1].chunks > 1


@pytest.mark.parametrize("options", [{"model": "sg"}, {"model": "glove"}, {"hs": True}], ids=str)
def test_other_models_train_on_one_thread_and_say_so(options):
    job, alone, several = new_job(**options), Recorder(), Recorder()
    assert written(job, 1, alone) == written(job, 4, several)
    assert says_one_thread(several)
    assert not says_one_thread(alone)


def test_a_tiny_vocabulary_is_trained_on_one_thread_and_well():
    write_lines("text", topic_sentences(topics=3, words=4))
    job, reporter = new_job(epochs=5), Recorder()
    assert written(job, 1) == written(job, 4, reporter)
    assert says_one_thread(reporter)
    assert topic_purity(run_job(job)) == 1


def test_a_failed_read_stops_every_thread(monkeypatch):
    loop = model.Word2Vec.loop

    def loop_over_half_the_text(word2vec, threads):
        os.ftruncate(word2vec.corpus.file.fileno(), 2 * len(word2vec.corpus))
        return loop(word2vec, threads)

    monkeypatch.setattr(model.Word2Vec, "loop", loop_over_half_the_text)
    with pytest.raises(OSError, match="working data"):
        written(new_job(), 5)


@pytest.mark.parametrize("hardware", ["--mpi", "--device cuda"])
def test_other_hardware_is_a_usage_error(w2v, hardware):
    if hardware == "--mpi":
        pytest.importorskip("mpi4py")
    arguments = f"train --corpus text -o out --repeatable {hardware}".split()
    assert f"--repeatable cannot go with {hardware}" in w2v(*arguments, status=2).stderr
