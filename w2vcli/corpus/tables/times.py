"""Works out how an event log spells its times. One spelling must fit every row.

A *reading* is SQL that gives a value to sort by, or NULL where `time` is not spelt that way.
"""

from collections.abc import Iterator

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.sql import identifier, literal
from w2vcli.errors import W2VError, option
from w2vcli.words import quote

# A double would round nanoseconds, so whole numbers come first.
_HAS_FRACTION = "contains(time, '.') OR contains(time, 'e-') OR contains(time, 'E-')"
_WHOLE_NUMBER = f"if({_HAS_FRACTION}, NULL, try_cast(time AS BIGINT))"
_NUMBER = "if(isfinite(try_cast(time AS DOUBLE)), try_cast(time AS DOUBLE), NULL)"
# The cast that knows time zones is three times slower, so the usual spellings go round it.
_ISO = r"""CASE
    WHEN time LIKE '____-__-_____:__:__' THEN epoch_us(try_cast(time AS TIMESTAMP))
    WHEN time LIKE '____-__-__T%Z' AND NOT contains(time, ' ')
        THEN epoch_us(try_cast(time AS TIMESTAMP))
    WHEN regexp_matches(time, '^\d{4}-')
        THEN epoch_us(try_cast(replace(replace(time, ' +', '+'), ' -', '-') AS TIMESTAMPTZ))
END"""
# Those casts end at microseconds, so three more digits are added by hand.
_NANOSECONDS = r"regexp_extract(time, '\.\d{6}(\d{1,3})', 1)"
_FINE_ISO = f"({_ISO})::HUGEINT * 1000 + rpad({_NANOSECONDS}, 3, '0')::INTEGER"
# Browsers and Java put a narrow space before AM and PM, and JavaScript names the zone in brackets.
_PLAIN_TIME = "replace(split_part(time, ' (', 1), '\N{NARROW NO-BREAK SPACE}', ' ')"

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
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%a %b %d %Y"),
]
_CLOCKS = [" %H:%M:%S", " %H:%M", "", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", " %H:%M:%S GMT"]
_ZONED_CLOCKS = [" %H:%M:%S %z", " %H:%M:%S%z", ":%H:%M:%S %z", " %H:%M:%S GMT%z"]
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
    ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p"],
]
# Dates that pass for numbers but do not sort as they do, by their number of digits.
_DIGIT_DATES = {
    8: ["%d%m%Y", "%m%d%Y"],
    12: ["%d%m%Y%H%M", "%m%d%Y%H%M"],
    14: ["%d%m%Y%H%M%S", "%m%d%Y%H%M%S"],
    6: ["%d%m%y", "%m%d%y", "%y%m%d"],
}
_UNIX_SECONDS = (5e8, 4e9)  # the years 1985 to 2096

# Each reading of a date, with the SQL that a user could write for it; {} stands for the column.
Readings = dict[str, str]


