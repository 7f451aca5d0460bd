"""Pieces of SQL. Users' names and paths enter a query only through `literal` and `identifier`."""

from collections.abc import Iterable


def literal(text: str) -> str:
    return "'" + as_valid_text(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + as_valid_text(name).replace('"', '""') + '"'


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def as_valid_text(text: str) -> str:
    """DuckDB takes only UTF-8, and a NUL would end the query."""
    return text.encode(errors="replace").decode().replace("\0", "?")
