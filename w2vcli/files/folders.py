"""Writes a folder of files whole or not at all."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath
from w2vcli.files.locks import hidden_prefix
from w2vcli.system.streams import is_stdout


@contextmanager
def replacing_folder(path: StrPath, own_names: re.Pattern[str]) -> Iterator[Path]:
    """A new folder, which takes the place of `path` if the block ends without an error.

    An old folder is replaced only if it holds nothing but files of `own_names`.
    """
    target = Path(os.path.realpath(path))
    _check_replaceable(path, own_names)
    if not target.parent.is_dir():
        raise W2VError(f"cannot write {path}: the folder {target.parent} does not exist")
    with tempfile.TemporaryDirectory(prefix=hidden_prefix(target), dir=target.parent) as hidden:
        new, old = Path(hidden, "new"), Path(hidden, "old")
        new.mkdir()
        yield new
        _check_replaceable(path, own_names)
        try:
            if target.exists():
                _copy_modes(target, new)
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def _copy_modes(old: Path, new: Path) -> None:
    """What was private stays so. The old files are all of one kind, so any one stands for them."""
    if old_file := next(old.glob("[!.]*"), None):
        for file in new.iterdir():
            shutil.copymode(old_file, file)
    shutil.copymode(old, new)


def _check_replaceable(path: StrPath, own_names: re.Pattern[str]) -> None:
    if is_stdout(path) or (os.path.exists(path) and not os.path.isdir(path)):
        raise UsageError(f"the output must be a folder, and {path} is not one")
    if os.path.realpath(path) == os.getcwd():
        raise UsageError("the working folder cannot be replaced; give a folder inside it")
    if os.path.ismount(path):
        raise W2VError(f"{path} is mounted, so it cannot be replaced; give a folder inside it")
    for name in sorted(os.listdir(path)) if os.path.isdir(path) else ():
        if not own_names.fullmatch(name) and name != ".DS_Store":
            raise W2VError(f"{path} holds other files, such as {name}; give a new or empty folder")