class TimeColumn:
    """The column `role` of `events`, which the user's table `name` calls `column`."""

    def __init__(self, database: Database, role: str, column: str, name: str) -> None:
        self._database, self._column = database, identifier(column)
        self._place = f"the column {quote(column)} of {name}"
        self._times = f"(SELECT {role} AS time FROM events)"
        self._first = self._find("true") or ""
        self.role = role

    def sort_key(self) -> str:
        self._database.rows(f"CREATE MACRO read_{self.role}(time) AS {self._reading()}")
        return f"read_{self.role}({self.role})"

    def _reading(self) -> str:
        if dates := self._digit_dates():
            return self._agreed(dates)
        misfit, dates = None, {}
        for reading in filter(self._fits_first, (_WHOLE_NUMBER, _NUMBER, _ISO)):
            if (misfit := self._find(f"{reading} IS NULL")) is None:
                return self._checked_iso() if reading == _ISO else self._checked_number(reading)
        for reading, format in self._dates_like_first():
            if (unread := self._find(f"{reading} IS NULL")) is None:
                dates[reading] = format
            misfit = misfit or unread
        if dates:
            return self._agreed(dates)
        fault = f"{quote(self._first)}, which is no number or date"
        if misfit:
            fault = f"{quote(misfit)}, which is no time like {quote(self._first)}"
        fix = self._replacing(f"strptime({self._column}, ['%d.%m.%Y %H:%M', '%Y-%m-%d'])")
        raise W2VError(f"{self._place} has {fault}\ngive its own formats, as in {fix}")

    def _checked_number(self, reading: str) -> str:
        """Refuses Unix times in two units, such as seconds and milliseconds."""
        least, most = _UNIX_SECONDS
        large = f"(SELECT {reading} AS time FROM {self._times}) WHERE time >= {least}"
        ((low, high),) = self._database.rows(f"SELECT min(time), max(time) FROM {large}")
        seconds = f"{{0}} / 1000 ** floor(log10({{0}} / {least:.0f}) / 3)"
        if not low or high < 100 * low:
            return reading
        if self._database.rows(f"FROM {large} AND {seconds.format('time')} > {most} LIMIT 1"):
            return reading  # a counter, which passes through the values in between
        fix = self._replacing(seconds.format(f"greatest({self._column}::DOUBLE, {least:.0f})"))
        raise W2VError(
            f"{self._place} mixes units of time, as in {low} and {high}\n"
            f"to read all as seconds, add {fix}"
        )

    def _checked_iso(self) -> str:
        """Refuses a zone such as BST beside another, since it is British or Bangladeshi."""
        is_short = "ends_with(time, 'T') AND regexp_matches(time, ' [A-Z]+$')"
        if zoned := self._find(f"{is_short} AND NOT ends_with(time, ' GMT')"):
            zone = zoned.split()[-1]
            if other := self._find(f"NOT ends_with(time, ' {zone}')"):
                fix = self._replacing(f"replace({self._column}, ' {zone}', '+01:00')")
                raise W2VError(
                    f"{self._place} has {quote(zoned)} beside {quote(other)}, and a zone's short "
                    f"name may stand for several\ngive its own offset, as in {fix}"
                )
        return _FINE_ISO if self._find(f"strlen(time) > 26 AND {_NANOSECONDS} <> ''") else _ISO

    def _agreed(self, dates: Readings) -> str:
        """Any of the readings will do if they all put the times in one order, as in one day."""
        reading, *others = dates
        for other in others:
            if rows := self._database.rows(f"""
                SELECT time FROM (SELECT DISTINCT time FROM {self._times})
                QUALIFY rank() OVER (ORDER BY {reading}) <> rank() OVER (ORDER BY {other})
                ORDER BY time LIMIT 1
            """):
                fix = self._replacing(dates[reading].format(self._column))
                raise W2VError(
                    f"{self._place} is ambiguous: no row tells which part of {quote(rows[0][0])} "
                    f"is the day\nsay where it is, as %d, in {fix}"
                )
        return reading

    def _digit_dates(self) -> Readings:
        """If every time is a date such as 31012024. Counters seldom all are."""
        width = len(self._first) + len(self._first) % 2  # a spreadsheet drops the 0 of 01022024
        if not self._first.isdigit() or width not in _DIGIT_DATES:
            return {}
        dates = {}
        for format in _DIGIT_DATES[width]:
            parsed = f"strptime(lpad({{}}::VARCHAR, {width}, '0'), '{format}')"
            reading = f"try_{parsed.format('time')}"
            is_date = f"strlen(time) IN ({width - 1}, {width}) AND year({reading})"
            if not self._find(f"({is_date} BETWEEN 1900 AND 2049) IS NOT true"):
                dates[reading] = parsed
        # A spreadsheet's own numbers for days have five digits.
        return dates if dates and self._find("strlen(time) > 5") else {}

    def _dates_like_first(self) -> Iterator[tuple[str, str]]:
        is_plain = self._first.isascii() and "(" not in self._first

        def reading(formats: list[str]) -> str:
            date = f"epoch_us(try_strptime({'time' if is_plain else _PLAIN_TIME}, {formats}))"
            # %Y would take 24 for the year 24.
            return f"if({date} > epoch_us(TIMESTAMP '1000-01-01'), {date}, NULL)"

        for formats in _SPELLINGS:
            if self._fits_first(reading(formats)):
                # A format that fails is slow, so the likeliest goes first.
                formats = sorted(formats, key=lambda one: not self._fits_first(reading([one])))
                yield reading(formats), f"strptime({{}}, '{formats[0]}')"

    def _replacing(self, value: str) -> str:
        return option("sql", f"SELECT * REPLACE ({value} AS {self._column}) FROM corpus")

    def _find(self, condition: str) -> str | None:
        return self._database.first("time", self._times, condition)

    def _fits_first(self, reading: str) -> bool:
        first = f"(SELECT {literal(self._first)} AS time)"
        return self._database.first("time", first, f"{reading} IS NOT NULL") is not None
