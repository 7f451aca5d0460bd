"""A private DuckDB database that stays off the network and within a memory limit."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from w2vcli.errors import W2VError, option
from w2vcli.reporting import Reporter
from w2vcli.system.extras import require_extra
from w2vcli.system.threads import thread_count, thread_pool
from w2vcli.words import quote

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = "1GB"  # what does not fit goes to the database's folder
_MOST_THREADS = 8  # each needs its share of that memory


class Database(NamedTuple):
    connection: "DuckDBPyConnection"
    folder: str  # for temporary files

    def run(self, query: str, parameters: dict[str, Any], phase: str, reporter: Reporter) -> None:
        """Runs a long query on a thread, so that this one can show progress and obey signals."""
        with thread_pool(1) as pool:
            result = pool.submit(self.connection.execute, query, parameters)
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
def open_database(threads: int | None) -> Iterator[Database]:
    duckdb = require_extra("duckdb", "tables", "reading a table")
    with tempfile.TemporaryDirectory(prefix="w2v-") as folder:
        settings = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": os.path.join(folder, "spill"),
            "threads": min(thread_count(threads), _MOST_THREADS),
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute(
                "SET enable_progress_bar_print = false; SET enable_progress_bar = true"
            )
            yield Database(connection, folder)


@contextmanager
def naming_failures(name: str) -> Iterator[None]:
    """Turns DuckDB's errors into ones that name the table, and the row if there is one."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise W2VError(_explain(str(error), name)) from error
    except RuntimeError as error:
        if str(error) != "Query interrupted":
            raise
        # DuckDB has swallowed the exception of a signal's handler. The command repeats the signal.
        time.sleep(0.5)
        raise KeyboardInterrupt from None


def _explain(message: str, name: str) -> str:
    if row := re.search(r"CSV Error on Line: (\d+)\nOriginal Line: ?[\r\n]*(.*)", message):
        place = f"{name}, row {int(row[1]):,} ({quote(row[2].strip())})"
        if fields := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            amount = "more" if int(fields[2]) > int(fields[1]) else "fewer"
            return f"{place} has {amount} fields than the header's {fields[1]}; mend or remove it"
        if "unterminated quote" in message:
            return f'{place} has a quote that is not closed; write a " inside quotes as ""'
        if "Invalid unicode" in message:
            return f"{place} is not UTF-8; give {option('encoding')}, such as cp1252"
        if "Maximum line size" in message:
            return f"{place} is too long for a row; look for a quote that is not closed"
    if row := re.search(r"Malformed JSON .* in line (\d+): ([^.]*)", message):
        number = int(row[1]) - 1  # DuckDB names the row after it
        return f"{name}, row {number:,} is not one whole JSON object: {row[2]}; mend or remove it"
    if "state machine reached an invalid state" in message:
        return f"{name} mixes kinds of line end; pipe it through `tr -d '\\r'` to `--corpus -`"
    if "No space left" in message or "max_temp_directory_size" in message:
        return (
            f"cannot write working data in {tempfile.gettempdir()}: it is full; "
            "set TMPDIR to a folder with more room"
        )
    cause = re.sub(r"^[\w ]+ Error: ", "", message.partition("\n")[0])
    cause = re.sub(r"""( in file)? ["'][^"']*w2v-[^"']*["']""", "", cause)  # our link's name
    return f"cannot read {name}: {cause.strip()}"
