"""The text of a corpus's sources, as blocks of UTF-8 that end between tokens."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from w2vcli.corpus.sources import FileRange, Sentences, Source, describe_sources, stored_size
from w2vcli.corpus.units import Unit, join_lines, unwrap
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.inputs import Input, is_tar, open_input
from w2vcli.reporting import Reporter
from w2vcli.system.files import read_at
from w2vcli.words import MAX_WORD_BYTES, decode, encode

BLOCK_BYTES = 2 << 20
SEPARATORS = b" \t\n\r\v\f"
# In a block, this stands for a space inside an id. No source's own text may hold it.
INNER_SPACE = b"\0"


class SourceText(NamedTuple):
    """What one source contributes to a block, with the source's name for messages."""

    text: bytes
    source: str


TextBlock = list[SourceText]  # small files share a block, since each block costs time of its own


def read_blocks(
    sources: list[Source], encoding: str, reporter: Reporter, unit: Unit | None = "line"
) -> Iterator[TextBlock]:
    """The text of all the sources, a `unit` to a line. Each that has any ends with a line end.

    With no `unit`, it is the paragraph in a file that is plainly wrapped, and otherwise the line.
    """
    return gather_blocks(_read_sources(sources, encoding, reporter, unit))


def gather_blocks(entries: Iterable[SourceText]) -> Iterator[TextBlock]:
    block: TextBlock = []
    size = 0
    for entry in entries:
        block.append(entry)
        size += len(entry.text)
        # A CR ends the block too. If the next file began with LF, the two would read as one CRLF.
        if 2 * size >= BLOCK_BYTES or entry.text.endswith(b"\r"):
            yield block
            block, size = [], 0
    if block:
        yield block


def _read_sources(
    sources: list[Source], encoding: str, reporter: Reporter, unit: Unit | None
) -> Iterator[SourceText]:
    sizes = [size for size in map(stored_size, sources) if size is not None]
    total = sum(sizes) if len(sizes) == len(sources) else None
    done = 0
    wrapped: list[str] = []
    for source in sources:
        if isinstance(source, Sentences):
            yield from _read_sentences(source)
            continue
        with open_input(source if isinstance(source, str) else source.name) as file:
            before = done
            texts = _file_text(file, source, encoding)
            if unit is not None:
                texts = join_lines(texts, unit)
            elif isinstance(source, str):  # a wrapped file is never cut into ranges
                texts = unwrap(texts, partial(wrapped.append, file.name))
            for text in texts:
                if total is not None and isinstance(source, str):
                    done = before + file.stored_position()  # the total counts compressed bytes
                else:
                    done += len(text)
                reporter.progress("reading", done, total, "B")
                yield SourceText(text, file.name)
    if wrapped:
        reporter.note(
            f"joined the wrapped lines of {describe_sources(wrapped)} into paragraphs; "
            f"{option('unit', 'line')} keeps them apart"
        )


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == "utf-8"


def token_too_long(source: str, start: bytes) -> W2VError:
    return W2VError(
        f"{source} has a token of over {MAX_WORD_BYTES:,} bytes, starting {decode(start[:24])!r}; "
        "separate words with spaces"
    )


def _file_text(file: Input, source: str | FileRange, encoding: str) -> Iterator[bytes]:
    if isinstance(source, str):
        blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
        return cut_between_tokens(as_utf8(blocks, encoding, file.name), file.name)
    blocks = (
        read_at(file.fileno(), start, min(BLOCK_BYTES, source.stop - start))
        for start in range(source.start, source.stop, BLOCK_BYTES)
    )
    text = as_utf8(blocks, encoding, file.name, source.start)
    return cut_between_tokens(text, file.name, ends_line=source.stop == file.size)


