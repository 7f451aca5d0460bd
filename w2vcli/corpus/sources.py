"""What `--corpus` can name, and its text as blocks of UTF-8 that end between tokens."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.datasets import dataset_names, fetch_dataset
from w2vcli.files.inputs import Input, StrPath, input_name, is_tar, open_input
from w2vcli.files.outputs import check_outputs
from w2vcli.reporting import Reporter
from w2vcli.words import MAX_WORD_BYTES, decode, encode

BLOCK_BYTES = 2 << 20
SEPARATORS = b" \t\n\r\v\f"


@dataclass(frozen=True)
class Sentences:
    """Token lists that a program supplies in place of a file."""

    name: str
    tokens: Iterable[Iterable[str]]


@dataclass(frozen=True)
class Stretch:
    """Bytes of a plain UTF-8 file, from one gap between tokens to another."""

    name: str
    start: int
    stop: int


Source = str | Sentences | Stretch


@dataclass(frozen=True)
class TextBlock:
    text: bytes
    source: str


def find_sources(
    names: Sequence[StrPath],
    outputs: Sequence[StrPath | None],
    other_inputs: Sequence[StrPath | None],
    reporter: Reporter,
) -> list[Source]:
    """The files that `names` stand for, with folders expanded and named corpora fetched.

    Also checks that the job's `outputs` can be written, and that none is or will become an input.
    """
    if not names:
        raise UsageError("there is no corpus; give --corpus")
    if [*names, *other_inputs].count("-") > 1:
        raise UsageError("standard input can be read only once, but - is given twice")
    check_outputs(outputs, other_inputs)  # before any download
    sources: list[Source] = []
    for name in (os.fspath(path) for path in names):
        if name != "-" and os.path.isdir(name):
            _check_outside(name, outputs)
            if not (files := list(_files_under(name))):
                raise W2VError(f"the corpus folder {name} holds no files")
            sources += files
        elif name == "-" or os.path.lexists(name):
            sources.append(name)
        elif name == "sample":
            from w2vcli.corpus.sample import sample_sentences

            sources.append(Sentences("sample", sample_sentences()))
        elif name in dataset_names("corpus"):
            sources.append(str(fetch_dataset(name, reporter)))
        else:
            raise W2VError(
                f"the corpus {name} does not exist; give a file, a folder, - for standard input, "
                f"or one of the names {', '.join(['sample', *dataset_names('corpus')])}"
            )
    check_outputs(outputs, source_paths(sources))
    return sources


def source_paths(sources: Iterable[Source]) -> list[str]:
    return [source for source in sources if isinstance(source, str)]


def describe_sources(sources: list[Source]) -> str:
    first = input_name(sources[0]) if isinstance(sources[0], str) else sources[0].name
    return first if len(sources) == 1 else f"{first} and {len(sources) - 1:,} more"


def read_blocks(sources: list[Source], encoding: str, reporter: Reporter) -> Iterator[TextBlock]:
    """The text of all the sources. Each source that has any text ends with a line end."""
    sizes = [size for size in map(stored_size, sources) if size is not None]
    total = sum(sizes) if len(sizes) == len(sources) else None
    done = 0
    for source in sources:
        if isinstance(source, Sentences):
            yield from _sentence_blocks(source)
            continue
        with open_input(source if isinstance(source, str) else source.name) as file:
            before = done
            for text in _file_text(file, source, encoding):
                by_position = total is not None and isinstance(source, str)
                done = before + file.stored_position() if by_position else done + len(text)
                reporter.progress("reading", done, total, "B")
                yield TextBlock(text, file.name)


def stored_size(source: Source) -> int | None:
    """Bytes on disk; None for a stream, which only this process can read."""
    if isinstance(source, Stretch):
        return source.stop - source.start
    if isinstance(source, str) and source != "-" and os.path.isfile(source):
        return os.path.getsize(source)
    return None


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == "utf-8"


def token_too_long(source: str, start: bytes) -> W2VError:
    return W2VError(
        f"{source} has a token of over {MAX_WORD_BYTES:,} bytes, starting {decode(start[:24])!r}; "
        "separate words with spaces"
    )


def _check_outside(folder: str, outputs: Iterable[StrPath | None]) -> None:
    """An output in the corpus's folder would work today, and be read as text tomorrow."""
    root = Path(folder).resolve()
    for output in outputs:
        if output is None or output == "-":
            continue
        parts = Path(os.path.relpath(os.path.realpath(output), root)).parts
        if not any(part.startswith(".") for part in parts):  # neither outside nor hidden
            raise UsageError(f"{output} is inside the corpus folder {folder}; write it elsewhere")


