"""distance and word-analogy."""

from collections.abc import Iterator, Sequence

from w2vcli.cli.classic.console import read_words, shown, wants_usage
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import leave_stdin_to_queries
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats.loading import read_vector_file
from w2vcli.vectors.queries import Lookup, Question
from w2vcli.words import encode

ANSWERS = 40
_WORD_BYTES = 50  # the width of the first column


def distance(arguments: Sequence[str]) -> None:
    if wants_usage(arguments):
        return print("Usage: distance FILE\nFILE holds vectors; each line of stdin is a query.")
    lookup = Lookup(open_vectors(arguments[0]))
    for words in _queries("Enter word or sentence (EXIT to break): "):
        if rows := _announce(lookup.vectors, words, unknown=-1):
            (answers,) = lookup.neighbours([Question(rows)], ANSWERS)
            _print_answers("Cosine distance", answers, floor=-1)


def word_analogy(arguments: Sequence[str]) -> None:
    if wants_usage(arguments):
        return print("Usage: word-analogy FILE\nFILE holds vectors; `A B C` asks for B - A + C.")
    lookup = Lookup(open_vectors(arguments[0]))
    for words in _queries("Enter three words (EXIT to break): "):
        if len(words) < 3:
            print(
                f"Only {len(words)} words were entered.. "
                "three words are needed at the input to perform the calculation"
            )
        elif rows := _announce(lookup.vectors, words, unknown=0):
            a, b, c = rows[:3]
            barred = set(words[3:])  # further words only keep themselves out of the answers
            (answers,) = lookup.neighbours([Question([b, c], [a])], ANSWERS + len(barred))
            _print_answers("Distance", [(w, s) for w, s in answers if w not in barred], floor=0)


def open_vectors(path: str, limit: int | None = None) -> Vectors:
    leave_stdin_to_queries(path)
    with TerminalReporter(quiet=True) as reporter:
        file = read_vector_file(path, reporter, limit=limit)
        file.warn_of_defects(reporter)
    return file.vectors


def _queries(prompt: str) -> Iterator[list[str]]:
    while True:
        print(prompt, end="", flush=True)
        if (words := read_words()) is None or words == ["EXIT"]:
            return
        yield words or [""]


def _announce(vectors: Vectors, words: list[str], unknown: int) -> list[int]:
    """Prints each word's row and returns the rows, or none if a word is unknown."""
    rows = []
    for word in words:
        row = vectors.index.find(word)
        print(f"\nWord: {shown(word)}  Position in vocabulary: {unknown if row is None else row}")
        if row is None:
            print("Out of dictionary word!")
            return []
        rows.append(row)
    return rows


def _print_answers(heading: str, answers: list[tuple[str, float]], floor: float) -> None:
    """Always `ANSWERS` lines: blank words at `floor` stand in for answers that do not beat it."""
    lines = [f"\n{'Word':>{_WORD_BYTES}}{heading:>22}", "-" * 72]
    padded = [(word, score) for word, score in answers if score > floor] + [("", floor)] * ANSWERS
    for word, score in padded[:ANSWERS]:
        word = shown(word)
        lines.append(f"{' ' * (_WORD_BYTES - len(encode(word)))}{word}\t\t{score:f}")
    print("\n".join(lines))
