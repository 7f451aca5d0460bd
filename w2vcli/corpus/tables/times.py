"""Works out how an event log spells its times. One spelling must fit every row."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from w2vcli.errors import W2VError, option
from w2vcli.words import quote

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Each reading is SQL that gives a value to sort by, or NULL where `time` is not spelt that way.
# A double would round nanoseconds, so whole numbers come first.
_HAS_FRACTION = "contains(time, '.') OR contains(time, 'e-') OR contains(time, 'E-')"
_WHOLE_NUMBER = f"if({_HAS_FRACTION}, NULL, try_cast(time AS BIGINT))"
_NUMBER = "if(isfinite(try_cast(time AS DOUBLE)), try_cast(time AS DOUBLE), NULL)"
# The cast that knows time zones is three times slower, so the usual spellings go round it.
_ISO = r"""CASE
    WHEN time LIKE '____-__-_____:__:__' THEN epoch_us(try_cast(time AS TIMESTAMP))
    WHEN time LIKE '____-__-__T%' AND ends_with(time, 'Z') AND NOT contains(time, ' ')
        THEN epoch_us(try_cast(time AS TIMESTAMP))
    WHEN regexp_matches(time, '^\d{4}-') THEN epoch_us(try_cast(time AS TIMESTAMPTZ))
