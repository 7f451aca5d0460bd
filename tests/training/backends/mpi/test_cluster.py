"""Real jobs under mpiexec."""

import gzip
import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support import W2V, Recorder, topic_purity, topic_sentences, write_lines
from tests.training.backends.mpi.ranks import needs_mpi, served_jobs, start
from w2vcli.cli.app import run
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import W2VError
from w2vcli.training.backends.mpi._changes import (
    add_parts,
    changing_ranks,
    merge_changes,
    pack_changes,
)
from w2vcli.training.checkpoint import load_checkpoint
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.merging import summed_share
from w2vcli.training.recipe import CBOW
from w2vcli.vectors import load_vectors

pytestmark = needs_mpi
JOB = Job(["text"], Choices(dim=12, epochs=2), output="out", checkpoint="state", threads=1)
TRAIN = [W2V, "train", "--mpi", "--corpus", "text", "-o", "out", "--json"]


@pytest.fixture(autouse=True)
def text(empty_folder):
    write_lines("text", topic_sentences())


@pytest.fixture(scope="module")
def on_three_ranks():
    with served_jobs(3) as run:
        yield run


def test_the_ranks_read_the_corpus_that_one_process_reads(on_three_ranks):
    text = Path("text").read_bytes().replace(b"t1w1", b"t1w\xff")
    Path("one line").write_bytes(text.replace(b"\n", b" "))
    Path("packed").write_bytes(gzip.compress(text))
    Path("windows").write_bytes(text.replace(b"\n", b"\r\n"))
    job = replace(JOB, corpus=[os.path.realpath(n) for n in ("one line", "packed", "windows")])
    run_job(replace(job, checkpoint="alone"), alone := Recorder())
    on_three_ranks(job, shared := Recorder())
    assert load_checkpoint("state").corpus_digest == load_checkpoint("alone").corpus_digest
    assert (shared.notes, shared.warnings) == (alone.notes, alone.warnings)
    assert len(shared.warnings) == 1


def test_the_leader_reads_a_table_alone(on_three_ranks):
    Path("table").write_text("body\n" + Path("text").read_text())
    run_job(replace(JOB, checkpoint="alone"))
    on_three_ranks(replace(JOB, corpus=["table"], reading=TextOptions(text="body")), Recorder())
    assert load_checkpoint("state").corpus_digest == load_checkpoint("alone").corpus_digest


def test_bad_text_in_the_last_share_is_reported_with_its_place(on_three_ranks):
    Path("text").write_bytes((text := Path("text").read_bytes()) + b"\0")
    with pytest.raises(W2VError, match=f"NUL at byte {len(text):,}"):
        on_three_ranks(JOB, Recorder())
    assert not os.path.exists("out")


def test_every_rank_starts_from_the_leaders_weights(on_three_ranks):
    run_job(replace(JOB, choices=Choices(dim=12), output="earlier"))
    job = replace(JOB, choices=Choices(alpha=1e-9, epochs=1), init_from="earlier")  # nothing moves
    on_three_ranks(job, shared := Recorder())
    run_job(job, alone := Recorder())
    assert shared.epochs[0].loss == pytest.approx(alone.epochs[0].loss, rel=1e-5)


def test_two_ranks_train_piped_text_and_one_reports():
    with start("-n", 2, *TRAIN, "--corpus", "-", "--epochs", 5) as job:
        out, err = job.communicate("t0w0 t0w1\n" * 100)
    assert job.returncode == 0, err
    assert [json.loads(line)["epoch"] for line in out.splitlines()] == [1, 2, 3, 4, 5]
    assert err.count("wrote 80 vectors") == 1
    assert topic_purity(load_vectors("out")) > 0.98


@pytest.mark.parametrize(("rank", "number"), [(1, 9), (1, signal.SIGTERM)])
def test_the_end_of_one_rank_ends_the_job_which_then_resumes(capsys, rank, number):
    train = [*TRAIN, "--epochs", "60", "--checkpoint", "state", "--resume"]
    note_pid = 'echo $$ > pid$PMI_RANK$OMPI_COMM_WORLD_RANK; exec "$@"'
    with start("-n", 2, "sh", "-c", note_pid, "sh", *train) as job:
        assert job.stdout.readline()
        os.kill(int(Path(f"pid{rank}").read_text()), number)
        job.communicate()
    assert job.returncode == 143 if number == signal.SIGTERM else job.returncode
    assert not os.path.exists("out")
    if number == signal.SIGTERM:  # any number of ranks can take over
        assert run([word for word in train[1:] if word != "--mpi"]) == 0
        err = capsys.readouterr().err
    else:
        with start("-n", 2, *train) as job:
            err = job.communicate()[1]
        assert job.returncode == 0, err
    assert "resuming" in err
    assert topic_purity(load_vectors("out")) > 0.98


