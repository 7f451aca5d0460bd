"""What the readers of all formats share."""

import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from w2vcli.errors import W2VError
from w2vcli.files.inputs import Input
from w2vcli.reporting import Reporter
from w2vcli.system.mapping import MappedFile
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.storage import Spool, Stored
from w2vcli.vectors.rows import Rows
from w2vcli.words.index import WordIndex

CHUNK_BYTES = 1 << 20
MAX_DIM = 1 << 20
MAX_ROW_BYTES = 32 << 20

_ROW_ENDS_IN_CR = re.compile(rb"[ \t,;|][-.\de]{1,40}\"? ?\r\S")


class Defect(NamedTuple):
    message: str
    fatal: bool  # the file does not load until it is repaired


@dataclass
class VectorReader:
    """An open vector file, with the options for reading it and the defects found so far."""

    source: Input
    reporter: Reporter
    mappable: bool  # it is a plain, uncompressed file
    low_memory: bool = False
    format_was_named: bool = False  # by the user; then words keep any quotes or Base64
    limit: int = sys.maxsize  # a reader may stop once it has so many rows
    no_header: bool = False  # the first line of a table is a row, whatever it looks like
    defects: list[Defect] = field(default_factory=list)

    @cached_property
    def _lines_end_in_cr(self) -> bool:
        size = 1 << 12
        while b"\n" not in (head := self.source.peek(size)).rstrip():
            if len(head) < size or size >= CHUNK_BYTES:
                return bool(_ROW_ENDS_IN_CR.search(head))
            size *= 16
        return False

    def with_newlines(self, text: bytes) -> bytes:
        """Spreadsheets on a Mac end lines in CR alone. In any other file a word may hold one."""
        return text.replace(b"\r", b"\n") if self._lines_end_in_cr else text

    def error(self, message: str) -> W2VError:
        return W2VError(f"{self.source.name}: {message}")

    def damaged(self, message: str) -> None:
        """Notes a defect that needs a repair. Reading goes on, to see whether one would help."""
        self.defects.append(Defect(message, fatal=True))

    def odd(self, message: str) -> None:
        """Notes a defect that deserves only a warning."""
        self.defects.append(Defect(message, fatal=False))

    def check_dim(self, dim: int) -> None:
        if not 1 <= dim <= MAX_DIM:
            raise self.error(f"it gives {dim:,} dimensions, and w2v reads 1 to {MAX_DIM:,}")

    def check_count(self, promised: int, found: int) -> None:
        if promised != found:
            self.damaged(f"its header promises {promised:,} rows, but it holds {found:,}")

    def progress(self, done: int) -> None:
        """Reports that `done` bytes, counted after decompression, have been read."""
        size = self.source.size
        if size and self.source.compression:
            done = self.source.stored_position()
        self.reporter.progress(f"reading {self.source.name}", done, size, "B")

    def spool(self) -> Spool:
        return Spool(self.source.name, self.low_memory)

    def whole_file(self) -> Stored:
        if self.mappable:
            return Stored(MappedFile(self.source.fileno(), self.source.name), self.low_memory)
        spool, done = self.spool(), 0
        while chunk := self.source.read(CHUNK_BYTES):
            spool.write(chunk)
            self.progress(done := done + len(chunk))
        return spool.finish()

    def vectors(self, packed: bytes, rows: Rows) -> Embeddings:
        if not packed:
            raise self.error("; ".join(["it holds no vectors", *(d.message for d in self.defects)]))
        return Embeddings(WordIndex(packed), rows)
