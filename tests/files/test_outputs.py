import gzip
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.outputs import check_outputs, open_output

HALF_WRITER = """
import sys
from w2vcli.files.outputs import open_output
with open_output("out") as stream:
    stream.write(b"half"); stream.flush()
    print(flush=True); sys.stdin.readline()
    stream.write(b" and half")
"""


def write(path, data=b"new"):
    check_outputs([path])
    with open_output(path) as stream:
        stream.write(data)


def half_written():
    """A process that stops in the middle of writing `out`, until its stdin closes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", HALF_WRITER], **pipes)
    assert process.stdout.readline()
    return process


def test_an_error_leaves_the_old_file_and_nothing_else():
    write("out", b"old")
    with pytest.raises(KeyboardInterrupt), open_output("out") as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], b"old")


def test_killed_writers_leave_the_old_file_and_no_pile():
    write("out", b"old")
    for _ in range(3):
        with half_written() as process:
            process.kill()
        assert (len(os.listdir()), Path("out").read_bytes()) == (2, b"old")
    write("out")
    assert os.listdir() == ["out"]


def test_two_writers_each_put_a_whole_file_in_place():
    with half_written() as process:
        write("out")
        assert Path("out").read_bytes() == b"new"
    assert process.returncode == 0
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], b"half and half")


def test_a_symlink_is_written_through_and_permissions_stay():
    write("real", b"old")
    os.chmod("real", 0o600)
    os.symlink("real", "link")
    write("link")
    assert os.path.islink("link")
    assert (Path("real").read_bytes(), stat.S_IMODE(os.stat("real").st_mode)) == (b"new", 0o600)


def test_a_fifo_is_written_through():
    os.mkfifo("fifo")
    writer = threading.Thread(target=write, args=["fifo"])
    writer.start()
    assert Path("fifo").read_bytes() == b"new"
    writer.join()
    assert stat.S_ISFIFO(os.stat("fifo").st_mode)


def test_a_descriptor_opened_for_appending_keeps_its_contents():
    write("log", b"old ")
    with open("log", "ab") as log:
        write(f"/dev/fd/{log.fileno()}")
    assert Path("log").read_bytes() == b"old new"


def test_the_ending_compresses():
    write("out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()) == b"new"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_device_is_named():
    with pytest.raises(W2VError, match="cannot write /dev/full: No space left"):
        write("/dev/full")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing/out", "does not exist"),
        (".", "a folder"),
        ("new/", "a folder"),
        ("x" * 300, "too long"),
    ],
)
def test_an_unwritable_output_is_refused(path, cause):
    with pytest.raises(W2VError, match=f"cannot write .*{cause}"):
        check_outputs([path])


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_under_any_name_is_no_output(link):
    write("text")
    link("text", "alias")
    with pytest.raises(UsageError, match="alias is the same file as the input text"):
        check_outputs(["alias"], ["text"])


def test_two_outputs_need_two_names():
    with pytest.raises(UsageError, match="given for two outputs"):
        check_outputs(["out", "./out"])
    check_outputs(["/dev/null", "/dev/null"])
