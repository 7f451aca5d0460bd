import hashlib
import http.server
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import typer

from tests.gensim_bridge import KeyedVectors
from tests.support import W2V, encode, plan_for, topic_purity, topic_sentences, write_lines
from tests.systems import (
    CLOSED_PIPE,
    needs_dev_full,
    needs_ptys,
    needs_sh,
    posix_module,
    stopped_by,
    windows_lacks,
)
from w2vcli.cli.app import build_app, run
from w2vcli.files import datasets
from w2vcli.vectors import Vectors, load_vectors

pty = posix_module("pty")


@pytest.fixture(autouse=True)
def text(empty_folder):
    return write_lines("text", topic_sentences(300))


def test_the_two_lines(w2v):
    result = w2v("train", "--corpus", "sample", "--sg", env={"LANG": "C", "LC_ALL": "C"})
    assert (result.stdout, result.stderr.count("epoch ")) == ("", 15)
    assert w2v("analogy", "king", "man", "woman").stdout.startswith("queen\t")


def test_gensim_reads_the_same_numbers_from_text_binary_and_a_pipe(w2v):
    common = ["train", "--threads", "1", "--dim", "7", "--quiet"]
    assert run([*common, "--corpus", "text"]) == 0
    piped = w2v(*common, "--corpus", "-", "-o", "-", stdin=Path("text").read_text())
    assert piped.stderr == ""
    Path("piped.txt").write_text(piped.stdout)
    binary = KeyedVectors.load_word2vec_format("vectors.bin", binary=True)
    plain = KeyedVectors.load_word2vec_format("piped.txt")
    assert binary.index_to_key == plain.index_to_key
    assert binary.vectors.shape == (80, 7)
    np.testing.assert_array_equal(binary.vectors, plain.vectors)


def test_json_gives_each_epochs_loss(capsys):
    assert run(["train", "--corpus", "text", "--json", "--epochs", "3"]) == 0
    epochs = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [epoch["epoch"] for epoch in epochs] == [1, 2, 3]
    assert np.log(2) > epochs[0]["loss"] > epochs[2]["loss"] > 0


