"""Signals, kills and full disks, each really caused."""

import os
import random
import resource
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import W2V, Recorder, topic_sentences, write_lines
from w2vcli.cli.app import run
from w2vcli.corpus.tokens import Reading
from w2vcli.errors import W2VError
from w2vcli.training import checkpoint, trainer
from w2vcli.training.job import Job, run_job

OPTIONS = {"dim": 12, "epochs": 3}
JOB = Job(["text"], OPTIONS, output="out", checkpoint="state", resume=True, threads=1)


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
    job = replace(JOB, options=OPTIONS | options)
    interrupt(job, 1)
    interrupt(job, 1)
    assert not os.path.exists("out")
    run_job(job, reporter := Recorder())
    assert "resuming" in reporter.notes[-1]
    assert Path("out").read_bytes() == uninterrupted(job)


def test_an_update_resumes_too():
    run_job(Job([write_lines("old", topic_sentences(seed=5))], OPTIONS, output="earlier"))
    job = replace(JOB, init_from="earlier")
    interrupt(job)
    with pytest.raises(W2VError, match="its --init-from vectors differ"):
        run_job(JOB)
    run_job(job)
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
        ({"options": OPTIONS | {"dim": 13}}, "it has --dim 12 where this run has --dim 13"),
        ({"options": OPTIONS | {"model": "sg"}}, "it has --cbow where this run has --sg"),
        ({"reading": Reading(True)}, "it has no --lowercase where this run has --lowercase"),
        ({"corpus": ["reversed"]}, r"its corpus \(.*\) is another text"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_kept(change, message):
    write_lines("reversed", topic_sentences(900, words=25)[::-1])
    interrupt()
    saved = Path("state").read_bytes()
    with pytest.raises(W2VError, match=message):
        run_job(replace(JOB, **change))
    assert Path("state").read_bytes() == saved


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
    with pytest.raises(W2VError, match="state is damaged"):
        run_job(JOB)


@pytest.mark.parametrize("today", [JOB, replace(JOB, corpus=["text"] * 2, options={"epochs": 3})])
def test_yesterdays_finished_run_neither_fails_nor_skips_todays(today):
    run_job(JOB)
    run_job(today, reporter := Recorder())
    assert len(reporter.epochs) == 3
    assert Path("out").read_bytes() == uninterrupted(today)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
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
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen([W2V, *COMMAND.split(), "-q"], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            time.sleep(rng.random() / 200)
            process.send_signal(number)
            process.stdout.read()
        assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
        assert Path("out").read_text() == "yesterday"
    assert checkpoint.load_checkpoint("state").position.epoch >= 4
    assert run(COMMAND.split()) == 0
    assert sorted(os.listdir()) == ["out", "state", "text"]
    assert Path("out").read_bytes() == uninterrupted(replace(JOB, options={"epochs": 60}))


def test_a_signal_ends_a_wait_for_input():
    os.mkfifo("fifo")
    with subprocess.Popen([W2V, "train", "--corpus", "fifo"]) as process, open("fifo", "w"):
        process.terminate()
        assert process.wait() == 143


@pytest.mark.parametrize(
    ("room", "options", "message"),
    [
        (9_000, [], "cannot write working data"),
        (60_000, [], "cannot write out"),
        (60_000, ["--checkpoint", "state"], "cannot write state"),
    ],
)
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
    assert sorted(os.listdir()) == ["out", "state", "text", "vocab"]
    assert {Path(name).read_text() for name in ("out", "state", "vocab")} == {"yesterday"}