def _files_under(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """Every file that is not hidden, in an order that depends on names alone."""
    real = os.path.realpath(folder)
    if real in above:  # a link back up
        return
    for name in sorted(os.listdir(folder), key=os.fsencode):
        if not name.startswith("."):
            path = Path(folder, name)
            if path.is_dir():
                yield from _files_under(str(path), above | {real})
            else:
                yield str(path)


def _file_text(file: Input, source: str | Stretch, encoding: str) -> Iterator[bytes]:
    if isinstance(source, str):
        pieces = iter(lambda: file.read(BLOCK_BYTES), b"")
        return _cut_between_tokens(_as_utf8(pieces, encoding, file.name), file.name)
    pieces = (
        os.pread(file.fileno(), min(BLOCK_BYTES, source.stop - start), start)
        for start in range(source.start, source.stop, BLOCK_BYTES)
    )
    text = _as_utf8(pieces, encoding, file.name, source.start)
    return _cut_between_tokens(text, file.name, ends_line=source.stop == file.size)


def _as_utf8(pieces: Iterator[bytes], encoding: str, name: str, offset: int = 0) -> Iterator[bytes]:
    if not is_utf8(encoding):
        pieces = map(encode, codecs.iterdecode(pieces, encoding, "surrogateescape"))
    try:
        for piece in pieces:
            if not offset and piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                width = 32 if piece.startswith(codecs.BOM_UTF32_LE) else 16
                raise W2VError(f"{name} is UTF-{width} text; add --encoding utf-{width}")
            if not offset and is_tar(piece):
                raise W2VError(f"{name} is a tar archive; unpack it, and give its folder")
            if (nul := piece.find(0)) >= 0:
                raise W2VError(
                    f"{name} has a NUL at byte {offset + nul:,}, so it is binary data or UTF-16\n"
                    "give text, add --encoding utf-16-le, or drop stray NULs with `tr -d '\\0'`"
                )
            offset += len(piece)
            yield piece
    except UnicodeError as error:
        raise W2VError(f"{name} is not valid {encoding}: {error}; check --encoding") from error


def _cut_between_tokens(
    pieces: Iterable[bytes], name: str, ends_line: bool = True
) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        # Cutting before the last separator keeps a CRLF together, and leaves something to hold.
        cut = max(piece.rfind(separator) for separator in SEPARATORS)
        if cut > 0 and piece[cut - 1 : cut + 1] == b"\r\n":
            cut -= 1
        if cut > 0 or (cut == 0 and not held.endswith(b"\r")):
            yield held + memoryview(piece)[:cut]
            held = piece[cut:]
        else:
            held += piece
            if len(held) > MAX_WORD_BYTES + 2 * BLOCK_BYTES:
                raise token_too_long(name, held.lstrip())
    if held:
        yield held + b"\n" if ends_line and not held.endswith((b"\n", b"\r")) else held


def _sentence_blocks(source: Sentences) -> Iterator[TextBlock]:
    lines: list[bytes] = []
    size = 0
    for number, sentence in enumerate(source.tokens, 1):
        lines.append(_as_line(sentence, f"sentence {number:,} of {source.name}"))
        size += len(lines[-1])
        if size >= BLOCK_BYTES:
            yield from _blocks_of(b"".join(lines), source.name)
            lines, size = [], 0
    yield from _blocks_of(b"".join(lines), source.name)


def _blocks_of(text: bytes, name: str) -> Iterator[TextBlock]:
    pieces = (text[start : start + BLOCK_BYTES] for start in range(0, len(text), BLOCK_BYTES))
    return (TextBlock(block, name) for block in _cut_between_tokens(pieces, name))


def _as_line(sentence: Iterable[str], place: str) -> bytes:
    if isinstance(sentence, str | bytes):
        raise UsageError(f"{place} is a string, not a list of tokens; split it first")
    try:
        tokens = list(sentence)
        line = encode(" ".join(tokens))
    except (TypeError, UnicodeError) as error:
        raise UsageError(f"{place} is not a list of strings: {error}") from error
    if len(line) - len(line.translate(None, SEPARATORS + b"\0")) > max(len(tokens) - 1, 0):
        token = next(t for t in tokens if re.search(r"[\s\0]", t, re.ASCII))
        raise W2VError(f"{place} has white space inside the token {token!r}; join its parts with _")
    return line + b"\n"
