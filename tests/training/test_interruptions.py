"""Signals, kills and full disks, each really caused."""

import os
import random
import re
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

import w2vcli
from tests.support import W2V, Recorder, topic_sentences, write_lines
from tests.systems import (
    KILLED,
    STOPPABLE,
    WINDOWS,
    needs_dev_full,
    needs_fifos,
    needs_ulimit,
    posix_module,
    stop,
    stopped_by,
)
from w2vcli.cli.app import run
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import W2VError
from w2vcli.training import checkpoint, recipe, trainer
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.vectors import Vectors

resource = posix_module("resource")

OPTIONS = {"dim": 12, "epochs": 3}
JOB = Job(["text"], Choices(**OPTIONS), output="out", checkpoint="state", resume=True, threads=1)


@pytest.fixture(autouse=True)
def text(empty_folder):
    write_lines("text", topic_sentences(900, words=25))


class Interrupter(Recorder):
    """Raises `error` before the trainer's nth round."""

    def __init__(self, rounds, error=KeyboardInterrupt):
        super().__init__()
        self.rounds, self.error = rounds, error

    def progress(self, phase, *_):
        self.rounds -= phase == "training"
        if self.rounds < 0:
            raise self.error


def interrupt(job=JOB, rounds=1, error=KeyboardInterrupt):
    with pytest.raises(error):
        run_job(job, Interrupter(rounds, error))


def uninterrupted(job):
    run_job(replace(job, output="whole", checkpoint=None, resume=False))
    return Path("whole").read_bytes()


@pytest.mark.parametrize(
    "options",
    [{}, {"model": "sg", "hs": True}, {"subwords": True, "buckets": 500}, {"model": "glove"}],
    ids=str,
)
def test_a_run_resumed_again_and_again_gives_the_same_bytes(monkeypatch, options):
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)  # a chunk a round
    job = replace(JOB, choices=Choices(**OPTIONS | options))
    interrupt(job, 1)
    interrupt(job, 1)
    assert not os.path.exists("out")
    run_job(job, reporter := Recorder())
    assert "resuming" in reporter.notes[-2]
    assert Path("out").read_bytes() == uninterrupted(job)


def test_an_update_resumes_too():
    run_job(
        Job(
            [write_lines("old", topic_sentences(seed=5))],
            Choices(**OPTIONS),
            output="earlier",
        )
    )
    job = replace(JOB, init_from="earlier")
    interrupt(job)
    run_job(JOB, reporter := Recorder())
    assert "its --init-from vectors differ" in reporter.warnings[0]
    run_job(replace(job, checkpoint="state.previous"), reporter := Recorder())
    assert "resuming" in reporter.notes[-2]
    assert Path("out").read_bytes() == uninterrupted(job)


def test_it_saves_after_each_epoch_and_by_the_clock(monkeypatch):
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)
    interrupt(rounds=12, error=RuntimeError)  # an error itself saves nothing
    position = checkpoint.load_checkpoint("state").position
    assert (position.epoch, position.chunk) == (1, 0)
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    interrupt(rounds=3, error=RuntimeError)
    assert checkpoint.load_checkpoint("state").position.chunk == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"choices": Choices(**OPTIONS | {"dim": 13})},
            "it has --dim 12 where this run has --dim 13",
        ),
        (
            {"choices": Choices(**OPTIONS | {"model": "sg"})},
            "it has --cbow where this run has --sg",
        ),
        ({"reading": TextOptions(True)}, "it has no --lowercase where this run has --lowercase"),
        ({"corpus": ["reversed"]}, r"its corpus \(.*\) is another text"),
        ({"resume": False}, "this run has no --resume"),
    ],
)
def test_another_runs_checkpoint_is_kept_beside_the_new_one(change, message):
    write_lines("reversed", topic_sentences(900, words=25)[::-1])
    interrupt()
    saved = Path("state").read_bytes()
    run_job(job := replace(JOB, **change), reporter := Recorder())
    (warning,) = reporter.warnings
    assert re.search(f"{message}.*\nstarting afresh, and keeping it as state.previous", warning)
    assert Path("state.previous").read_bytes() == saved
    assert Path("out").read_bytes() == uninterrupted(job)