def test_sigusr1_to_mpiexec_saves_the_checkpoint():
    with start("-n", 2, *TRAIN, "--epochs", "5000", "--checkpoint", "state") as job:
        assert job.stdout.readline()
        job.send_signal(signal.SIGUSR1)
        out = job.communicate()[0]
    assert job.returncode == 128 + signal.SIGUSR1
    assert load_checkpoint("state").position.epoch > len(out.splitlines())
    assert not os.path.exists("out")


def test_an_error_in_one_rank_aborts_the_others():
    cramped = ["sh", "-c", 'exec "$@" --threads 0', "sh"]
    with start("-n", 1, *TRAIN, ":", "-n", 1, *cramped, *TRAIN) as job:
        err = job.communicate()[1]
    assert job.returncode == 2
    assert "--threads must be" in err
    assert not os.path.exists("out")


def test_an_unforeseen_error_in_one_rank_aborts_the_others():
    script = """
from w2vcli.cli.app import main
from w2vcli.training.backends.mpi.follower import Follower
Follower.flush = lambda _: 1 / 0
main()
"""
    with start("-n", 1, *TRAIN, ":", "-n", 1, sys.executable, "-c", script, *TRAIN[1:]) as job:
        err = job.communicate()[1]
    assert job.returncode == 1
    assert "ZeroDivisionError" in err
    assert not os.path.exists("out")


def test_glove_is_refused(on_three_ranks):
    with pytest.raises(W2VError, match="not --glove"):
        on_three_ranks(replace(JOB, choices=Choices(model="glove")), Recorder())


def test_mpiexec_without_the_option_runs_no_copies():
    with start("-n", 2, W2V, "train", "--corpus", "text") as job:
        assert "add --mpi" in job.communicate()[1]
    assert job.returncode == 2
    assert os.listdir() == ["text"]


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", None)
    assert run(TRAIN[1:]) == 1
    assert "pip install '.[mpi]'" in capsys.readouterr().err


def test_float16_tables_train_on_several_ranks(on_three_ranks):
    choices = Choices(dim=12, epochs=5)
    job = replace(JOB, choices=choices, recipe=replace(CBOW, float16_numbers=0))
    on_three_ranks(job, Recorder())
    assert load_checkpoint("state").weights.tables["input"].dtype == np.float16
    assert topic_purity(load_vectors("out")) > 0.98


@pytest.mark.parametrize("shape", [(1, 5), (2, 0), (3, 1024), (300, 2500)])
def test_parts_are_added_exactly_and_then_rounded(shape):
    parts = np.random.default_rng(0).integers(-128, 128, shape).astype("f4")
    total = add_parts((parts.view("u4") >> 16).astype("u2"))
    fractions, exponents = np.frexp(parts.sum(axis=0))
    expected = np.ldexp(np.round(fractions * 256) / 256, exponents)
    np.testing.assert_array_equal((total.astype("u4") << 16).view("f4"), expected)


@pytest.mark.parametrize("dose", [0, 0.01, 1, 50])
def test_merged_changes_equal_those_of_one_process(dose):
    """Rows that relax towards a goal, on 4 ranks of which one never meets row 2."""
    dim, rng = 11, np.random.default_rng(0)
    table, goal = rng.normal(size=(2, 3, 16)).astype("f4")
    axes = np.linalg.qr(rng.normal(size=(dim, dim)))[0].astype("f4")
    stiffness = np.array([5] + [0.2] * (dim - 1))

    def relaxed(shares):
        result, gaps = table.copy(), (goal - table)[:, :dim] @ axes.T
        result[:, :dim] -= (np.expm1(-dose * np.outer(shares, stiffness)) * gaps) @ axes
        return result

    rows, parts = np.array([2, 0]), np.zeros((4, 2, dim + 1), "u2")
    agreed, expected = table[rows], relaxed([1, 0, 1])
    for packed, shares in zip(parts, [[1 / 4, 0, 1 / 3]] * 3 + [[1 / 4, 0, 0]], strict=True):
        pack_changes(chosen_kernels(), relaxed(shares), rows, agreed, packed)
    summed = add_parts(parts.reshape(4, -1)).reshape(2, -1)
    ranks = changing_ranks(summed)
    assert ranks.tolist() == ([3, 4] if dose else [0, 0])
    shares = (summed_share(np.full(2, dose * s, "f4"), ranks.clip(1)) for s in (5, 0.2))
    largest_change = np.abs(expected - table).max()
    merge_changes(chosen_kernels(), table, rows, agreed, summed, axes[0].copy(), *shares)
    np.testing.assert_allclose(table, expected, atol=largest_change / 128)  # bfloat16 has 8 bits
    np.testing.assert_array_equal(agreed, table[rows])
