"""A private DuckDB database that stays off the network and within a memory limit."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from w2vcli.corpus.tables.failures import explain
from w2vcli.corpus.tables.missing import HAS_VALUE_MACRO
from w2vcli.corpus.tables.sql import literal, literals
from w2vcli.errors import W2VError
from w2vcli.files.inputs import input_name
from w2vcli.reporting import Reporter
from w2vcli.system.address_space import spare_address_space
from w2vcli.system.extras import require_extra
from w2vcli.system.threads import thread_count, thread_pool

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = 10**9  # what does not fit goes to the database's folder
_MOST_THREADS = 8  # each needs its share of that memory
_THREAD_ADDRESS_SPACE = 1 << 30  # with one, a small log maps 700 MB of stacks and arenas


class Database:
    def __init__(self, connection: DuckDBPyConnection, folder: str, threads: int) -> None:
        self.connection = connection
        self.folder = folder  # for temporary files
        self.threads = threads
        self.reading = "the corpus"  # what a failure is blamed on, unless it names a link
        self._linked_names: list[str] = []

    def rows(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()

    def first(self, value: str, source: str, condition: str) -> str | None:
        """`value` in the first row of `source` that meets `condition`."""
        rows = self.rows(f"SELECT {value} FROM {source} WHERE {condition} LIMIT 1")
        return str(rows[0][0]) if rows else None

    def run(self, query: str, phase: str, reporter: Reporter) -> None:
        """Runs a long query on a thread, so that this one can show progress and obey signals."""
        with thread_pool(1) as pool:
            result = pool.submit(self.connection.execute, query)
            try:
                while wait([result], timeout=0.1).not_done:
                    percent = max(0, int(self.connection.query_progress()))
                    reporter.progress(phase, percent, 100, "%")
            finally:
                while not result.done():
                    self.connection.interrupt()
                    wait([result], timeout=0.1)
            result.result()

    @contextmanager
    def new_link(self, path: str) -> Iterator[str]:
        """Where to put a link to a file, or a copy. DuckDB takes some names for patterns."""
        self.reading = input_name(path)
        link = os.path.join(self.folder, f"table-{len(self._linked_names)}")
        self._linked_names.append(self.reading)
        try:
            yield link
        finally:
            with suppress(FileNotFoundError):
                os.remove(link)

    def confine_to(self, paths: list[str]) -> None:
        """From now on, no query can open any other file outside our folder, or any address."""
        real_paths = literals(os.path.realpath(path) for path in paths if os.path.isfile(path))
        self.rows(f"SET allowed_directories = [{literal(self.folder)}]")
        self.rows(f"SET allowed_paths = [{real_paths}]")
        self.rows("SET enable_external_access = false")

    def blamed_for(self, error: Exception) -> str:
        link = re.search(re.escape(self.folder) + r".table-(\d+)", str(error))
        return self._linked_names[int(link[1])] if link else self.reading


@contextmanager
def open_database(threads: int | None) -> Iterator[Database]:
    """Within the block, DuckDB's errors become ours."""
    duckdb = require_extra("duckdb", "tables", "reading a table")
    # DuckDB must meet its own limit before the system's, at which a thread aborts the process.
    room = spare_address_space()
    threads = min(thread_count(threads), _MOST_THREADS, room // _THREAD_ADDRESS_SPACE)
    if not threads:
        lacking = (_THREAD_ADDRESS_SPACE - room) // 1024 + 1
        raise W2VError(f"too little memory to read a table; raise `ulimit -v` by over {lacking}")
    with tempfile.TemporaryDirectory(prefix="w2v-") as folder:
        settings = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "disabled_optimizers": "in_clause",  # it makes a join, which loses the rows' order
            "enable_external_file_cache": False,
            "memory_limit": f"{min(MEMORY_LIMIT, room // 4)}B",
            "temp_directory": os.path.join(folder, "spill"),
            "threads": threads,
        }
        with duckdb.connect(config=settings) as connection:
            database = Database(connection, folder, threads)
            try:
                database.rows("SET enable_progress_bar_print = false")
                database.rows("SET enable_progress_bar = true")
                database.rows("SET TimeZone = 'UTC'")
                database.rows(HAS_VALUE_MACRO)
                yield database
            except duckdb.Error as error:
                raise W2VError(explain(error, database.blamed_for(error))) from error
            except RuntimeError as error:
                if str(error) != "Query interrupted":
                    raise
                # DuckDB has swallowed the exception of a signal's handler. The command repeats it.
                time.sleep(0.5)
                raise KeyboardInterrupt from None
