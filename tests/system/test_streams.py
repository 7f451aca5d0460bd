"""Which names are those of the standard streams."""

import os
from pathlib import Path

import pytest

import w2vcli
from tests.systems import needs_dev_fd, needs_links
from w2vcli.system.streams import is_stdin, is_stdout, is_stored_file, is_stream


@pytest.mark.parametrize("name", ["/dev/stdin", "/dev/fd/0", "/dev/./fd//0", "/proc/self/fd/0"])
@needs_dev_fd
def test_every_name_of_standard_input(name):
    os.symlink(name, "link")
    for path in (name, Path(name), "link"):
        assert is_stdin(path)
        assert not is_stdout(path) and not is_stored_file(path)


def test_a_dash_is_either_stream_but_a_file_of_that_name_is_neither():
    Path("-").touch()
    assert is_stdin("-") and is_stdout("-") and not is_stored_file("-")
    assert is_stored_file("./-") and not (is_stdin("./-") or is_stdout("./-") or is_stream("./-"))


@needs_links
def test_a_loop_of_links_is_no_stream():
    os.symlink("loop", "loop")
    assert not is_stdin("loop") and not is_stream("loop")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("distance -i /dev/fd/0", "cannot both come from standard input"),
        ("align - /dev/stdin", "only one input can come from standard input"),
        ("convert /dev/stdin out.bin --words -", "cannot both come from standard input"),
        ("convert v.bin link --json", "--json needs standard output to itself"),
    ],
)
@needs_dev_fd
def test_a_stream_is_not_used_twice_under_two_names(w2v, line, message):
    w2vcli.Vectors(["a"], [[1]]).save("v.bin")
    os.symlink("/dev/stdout", "link")
    assert message in w2v(*line.split(), status=2).stderr
