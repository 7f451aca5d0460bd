import errno
import gzip
import os
import random
import stat
import subprocess
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

from tests.systems import (
    WINDOWS,
    needs_dev_fd,
    needs_dev_full,
    needs_fifos,
    needs_links,
    needs_modes,
    needs_ptys,
    posix_module,
    windows_lacks,
)
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import open_input
from w2vcli.files.outputs import COMPRESSED_ENDINGS, check_outputs, open_output

fcntl = posix_module("fcntl")
pty = posix_module("pty")
tty = posix_module("tty")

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


@needs_links
def test_a_symlink_is_written_through_and_permissions_stay():
    write("real", b"old")
    os.chmod("real", 0o600)
    os.symlink("real", "link")
    write("link")
    assert os.path.islink("link")
    assert (Path("real").read_bytes(), stat.S_IMODE(os.stat("real").st_mode)) == (b"new", 0o600)


@needs_fifos
def test_a_fifo_is_written_through():
    os.mkfifo("fifo")
    writer = threading.Thread(target=write, args=["fifo"])
    writer.start()
    assert Path("fifo").read_bytes() == b"new"
    writer.join()
    assert stat.S_ISFIFO(os.stat("fifo").st_mode)


@needs_dev_fd
def test_a_descriptor_opened_for_appending_keeps_its_contents():
    write("log", b"old ")
    with open("log", "ab") as log:
        write(f"/dev/fd/{log.fileno()}")
    assert Path("log").read_bytes() == b"old new"


def refuse(monkeypatch, module, name, number):
    def refusal(*_, **__):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(module, name, refusal)


@pytest.mark.parametrize(
    "refused",
    [
        (fcntl, "flock", errno.ENOSYS),
        (fcntl, "flock", errno.ENOLCK),
        (os, "fchmod", errno.EPERM),
        (os, "fsync", errno.EINVAL),
    ],
    ids=lambda refused: refused[1],
)
@needs_modes
def test_a_file_system_that_lacks_a_call_is_written_and_leaks_nothing(monkeypatch, refused):
    write("out", b"old")
    os.chmod("out", 0o600)
    refuse(monkeypatch, *refused)
    write("out")
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], b"new")
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o600


def test_a_failed_sync_keeps_the_old_file(monkeypatch):
    write("out", b"old")
    refuse(monkeypatch, os, "fsync", errno.ENOSPC)
    with pytest.raises(W2VError, match="No space"):
        write("out")
    assert Path("out").read_bytes() == b"old"


def test_without_locks_only_an_old_partial_file_is_a_leftover(monkeypatch):
    call = (__import__("filelock"), "lock_descriptor") if WINDOWS else (fcntl, "flock")
    refuse(monkeypatch, *call, errno.ENOSYS)
    with half_written() as process:
        process.kill()
    (partial,) = os.listdir()
    write("out")
    assert os.path.exists(partial)
    os.utime(partial, (0, 0))
    write("out")
    assert os.listdir() == ["out"]


def test_a_mount_that_cannot_rename_is_refused(monkeypatch):
    refuse(monkeypatch, os, "replace", errno.ENOSYS)
    with pytest.raises(W2VError, match="cannot write out"):
        check_outputs(["out"])
    assert not os.listdir()


@windows_lacks("mounted files")
def test_a_file_that_is_a_mount_point_is_refused(monkeypatch):
    write("my out")
    point = os.path.realpath("my out").replace(" ", "\\040")
    Path("mounts").write_text(f"36 35 98:0 /host/out {point} rw - ext4 /dev/root rw\n")
    monkeypatch.setattr("w2vcli.system.posix_files.MOUNTS", Path("mounts"))
    with pytest.raises(W2VError, match="mount its folder"):
        check_outputs(["my out"])
    check_outputs(["mounts"])


@needs_modes
def test_another_users_file_in_a_sticky_folder_is_refused(monkeypatch):
    write("out")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    check_outputs(["out"])
    os.chmod(".", 0o1777)
    with pytest.raises(W2VError, match="only its owner"):
        check_outputs(["out"])


@pytest.mark.parametrize("is_stdout", [False, True])
@needs_ptys
def test_a_terminal_gets_what_it_would_obey_spelt_out(monkeypatch, is_stdout):
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    with open(terminal, "w") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        with open_output("-" if is_stdout else os.ttyname(terminal)) as stream:
            for byte in "a\x1b[2J\tcafé\x9b\r\n".encode() + b"\0\x9b\xc3":
                stream.write(bytes([byte]))
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 100):
            shown += more
    os.close(screen)
    assert shown.decode() == "a\\x1b[2J\tcafé\\x9b\\x0d\n\\x00\\x9b\\xc3"


@pytest.mark.parametrize("ending", COMPRESSED_ENDINGS)
def test_a_flipped_bit_in_a_compressed_output_is_an_error(ending):
    rng, path = random.Random(0), Path(f"out{ending}")
    write(path, data := rng.randbytes(5000))
    with open_input(path) as file:
        assert file.read() == data
    sound = path.read_bytes()
    for place in rng.sample(range(500, len(sound) - 100), 20):
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :])
        with pytest.raises(W2VError), open_input(path) as file:
            file.read()


def test_the_ending_compresses():
    write("out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()) == b"new"


@needs_dev_full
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


@pytest.mark.parametrize("link", [pytest.param(os.symlink, marks=needs_links), os.link])
def test_an_input_under_any_name_is_no_output(link):
    write("text")
    link("text", "alias")
    with pytest.raises(UsageError, match="alias is the same file as the input text"):
        check_outputs(["alias"], ["text"])


def test_two_outputs_need_two_names():
    with pytest.raises(UsageError, match="given for two outputs"):
        check_outputs(["out", "./out"])
    check_outputs([os.devnull, os.devnull])


@pytest.mark.parametrize("is_simulated", [False, True])
def test_names_that_differ_in_case_are_one_where_the_disk_says_so(is_simulated, monkeypatch):
    if is_simulated:
        exists = Path.exists
        monkeypatch.setattr(Path, "exists", lambda path: exists(path.with_name(path.name.lower())))
    Path("probe").touch()
    refusal = pytest.raises(UsageError, match="given for two outputs")
    with refusal if Path("PROBE").exists() else nullcontext():
        check_outputs(["out", "OUT"])
    assert os.listdir() == ["probe"]


def test_a_file_that_goes_to_the_disk_in_parts_is_whole(monkeypatch):
    monkeypatch.setattr("w2vcli.system.files._WRITE_BEHIND_BYTES", 200_000)
    parts = [bytes([number]) * 70_001 for number in range(30)]
    with open_output("out") as stream:
        stream.writelines(parts)
    assert Path("out").read_bytes() == b"".join(parts)
