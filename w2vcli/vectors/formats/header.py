"""The first line of word2vec's two formats: the number of rows, then of dimensions."""

import re
from typing import NamedTuple

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import VectorReader

_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})( \d{1,30})?[ \t\r]*(?:\n|\Z)"
)


class Header(NamedTuple):
    rows: int
    dim: int
    line: bytes
    is_dl4j: bool  # Deeplearning4j adds a count of documents


def parse_header(head: bytes) -> Header | None:
    match = _HEADER.match(head)
    return Header(int(match[1]), int(match[2]), match[0], bool(match[3])) if match else None


def read_header(reader: VectorReader) -> Header:
    header = parse_header(reader.source.peek(4096))
    if header is None:
        raise reader.error("its first line is not a word2vec header, such as `71291 100`")
    reader.check_dim(header.dim)
    reader.source.read(len(header.line))
    return header


def format_header(vectors: Embeddings) -> bytes:
    return b"%d %d\n" % (len(vectors), vectors.dim)
