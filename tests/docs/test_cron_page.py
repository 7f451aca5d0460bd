"""The nightly job of docs/cron.md, run as written, with no person to clear up after it."""

import os
import random
import signal
import subprocess
import tomllib
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from tests.docs.pages import examples
from tests.support import W2V, write_lines
from tests.systems import needs_sh, posix_module
from w2vcli.corpus.sample import sample_sentences
from w2vcli.training.checkpoint import load_checkpoint

resource = posix_module("resource")

(SCRIPT,) = examples("docs/cron.md", "sh", "A nightly job")
CRON = {"PATH": f"{Path(W2V).parent}:{os.defpath}", "LANG": "C"}

SENTENCES = sample_sentences()
FAMILY, _ = tomllib.loads(files("w2vcli.data").joinpath("sample.toml").read_text("utf-8"))["group"]


def new_text(night):
    """The new words also make the vectors larger than a pipe holds."""
    news = [[f"night{night}word{i}" for i in range(j, j + 10)] for j in range(0, 200, 10)]
    return random.Random(night).sample(SENTENCES, 20_000) + 5 * news


def start(sentences, **more):
    write_lines("texts/today", sentences)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(["sh", "-c", SCRIPT], env=CRON, process_group=0, **pipes, **more)


def good_night(night):
    """Returns what cron would mail."""
    job = start(new_text(night))
    out, err = job.communicate()
    assert job.returncode == 0, err
    assert b"night%dword0" % night in Path("vectors.bin").read_bytes()
    return out + err


def bad_night(sentences, **more):
    published = Path("vectors.bin").read_bytes()
    job = start(sentences, **more)
    _, err = job.communicate()
    assert job.returncode == 1
    assert Path("vectors.bin").read_bytes() == published
    return err


def interrupted_night(night, number):
    """Returns the unfinished checkpoint. A FIFO holds the job still, so the signal is in time."""
    published = Path("vectors.bin").read_bytes()
    Path("candidate.bin").unlink(missing_ok=True)
    os.mkfifo("candidate.bin")
    job = start(new_text(night))
    with open("candidate.bin", "rb"):
        os.killpg(job.pid, number)
    job.communicate()
    os.remove("candidate.bin")
    assert Path("vectors.bin").read_bytes() == published
    assert not load_checkpoint("nightly.state").is_finished
    return Path("nightly.state").read_bytes()


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))


@needs_sh
def test_ten_nights():
    os.mkdir("texts")
    questions = [[a[0], a[1], b[0], b[1]] for a, b in pairwise(FAMILY["facts"])]
    write_lines("questions.txt", [[":", "family"], *questions])

    assert good_night(1) == ""
    unfinished = [interrupted_night(2, signal.SIGTERM), interrupted_night(3, signal.SIGKILL)]
    assert "starting afresh" in good_night(4)
    assert "cannot write" in bad_night(new_text(5), preexec_fn=fill_disk)
    assert good_night(6) == ""
    assert bad_night(SENTENCES[:2])
    # This model answers the one question that it covers.
    gutted = [words for words in SENTENCES if {"king", "queen", "man", "woman"} & set(words)]
    assert "cover" in bad_night(gutted)
    words = random.Random(0).choices([word for words in SENTENCES for word in words], k=100_000)
    assert bad_night([words])
    good_night(10)

    kept = [path.read_bytes() for path in Path().glob("nightly.state.previous*")]
    assert all(checkpoint in kept for checkpoint in unfinished)
    assert not list(Path().glob(".*"))
