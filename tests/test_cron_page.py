"""The nightly job of docs/cron.md, run as written."""

import os
import re
import subprocess
from pathlib import Path

from tests.support import W2V, write_lines
from w2vcli.corpus.sample import sample_sentences

PAGE = Path(__file__).parents[1] / "docs" / "cron.md"


def test_the_nightly_job_publishes_only_a_good_model():
    (script,) = re.findall(r"```sh\n(#!/bin/sh.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    cron = {"PATH": f"{Path(W2V).parent}:{os.defpath}", "LANG": "C"}
    os.mkdir("texts")
    write_lines("texts/monday", sample_sentences())
    Path("questions.txt").write_text(": family\nman king woman queen\n")
    good = subprocess.run(["sh", "-c", script], env=cron, capture_output=True)
    assert (good.returncode, good.stdout, good.stderr) == (0, b"", b"")
    published = Path("vectors.bin").read_bytes()

    write_lines("texts/tuesday", sample_sentences()[:100])
    Path("questions.txt").write_text(": nonsense\nman king woman paris\n")
    bad = subprocess.run(["sh", "-c", script], env=cron, capture_output=True)
    assert bad.returncode == 1
    assert Path("vectors.bin").read_bytes() == published != Path("candidate.bin").read_bytes()
