"""What the tests must do differently on Windows."""

import os
import signal
import subprocess
import sys

import pytest

WINDOWS = sys.platform == "win32"

# Popen's options for a process that `stop` will end.
if WINDOWS:  # Ctrl-C reaches all who share a console, so it gets one of its own
    STOPPABLE = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:  # a CI job may ignore SIGINT
    STOPPABLE = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}

CLOSED_PIPE = 141 if WINDOWS else -signal.SIGPIPE  # the status of a command whose reader has gone
KILLED = 1 if WINDOWS else -signal.SIGKILL

_PRESS_KEYS = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
ignore = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(lambda _: True)
kernel.SetConsoleCtrlHandler(ignore, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
kernel.ExitProcess(0)
"""


def stop(process, number=signal.SIGTERM):
    """Sends the signal. On Windows, Ctrl-C stands for them all."""
    if WINDOWS:
        command = [sys.executable, "-S", "-c", _PRESS_KEYS, str(process.pid)]
        subprocess.run(command, check=True)
    else:
        process.send_signal(number)


def stopped_by(number):
    """The status of a command that `stop` has ended."""
    return 0xC000013A if WINDOWS else -number


def windows_lacks(what):
    """Marks a test, or one of its cases, as needing `what`."""
    return pytest.mark.skipif(WINDOWS, reason=f"Windows lacks {what}")


def posix_module(name):
    """Imports `fcntl` or its like, for tests that `windows_lacks` marks."""
    return None if WINDOWS else __import__(name)


needs_dev_full = pytest.mark.skipif(
    WINDOWS or not os.path.exists("/dev/full"), reason="needs /dev/full"
)
needs_links = windows_lacks("symbolic links, without a privilege")
needs_fifos = windows_lacks("FIFOs")
needs_modes = windows_lacks("file modes")
needs_ptys = windows_lacks("ptys")
needs_sh = windows_lacks("sh")
needs_ulimit = windows_lacks("ulimit")
needs_cuda_back_end = pytest.mark.skipif(WINDOWS, reason="Windows refuses --device cuda")
needs_dev_fd = windows_lacks("names for descriptors")
