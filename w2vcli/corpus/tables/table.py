"""Rows that DuckDB can select from, and the finding of their columns by name."""

from dataclasses import dataclass

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.delimited import columns_named, list_cells
from w2vcli.words import quote


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    source: str  # SQL to put after FROM
    columns: list[str]
    types: list[str]  # DuckDB's

    def text(self, column: str) -> str:
        """SQL for a column's values as text, with '' for NULL."""
        return self._as_text(column, never_in_text=r"[\x00-\x08\x0e-\x1f]")

    def id(self, column: str) -> str:
        """The same, without the spaces that pad a column of fixed width."""
        value = self._as_text(column, never_in_text=r"[\x00-\x1f]")
        # Trimming every value would be slow, so a quick test comes first.
        return f"if({value} < '!' OR ends_with({value}, ' '), trim({value}), {value})"

    def _as_text(self, column: str, never_in_text: str) -> str:
        position = find_column(self.columns, column, self.name)
        value, kind = f"#{position + 1}", self.types[position]
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
            raise nested_column(column, self.name)
        if kind == "JSON":
            return f"coalesce({value} ->> '$', '')"
        if kind == "BLOB":  # some programs store text as bytes; other bytes are spelt as \xFF
            text = f"try(decode({value}))"
            is_text = f"NOT regexp_matches({text}, '{never_in_text}')"
            return f"coalesce(if({is_text}, {text}, {value}::VARCHAR), '')"
        return f"coalesce({value}::VARCHAR, '')"


def find_column(columns: list[str], column: str, name: str, advice: str = "") -> int:
    """Where `column` is among the `columns` of the table called `name`."""
    matches = columns_named(columns, column)
    if not matches:
        listed = list_cells(columns)
        raise UsageError(f"{name} has no column {quote(column)}; it has {listed}{advice}")
    if len(matches) > 1:
        raise W2VError(f"{name} has more than one column {quote(column)}; rename the others")
    return matches[0]


def nested_column(column: str, name: str) -> W2VError:
    return W2VError(
        f"the column {quote(column)} of {name} holds lists or records; give one that holds "
        f"a single value in each row, or select a part of it with {option('sql')}"
    )
