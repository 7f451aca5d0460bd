"""Parquet, for data frames and vector databases: a column `word`, and one of lists, `vector`."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.extras import require_extra
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.writer import VectorWriter, unwritable, word_at
from w2vcli.vectors.rows import blocks, finite_rows, take
from w2vcli.words import pack_words, quote

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NUMBERS_AT_ONCE = 1 << 24
_NUMBERS_A_GROUP = 1 << 22  # each insertion is slow to plan, and each row group is held in memory


def has_signature(head: bytes) -> bool:
    """The magic number, and the first byte of a page's header or of the metadata."""
    return head.startswith(b"PAR1\x15")


def check_words(packed: bytes) -> None:
    try:
        packed.decode()
    except UnicodeDecodeError as error:
        raise unwritable(word_at(packed, error.start), "parquet", "is not UTF-8") from None


def read(reader: VectorReader) -> Embeddings:
    """Columns of other names will do, if one holds lists and there is just one other."""
    with _database(reader.source.name) as (database, path):
        with open(path, "wb") as copy:  # DuckDB needs a plain file, and this may be a pipe
            shutil.copyfileobj(reader.source, copy)
        table = database.read_parquet(path)
        word, vector = _columns(
            reader, dict(zip(table.columns, map(str, table.types), strict=True))
        )
        table = table.select(f"#{word}::VARCHAR AS word, #{vector}::FLOAT[] AS vector")
        rows = table.limit(min(reader.limit, 1 << 60)).select("word, len(vector)").fetchall()
        words, dim = _words(reader, rows), rows[0][1] if rows else 1
        reader.check_dim(dim)
        spool, step = reader.spool(), _NUMBERS_AT_ONCE // dim
        for start in range(0, len(words), step):
            part = table.limit(min(step, len(words) - start), start)
            numbers = part.select("unnest(vector) AS number").fetchnumpy()["number"]
            spool.write(np.ma.filled(numbers, np.nan).data)
            reader.reporter.progress(f"reading {reader.source.name}", start, len(words), "rows")
    return reader.vectors(pack_words(words), spool.finish().matrix(0, len(words), dim))


def _columns(reader: VectorReader, types: dict[str, str]) -> tuple[int, int]:
    """The numbers, from 1, of the words' column and of the vectors'."""
    lists = [name for name, kind in types.items() if kind.endswith("]")]
    others = [name for name in types if name not in lists]
    chosen = (["word"] if "word" in others else others, ["vector"] if "vector" in lists else lists)
    if any(len(names) != 1 for names in chosen):
        raise reader.error(
            "vectors need a column `word`, and a column `vector` of lists; "
            f"it has {quote(', '.join(types))}"
        )
    word, vector = (list(types).index(names[0]) + 1 for names in chosen)
    return word, vector


def _words(reader: VectorReader, rows: list[tuple[str, int]]) -> list[str]:
    """Each row is a word and the length of its vector."""
    for number, (word, length) in enumerate(rows, 1):
        if not word or "\n" in word:
            raise reader.error(f"the word of row {number:,} is missing, or holds a newline")
        if not length or length != rows[0][1]:
            first = f", where the first has {rows[0][1]:,}" if number > 1 else ""
            raise reader.error(f"row {number:,} ({quote(word)}) has {length or 0:,} numbers{first}")
    return [word for word, _ in rows]


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    with _database(writer.name) as (database, path):
        database.execute("CREATE TABLE vectors (word VARCHAR, vector FLOAT[])")
        groups = blocks(slice(0, len(vectors)), vectors.dim, _NUMBERS_A_GROUP)
        for block in groups:
            matrix = take(vectors.rows, block)
            writer.refuse_infinite(vectors, finite_rows(matrix), block.start)
            database.register("numbers", np.ascontiguousarray(matrix.T))  # a row is a column
            database.execute(
                "INSERT INTO vectors FROM (SELECT unnest(string_split($words, chr(10)))) "
                "POSITIONAL JOIN (SELECT list_value(*COLUMNS(*)) FROM numbers)",
                {"words": vectors.index.pack(np.arange(block.start, block.stop))[:-1].decode()},
            )
            writer.reporter.progress(f"writing {writer.name}", block.stop, len(vectors), "rows")
        database.table("vectors").write_parquet(path, row_group_size=groups[0].stop)
        with open(path, "rb") as written:
            shutil.copyfileobj(written, writer.stream)


@contextmanager
def _database(name: str) -> Iterator[tuple[DuckDBPyConnection, str]]:
    """DuckDB, and the path of a temporary file that stands for `name`."""
    duckdb = require_extra("duckdb", "tables", "Parquet")
    with tempfile.TemporaryDirectory(prefix="w2v-") as folder:
        path = os.path.join(folder, "vectors")
        settings = {"autoinstall_known_extensions": False, "temp_directory": folder}
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET enable_progress_bar = false")
                yield database, path
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].replace(path, name)
            raise W2VError(f"{name}: {cause}") from error