def test_every_interrupted_night_is_kept():
    saved = []
    for night in range(4):
        write_lines("text", topic_sentences(900, words=25, seed=night))
        interrupt()
        saved.append(Path("state").read_bytes())
    names = ["state.previous.1", "state.previous.2", "state.previous", "state"]
    assert [Path(name).read_bytes() for name in names] == saved


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("other", ["notes.txt", "vectors.safetensors"])
def test_a_file_that_is_no_checkpoint_is_refused(other, resume):
    Vectors(["w2v.checkpoint"], [[1.0]]).save(other)
    before = Path(other).read_bytes()
    with pytest.raises(W2VError, match=f"{other} is not a w2v checkpoint"):
        run_job(replace(JOB, checkpoint=other, resume=resume))
    assert Path(other).read_bytes() == before


def test_an_empty_file_is_as_good_as_none():
    Path("state").touch()
    run_job(JOB)
    assert sorted(os.listdir()) == ["out", "state", "text"]


def test_a_second_job_on_one_checkpoint_is_refused():
    alias = "STATE" if WINDOWS else "alias"
    if not WINDOWS:
        os.symlink("state", alias)

    class Rival(Recorder):
        def epoch(self, epoch):
            super().epoch(epoch)
            with pytest.raises(W2VError, match=f"{alias} is in use by another job"):
                run_job(replace(JOB, checkpoint=alias, output="other"))

    run_job(JOB, reporter := Rival())
    assert len(reporter.epochs) == 3


