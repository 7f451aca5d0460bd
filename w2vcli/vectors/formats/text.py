"""A line for each word and its numbers: word2vec text with a header, GloVe text without."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import takewhile

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats._codecs import format_lines, parse_lines
from w2vcli.vectors.formats.escaped_words import decode_base64_words, unquote_words
from w2vcli.vectors.formats.header import format_header, read_header
from w2vcli.vectors.formats.reader import CHUNK_BYTES, MAX_ROW_BYTES, VectorReader
from w2vcli.vectors.formats.writer import VectorWriter, refuse_words, unwritable, word_at, words_of
from w2vcli.vectors.rows import Floats, Rows, in_threads
from w2vcli.words import decode, quote

NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_ENDS_IN_NUMBER = re.compile(rb"[ \t](" + NUMBER.pattern + rb")\n", re.IGNORECASE)
_SAMPLE_LINES = 15
# Pairs of how many bytes to read for the sample, and how many lines in them are enough.
_SAMPLE_STEPS = ((1 << 15, 8), (1 << 20, 2), (MAX_ROW_BYTES, 1))

# The packed words and the numbers of the good lines, the count of all lines, and which are bad.
Parsed = tuple[bytes, Floats, int, list[int]]


def sample_lines(reader: VectorReader, skip: int = 0) -> list[bytes]:
    """The first few lines that are not blank, after `skip` bytes."""
    for size, enough in _SAMPLE_STEPS:
        head = reader.with_newlines(reader.source.peek(skip + size)[skip:])
        *lines, rest = head.removeprefix(BOM_UTF8).split(b"\n")
        is_all = len(head) < size
        lines = [line for line in [*lines, rest if is_all else b""] if line.strip()]
        if is_all or len(lines) >= enough:
            break
    return lines[:_SAMPLE_LINES]


def skip_lines(reader: VectorReader, lines: list[bytes]) -> int:
    """Reads past a byte order mark and these first lines of the sample. Counts the line ends."""
    source, skipped = reader.source, b""
    if source.peek(len(BOM_UTF8)) == BOM_UTF8:
        source.read(len(BOM_UTF8))
    for line in lines:
        size = len(line)
        while (start := source.peek(size).find(line)) < 0:  # blank lines come first
            size *= 2
        skipped += source.read(start + len(line))
    return reader.with_newlines(skipped).count(b"\n")


def count_numbers(line: bytes) -> int:
    """How many numbers end `line`. Its first field is the word, whatever it looks like."""
    _word, *fields = re.split(rb"[ \t]+", line.rstrip())
    return len(list(takewhile(NUMBER.fullmatch, reversed(fields))))


def glove_dim(lines: list[bytes]) -> int:
    """The commonest count of numbers: any one line may be short, or have a word like `route 66`."""
    return Counter(map(count_numbers, lines)).most_common(1)[0][0] if lines else 0


def read(reader: VectorReader) -> Embeddings:
    header = read_header(reader)
    packed, rows, count = read_plain_rows(reader, header.dim, header.line.count(b"\n"))
    check_for_long_rows(reader, packed, header.dim)
    # GloVe's -write-header does not count the <unk> row that it adds.
    uncounted = count == header.rows + 1 and packed.endswith(b"\n<unk>\n")
    if count is not None and not uncounted:
        reader.check_count(header.rows, count)
    if header.is_dl4j:
        packed = decode_base64_words(packed)
    elif packed.startswith(b'"') and packed.count(b'"\n"') == len(rows) - 1 > 0:
        reader.odd("every word is in quotes, which stay part of it under a word2vec header")
    return reader.vectors(packed, rows)


def read_plain_rows(
    reader: VectorReader, dim: int, line: int, headings: bytes = b""
) -> tuple[bytes, Rows, int | None]:
    """`read_rows` for spaces or tabs between the fields."""

    def explain(text: bytes) -> str:
        word, *fields = text.split() or [text]
        return explain_cells(decode(word), fields[-dim:], dim)

    return read_rows(reader, dim, line, lambda text: parse_lines(text, dim), explain, headings)


def read_rows(
    reader: VectorReader,
    dim: int,
    line: int,
    parse: Callable[[bytes], Parsed],
    explain: Callable[[bytes], str],
    headings: bytes = b"",
) -> tuple[bytes, Rows, int | None]:
    """The sound rows' words and numbers, and the count of all rows unless the limit was reached.

    `line` lines came before. `explain` says what is wrong with a line that `parse` finds bad.
    The line `headings` is skipped wherever it comes again, as in a table that was appended to.
    """
    words, spool = BytesIO(), reader.spool()
    good = bad = 0
    first_problem = ""
    chunks = (_without_line(text, headings) for text in _chunks(reader))
    parsed = in_threads(lambda text: (text, parse(text)), chunks)
    for text, (packed, matrix, lines, bad_lines) in parsed:
        words.write(packed)
        spool.write(matrix.ravel().data)
        # Bad lines past the limit are ignored. `good + at - n` good rows come before the nth.
        bad_lines = [at for n, at in enumerate(bad_lines) if good + at - n < reader.limit]
        if bad_lines and not first_problem:
            cause = explain(text.split(b"\n")[bad_lines[0]])
            first_problem = f"line {line + bad_lines[0] + 1:,} {cause}"
        good, bad, line = good + len(matrix), bad + len(bad_lines), line + lines
        if good >= reader.limit:
            break
    if bad > good and good < reader.limit:  # then it is the layout that is wrong, not some rows
        raise reader.error(f"{first_problem}, and only {good:,} of {good + bad:,} rows are sound")
    if bad:
        reader.damaged(first_problem + (f" (and {bad - 1:,} more are bad)" if bad > 1 else ""))
    count = good + bad if good < reader.limit else None
    return words.getvalue(), spool.finish().matrix(0, good, dim), count


def _without_line(text: bytes, line: bytes) -> bytes:
    """Leaves a blank line in its place, so that the others keep their numbers."""
    line = line.rstrip(b"\r")
    if not line or line not in text:
        return text
    return re.sub(rb"(?m)^(%s)?%s\r?$" % (BOM_UTF8, re.escape(line)), b"", text)


def _chunks(reader: VectorReader) -> Iterator[bytes]:
    """The file in runs of whole lines."""
    done, rest = 0, b""
    while more := reader.with_newlines(reader.source.read(CHUNK_BYTES)):
        reader.progress(done := done + len(more))
        if cut := more.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(more)[:cut]])
            rest = b""
        rest += more[cut:]
        if len(rest) > MAX_ROW_BYTES:
            raise reader.error(f"it has a line of over {MAX_ROW_BYTES >> 20} MB")
    if rest:
        yield rest


def explain_cells(word: str, numbers: list[bytes], dim: int, spelling: bytes | None = None) -> str:
    """What is wrong with a bad row. `spelling` is a translation table for its numbers."""
    start = f"({quote(word)})"
    for field in reversed(numbers):
        if not NUMBER.fullmatch(field.translate(spelling)):
            return f"{start} has {quote(decode(field))} where a number should be"
    if len(numbers) < dim:
        return f"{start} is short: it has {len(numbers):,} of {dim:,} numbers"
    return f"{start} is not a word and {dim:,} numbers"


def check_for_long_rows(reader: VectorReader, packed: bytes, dim: int) -> None:
    """A row with a number too many reads as a word that ends in that number."""
    if b" " not in packed and b"\t" not in packed:
        return
    ends = list(_ENDS_IN_NUMBER.finditer(packed))
    if len(ends) == packed.count(b"\n"):
        raise reader.error(f"its rows hold more than the {dim:,} numbers that it promises")
    if fractions := [end.start() for end in ends if b"." in end[1]]:
        row, word = packed.count(b"\n", 0, fractions[0]), word_at(packed, fractions[0])
        reader.odd(
            f"row {row + 1:,} has a number too many, or its word is {quote(word)} "
            f"(rows like it: {len(fractions):,})"
        )


def check_words(packed: bytes, format: str = "text") -> None:
    refuse_words(packed, b" \n", format, "ends in a space")
    first = packed.split(b"\n", _SAMPLE_LINES)[:-1]
    numbered = [word for word in first if count_numbers(word + b" 0") > 1]
    if numbered and 2 * len(numbered) >= len(first):  # they would seem to have one number more
        raise unwritable(decode(numbered[0]), format, "ends in a number")


def check_glove_words(packed: bytes) -> None:
    check_words(packed, "glove")
    refuse_words(packed, rb"\A" + BOM_UTF8, "glove", "would read as a byte order mark")
    if unquote_words(packed) != packed:
        raise unwritable(word_at(packed, packed.index(b'"')), "glove", "would lose its quotes")
    if decode_base64_words(packed) != packed:
        raise unwritable(word_at(packed, 0), "glove", "would read as Base64")


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    writer.stream.write(format_header(vectors))
    _write_lines(vectors, writer)


def write_glove(vectors: Embeddings, writer: VectorWriter) -> None:
    if vectors.dim == 1 and not vectors.index.packed.strip(b" \t\n"):
        raise unwritable(vectors.index[0], "glove", "would leave only a column of numbers")
    _write_lines(vectors, writer)


def _write_lines(vectors: Embeddings, writer: VectorWriter) -> None:
    writer.write_vectors(
        vectors, lambda block, matrix: format_lines(words_of(vectors, block), matrix, ord(" "))
    )


def tabbed_numbers(matrix: Floats) -> list[str]:
    """Each row in the fewest digits that read back as the same float32, spelt as Python does."""
    lines = str(format_lines(None, matrix, ord("\t")), "ascii").split("\n")[:-1]
    for row, line in enumerate(lines):
        if line.count(".") != matrix.shape[1] or "+" in line:
            lines[row] = "\t".join(map(_as_python_spells, line.split()))
    return lines


def _as_python_spells(number: str) -> str:
    """Python differs only on the likes of 1, 1e-04 and 1.5e+10."""
    return number if "." in number and "+" not in number else repr(float(number))
