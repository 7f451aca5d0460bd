"""How the files of a table are read, whichever columns are wanted."""

from typing import NamedTuple

from w2vcli.corpus.tables.sql import literal
from w2vcli.errors import option


class TableOptions(NamedTuple):
    encoding: str = "utf-8"
    no_header: bool = False
    sql: str | None = None

    def advise_query(self, values: str = "*", condition: str | None = None) -> str:
        """Words for a message, with a query to paste. It builds on the user's own, if any."""
        verb, source = ("add", "corpus")
        if self.sql:
            verb, source = "change the query to", f"query({literal(self.sql)})"
        where = f" WHERE {condition}" if condition else ""
        return f"{verb} {option('sql', f'SELECT {values} FROM {source}{where}')}"
