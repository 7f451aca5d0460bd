"""Expands `*` and `?` in the names of inputs, which the shells of Windows leave to a program."""

import glob
import os
from collections.abc import Iterable

from w2vcli.files.inputs import StrPath


def expand_wildcards(names: Iterable[StrPath]) -> list[str]:
    """A name that exists, or that matches nothing, stands as it is."""
    expanded = []
    for name in (os.fspath(path) for path in names):
        matches = [] if os.path.lexists(name) else glob.glob(name.replace("[", "[[]"))
        expanded += sorted(matches, key=os.fsencode) or [name]
    return expanded
