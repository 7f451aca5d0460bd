"""Notices an event log whose baskets are sorted by item, as a database often exports them.

That order says nothing of what follows what. A model would learn it all the same, and recommend
little but the next ids.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SAMPLE_ROWS = 20_000
_FEWEST_STEPS = 100
_SORTED_SHARE = 0.99  # a shop's own order of picking reaches 0.6
_SERIES_SHARE = 0.8
_SORT_KEYS = ("{}", "lower({})", "try_cast({} AS DOUBLE)")


def has_sorted_baskets(connection: "DuckDBPyConnection", times: list[str]) -> bool:
    """Whether the ids nearly always rise, or fall, among a session's events of one time."""
    basket = ", ".join(["session", *times])
    counts = ", ".join(
        f"count(*) FILTER ({key.format('previous')} {sign} {key.format('item')})"
        for key in _SORT_KEYS
        for sign in "<>"
    )
    query = f"""
        SELECT count(*), {counts} FROM (
            SELECT item, lag(item) OVER (PARTITION BY {basket} ORDER BY position) AS previous
            FROM (FROM events LIMIT {_SAMPLE_ROWS})
        ) WHERE previous <> item
    """
    ((steps, *in_order),) = connection.execute(query).fetchall()
    if steps < _FEWEST_STEPS or max(in_order) < _SORTED_SHARE * steps:
        return False
    # A basket skips most of the catalogue, while a course or a series is truly taken id by id.
    to_next_id = max(_steps_to_next_id(connection, basket, key) for key in _SORT_KEYS)
    return bool(to_next_id < _SERIES_SHARE * steps)


def _steps_to_next_id(connection: "DuckDBPyConnection", basket: str, key: str) -> int:
    query = f"""
        WITH ranked AS (
            SELECT *, dense_rank() OVER (ORDER BY {key.format("item")}) AS place
            FROM (FROM events LIMIT {_SAMPLE_ROWS})
        )
        SELECT count(*) FROM (
            FROM ranked
            QUALIFY abs(place - lag(place) OVER (PARTITION BY {basket} ORDER BY position)) = 1
        )
    """
    return int(connection.execute(query).fetchall()[0][0])