@needs_ptys
def test_a_terminal_gets_a_bar_with_rate_loss_and_time_left():
    screen, terminal = pty.openpty()
    command = [W2V, "train", "--corpus", "sample", "--epochs", "100000"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while not any(
            all(part in line for part in (b"training", b"words/s  epoch", b"loss 0.", b"\x1b[36m"))
            for line in shown.split(b"\r")
        ):
            shown += os.read(screen, 1 << 16)
        process.terminate()
        with suppress(OSError):
            while os.read(screen, 1 << 16):
                pass
    assert process.returncode == -signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--corpus absent", 1, "the corpus absent does not exist"),
        ("--corpus empty", 1, "the corpus empty is empty"),
        ("--corpus column", 1, "no line of column has two words"),
        ("--corpus text --min-count 999", 1, "reaches --min-count 999"),
        ("--corpus text --alpha 40", 1, "diverged"),
        ("--corpus text --save-vocab absent/vocab", 1, "cannot write absent/vocab"),
        ("--corpus text --read-vocab absent", 1, "cannot read absent"),
        ("--corpus vectors.bin", 2, "same file as the input"),
        ("--corpus text --init-from vectors.bin", 2, "same file as the input"),
        ("--corpus text --checkpoint vectors.bin", 2, "two outputs"),
        ("--corpus text --checkpoint empty", 1, "empty is not a w2v checkpoint"),
        ("--corpus - --corpus -", 2, "read only once"),
        ("--sg", 2, "--corpus"),
        *(
            (f"--corpus text {options}", 2, message)
            for options, message in {
                "--dim 0": "--dim must be a whole number from 1 to 10,000",
                "--window 99999999999999999999": "--window must be",
                f"--epochs {10**400}": "--epochs must be",
                "--dim ten": "--dim",
                "--alpha nan": "--alpha must be",
                "--sample -1": "--sample must be",
                "--threads 0": "--threads must be",
                "--negative 0": "nothing to learn from",
                "--sg --cbow": "choose one",
                "--hs --ns-exponent 0.5": "--ns-exponent applies only",
                "--x-max 5": "--x-max applies only with --glove",
                "--glove --negative 0": "--negative does not apply to --glove",
                "--glove --sample 0": "--sample does not apply to --glove",
                "--glove --hs": "--hs does not apply",
                "--glove --subwords": "--subwords does not apply",
                "--buckets 9": "--buckets applies only with --subwords",
                "--subwords --min-n 7": "--min-n 7 is more than --max-n 6",
                "--format fasttext": "needs a model with subwords",
                "--encoding rot13": "not a text encoding",
                "--resume": "--resume needs --checkpoint",
                "--checkpoint state.gz": "plain, uncompressed file",
                "--json --save-vocab -": "--json needs standard output",
            }.items()
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_failure_is_clear_and_leaves_the_old_output(capsys, arguments, status, message):
    write_lines("empty", [[], []])
    write_lines("column", [["a"], ["b"]] * 9)
    Path("vectors.bin").write_text("yesterday")
    before = sorted(os.listdir())
    assert run(["train", "--quiet", *arguments.split()]) == status
    out, err = capsys.readouterr()
    assert message in err
    assert (out, len(err.splitlines()) <= 2) == ("", True)
    assert (Path("vectors.bin").read_text(), sorted(os.listdir())) == ("yesterday", before)


@pytest.mark.parametrize("options", ["-o new.txt", "-o new.bin", "-o new.tsv"])
def test_a_word_that_the_output_cannot_hold_is_refused_before_training(capsys, options):
    Vectors(["t0w0", "t1w1", "a\t "], np.eye(3)).save("old.safetensors")
    assert run(f"train --corpus text --init-from old.safetensors {options}".split()) == 1
    err = capsys.readouterr().err
    assert "cannot hold the word" in err
    assert "epoch" not in err


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("-o out.bin", 0),
        ("-o out.txt", 1),
        ("-o out.txt.gz", 0),
        ("-o out.bin --checkpoint state", 1),
        ("-o out.bin --subwords --buckets 1000", 1),
        ("-o out.bin.gz --dim 1000", 1),
        (f"-o {os.devnull} --dim 1000", 0),
        pytest.param("-o - --dim 1000", 1, marks=windows_lacks("the disk of a descriptor")),
    ],
)
def test_too_little_room_is_found_before_training(monkeypatch, capfd, options, status):
    # Another 12 kB, of working data, will be freed.
    monkeypatch.setattr("w2vcli.files.room.free_bytes", lambda _: 30_000)
    assert run(f"train --corpus text {options}".split()) == status
    err = capfd.readouterr().err
    assert ("no space" in err, "epoch" not in err) == (bool(status), bool(status))


