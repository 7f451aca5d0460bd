"""Joins the lines of a file, so that each line of the result is one text."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, compress, pairwise
from typing import Literal, NamedTuple

import numpy as np

from w2vcli.corpus.prose import looks_like_prose
from w2vcli.words import decode, encode

Unit = Literal["line", "paragraph", "file"]

SAMPLE_BYTES = 1 << 16
_WIDEST = 200  # nobody wraps text at more columns
_LONGEST_PARAGRAPH = 100  # lines, on average
_RAGGED = 0.1  # of the width; `fmt` and proportional type leave an uneven edge
_ENDS_SENTENCE = re.compile(r"[.!?…:。]\W*$")
_INNER_LINE_END = re.compile(rb"\n(?![^\S\n]*(?:\n|\Z))")


class Wrapping(NamedTuple):
    width: int
    has_blank_lines: bool  # between paragraphs; otherwise only a short line ends one


def find_wrapping(start: bytes) -> Wrapping | None:
    """Prose is plainly wrapped if most lines fill one width, and many break inside a sentence.

    It also has paragraphs. Titles or messages of about one length have none.
    """
    lines = [decode(line).rstrip() for line in start[:SAMPLE_BYTES].splitlines()]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if not pairs or not looks_like_prose(start):
        return None
    lengths, reaches = np.array([(len(line), _reach(line, after)) for line, after in pairs]).T
    # A line was wrapped at some width from its own length up to its reach. Most agree on one.
    starts, stops = (
        np.bincount(ends.clip(max=_WIDEST), minlength=_WIDEST + 1) for ends in (lengths, reaches)
    )
    width = int(np.cumsum(starts - stops).argmax())
    is_full = (reaches > (1 - _RAGGED) * width) & (lengths < (1 + _RAGGED) * width)
    full = list(compress(pairs, is_full))
    broken = sum(not (_ENDS_SENTENCE.search(line) or after[0].isupper()) for line, after in full)
    if 3 * len(full) < 2 * len(pairs) or 3 * broken < len(full):
        return None
    full_lines = {line for line, _ in full}
    paragraphs = sum(line not in full_lines and bool(_ENDS_SENTENCE.search(line)) for line in lines)
    if paragraphs * _LONGEST_PARAGRAPH < len(full):
        return None
    return Wrapping(width, lines.count("") >= len(pairs) - len(full))


def join_lines(blocks: Iterator[bytes], unit: Unit) -> Iterator[bytes]:
    """`blocks` end between tokens, and the last ends a line. So it is with the result."""
    if unit == "line":
        return blocks
    return _joined(blocks, _as_paragraphs if unit == "paragraph" else _as_one_line)


def unwrap(blocks: Iterator[bytes], on_wrapped: Callable[[], object]) -> Iterator[bytes]:
    """Joins each paragraph's lines if the text is wrapped, and otherwise changes nothing."""
    start = b""
    while len(start) < SAMPLE_BYTES and (block := next(blocks, None)) is not None:
        start += block
    blocks = chain([start] if start else [], blocks)
    if (wrapping := find_wrapping(start)) is None:
        return blocks
    on_wrapped()
    if wrapping.has_blank_lines:
        return _joined(blocks, _as_paragraphs)
    return _joined(blocks, lambda text: _with_full_lines_joined(text, wrapping.width))


def _joined(blocks: Iterator[bytes], join: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """`join` puts spaces for some line ends. What follows decides, so the last line waits."""
    held = b""
    for block in blocks:
        text = held + block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        words = text.rstrip()
        cut = words.rfind(b"\n") + 1
        if len(words) - cut > SAMPLE_BYTES:  # of a very long line, only its end waits
            cut = max(cut, *(words.rfind(gap, cut, -SAMPLE_BYTES // 2) for gap in b" \t"))
        if cut:
            yield join(text)[:cut]
        held = text[cut:]
    if held:
        yield join(held)[:-1] + b"\n"


def _as_one_line(text: bytes) -> bytes:
    return text.replace(b"\n", b" ")


def _as_paragraphs(text: bytes) -> bytes:
    return _INNER_LINE_END.sub(b" ", text)


def _with_full_lines_joined(text: bytes, width: int) -> bytes:
    def end(line: str, after: str) -> str:
        if not (line and after):
            return "\n"
        room = width if _ENDS_SENTENCE.search(line[-8:]) else (1 - 2 * _RAGGED) * width
        return " " if _reach(line, after) > room else "\n"

    lines = decode(text).split("\n")
    ends = [end(line.rstrip(), after.strip()) for line, after in pairwise(lines)]
    return encode("".join(chain.from_iterable(zip(lines, [*ends, ""], strict=True))))


def _reach(line: str, after: str) -> int:
    """How long the line would be with the next word on it."""
    return len(line) + 1 + len(after.split(None, 1)[0])
