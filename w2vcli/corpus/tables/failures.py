"""DuckDB's errors in our own words."""

import re
import tempfile

from w2vcli.corpus.tables.tidying import MAX_ROW_BYTES
from w2vcli.errors import option
from w2vcli.words import quote

_SHOWN_CHARACTERS = 10_000


def explain(error: Exception, name: str) -> str:
    """A message that names the table, and the row if there is one."""
    message = str(error)
    if row := re.search(r"CSV Error on Line: (\d+)\nOriginal Line: ?[\r\n]*(.*)", message):
        place = f"{name}, row {int(row[1]):,} ({quote(row[2].strip())})"
        # DuckDB finds a field too many in a row of twice the limit, which it shows cut short.
        is_cut = "Expected Number" in message[_SHOWN_CHARACTERS:]
        if "Maximum line size" in message or (is_cut and row[2].count('"') % 2):
            return f"{place} is over {MAX_ROW_BYTES >> 20} MiB, or has a quote that is not closed"
        if fields := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            amount = "more" if int(fields[2]) > int(fields[1]) else "fewer"
            return (
                f"{place} has {amount} fields than the first row's {fields[1]}; mend or remove it"
            )
        if "unterminated quote" in message:
            return f'{place} has a quote that is not closed; write a " inside quotes as ""'
        if "Invalid unicode" in message:
            return f"{place} is not UTF-8; give {option('encoding')}, such as cp1252"
    if row := re.search(r"Malformed JSON .* in line (\d+): ([^.]*)", message):
        number = int(row[1]) - 1  # DuckDB names the row after it
        return f"{name}, row {number:,} is not one whole JSON object: {row[2]}; mend or remove it"
    if "Out of Memory" in message:
        return f"out of memory while reading {name}"
    if "No space left" in message or "max_temp_directory_size" in message:
        return (
            f"cannot write working data in {tempfile.gettempdir()}: it is full; "
            "set TMPDIR to a folder with more room"
        )
    return f"cannot read {name}: {cause_of(error)}"


def cause_of(error: Exception) -> str:
    cause = re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0])
    return re.sub(r"""( in file)? ["'][^"']*w2v-[^"']*["']""", "", cause).strip()  # our link
