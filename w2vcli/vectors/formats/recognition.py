"""Tells a vector file's format from its first bytes."""

import re

from w2vcli.files.inputs import is_tar
from w2vcli.vectors.formats.header import Header, parse_header
from w2vcli.vectors.formats.layout import find_layout, stray_cell
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.registry import FORMATS
from w2vcli.vectors.formats.text import count_numbers, glove_dim, sample_lines

_HEAD_BYTES = 4096
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_FRACTION = re.compile(rb"[ \t,;]-?\d+[.,]\d")
# buckets, dim, minn, maxn, hashes, seed, and the marks of a word's start and end
_FLORET_HEADER = re.compile(rb"(\xef\xbb\xbf)?(\d+ ){6}[^\s\d]+ [^\s\d]+\s*\n")

# Files that people mistake for vectors, by their first bytes, and what to tell them.
_IMPOSTORS = {
    rb"\s*\Z": "it is empty",
    rb"\x80[\x02-\x05]|c(copy_reg|gensim[\w.]*)\n": (
        "it is a Python pickle, such as gensim's save() writes, and loading one can run any code; "
        "export it with gensim's save_word2vec_format()"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml)": (
        "it is an HTML or XML page, probably from a failed download; download it again"
    ),
    rb"version https://git-lfs": "it is a Git LFS pointer; get the real file with `git lfs pull`",
    rb"\xff\xfe|\xfe\xff": "it is UTF-16 text; save it as UTF-8",
    rb"\x93NUMPY": "it is a NumPy array, which holds no words",
    # dim and eleven more small int32 settings, with no magic number before them
    rb"(?s)(..\0\0){6}[\x01-\x03]\0\0\0[\x01-\x03]\0\0\0": (
        "it is a fastText model in the layout of 2016, which fastText itself no longer reads; "
        "use its .vec file"
    ),
}


def recognise(reader: VectorReader) -> str:
    head = reader.source.peek(_HEAD_BYTES)
    for name, known in FORMATS.items():
        if known.has_signature(head):
            return name
    if is_tar(head):
        raise reader.error("it is a tar archive; unpack it, or pipe one file in with `tar -xOf`")
    if _FLORET_HEADER.match(head):
        raise reader.error(
            "it is a floret table, whose rows are hash buckets and not words; "
            "use the .vec file that floret writes beside it"
        )
    header = None if reader.no_header else parse_header(head)
    if header and (format := _under_header(reader, header, head)):
        return format
    lines = sample_lines(reader)
    cr_header = None if header or reader.no_header else parse_header(reader.with_newlines(head))
    if cr_header and cr_header.dim == glove_dim(lines[1:]) and not cr_header.is_dl4j:
        raise reader.error(
            "its lines end in CR alone; change those to LF, as `tr '\\r' '\\n'` does"
        )
    layout = find_layout(lines, reader.no_header)
    if not layout or count_numbers(lines[0]) < layout.dim:  # a word may look like anything
        _refuse_impostors(reader, head)
    if not layout:
        cause = "" if _CONTROL_BYTE.search(head) else stray_cell(lines)
        raise reader.error(
            f"it is not a vector file{cause and f': {cause}'}\n"
            "w2v reads word2vec binary, fastText, safetensors, Parquet, and UTF-8 tables of a word "
            "and its plain numbers, each in a cell of its own and nothing else"
        )
    if layout.doubt:
        raise reader.error(layout.doubt)
    return layout.format


def _under_header(reader: VectorReader, header: Header, head: bytes) -> str | None:
    """The format, unless what seemed a header is a table's first line."""
    body, lines = head[len(header.line) :], sample_lines(reader, len(header.line))
    numbers = [count_numbers(line) for line in lines]
    is_text = not _CONTROL_BYTE.search(body)
    if header.is_dl4j:  # three whole numbers could also be a word and two dimensions
        fits = glove_dim(lines) == header.dim and (header.dim != 2 or _FRACTION.search(body))
        return "text" if fits else None
    if (header.rows, header.dim) == (0, 1) and set(numbers) == {2}:  # two numbered columns
        return None
    if header.dim > 1 and set(numbers) == {1} and is_text:
        # Unless it counts the rows rightly, the header is a first row whose word is a number.
        return "text" if header.rows == len(numbers) else "glove"
    if numbers and min(numbers) >= header.dim:
        return "text"
    return "text" if is_text and _FRACTION.search(body) else "binary"


def _refuse_impostors(reader: VectorReader, head: bytes) -> None:
    for signature, explanation in _IMPOSTORS.items():
        if re.match(signature, head):
            raise reader.error(explanation)
