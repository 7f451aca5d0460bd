"""A line for each word and its numbers: word2vec text with a header, GloVe text without."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from io import BytesIO

from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats._codecs import format_lines, parse_lines
from w2vcli.vectors.formats.header import format_header, read_header
from w2vcli.vectors.formats.reading import CHUNK_BYTES, MAX_ROW_BYTES, Reading
from w2vcli.vectors.formats.writing import Writing, refuse_words, unwritable, words_of
from w2vcli.vectors.rows import Floats, in_threads
from w2vcli.words import decode, quote

_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_ENDS_IN_NUMBER = re.compile(rb"[ \t]" + _NUMBER.pattern + rb"\n", re.IGNORECASE)
# pandas numbers the columns, which would pass for a word and its vector.
_HEADINGS = re.compile(rb"(?i)(\xef\xbb\xbf)?(word|token)?(?P<numbers>(\t\d+)+)\r?\n")
_SAMPLE_BYTES = 1 << 15
_SAMPLE_LINES = 15


def sample_lines(reading: Reading, skip: int = 0) -> list[bytes]:
    """The first few lines that are not blank, after `skip` bytes."""
    for size in (_SAMPLE_BYTES, MAX_ROW_BYTES):
        head = reading.source.peek(skip + size)[skip:]
        *lines, rest = head.removeprefix(BOM_UTF8).lstrip(b"\r\n").split(b"\n", _SAMPLE_LINES)
        if len(head) < size and len(lines) < _SAMPLE_LINES:
            lines.append(rest)
        if lines := [line for line in lines if line.strip()]:
            break
    return lines


def count_numbers(line: bytes) -> int:
    """How many numbers end `line`. Its first field is the word, whatever it looks like."""
    fields = re.split(rb"[ \t]+", line.rstrip())[:0:-1]
    return next((n for n, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def glove_dim(lines: list[bytes]) -> int:
    """Most lines decide, since one may be short or have a word such as `route 66`."""
    return Counter(map(count_numbers, lines)).most_common(1)[0][0] if lines else 0


def read(reading: Reading) -> Vectors:
    header = read_header(reading)
    vectors, count = _read_rows(reading, header.dim, header.line.count(b"\n"), b"")
    # GloVe's -write-header does not count the <unk> row that it adds.
    uncounted = count == header.rows + 1 and vectors.index[len(vectors) - 1] == "<unk>"
    if count is not None and not uncounted:
        reading.check_count(header.rows, count)
    return vectors


def read_glove(reading: Reading) -> Vectors:
    dim = glove_dim(sample_lines(reading))
    reading.check_dim(dim)
    headings = _HEADINGS.match(reading.source.peek(_SAMPLE_BYTES))
    if headings and headings["numbers"].split() == [b"%d" % column for column in range(dim)]:
        reading.source.read(headings.end())
        return _read_rows(reading, dim, 1, b"")[0]
    start = reading.source.read(len(BOM_UTF8)).removeprefix(BOM_UTF8)
    return _read_rows(reading, dim, 0, start)[0]


def _read_rows(reading: Reading, dim: int, line: int, start: bytes) -> tuple[Vectors, int | None]:
    """The good rows, and the count of all rows unless the reading stopped at its limit.

    `line` lines came before, and `start` has been read already.
    """
    words, spool = BytesIO(), reading.spool()
    good = bad = 0
    first_problem = ""
    parsed = in_threads(lambda text: (text, parse_lines(text, dim)), _chunks(reading, start))
    for text, (packed, matrix, lines, bad_lines) in parsed:
        words.write(packed)
        spool.write(matrix.ravel().data)
        # A bad line past the limit is none of our business.
        bad_lines = [at for n, at in enumerate(bad_lines) if good + at - n < reading.limit]
        if bad_lines and not first_problem:
            cause = _explain(text.split(b"\n")[bad_lines[0]], dim)
            first_problem = f"line {line + bad_lines[0] + 1:,} {cause}"
            if not reading.repair:
                reading.damaged(first_problem)
        good, bad, line = good + len(matrix), bad + len(bad_lines), line + lines
        if good >= reading.limit:
            break
    if bad:
        reading.damaged(first_problem + (f" (and {bad - 1:,} more are bad)" if bad > 1 else ""))
    vectors = reading.vectors(words.getvalue(), spool.finish().matrix(0, good, dim))
    _check_for_long_rows(reading, vectors)
    return vectors, good + bad if good < reading.limit else None


def _chunks(reading: Reading, rest: bytes) -> Iterator[bytes]:
    """The file in runs of whole lines."""
    done = 0
    while more := reading.source.read(CHUNK_BYTES):
        reading.progress(done := done + len(more))
        if cut := more.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(more)[:cut]])
            rest = b""
        rest += more[cut:]
        if len(rest) > MAX_ROW_BYTES:
            raise reading.error(f"it has a line of over {MAX_ROW_BYTES >> 20} MB")
    if rest:
        yield rest


def _explain(line: bytes, dim: int) -> str:
    word, *fields = line.split() or [line]
    start = f"({quote(decode(word))})"
    for field in reversed(fields[-dim:]):
        if not _NUMBER.fullmatch(field):
            return f"{start} has {quote(decode(field))} where a number should be"
    if len(fields) < dim:
        return f"{start} is short: it has {len(fields):,} of {dim:,} numbers"
    return f"{start} is not a word and {dim:,} numbers"


def _check_for_long_rows(reading: Reading, vectors: Vectors) -> None:
    """A row with a number too many reads as a word that ends in that number."""
    packed = vectors.index.packed
    if b" " not in packed and b"\t" not in packed:
        return
    ends = [match.start() for match in _ENDS_IN_NUMBER.finditer(packed)]
    if len(ends) == len(vectors):
        raise reading.error(f"its rows hold more than the {vectors.dim:,} numbers that it promises")
    if fractions := [at for at in ends if b"." in packed[at : packed.index(b"\n", at)]]:
        row = packed.count(b"\n", 0, fractions[0])
        reading.odd(
            f"row {row + 1:,} has a number too many, or its word is {quote(vectors.index[row])} "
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


def write(vectors: Vectors, writing: Writing) -> None:
    writing.stream.write(format_header(vectors))
    write_glove(vectors, writing)


def write_glove(vectors: Vectors, writing: Writing) -> None:
    writing.write_vectors(
        vectors, lambda block, matrix: format_lines(words_of(vectors, block), matrix, ord(" "))
    )


def tabbed_numbers(matrix: Floats) -> list[str]:
    """Each row in the fewest digits that read back as the same float32, spelt as Python does."""
    lines = str(format_lines(None, matrix, ord("\t")), "ascii").split("\n")[:-1]
    return [
        line  # Python differs only on the likes of 1, 1e-04 and 1.5e+10
        if line.count(".") == matrix.shape[1] and "+" not in line
        else "\t".join(n if "." in n and "+" not in n else repr(float(n)) for n in line.split())
        for line in lines
    ]
