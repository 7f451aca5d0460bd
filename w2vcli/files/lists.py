"""Files that list one word a line."""

import codecs

from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.words import decode

MAX_LIST_BYTES = 256 << 20


def read_list(path: StrPath, keep_spaces: bool = False) -> list[str]:
    """The lines that are not blank, without the spaces around them unless `keep_spaces`."""
    with open_input(path) as source:
        data = source.read(MAX_LIST_BYTES + 1)
    if b"\0" in data:
        raise W2VError(f"{source.name} is binary data or UTF-16; list one word a line, in UTF-8")
    if len(data) > MAX_LIST_BYTES:
        raise W2VError(f"{source.name} is over {MAX_LIST_BYTES >> 20} MB, too large for a list")
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    return [decode(line if keep_spaces else word) for line in lines if (word := line.strip())]