def test_a_closed_pipe_ends_it_silently():
    command = [W2V, "train", "--corpus", "text", "--quiet", "--dim", "999", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"80 999\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == CLOSED_PIPE


def serve_text8_from(monkeypatch, port, checksum):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    entry = datasets.Dataset("corpus", f"http://127.0.0.1:{port}/text8.zip", f"md5:{checksum}")
    monkeypatch.setitem(datasets.catalogue(), "text8", entry)


def test_text8_is_downloaded_once(monkeypatch):
    with zipfile.ZipFile("text8.zip", "w") as archive:
        archive.write("text", "text8")
    checksum = hashlib.md5(Path("text8.zip").read_bytes()).hexdigest()
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        serve_text8_from(monkeypatch, server.server_port, checksum)
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert run(["train", "--corpus", "text8", "--threads", "1", "-o", "first"]) == 0
    assert run(["train", "--corpus", "text8", "--threads", "1", "-o", "second"]) == 0
    assert run(["train", "--corpus", "text", "--threads", "1", "-o", "local"]) == 0
    assert len({Path(name).read_bytes() for name in ("first", "second", "local")}) == 1


def test_offline_it_says_where_to_put_text8(monkeypatch, capsys):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        serve_text8_from(monkeypatch, unanswered.getsockname()[1], "0" * 32)
        assert run(["train", "--corpus", "text8"]) == 1
    assert f"save it as {Path(os.environ['W2V_DATA_DIR'], 'text8.zip')}" in capsys.readouterr().err


def test_version_names_the_simd_path(monkeypatch, capsys):
    monkeypatch.setenv("W2V_SIMD", "baseline")
    assert run(["--version"]) == 0
    assert capsys.readouterr().out.endswith("(SIMD: baseline)\n")
    monkeypatch.setenv("W2V_SIMD", "mmx")
    assert run(["train", "--corpus", "text"]) == 2


@needs_sh
def test_closed_streams_fail_only_what_has_results_to_print():
    def status(line):
        result = subprocess.run(f"{W2V} {line}", shell=True, capture_output=True)
        assert b"Traceback" not in result.stderr
        return result.returncode

    assert status("train --corpus text >&- 2>&-") == 0
    assert status("distance t0w0 >&-") == 1
    assert status("train --corpus text -o - --checkpoint state >&-") == 1
    assert not os.path.exists("state")  # it never began


@needs_dev_full
@pytest.mark.parametrize(
    "line",
    [
        "train --corpus text -o out 2>/dev/full",
        "train --corpus text -o out --json >/dev/full",
        "classic word2vec -train text -output out >/dev/full",
        "classic word2vec -train text -output out >/dev/full 2>&1",
        "classic word2phrase -train text -output out >/dev/full",
    ],
)
def test_a_log_on_a_full_disk_stops_nothing(line):
    result = subprocess.run(f"{W2V} {line}", shell=True, capture_output=True, text=True)
    assert (result.returncode, os.path.exists("out")) == (0, True)
    assert result.stderr.count("cannot write the log") == ("2>" not in line)


def test_a_signal_that_a_library_swallows_still_ends_the_job():
    script = """
import contextlib, signal
from w2vcli.cli.app import main
from w2vcli.cli.terminal import TerminalReporter
def swallow(*_):
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    TerminalReporter.note = lambda *_: None
TerminalReporter.note = swallow
main()
"""
    line = [sys.executable, "-c", script, "train", "--corpus", "text", "--epochs", "1000000"]
    assert subprocess.run(line, timeout=60).returncode == stopped_by(signal.SIGTERM)


@needs_sh
def test_ctrl_c_stops_the_script_around_it():
    script = f"{W2V} train --corpus text --epochs 1000000; touch went-on"
    with subprocess.Popen(
        ["bash", "-c", script],
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as shell:
        assert shell.stderr.readline()
        os.killpg(shell.pid, signal.SIGINT)
        assert b"Traceback" not in shell.stderr.read()
    assert os.listdir() == ["text"]


@pytest.mark.parametrize("allowed", [0, 1, 3])
def test_it_makes_do_with_the_threads_that_it_may_start(monkeypatch, allowed):
    start, most = threading.Thread.start, threading.active_count() + allowed

    def limited_start(thread):
        if threading.active_count() >= most:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited_start)
    assert run(["train", "--corpus", "text", "--threads", "8", "--epochs", "20"]) == 0
    assert topic_purity(load_vectors("vectors.bin")) > 0.95


def test_a_tar_archive_is_named(capsys):
    with tarfile.open("texts.tgz", "w:gz") as archive:
        archive.add("text")
    assert run(["train", "--corpus", "texts.tgz"]) == 1
    assert "texts.tgz is a tar archive" in capsys.readouterr().err


def test_help_shows_the_defaults_that_apply():
    options = typer.main.get_command(build_app("train")).commands["train"].params
    shown = {option.name: option.show_default for option in options}
    plan = plan_for(encode(topic_sentences()))
    for name in "window", "negative", "ns_exponent", "epochs", "dim", "min_n", "x_max", "seed":
        assert float(re.split("[;,]", shown[name])[0]) == getattr(plan, name), name
