"""The tools' `-name value` flags, and their way of reporting on stdout."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

from w2vcli.cli.stdin import waiting_lines
from w2vcli.cli.terminal import print_log, print_message
from w2vcli.errors import UsageError, Value, W2VError, as_command_option, options_spelled
from w2vcli.reporting import Reporter
from w2vcli.words import decode
from w2vcli.words.printable import printable

_KINDS = {str: "FILE", int: "N", float: "X"}


class Flag(NamedTuple):
    kind: type
    default: Any
    help: str
    keyword: str = ""  # the library's name for it, where that differs


COMMON_FLAGS = {
    "train": Flag(str, None, "the corpus", "corpus"),
    "debug": Flag(int, 2, "0 prints one line, 1 adds the counts, 2 adds progress"),
}


def wants_usage(arguments: Sequence[str]) -> bool:
    return not arguments or arguments[0] in ("-h", "--help")


def print_usage(tool: str, flags: Mapping[str, Flag]) -> None:
    print(f"Usage: {tool} -train FILE -output FILE [-flag value]...\n\nOptions:")
    for name, flag in flags.items():
        default = "" if flag.default is None else f" (default {flag.default})"
        print(f"  {f'-{name} {_KINDS[flag.kind]}':<18}{flag.help}{default}")


def parse_flags(flags: Mapping[str, Flag], arguments: Sequence[str]) -> dict[str, Any]:
    """As in the C tools, a flag's first value counts, and unknown arguments stop nothing."""
    given: dict[str, Any] = {}
    ignored = []
    rest = iter(arguments)
    for argument in rest:
        name = argument[1:]
        if not argument.startswith("-") or name not in flags:
            ignored.append(argument)
        elif (value := next(rest, None)) is None:
            raise UsageError(f"Argument missing for {argument}")
        elif name in given:
            ignored += argument, value
        else:
            given[name] = parse_value(argument, flags[name].kind, value)
    if ignored:
        print_message(f"warning: ignoring unknown or repeated arguments: {' '.join(ignored)}")
    if "train" not in given:
        raise UsageError("there is no corpus; give -train FILE")
    return {name: flag.default for name, flag in flags.items()} | given


def parse_value(name: str, kind: type, value: str) -> Any:
    try:
        return kind(value)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise UsageError(f"{name} must be {wanted}, not {value!r}") from None


def errors_in_terms_of(flags: Mapping[str, Flag]) -> AbstractContextManager[None]:
    """Makes a message name the flag that the user can type, not `w2v`'s option."""
    names = {flag.keyword or name.replace("-", "_"): name for name, flag in flags.items()}

    def as_flag(keyword: str, value: object) -> str:
        if keyword not in names:
            return as_command_option(keyword, value)
        if value is Value.OMITTED:
            return f"-{names[keyword]}"
        return f"-{names[keyword]} {int(value) if isinstance(value, bool) else value}"

    return options_spelled(as_flag)


class Log(Reporter):
    """Prints to stdout as the C tools do, unless one of the job's outputs goes there."""

    def __init__(self, debug: int, outputs: Sequence[str | None]) -> None:
        self._debug = debug
        self._is_stdout_taken = any(map(_is_stdout, filter(None, outputs)))

    def say(self, level: int, text: str) -> None:
        if level and self._debug < level:
            return
        if self._is_stdout_taken:
            print(text, end="", file=sys.stderr, flush=True)
        else:
            print_log(text)

    def start(self, corpus: str) -> None:
        self.say(0, f"Starting training using file {printable(corpus)}\n")

    def warn(self, message: str) -> None:
        print_message(f"warning: {message}")


def _is_stdout(path: str) -> bool:
    with suppress(OSError):
        return path == "-" or os.path.samestat(os.stat(path), os.fstat(1))
    return False


def shown(word: str) -> str:
    """A program gets a word's own bytes, and a terminal gets them as harmless text."""
    return word if word.isprintable() or not sys.stdout.isatty() else printable(word)


def waiting_words() -> Iterator[list[list[str]]]:
    """The words of each line that has arrived on stdin, up to a line `EXIT`."""
    for data in waiting_lines():
        lines: list[list[str]] = []
        for line in data.split(b"\n"):
            words = line.removeprefix(BOM_UTF8).split()
            if b"\0" in line:
                yield lines  # those before it are answered, however many arrived together
                raise W2VError(
                    "standard input has a NUL, so it is binary data or UTF-16; give UTF-8"
                )
            if words == [b"EXIT"]:
                yield lines
                return
            lines.append(list(map(decode, words)))
        yield lines
