"""The one family of errors that the library raises, and how their messages name an option."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from numbers import Real
from typing import Any


class W2VError(Exception):
    """The job cannot be done. The message names the file, the place, the cause and the fix."""


class UsageError(W2VError):
    """The options make no sense, whatever the data."""


class Value(Enum):
    OMITTED = "the option is only named"


# From an option's Python name and its value to the words that a user would type.
Spelling = Callable[[str, object], str]


def as_command_option(name: str, value: object) -> str:
    if name == "model":
        return "the model" if value is Value.OMITTED else f"--{value}"
    if name == "positions":  # its flag turns it off
        name, value = "no_positions", value is Value.OMITTED or not value
    flag = "--" + name.replace("_", "-")
    if value is Value.OMITTED or value is True:
        return flag
    if value is None or value is False:
        return f"no {flag}"
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{flag} {_for_the_shell(str(one))}" for one in values)


def _for_the_shell(text: str) -> str:
    """shlex is hard to read where there are single quotes. Only those stop bash's `!`, though."""
    if "'" in text and "!" not in text:
        return '"' + re.sub(r'([\\"$`])', r"\\\1", text) + '"'
    return shlex.quote(text)


def as_keyword(name: str, value: object) -> str:
    return name if value is Value.OMITTED else f"{name}={value!r}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=as_command_option)


def option(name: str, value: object = Value.OMITTED) -> str:
    """An option as this user would type it, such as `--min-count 5` or `min_count=5`."""
    return _spelling.get()(name, value)


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """Python and the classic tools wrap their work in this, so that messages use their names."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def checked_number(name: str, value: Any, least: float, most: float) -> float:
    """As Python's own int or float, where a program may give `1e4` or one of numpy's numbers."""
    is_number = isinstance(value, Real)
    is_in_range = is_number and least <= value <= most
    if isinstance(least, int):
        if is_in_range and value % 1 == 0:
            return int(value)
        wanted = f"a whole number from {least:,} to {most:,}"
    else:
        if is_in_range:
            return float(value)
        wanted = f"from {least:g} to {most:g}"
    shown = repr(value) if isinstance(value, str) else value
    raise UsageError(f"{option(name)} must be {wanted}, not {shown}")