def as_utf8(blocks: Iterator[bytes], encoding: str, name: str, offset: int = 0) -> Iterator[bytes]:
    """Like `recoded`, but refuses what is no text."""
    for block in recoded(blocks, encoding, name):
        if not offset and block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            width = 32 if block.startswith(codecs.BOM_UTF32_LE) else 16
            fix = option("encoding", f"utf-{width}")
            raise W2VError(f"{name} is UTF-{width} text; add {fix}")
        if not offset and is_tar(block):
            raise W2VError(f"{name} is a tar archive; unpack it, and give its folder")
        if (nul := block.find(0)) >= 0:
            raise W2VError(
                f"{name} has a NUL at byte {offset + nul:,}, so it is binary data or UTF-16\n"
                f"give text, add {option('encoding', 'utf-16-le')}, "
                "or drop stray NULs with `tr -d '\\0'`"
            )
        offset += len(block)
        yield block


def recoded(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    if not is_utf8(encoding):
        blocks = map(encode, codecs.iterdecode(blocks, encoding, "surrogateescape"))
    try:
        yield from blocks
    except UnicodeError as error:
        raise W2VError(
            f"{name} is not valid {encoding}: {error}; check {option('encoding')}"
        ) from error


def cut_between_tokens(
    blocks: Iterable[bytes], name: str, ends_line: bool = True
) -> Iterator[bytes]:
    """Moves the end of each block back to a gap between tokens.

    `ends_line` adds a newline after the last block, unless it has one.
    """
    held = b""
    for block in blocks:
        # The last token may go on in the next block, so it is held back. The separator before it
        # is held too, so that a CR stays with an LF that has not been read yet.
        cut = max(block.rfind(separator) for separator in SEPARATORS)
        if cut > 0 and block[cut - 1 : cut + 1] == b"\r\n":
            cut -= 1
        if cut > 0 or (cut == 0 and not held.endswith(b"\r")):
            yield held + memoryview(block)[:cut]
            held = block[cut:]
        else:
            held += block
            if len(held) > MAX_WORD_BYTES + 2 * BLOCK_BYTES:
                raise token_too_long(name, held.lstrip())
    if held:
        lacks_newline = ends_line and not held.endswith((b"\n", b"\r"))
        yield held + b"\n" if lacks_newline else held


def _read_sentences(source: Sentences) -> Iterator[SourceText]:
    lines: list[bytes] = []
    size = 0
    for number, sentence in enumerate(source.tokens, 1):
        lines.append(_as_line(sentence, f"sentence {number:,} of {source.name}"))
        size += len(lines[-1])
        if size >= BLOCK_BYTES:
            yield from split_into_blocks(b"".join(lines), source.name)
            lines, size = [], 0
    yield from split_into_blocks(b"".join(lines), source.name)


def as_lines(texts: list[str]) -> str:
    """Each text with spaces for its own line ends, and a newline after it."""
    joined = "\n".join([*texts, ""])
    if joined.count("\n") != len(texts):
        joined = "".join([text.replace("\n", " ") + "\n" for text in texts])
    return joined.replace("\r", " ")


def split_into_blocks(text: bytes, name: str) -> Iterator[SourceText]:
    blocks = (text[start : start + BLOCK_BYTES] for start in range(0, len(text), BLOCK_BYTES))
    return (SourceText(block, name) for block in cut_between_tokens(blocks, name))


def _as_line(sentence: Iterable[str], place: str) -> bytes:
    if isinstance(sentence, str | bytes):
        raise UsageError(f"{place} is a string, not a list of tokens; split it first")
    try:
        tokens = list(sentence)
        line = encode(" ".join(tokens))
    except (TypeError, UnicodeError) as error:
        raise UsageError(f"{place} is not a list of strings: {error}") from error
    # Counting the line's separators is much quicker than searching each token for one.
    separators = len(line) - len(line.translate(None, SEPARATORS + b"\0"))
    if separators > max(len(tokens) - 1, 0):
        if token := next((t for t in tokens if re.search(r"[\0\t-\r]", t)), None):
            raise W2VError(
                f"{place} has a tab, a line break or a NUL in the token {token!r}; remove it"
            )
        line = b" ".join([encode(t).replace(b" ", INNER_SPACE) for t in tokens if t.strip(" ")])
    return line + b"\n"
