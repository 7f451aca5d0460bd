"""What counts as a missing value, and what is said of the rows that have one."""

from collections.abc import Sequence

from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.sql import identifier, literals
from w2vcli.errors import W2VError, option
from w2vcli.reporting import Reporter
from w2vcli.words import quote

# How databases, R and Python write a missing value.
NO_VALUE = ["NULL", "null", r"\N", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None"]
# A user's query may call this too. Trimming or looking up each value would be slow, so its first
# character and its length are tested first.
HAS_VALUE_MACRO = f"""
    CREATE MACRO has_value(cell) AS CASE
        WHEN cell IS NULL OR starts_with(cell::VARCHAR, '0000-00-00') THEN false
        WHEN cell::VARCHAR < '!' THEN trim(cell::VARCHAR) NOT IN ('', {literals(NO_VALUE)})
        WHEN strlen(cell::VARCHAR) > {max(map(len, NO_VALUE))} THEN true
        ELSE cell::VARCHAR NOT IN ({literals(NO_VALUE)})
    END
"""
_MOST_MISSING = 0.5  # of the rows; with more, a column was most likely renamed or not exported


def report_missing(
    name: str,
    rows: int,
    missing: int,
    columns: Sequence[str],
    options: TableOptions,
    reporter: Reporter,
) -> None:
    """`missing` of the `rows` lack a value, each in one of `columns`."""
    if not rows:
        chosen = f" that {option('sql')} selects" if options.sql else ""
        raise W2VError(f"{name} has no rows{chosen}")
    if not missing:
        return
    where = " or ".join(map(quote, columns))
    loss = f"{missing:,} of {rows:,} rows of {name} have no value in {where}"
    if missing <= _MOST_MISSING * rows:
        reporter.warn(loss)
        return
    if missing == rows:
        raise W2VError(f"{loss}, so there is nothing to read; check the columns")
    condition = " AND ".join(f"has_value({identifier(column)})" for column in columns)
    fix = options.advise_query(condition=condition)
    raise W2VError(f"{loss}\nto read only the other rows, {fix}")
