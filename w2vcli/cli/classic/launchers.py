"""Writes shell scripts under the C tools' names."""

import os
import shlex
import sys
from pathlib import Path

from w2vcli.cli.classic import TOOLS
from w2vcli.errors import W2VError
from w2vcli.files.outputs import check_outputs, open_output
from w2vcli.system.extras import refuse_on_windows
from w2vcli.system.files import make_runnable

_START = b"#!/bin/sh\n# Written by `w2v classic install`.\n"


def install_launchers(folder: Path) -> None:
    """Writes all five or none. Only an earlier launcher is ever replaced."""
    refuse_on_windows("`w2v classic install`", "run a tool as `w2v classic TOOL`")
    paths = [folder / tool for tool in TOOLS]
    if taken := [path.name for path in paths if os.path.lexists(path) and not _is_launcher(path)]:
        raise W2VError(
            f"will not overwrite {', '.join(taken)} in {folder}; "
            "move what is there away, or choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs(paths)
    for path in paths:
        # The full path works under cron's short PATH; -P keeps the user's folder out of imports.
        command = shlex.join([sys.executable, "-P", "-m", "w2vcli", "classic", path.name])
        with open_output(path) as stream:
            stream.write(_START + os.fsencode(f'exec {command} "$@"\n'))
            make_runnable(stream)


def _is_launcher(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_START)) == _START
