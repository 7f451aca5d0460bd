"""The phrase table: tab-separated, with a header, and quoted as spreadsheets quote."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from w2vcli.corpus._words import WordTable
from w2vcli.corpus.phrases.passes import Phrases, ScoredPhrases, split_pairs
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.words import MAX_WORD_BYTES, pack_words, unpack_words

COLUMNS = ["first", "second", "score", "count", "pass"]
MAX_PASSES = 16

_WORD = re.compile(r"[^\s\0]+", re.ASCII)
_PASS_NUMBERS = {str(number): number for number in range(1, MAX_PASSES + 1)}
_MAX_LINE = 4 * MAX_WORD_BYTES


def write_table(passes: Sequence[ScoredPhrases], stream: IO[bytes]) -> None:
    """Pass by pass, best score first."""
    text = codecs.getwriter("utf-8")(stream, "surrogateescape")
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    writer.writerow(COLUMNS)
    for number, phrases in enumerate(passes, 1):
        words = unpack_words(phrases.words.spellings())
        first, second = split_pairs(phrases.pairs)
        for row in np.argsort(-phrases.scores, kind="stable"):
            score, count = f"{phrases.scores[row]:.7g}", phrases.counts[row]
            writer.writerow([words[first[row]], words[second[row]], score, count, number])


def read_table(path: StrPath) -> list[Phrases]:
    """The phrases of each pass, in order. Only the words and the pass are used."""
    passes: dict[int, list[str]] = {}
    columns: list[str] = []
    with open_input(path) as file:
        text = io.TextIOWrapper(io.BufferedReader(file), "utf-8-sig", "surrogateescape")
        for line, fields in _rows(text, file.name):
            if not columns:
                columns = [field.lower() for field in fields]
                if {"first", "second"} <= set(columns):
                    continue
                columns = COLUMNS if len(fields) > 2 else COLUMNS[:2]
            row = dict(zip(columns, fields, strict=False))
            pair = [row.get("first", ""), row.get("second", "")]
            if len(fields) > len(columns) or not all(map(_WORD.fullmatch, pair)):
                shown = "\t".join(fields)[:60]
                raise W2VError(
                    f"{file.name}, line {line:,}: expected two words in UTF-8 with a tab between, "
                    f"as --save-table writes them, not {shown!r}"
                )
            if not (number := _PASS_NUMBERS.get(row.get("pass", "" if "pass" in columns else "1"))):
                raise W2VError(
                    f"{file.name}, line {line:,}: the pass must be from 1 to {MAX_PASSES}, "
                    f"not {row.get('pass', '')[:20]!r}; the columns are {', '.join(columns)}"
                )
            passes.setdefault(number, []).extend(pair)
    if not columns:
        raise W2VError(f"the phrase table {file.name} is empty; make one with --save-table")
    return [_as_phrases(passes[number]) for number in sorted(passes)] or [_as_phrases([])]


def _rows(text: IO[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that is not blank."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), 1):
        try:
            (fields,) = csv.reader([line.rstrip("\t\n ")], "excel-tab", strict=True)
        except csv.Error as error:
            raise W2VError(
                f'{name}, line {number:,}: {error}; write a word that holds " as "a""b"'
            ) from error
        if any(fields):
            yield number, [field.strip(" ") for field in fields]


def _as_phrases(words_in_pairs: list[str]) -> Phrases:
    spellings = pack_words(words_in_pairs)
    words = WordTable()
    words.add(spellings, np.ones(len(words_in_pairs), np.int64))
    numbers = words.find(spellings).astype(np.uint64)
    return Phrases(words, numbers[::2] << np.uint64(32) | numbers[1::2])
