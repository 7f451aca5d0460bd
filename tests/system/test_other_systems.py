"""The main jobs, without what only Linux or glibc offers."""

import subprocess
import sys

from tests.support import topic_purity, topic_sentences, write_lines
from w2vcli import load

SCRIPT = """
import errno, mmap, os, sys, threading

for name in dir(os):
    if name.startswith(("sched_get", "sched_set", "posix_f", "memfd")) or name.endswith("xattr"):
        delattr(os, name)
for name in ("O_TMPFILE", "O_DIRECT", "O_PATH", "fdatasync", "pipe2", "copy_file_range", "splice"):
    vars(os).pop(name, None)
for name in ("MADV_HUGEPAGE", "MADV_NOHUGEPAGE", "MAP_POPULATE"):
    vars(mmap).pop(name, None)

def hide_linux_folders(event, arguments):
    if event == "open" and str(arguments[0]).startswith(("/proc/", "/sys/")):
        raise FileNotFoundError(errno.ENOENT, "hidden", arguments[0])

def stat(path, *more, real=os.stat, **named):
    hide_linux_folders("open", [path])
    return real(path, *more, **named)

sys.addaudithook(hide_linux_folders)
os.stat = stat
threading.stack_size(128 << 10)  # the default of musl; that of glibc is 8 MB

from w2vcli.cli.app import run

for line in sys.argv[1:]:
    assert run(line.split()) == 0, line
"""


def test_the_main_jobs_need_nothing_of_linux():
    write_lines("text", topic_sentences())
    models = {"cbow": "", "sg": "--sg --subwords --hs", "glove": "--glove --epochs 25"}
    lines = [
        "phrases --corpus text -o joined",
        *(
            f"train --corpus text --threads 2 --checkpoint {name}.state -o {name} {options}"
            for name, options in models.items()
        ),
        "convert cbow cbow.txt",
        "convert cbow.txt cbow",
        "distance -i cbow t1w1 -n 1",
    ]
    result = subprocess.run([sys.executable, "-c", SCRIPT, *lines], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("t1w")
    for name in models:
        assert topic_purity(load(name)) > 0.9