END"""
# DuckDB's zoned times end at microseconds, so three more digits are added by hand.
_NANOSECONDS = r"regexp_extract(time, '\.\d{6}(\d{1,3})', 1)"
_HAS_NANOSECONDS = f"strlen(time) > 26 AND {_NANOSECONDS} <> ''"
_FINE_ISO = f"({_ISO})::HUGEINT * 1000 + rpad({_NANOSECONDS}, 3, '0')::INTEGER"
_NARROW_SPACE = "\N{NARROW NO-BREAK SPACE}"  # browsers and Java put it before AM and PM

_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        mark.join(parts)
        for mark in "-/"
        for year in ("%Y", "%y")
        for parts in (("%d", "%m", year), ("%m", "%d", year))
    ),
    *("%y-%m-%d", "%y/%m/%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%a, %d %b %Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
]
_CLOCKS = [" %H:%M:%S", " %H:%M", "", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", " %H:%M:%S GMT"]
_ZONED_CLOCKS = [" %H:%M:%S %z", " %H:%M:%S%z", ":%H:%M:%S %z"]
_RARE_CLOCKS = [
    *(", %H:%M:%S", ", %H:%M", ", %I:%M:%S %p", ", %I:%M %p", " at %I:%M %p", " at %I:%M:%S %p"),
    *(" %I:%M%p", " %I:%M:%S%p", " %I:%M:%S.%f %p", " %H:%M:%S,%f", " %H:%M:%S UTC", "T%H:%M:%S"),
]
# The formats of one list may be mixed in a log.
_SPELLINGS = [
    *(
        [date + clock for clock in clocks]
        for clocks in (_CLOCKS, _ZONED_CLOCKS, _RARE_CLOCKS)
        for date in _DATES
    ),
    ["%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S UTC %Y"],
    ["%a %b %d %H:%M:%S %z %Y"],
    ["%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d %H:%M:%S", "%Y%m%d %H:%M"],
    ["%d%b%Y:%H:%M:%S", "%d%b%Y"],
    ["%Y-%m"],
    ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f"],
]
# Dates that pass for numbers but do not sort as they do, by their number of digits.
_DIGIT_DATES = {
    6: ["%d%m%y", "%m%d%y"],
    8: ["%d%m%Y", "%m%d%Y"],
    12: ["%d%m%Y%H%M", "%m%d%Y%H%M"],
    14: ["%d%m%Y%H%M%S", "%m%d%Y%H%M%S"],
}
_FIX = "write times as numbers or as 2024-01-31 13:45:00"


def time_keys(connection: "DuckDBPyConnection", place: str, keeps_file_order: bool) -> list[str]:
    """What to sort `events` by for their column `time`, which is called `place` in messages.

    That is nothing for a log that is in order of time already and `keeps_file_order` at equal
    times. Its sort is then much quicker.
    """
    connection.execute("SET TimeZone = 'UTC'")
    first, misfit = _first_time(connection, "true") or "", None
    if dates := _digit_date_readings(connection, first):
        return [_agreed_reading(connection, dates, place)]
    for reading in (_WHOLE_NUMBER, _NUMBER, _ISO):
        if not _holds_for(connection, first, f"{reading} IS NOT NULL"):
            continue
        if reading == _ISO and _first_time(connection, _HAS_NANOSECONDS):
            reading = _FINE_ISO
        all_fit, is_in_order = _survey(connection, reading)
        if all_fit:
            return [] if is_in_order and keeps_file_order else [reading]
        misfit = _first_time(connection, f"{reading} IS NULL")
    fitting = []
    for reading in _date_readings(connection, first):
        if (unread := _first_time(connection, f"NOT {_is_date(reading)}")) is None:
            fitting.append(reading)
        misfit = misfit or unread
    if not fitting and misfit:
        raise W2VError(f"{place} has {quote(misfit)}, which is no time like {quote(first)}; {_FIX}")
    if not fitting:
        raise W2VError(f"{place} has {quote(first)}, which is no number or date; {_FIX}")
    return [_agreed_reading(connection, fitting, place)]


def _agreed_reading(connection: "DuckDBPyConnection", readings: list[str], place: str) -> str:
    """Any of `readings` will do if they all put the times in one order, as in a single day."""
    for other in readings[1:]:
        query = f"""
            SELECT time FROM (SELECT DISTINCT time FROM events)
            QUALIFY rank() OVER (ORDER BY {readings[0]}) <> rank() OVER (ORDER BY {other})
            ORDER BY time LIMIT 1
        """
        if row := connection.execute(query).fetchone():
            raise W2VError(
                f"{place} is ambiguous: no row tells which part of {quote(row[0])} is the day\n"
                f"write times as 2024-01-31 13:45:00, or leave out {option('time')} "
                "if each session's rows are in order"
            )
    return readings[0]


def _digit_date_readings(connection: "DuckDBPyConnection", first: str) -> list[str]:
    """The readings that fit, if every time is a date such as 31012024. Counters seldom all are."""
    width = len(first) + len(first) % 2  # a spreadsheet drops the zero of 01022024
    if not first.isdigit() or width not in _DIGIT_DATES:
        return []
    digits = f"if(strlen(time) IN ({width - 1}, {width}), lpad(time, {width}, '0'), NULL)"
    readings = []
    for format in _DIGIT_DATES[width]:
        reading = f"try_strptime({digits}, '{format}')"
        is_likely = f"coalesce(year({reading}) BETWEEN 1900 AND 2049, false)"
        if _first_time(connection, f"NOT {is_likely}") is None:
            readings.append(reading)
    if readings and width == 6:
        readings.append(_WHOLE_NUMBER)  # 240131 may as well start with its year, or be no date
    return readings


def _date_readings(connection: "DuckDBPyConnection", first: str) -> Iterator[str]:
    """The readings of dates that fit the time `first`."""
    time = f"replace(time, '{_NARROW_SPACE}', ' ')" if _NARROW_SPACE in first else "time"

    def reading(formats: list[str]) -> str:
        return f"epoch_us(try_strptime({time}, {formats}))"

    def fits(*formats: str) -> bool:
        return _holds_for(connection, first, _is_date(reading(list(formats))))

    for formats in _SPELLINGS:
        if fits(*formats):
            # A format that fails is slow, so the likeliest goes first.
            yield reading(sorted(formats, key=fits, reverse=True))


def _is_date(reading: str) -> str:
    """%Y would take 24 for the year 24, so a date must be later than the year 1000."""
    return f"coalesce({reading} > epoch_us(TIMESTAMP '1000-01-01'), false)"


def _first_time(connection: "DuckDBPyConnection", condition: str) -> str | None:
    rows = connection.execute(f"SELECT time FROM events WHERE {condition} LIMIT 1").fetchall()
    return str(rows[0][0]) if rows else None


def _holds_for(connection: "DuckDBPyConnection", time: str, condition: str) -> bool:
    query = f"SELECT {condition} FROM (SELECT ? AS time)"
    return bool(connection.execute(query, [time]).fetchall()[0][0])


def _survey(connection: "DuckDBPyConnection", reading: str) -> tuple[bool, bool]:
    """Whether `reading` fits every time, and whether the times never go back."""
    # One thread must compare each row with the last, so all the threads read the times first.
    connection.execute(f"CREATE TABLE moments AS SELECT {reading} AS moment FROM events")
    query = """
        SELECT
            NOT EXISTS (FROM moments WHERE moment IS NULL),
            NOT EXISTS (FROM moments QUALIFY moment < lag(moment) OVER () LIMIT 1)
    """
    ((all_fit, is_in_order),) = connection.execute(query).fetchall()
    connection.execute("DROP TABLE moments")
    return all_fit, is_in_order
