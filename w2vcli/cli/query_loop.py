"""Runs a query command on its arguments, at a prompt, or on a batch from stdin."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from w2vcli.cli.results import Column, Results
from w2vcli.cli.stdin import leave_stdin_to_queries, waiting_lines
from w2vcli.cli.terminal import TerminalReporter, print_message
from w2vcli.cli.vector_options import open_vectors
from w2vcli.errors import UsageError, W2VError
from w2vcli.system.streams import END_OF_INPUT
from w2vcli.words import decode

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

_WORDS_AT_ONCE = 1 << 14  # of --all: enough to keep every thread of a search busy
_FAILURES_WITH_SUGGESTIONS = 20  # of the lines that come at once; each takes a pass over the words


class _Line(NamedTuple):
    number: int
    label: str
    query: Any  # as prepared, or the error that preparing it gave


@dataclass(frozen=True)
class QueryCommand:
    """A command that answers queries in two steps.

    `prepare` looks up one query's words. `finish` does the arithmetic for many queries at once,
    which is far quicker than one at a time. It may give an error in place of an answer.
    """

    columns: Sequence[Column]
    wanted: str  # the words of a query, as the prompt and messages describe them
    counts: range  # how many words a query may have
    prepare: Callable[["Lookup", list[str]], Any]  # fails if this one query cannot be answered
    finish: Callable[["Lookup", list[Any]], Iterable[Any]]
    show: Callable[[Results, Any, str | None], None] = Results.print
    split: Callable[["Lookup", str], list[str]] | None = None  # by default, `split_query`
    label: Callable[[list[str]], str] = " ".join
    start: Callable[["Lookup"], object] = lambda lookup: None  # fails if no query could succeed
    takes_replicates: bool = False

    def run(
        self,
        words: list[str] | None,
        path: str,
        ignore_case: bool,
        as_json: bool,
        quiet: bool,
        every_word: bool = False,
    ) -> None:
        """Answers `words`, or every word of the vectors, or else each line of stdin."""

        def load() -> "Lookup":
            lookup = open_lookup(path, ignore_case, quiet, self.takes_replicates)
            self.start(lookup)
            return lookup

        if every_word:
            if words:
                raise UsageError("--all answers for every word, so give none")
            return self._run_all(load(), as_json, quiet)
        if words:
            self._check_count(words)
            lookup = load()
            (answer,) = self.finish(lookup, [self.prepare(lookup, words)])
            if isinstance(answer, W2VError):
                raise answer
            self.show(Results(self.columns, as_json), answer, None)
            return
        leave_stdin_to_queries(path)
        if sys.stdin is None:
            raise UsageError(f"give {self.wanted}: standard input is closed")
        if sys.stdin.isatty():
            lookup = load()
            for line in typed_lines(f"{self.wanted} ({END_OF_INPUT} ends)> "):
                self.answer(lookup, [line], as_json, labelled=False)
        else:
            self._run_batch(load(), as_json)

    def answer(
        self,
        lookup: "Lookup",
        lines: list[str],
        as_json: bool,
        labelled: bool = True,
        first_line: int | None = None,
    ) -> bool:
        """Prints an answer or an error for each line, and returns whether all were answered."""
        from w2vcli.vectors.queries import DamagedVectorError, UnknownWordError

        results, failures = Results(self.columns, as_json), 0
        waiting = deque(self._prepared(lookup, lines, first_line or 0))

        def fail(line: _Line, error: W2VError) -> None:
            nonlocal failures
            failures += 1
            is_brief = failures > _FAILURES_WITH_SUGGESTIONS and isinstance(error, UnknownWordError)
            message = error.args[0] if is_brief else str(error)
            place = f"line {line.number:,}: " if first_line else ""
            print_message(f"error: {place}{message}")
            results.print_error(message, line.label)

        def show(batch: list[_Line]) -> None:
            """Prints the answers or errors of `batch`, and takes it off the front of `waiting`."""
            queries = [line.query for line in batch if not isinstance(line.query, W2VError)]
            answers = iter(self.finish(lookup, queries))
            for line in batch:
                answer = line.query if isinstance(line.query, W2VError) else next(answers)
                if isinstance(answer, W2VError):
                    fail(line, answer)
                else:
                    self.show(results, answer, line.label if labelled else None)
                waiting.popleft()

        with suppress(DamagedVectorError):
            show(list(waiting))
        # Lines are left only if one has a damaged vector. Taken singly, that one alone fails.
        while waiting:
            try:
                show([waiting[0]])
            except DamagedVectorError as error:
                fail(waiting.popleft(), error)
        sys.stdout.flush()
        return not failures

    def _prepared(self, lookup: "Lookup", lines: list[str], first_line: int) -> Iterator[_Line]:
        for number, line in enumerate(lines, first_line):
            if words := (self.split or split_query)(lookup, line):
                try:
                    self._check_count(words)
                    query = self.prepare(lookup, words)
                except W2VError as error:
                    query = error.with_traceback(None)
                yield _Line(number, self.label(words), query)

    def _run_batch(self, lookup: "Lookup", as_json: bool) -> None:
        done, all_answered = 0, True
        for data in waiting_lines():
            lines = decode(data).split("\n")
            all_answered &= self.answer(lookup, lines, as_json, first_line=done + 1)
            done += len(lines)
        if not all_answered:
            raise typer.Exit(1)

    def _run_all(self, lookup: "Lookup", as_json: bool, quiet: bool) -> None:
        words, all_answered = lookup.vectors.words, True
        whole = replace(self, split=lambda lookup, word: [word])
        with TerminalReporter(quiet or sys.stdout.isatty()) as reporter:
            for start in range(0, len(words), _WORDS_AT_ONCE):
                reporter.progress("searching", start, len(words), "words")
                all_answered &= whole.answer(lookup, words[start : start + _WORDS_AT_ONCE], as_json)
        if not all_answered:
            raise typer.Exit(1)

    def _check_count(self, words: list[str]) -> None:
        if len(words) not in self.counts:
            raise UsageError(f"give {self.wanted}, not {len(words)}")


def open_lookup(
    path: str, ignore_case: bool, quiet: bool, takes_replicates: bool = False
) -> "Lookup":
    from w2vcli.vectors.queries import Lookup

    if takes_replicates and os.path.isdir(path):
        from w2vcli.analysis.replicates import load_replicates

        with TerminalReporter(quiet) as reporter:
            return load_replicates(path, reporter, ignore_case)
    return Lookup(open_vectors(path, quiet), TerminalReporter(quiet), ignore_case=ignore_case)


def split_query(lookup: "Lookup", line: str) -> list[str]:
    """Splits at tabs and spaces, but keeps a word with spaces whole if the vectors have it.

    With no tab in the line, `new york` may well mean two words, and is not taken for `new_york`.
    With one, only tabs part the ids of an event log.
    """
    words, record = [], lookup.vectors.record
    has_whole_ids = "\t" in line and record is not None and record.events
    for field in line.replace("\n", " ").split("\t"):
        if " " in field and field not in lookup.vectors:  # an id may end in a space
            field = field.strip(" \r")
        field = field.strip("\r")
        if " " not in field or has_whole_ids or lookup.has(field, join="\t" in line):
            words.append(field)
        else:
            words += field.split(" ")
    return list(filter(None, words))


def typed_lines(prompt: str) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (gives input() editing and history)
    while True:
        try:
            # The prompt must not end up among redirected results.
            with redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
                line = input(prompt)
        except EOFError:
            print(file=sys.stderr)
            return
        yield line
