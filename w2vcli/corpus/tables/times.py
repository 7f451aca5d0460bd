"""Works out how an event log spells its times. One spelling must fit every row.

A *reading* is SQL that gives a value to sort by, or NULL where `time` is not spelt that way.
"""

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.sql import identifier, literal
from w2vcli.errors import W2VError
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
_PLAIN_TIME = "replace(split_part({}, ' (', 1), '\N{NARROW NO-BREAK SPACE}', ' ')"

_DATES = [
    *(
        mark.join(f"%{part}" for part in order)
        for mark in "-/."
        for order in ("Ymd", "dmY", "mdY", "dmy", "mdy", "ymd")
    ),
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
_NEAR_YEARS = range(1900, 2050)
_ANY_YEARS = range(1000, 10_000)  # %Y would take 24 for the year 24
_UNIX_SECONDS = (5e8, 4e9)  # the years 1985 to 2096


class TimeColumn:
    """The column `role` of `events`, which the user's table `name` calls `column`."""

    def __init__(
        self, database: Database, role: str, column: str, name: str, options: TableOptions
    ) -> None:
        self._database, self._column, self._options = database, identifier(column), options
        self._place = f"the column {quote(column)} of {name}"
        self._times = f"(SELECT {role} AS time FROM events)"
        self._first = self._find("true") or ""
        self._misfit: str | None = None  # the earliest found of the times unlike the first
        self.role = role

    def sort_key(self) -> str:
        self._database.rows(f"CREATE MACRO read_{self.role}(time) AS {self._reading()}")
        return f"read_{self.role}({self.role})"

    def _reading(self) -> str:
        if self._first.isdigit() and (date := self._digit_date()):
            return date
        for reading in filter(self._fits_first, (_WHOLE_NUMBER, _NUMBER, _ISO)):
            if self._fits_all(reading):
                return self._checked_iso() if reading == _ISO else self._checked_number(reading)
        is_plain = self._first.isascii() and "(" not in self._first
        if date := self._date("{}" if is_plain else _PLAIN_TIME, _SPELLINGS, _ANY_YEARS):
            return date
        fault = f"{quote(self._first)}, which is no number or date"
        if self._misfit:
            fault = f"{quote(self._misfit)}, which is no time like {quote(self._first)}"
        fix = self._replacing(f"try_strptime({self._column}, ['FORMAT'])")
        raise W2VError(
            f"{self._place} has {fault}\n{fix}, with its own formats, such as '%d.%m.%Y %H:%M'"
        )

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
            f"to read all as seconds, {fix}"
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
                    f"name may stand for several\nif {zone} is an hour ahead of UTC, {fix}"
                )
        return _FINE_ISO if self._find(f"strlen(time) > 26 AND {_NANOSECONDS} <> ''") else _ISO

    def _digit_date(self) -> str | None:
        """If every time is a date such as 31012024. Counters seldom all are."""
        width = len(self._first) + len(self._first) % 2  # a spreadsheet drops the 0 of 01022024
        # Its own numbers for days have five digits.
        if width not in _DIGIT_DATES or not self._find("strlen(time) > 5"):
            return None
        spellings = [[format] for format in _DIGIT_DATES[width]]
        date = self._date(f"printf('%0{width}d', try_cast({{}} AS BIGINT))", spellings, _NEAR_YEARS)
        self._misfit = None  # a number that is no date is still a time
        return None if date and self._find(f"strlen(time) < {width - 1}") else date

    def _date(self, text: str, spellings: list[list[str]], years: range) -> str | None:
        """A reading of `text`, in which {} is the time. All that fit must give one order."""

        def reading(formats: list[str]) -> str:
            date = f"try_strptime({text.format('time')}, {formats})"
            first, last = (f"TIMESTAMP '{year}-01-01'" for year in (years.start, years.stop))
            moment = f"epoch_us({date})"
            return f"if({moment} BETWEEN epoch_us({first}) AND epoch_us({last}), {moment}, NULL)"

        # A format that fails is slow, so the likeliest goes first.
        likely = [
            sorted(formats, key=lambda format: not self._fits_first(reading([format])))
            for formats in spellings
            if self._fits_first(reading(formats))
        ]
        fitting = [formats for formats in likely if self._fits_all(reading(formats))]
        for other in fitting[1:]:
            if time := self._first_out_of_step(reading(fitting[0]), reading(other)):
                used = [one for one in fitting[0] if self._find(f"{reading([one])} IS NOT NULL")]
                fix = self._replacing(f"strptime({text.format(self._column)}, {used})")
                raise W2VError(
                    f"{self._place} is ambiguous: no row tells which part of {quote(time)} is the "
                    f"day\n{fix}, with %d where the day is"
                )
        return reading(fitting[0]) if fitting else None

    def _first_out_of_step(self, reading: str, other: str) -> str | None:
        rows = self._database.rows(f"""
            SELECT time FROM (SELECT DISTINCT time FROM {self._times})
            QUALIFY rank() OVER (ORDER BY {reading}) <> rank() OVER (ORDER BY {other})
            ORDER BY time LIMIT 1
        """)
        return str(rows[0][0]) if rows else None

    def _replacing(self, value: str) -> str:
        """Advice to read the column as `value`. Rows with no time are still counted."""
        value = f"if(has_value({self._column}), {value}, NULL)"
        return self._options.advise_query(f"* REPLACE ({value} AS {self._column})")

    def _fits_all(self, reading: str) -> bool:
        misfit = self._find(f"{reading} IS NULL")
        self._misfit = self._misfit or misfit
        return misfit is None

    def _find(self, condition: str) -> str | None:
        return self._database.first("time", self._times, condition)

    def _fits_first(self, reading: str) -> bool:
        first = f"(SELECT {literal(self._first)} AS time)"
        return self._database.first("time", first, f"{reading} IS NOT NULL") is not None