@pytest.fixture
def limit_files():
    """Sets the size past which a write fails, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or before[0], before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("full_after", "is_kept", "warnings"), [({1, 2}, False, 1), ({1}, True, 1), ({3}, True, 1)]
)
@needs_ulimit
def test_a_checkpoint_that_meets_a_full_disk_stops_nothing(
    limit_files, full_after, is_kept, warnings
):
    class Filler(Recorder):
        def epoch(self, epoch):
            limit_files(20_000 if epoch.epoch in full_after else None)  # the output still fits

    run_job(JOB, reporter := Filler())
    limit_files(None)
    assert Path("out").read_bytes() == uninterrupted(JOB)
    assert len(reporter.warnings) == warnings
    assert os.path.exists("state") == is_kept
    if is_kept:
        assert checkpoint.load_checkpoint("state").is_finished == (3 not in full_after)


def test_damage_anywhere_in_a_checkpoint_is_refused():
    interrupt()
    saved, rng = Path("state").read_bytes(), random.Random(0)
    header = 8 + int.from_bytes(saved[:8], "little")
    damaged = [b"", b"text", saved[:5], saved[:-1], saved[: header // 2]]
    for place in [*rng.sample(range(header), 200), *rng.sample(range(header, len(saved)), 20)]:
        damaged.append(
            saved[:place] + bytes([saved[place] ^ 1 << rng.randrange(8)]) + saved[place + 1 :]
        )
    for data in damaged:
        Path("state").write_bytes(data)
        with pytest.raises(W2VError, match=r"state is (damaged|a checkpoint of format)"):
            checkpoint.load_checkpoint("state")
    run_job(JOB, reporter := Recorder())
    assert "state is damaged" in reporter.warnings[0]
    assert Path("state.previous").read_bytes() == damaged[-1]


@pytest.mark.parametrize(
    "today", [JOB, replace(JOB, corpus=["text"] * 2, choices=Choices(epochs=3))]
)
def test_yesterdays_finished_run_neither_fails_nor_skips_todays(today):
    run_job(JOB)
    run_job(today, reporter := Recorder())
    assert len(reporter.epochs) == 3
    assert Path("out").read_bytes() == uninterrupted(today)


@needs_dev_full
def test_training_is_not_lost_when_the_output_cannot_be_written():
    with pytest.raises(W2VError, match="No space left"):
        run_job(replace(JOB, output="/dev/full"))
    run_job(JOB, reporter := Recorder())
    assert not reporter.epochs
    assert Path("out").read_bytes() == uninterrupted(JOB)


COMMAND = "train --corpus text --threads 1 --epochs 60 --json --checkpoint state --resume -o out"


def test_real_signals_and_kills_lose_nothing():
    Path("out").write_text("yesterday")
    rng = random.Random(0)
    # On Windows, `stop` takes longer than this run. The next test covers it.
    for number in [None] * 4 if WINDOWS else [signal.SIGTERM, None, signal.SIGINT, None]:
        with subprocess.Popen(
            [W2V, *COMMAND.split(), "-q"], stdout=subprocess.PIPE, **STOPPABLE
        ) as process:
            assert process.stdout.readline()
            time.sleep(rng.random() / 200)
            if number:
                stop(process, number)
            else:
                process.kill()
            process.stdout.read()
        assert process.returncode == (stopped_by(number) if number else KILLED)
        assert Path("out").read_text() == "yesterday"
    assert checkpoint.load_checkpoint("state").position.epoch >= 4
    assert run(COMMAND.split()) == 0
    assert sorted(os.listdir()) == ["out", "state", "text"]
    assert Path("out").read_bytes() == uninterrupted(replace(JOB, choices=Choices(epochs=60)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run_and_ends_it_quietly(number):
    command = [W2V, *COMMAND.replace("60", "1000000").split(), "-q"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **STOPPABLE) as process:
        assert process.stdout.readline()
        stop(process, number)
        _, message = process.communicate(timeout=60)
    assert (process.returncode, message) == (stopped_by(number), b"")
    assert checkpoint.load_checkpoint("state").position.epoch >= 1
    assert sorted(os.listdir()) == ["state", "text"]


@needs_fifos
def test_a_signal_ends_a_wait_for_input():
    os.mkfifo("fifo")
    with subprocess.Popen([W2V, "train", "--corpus", "fifo"]) as process, open("fifo", "w"):
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("room", "options", "message"),
    [
        (9_000, [], "cannot write working data"),
        (60_000, [], "cannot write out"),
        (100_000, ["--checkpoint", "new"], "cannot write new"),
    ],
)
@needs_ulimit
def test_a_full_disk_leaves_the_old_files(room, options, message):
    for name in ("out", "state", "vocab"):
        Path(name).write_text("yesterday")
    result = subprocess.run(
        [W2V, "train", "--corpus", "text", "-o", "out", "--save-vocab", "vocab", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert message in result.stderr
    assert "epoch" not in result.stderr
    assert sorted(os.listdir()) == ["out", "state", "text", "vocab"]
    assert {Path(name).read_text() for name in ("out", "state", "vocab")} == {"yesterday"}


@pytest.mark.parametrize(
    "retuned",
    [
        {"rate": 0.01, "ns_exponent": 0.1, "sample": 0.5, "most_epochs": 7},
        {"min_count": 40},
        {"window_gain": 0.2, "weight_decay": 0.0, "input_share": 2.0, "fewest_pieces": 1},
    ],
    ids=["defaults", "vocabulary", "numbers that no option sets"],
)
def test_a_resumed_run_keeps_the_recipe_that_it_began_with(monkeypatch, retuned):
    job = replace(JOB, choices=Choices(dim=12))
    expected = uninterrupted(job)
    interrupt(job)
    saved = checkpoint.load_checkpoint("state").weights.plan
    monkeypatch.setattr(recipe, "CBOW", replace(recipe.CBOW, **retuned))
    run_job(job, reporter := Recorder())
    assert Path("out").read_bytes() == expected != uninterrupted(job)
    assert reporter.notes[-1] == f"training with --epochs 15 --alpha {saved.alpha} --sample 0.005"


def test_a_run_with_a_setting_that_the_next_leaves_to_its_default_is_another_run():
    def epochs_trained(**options):
        epochs = []
        w2vcli.train("text", checkpoint="state", resume=True, on_epoch=epochs.append, **options)
        return len(epochs)

    assert epochs_trained(epochs=5) == 5
    assert epochs_trained() == 15
    assert epochs_trained(epochs=15) == 0  # which is the same run
