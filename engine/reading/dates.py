"""Dates in any usual spelling, even several in one column, as instants in UTC."""

import datetime
import re
import warnings
from zoneinfo import ZoneInfo

import polars as pl

UTC = pl.Datetime("us", "UTC")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_HOURS_AHEAD = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "IST": 5.5, "WIB": 7,
    "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "BRT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
    "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}  # fmt: skip
_DAY_MONTH = r"(^|\s)(\d{1,2})(?:[-/]|\. ?)(\d{1,2})(?:[-/]|\. ?)(\d{4}|\d\d)\b"
_TWITTER = r"^[A-Z]{3} ([A-Z]{3}) +(\d+) ([\d:]+) (\S+) (\d{4})$"
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(Z?)$"
_YEAR_FIRST = (
    r"^(?<year>\d{4})[-/.](?<month>\d\d?|[A-Z]{3})[-/.](?<day>\d\d?)"
    r"(?:[T ,]+(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?<half>[AP]M)?)?"
    r" ?(?<zone>[A-Z]{1,4})?(?: ?(?<sign>[-+])(?<hours>\d\d?):?(?<minutes>\d\d)?(?: [A-Z]+)?)?$"
)


def order_evidence(cells: pl.Series) -> dict[bool | None, str]:
    """A value that must be day first (True), one month first (False), and one in doubt (None)."""
    cells = cells.filter(cells.str.contains(_DAY_MONTH))
    parts = cells.str.extract_groups(_DAY_MONTH).struct
    first, second = (parts.field(group).cast(pl.Int32, strict=False) for group in "23")
    cases = {
        True: first.is_between(13, 31) & (second <= 12),
        False: second.is_between(13, 31) & (first <= 12),
        None: (first <= 12) & (second <= 12) & (first != second),
    }
    return {order: cells.filter(case)[0] for order, case in cases.items() if case.any()}


def parse_dates(cells: pl.Series, timezone: str, day_first: bool) -> pl.Series:
    """Null where a cell is no date. One that names no zone is read in `timezone`."""
    number = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    spelt = (
        cells.str.to_uppercase()
        .str.replace(r"\s*\(.*\)$|\[.*\]$", "")
        .str.replace_all(r"\s+", " ")
        .str.replace(_DAY_MONTH, "${1}<${4}-${3}-${2}" if day_first else "${1}<${4}-${2}-${3}")
        .str.replace(r"<([7-9]\d-)", "19${1}")
        .str.replace(r"<(\d\d-)", "20${1}")
        .str.replace("<", "", literal=True)
        .str.replace(_TWITTER, "${5}-${1}-${2} ${3} ${4}")
        .str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "${1}-${2}-${3}")
        .str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}${7}")
    )
    zones = _zones(timezone)
    dates = _year_first(spelt, timezone, zones)
    dates = dates.zip_with(dates.is_not_null(), _counted(number, timezone))
    rest = spelt.filter(dates.is_null() & number.is_null()).drop_nulls().unique()
    if len(rest):
        worded = {cell: _worded(cell, zones) for cell in rest}
        spelt = spelt.replace_strict(worded, default=None, return_dtype=pl.String)
        dates = dates.zip_with(dates.is_not_null(), _year_first(spelt, timezone, zones))
    return dates


def _zones(timezone: str) -> dict[str, int]:
    """Minutes ahead of UTC. The pipeline's own zone settles what `IST` or `CST` means."""
    zones = {name: int(hours * 60) for name, hours in _HOURS_AHEAD.items()}
    for month in (1, 7):
        moment = datetime.datetime(2024, month, 1, tzinfo=ZoneInfo(timezone))
        ahead = moment.utcoffset() or datetime.timedelta()
        zones[str(moment.tzname())] = ahead // datetime.timedelta(minutes=1)
    return zones


def _local(clock: pl.Expr, timezone: str) -> pl.Expr:
    def placed(time: pl.Expr) -> pl.Expr:
        return time.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")

    # An hour that summer time skipped is taken as the next.
    return pl.coalesce(placed(clock), placed(clock + pl.duration(hours=1))).dt.convert_time_zone(
        "UTC"
    )


def _year_first(cells: pl.Series, timezone: str, zones: dict[str, int]) -> pl.Series:
    def whole(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    month = pl.col("month").replace({name.upper(): str(n) for n, name in enumerate(_MONTHS, 1)})
    day = pl.concat_str("year", month, "day", separator="-").str.to_date("%Y-%m-%d", strict=False)
    afternoon = (pl.col("half") == "PM").cast(pl.Int64)
    hour = pl.coalesce(whole("hour") % 12 + 12 * afternoon, whole("hour"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    micros = (hour * 60 + whole("minute")) * 60_000_000 + (second * 1e6).round().cast(pl.Int64)
    # Year 1 and 9999 are how databases write "unknown".
    real = (hour <= 24) & (whole("minute") < 60) & whole("year").is_between(1900, 2200)
    clock = pl.when(real).then(day.cast(pl.Datetime("us")) + pl.duration(microseconds=micros))
    sign = pl.col("sign").replace_strict({"+": 1, "-": -1}, default=None, return_dtype=pl.Int64)
    ahead = pl.coalesce(
        sign * (whole("hours") * 60 + whole("minutes")),
        pl.col("zone").replace_strict(zones, default=None, return_dtype=pl.Int64),
    )
    instant = (
        pl.when(pl.col("zone").is_null() & pl.col("sign").is_null())
        .then(_local(pl.col("clock"), timezone))
        .otherwise((pl.col("clock") - pl.duration(minutes=ahead)).dt.replace_time_zone("UTC"))
    )
    parts = cells.str.extract_groups(_YEAR_FIRST).struct.unnest()
    return parts.with_columns(clock=clock).select(instant.cast(UTC)).to_series()


def _counted(number: pl.Series, timezone: str) -> pl.Series:
    """Excel's days, or the time since 1970 in the unit that gives a year from 1973 to 2096."""
    n = pl.col("n")
    seconds = pl.when(n.is_between(20_000, 80_000)).then(((n - 25_569) * 86_400).round())
    excel = _local((seconds * 1e6).cast(pl.Int64).cast(pl.Datetime("us")), timezone)
    epochs = [
        pl.when(n.is_between(1e8 * unit, 4e9 * unit)).then(n * (1e6 / unit)).round()
        for unit in (1, 1e3, 1e6, 1e9)
    ]
    instant = pl.coalesce(excel, pl.coalesce(epochs).cast(pl.Int64).cast(UTC))
    return number.to_frame("n").select(instant).to_series()


def _worded(cell: str, zones: dict[str, int]) -> str | None:
    """`June 4, 2024 at 11:30 pm` and the like, in ISO form; None unless it names a whole date."""
    from dateutil import parser

    if len(cell) > 80 or not re.search(rf"{'|'.join(_MONTHS)}|\d{{4}}-", cell, re.IGNORECASE):
        return None
    # dateutil reads GMT+2 as POSIX does, two hours behind.
    cell = re.sub(r"(?:GMT|UTC)(?=[-+])|·| - ", " ", cell)
    offsets = {name: minutes * 60 for name, minutes in zones.items()}
    with warnings.catch_warnings(action="error"):  # Such as an unknown zone, which it would drop.
        try:
            one, other = (
                parser.parse(cell, default=datetime.datetime(2000 + n, n, n), tzinfos=offsets)
                for n in (1, 3)
            )
            return one.isoformat() if one == other else None
        except (ValueError, OverflowError, Warning):
            return None
