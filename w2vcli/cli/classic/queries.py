"""distance and word-analogy."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from w2vcli.cli.classic.console import shown, waiting_words, wants_usage
from w2vcli.cli.stdin import leave_stdin_to_queries
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.vectors import Vectors
from w2vcli.vectors.loading import locate_vectors, read_vector_file
from w2vcli.vectors.queries import Lookup, Question
from w2vcli.words import encode

ANSWERS = 40
_WORD_BYTES = 50  # the width of the first column


class _Query(NamedTuple):
    remarks: str  # printed before the answers
    question: Question | None = None


def distance(arguments: Sequence[str]) -> None:
    if wants_usage(arguments):
        return print("Usage: distance FILE\nFILE holds vectors; each line of stdin is a query.")
    vectors = open_vectors(arguments[0])

    def parse(words: list[str]) -> _Query:
        remarks, rows = _announce(vectors, words, unknown=-1)
        return _Query(remarks, Question(rows) if rows else None)

    _converse(vectors, "Enter word or sentence (EXIT to break): ", parse, "Cosine distance", -1)


def word_analogy(arguments: Sequence[str]) -> None:
    if wants_usage(arguments):
        return print("Usage: word-analogy FILE\nFILE holds vectors; `A B C` asks for B - A + C.")
    vectors = open_vectors(arguments[0])

    def parse(words: list[str]) -> _Query:
        if len(words) < 3:
            return _Query(
                f"Only {len(words)} words were entered.. "
                "three words are needed at the input to perform the calculation\n"
            )
        remarks, rows = _announce(vectors, words, unknown=0)
        return _Query(remarks, Question(rows[1:3], rows[:1], barred=rows[3:]) if rows else None)

    _converse(vectors, "Enter three words (EXIT to break): ", parse, "Distance", 0)


def open_vectors(path: str, limit: int | None = None) -> Vectors:
    leave_stdin_to_queries(path)
    with TerminalReporter() as reporter:  # a download is worth telling of
        located = locate_vectors(path, reporter)
    with TerminalReporter(quiet=True) as reporter:
        file = read_vector_file(located, reporter, limit=limit)
        file.warn_of_defects(reporter)
    return file.vectors


def _converse(
    vectors: Vectors, prompt: str, parse: Callable[[list[str]], _Query], heading: str, floor: float
) -> None:
    """Prints as if it took a line at a time, but searches for all that have arrived at once."""
    lookup = Lookup(vectors)
    print(prompt, end="", flush=True)
    for lines in waiting_words():
        queries = [parse(words or [""]) for words in lines]
        answers = lookup.neighbours([question for _, question in queries if question], ANSWERS)
        for remarks, question in queries:
            print(remarks, end="")
            if question:
                _print_answers(heading, next(answers), floor)
            print(prompt, end="")
        sys.stdout.flush()


def _announce(vectors: Vectors, words: list[str], unknown: int) -> tuple[str, list[int]]:
    """Lines that tell each word's row, and the rows, or none if a word is unknown."""
    lines, rows = "", []
    for word in words:
        row = vectors.index.find(word)
        position = unknown if row is None else row
        lines += f"\nWord: {shown(word)}  Position in vocabulary: {position}\n"
        if row is None:
            return lines + "Out of dictionary word!\n", []
        rows.append(row)
    return lines, rows


def _print_answers(heading: str, answers: list[tuple[str, float]], floor: float) -> None:
    """Always `ANSWERS` lines: blank words at `floor` stand in for answers that do not beat it."""
    lines = [f"\n{'Word':>{_WORD_BYTES}}{heading:>22}", "-" * 72]
    padded = [(word, score) for word, score in answers if score > floor] + [("", floor)] * ANSWERS
    for word, score in padded[:ANSWERS]:
        word = shown(word)
        lines.append(f"{' ' * (_WORD_BYTES - len(encode(word)))}{word}\t\t{score:f}")
    print("\n".join(lines))
