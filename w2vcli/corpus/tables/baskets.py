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
_SORT_KEYS = ("{}", "lower({})", "try_cast({} AS DOUBLE)")


def has_sorted_baskets(connection: "DuckDBPyConnection", has_time: bool) -> bool:
    """Whether the ids nearly always rise, or fall, among a session's events of one time."""
    basket = "session, time" if has_time else "session"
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
    return bool(steps >= _FEWEST_STEPS and max(in_order) >= _SORTED_SHARE * steps)
