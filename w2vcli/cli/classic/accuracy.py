"""compute-accuracy."""

import sys
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.evaluation.scores import QUESTIONS_AT_ONCE, analogy_candidates
from w2vcli.cli.classic.console import parse_value, shown, waiting_words, wants_usage
from w2vcli.cli.classic.queries import open_vectors
from w2vcli.cli.terminal import print_message
from w2vcli.errors import UsageError, W2VError
from w2vcli.vectors import Vectors
from w2vcli.vectors.rows import Indices, take, unit
from w2vcli.words import decode, encode, quote
from w2vcli.words.index import WordIndex

SEMANTIC_SECTIONS = 5  # the first ones, whatever their names

_USAGE = """Usage: compute-accuracy FILE [THRESHOLD] < QUESTIONS
FILE holds vectors, of which the first THRESHOLD are used (default 0, which is all)."""


def compute_accuracy(arguments: Sequence[str]) -> None:
    if wants_usage(arguments):
        return print(_USAGE)
    limit = parse_value("the threshold", int, arguments[1]) if len(arguments) > 1 else 0
    if limit < 0:
        raise UsageError(f"the threshold must be 0 or more, not {limit}")
    vectors = open_vectors(arguments[0], min(limit, sys.maxsize))
    upper = WordIndex(vectors.index.packed.upper())  # ASCII letters only
    names, questions = _read_questions(upper)
    seen = questions[(questions >= 0).all(axis=1)]
    sections, is_right = seen[:, 4], np.zeros(len(seen), bool)
    for start in range(0, len(seen), QUESTIONS_AT_ONCE):
        batch = slice(start, start + QUESTIONS_AT_ONCE)
        is_right[batch] = _judge(vectors, upper, seen[batch, :4])

    asked = np.bincount(sections, minlength=len(names) + 1)
    right = np.bincount(sections[is_right], minlength=len(names) + 1)
    so_far = np.cumsum([right, asked], axis=1).T
    for number, name in enumerate(names, 1):
        own = int(right[number]), max(int(asked[number]), 1)
        total, semantic = so_far[number], so_far[min(number, SEMANTIC_SECTIONS)]
        print(f"{shown(name)}:\nACCURACY TOP1: {_percent(*own)}  ({own[0]} / {own[1]})")
        print(
            f"Total accuracy: {_percent(*total)}   Semantic accuracy: {_percent(*semantic)}   "
            f"Syntactic accuracy: {_percent(*total - semantic)} "
        )
    counts = len(seen), len(questions)
    print(f"Questions seen / total: {counts[0]} {counts[1]}   {_percent(*counts)} ")
    if not names:
        print_message("warning: accuracy is printed by section; start the questions with `: name`")


def _read_questions(upper: WordIndex) -> tuple[list[str], Indices]:
    """The sections' names, and each question's four rows (-1 if unknown) and section, from 1."""
    names: list[str] = []
    fields: list[int] = []
    rows: dict[str, int] = {}
    for number, words in enumerate(chain.from_iterable(waiting_words()), 1):
        if len(words) > 1 and words[0] == ":":
            names.append(" ".join(words[1:]))
        elif len(words) == 4:
            for word in (word for word in words if word not in rows):
                row = upper.find(decode(encode(word).upper()))
                rows[word] = -1 if row is None else row
            fields += *(rows[word] for word in words), len(names)
        elif words:
            raise W2VError(
                f"standard input, line {number:,}: {quote(' '.join(words))} is neither "
                "`: section` nor four words; `w2v evaluate` reads other layouts"
            )
    if not fields:
        raise W2VError("standard input holds no questions; add `< questions-words.txt`")
    return names, np.array(fields, np.int64).reshape(-1, 5)


def _judge(vectors: Vectors, upper: WordIndex, questions: Indices) -> NDArray[np.bool_]:
    """Whether each question is answered correctly, by the C tool's rules.

    Only the inputs' own rows are barred, so an input in another case can be the answer. An answer
    counts only if its cosine is positive.
    """
    inputs = questions[:, :3]
    found = analogy_candidates(vectors, inputs, "add", len(vectors), 4)
    is_new = (found[:, :, None] != inputs[:, None, :]).all(axis=2)
    answers = found[np.arange(len(found)), is_new.argmax(axis=1)]
    a, b, c, answer = (unit(take(vectors.rows, rows.copy())) for rows in (*inputs.T, answers))
    is_answer = is_new.any(axis=1) & (np.einsum("ij,ij->i", b - a + c, answer) > 0)
    return np.asarray(is_answer & (upper.first_rows[answers] == questions[:, 3]))


def _percent(part: int, whole: int) -> str:
    """Rounded through float32, and with C's spelling of 0 / 0."""
    return f"{np.float32(part) / np.float32(whole) * np.float32(100):.2f} %" if whole else "-nan %"
