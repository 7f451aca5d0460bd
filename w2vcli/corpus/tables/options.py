"""How the files of a table are read, whichever columns are wanted."""

from typing import NamedTuple


class TableOptions(NamedTuple):
    encoding: str = "utf-8"
    no_header: bool = False
    sql: str | None = None
