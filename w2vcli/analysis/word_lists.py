"""Lists and pairs of words, as users give them to the analyses."""

import os
from collections.abc import Collection

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import input_name
from w2vcli.files.lists import read_list
from w2vcli.system.streams import is_stdin
from w2vcli.vectors.queries import Lookup
from w2vcli.words import quote


def load_word_list(given: str) -> list[str]:
    """The lines of the file `given` or, where there is none, its words between commas."""
    if not is_stdin(given) and not os.path.exists(given):
        words = [word for part in given.split(",") if (word := part.strip())]
        if "," not in given or not words:
            raise W2VError(f"{quote(given)} is neither a file nor words with commas between them")
        return words
    # A spreadsheet pads and quotes its lines.
    words = [line.strip(' \t\xa0,;"') for line in read_list(given)]
    if not (words := [word for word in words if word and not word.startswith("# ")]):
        raise W2VError(f"{input_name(given)} is empty; list one word a line")
    return words


def respelt_note(words: Collection[str]) -> str:
    """One line for all the listed words that were not found exactly."""
    return f"found {len(words):,} words in another case or spelling, such as {quote(min(words))}"


def split_pair(lookup: Lookup, pair: str) -> tuple[str, str]:
    """`he:she` as its two words, either of which may hold colons of its own."""
    colons = [at for at in range(1, len(pair) - 1) if pair[at] == ":"]
    splits = [(pair[:at], pair[at + 1 :]) for at in colons]
    if not splits:
        raise UsageError(f"{quote(pair)} is not two words with a colon between them, as he:she is")
    if len(splits) > 1:
        splits = [split for split in splits if all(map(lookup.has, split))]
        if len(splits) != 1:
            raise W2VError(
                f"{quote(pair)} splits into two words of the vocabulary in {len(splits)} ways, "
                "not in one"
            )
    return splits[0]
