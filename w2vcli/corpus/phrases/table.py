"""The phrase table: tab-separated, with a header, and quoted as spreadsheets quote."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import IO

import numpy as np

from w2vcli.corpus.phrases.passes import Phrases, ScoredPhrases, split_pairs
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.words import MAX_WORD_BYTES, encode, unpack_words
from w2vcli.words.counter import WordCounter

COLUMNS = ["first", "second", "score", "count", "pass"]
MAX_PASSES = 16

_PAIR = re.compile(r"[^\s\0]+\n[^\s\0]+", re.ASCII)
_PASS_NUMBERS = {str(number): number for number in range(1, MAX_PASSES + 1)}
_MAX_LINE = 4 * MAX_WORD_BYTES


def write_table(passes: Sequence[ScoredPhrases], stream: IO[bytes]) -> None:
    """Pass by pass, best score first."""
    text = codecs.getwriter("utf-8")(stream, "surrogateescape")
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    writer.writerow(COLUMNS)
    for number, phrases in enumerate(passes, 1):
        words = unpack_words(phrases.words.packed)
        first, second = split_pairs(phrases.pairs)
        for row in np.argsort(-phrases.scores, kind="stable"):
            score, count = f"{phrases.scores[row]:.7g}", phrases.counts[row]
            writer.writerow([words[first[row]], words[second[row]], score, count, number])


def read_table(path: StrPath) -> list[Phrases]:
    """The phrases of each pass, in order. Only the words and the pass are used."""
    passes: defaultdict[int, list[str]] = defaultdict(list)
    columns: list[str] = []
    with open_input(path) as file:
        text = io.TextIOWrapper(io.BufferedReader(file), "utf-8-sig", "surrogateescape")
        for line, fields in _rows(text, file.name):
            if not columns:
                columns = [field.lower() for field in fields]
                is_header = "first" in columns and "second" in columns
                if not is_header:
                    columns = COLUMNS if len(fields) > 2 else COLUMNS[:2]
                places = {name: place for place, name in enumerate(columns)}
                # A column that a row lacks is blank, and a table without passes has one pass.
                pick = itemgetter(places["first"], places["second"], places.get("pass", -1))
                padding = [""] * len(columns) + ["1"]
                if is_header:
                    continue
            first, second, pass_name = pick(fields + padding)
            pair = f"{first}\n{second}"
            if len(fields) > len(columns) or not _PAIR.fullmatch(pair):
                shown = "\t".join(fields)[:60]
                raise W2VError(
                    f"{file.name}, line {line:,}: expected two words in UTF-8 with a tab between, "
                    f"as --save-table writes them, not {shown!r}"
                )
            if not (number := _PASS_NUMBERS.get(pass_name)):
                raise W2VError(
                    f"{file.name}, line {line:,}: the pass must be from 1 to {MAX_PASSES}, "
                    f"not {pass_name[:20]!r}; the columns are {', '.join(columns)}"
                )
            passes[number].append(pair)
    if not columns:
        raise W2VError(f"the phrase table {file.name} is empty; make one with --save-table")
    if not passes:  # a header alone is one pass that joins nothing
        return [_as_phrases([])]
    return [_as_phrases(passes[number]) for number in sorted(passes)]


def _rows(text: IO[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that is not blank."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), 1):
        line = line.rstrip("\t\n ")
        fields = line.split("\t")
        try:
            if '"' in line:
                (fields,) = csv.reader([line], "excel-tab", strict=True)
        except csv.Error as error:
            raise W2VError(
                f'{name}, line {number:,}: {error}; write a word that holds " as "a""b"'
            ) from error
        if any(fields):
            yield number, [field.strip(" ") for field in fields] if " " in line else fields


def _as_phrases(pairs: list[str]) -> Phrases:
    """Each pair is two words with a newline between."""
    packed = encode("\n".join([*pairs, ""]))
    words = WordCounter()
    words.add(packed, np.ones(2 * len(pairs), np.int64))
    numbers = words.find_all(packed).astype(np.uint64)
    return Phrases(words, numbers[::2] << np.uint64(32) | numbers[1::2])
