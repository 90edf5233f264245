"""Reading a column of dates in their usual spellings, without guessing between day and month."""

import datetime
import re
import unicodedata
from collections.abc import Iterable

from aspectra.errors import InputError
from aspectra.inputs.rows import cell_text

DATE_ORDERS = ("dmy", "mdy", "ymd")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = re.compile(
    r"t?\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|utc|gmt)?\s*([+-]\d\d:?(\d\d)?(?!\d))?"
)
_NUMERIC = re.compile(r"\D*(\d{1,4})\D{1,2}(\d{1,2})\D{1,2}(\d{1,4})\D*")
_YEAR_MONTH = re.compile(r"(?P<y>\d{4})[-/](?P<m>\d\d?)|(?P<month>\d\d?)[-/](?P<year>\d{4})")
_SERIAL_EPOCH = datetime.date(1899, 12, 30)
_UNIX_EPOCH = datetime.date(1970, 1, 1)

_Readings = dict[str, datetime.date]
"""What a value means under each order in which it is a date."""


def parse_dates(
    values: Iterable[object], order: str | None = None, *, column: str = "date"
) -> list[datetime.date | None]:
    """A date for each cell of a whole column, or None where the cell is blank or no date.

    It reads 2024-01-31, 20240131, 31/01/2024, 1/31/24, 31.01.2024, 31-Jan-24, January 31st, 2024, a month
    alone (as its first day), spreadsheet serial numbers and Unix times. A time of day and its zone are
    dropped, so the date is the one written.

    One value such as 31/01/2024 settles the order of day and month for the column. If none does, or if
    values disagree, it raises an `InputError` that names `column` and asks for --date-order, which is
    `order` here: one of `DATE_ORDERS`.
    """
    if order is not None and order not in DATE_ORDERS:
        raise InputError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {order!r}.")
    texts = [cell_text(value).strip() for value in values]
    readings = {text: _readings(text) for text in dict.fromkeys(texts)}
    dates = {text: options for text, options in readings.items() if options}
    order = order or _only_order(dates, column)
    return [readings[text].get(order) for text in texts]


def _only_order(dates: dict[str, _Readings], column: str) -> str:
    orders = [order for order in DATE_ORDERS if all(order in options for options in dates.values())]
    fix = "Give --date-order dmy (day first), mdy (month first) or ymd (year first)."
    if not orders:
        clashing = dict.fromkeys(
            next(repr(text) for text, options in dates.items() if order not in options)
            for order in DATE_ORDERS[:2]
        )
        raise InputError(f"Column {column!r} mixes orders of day and month: {' and '.join(clashing)}. {fix}")
    if len(orders) > 1 and "ymd" in orders and not any(re.match(r"\d\d-\d\d-\d\d\b", text) for text in dates):
        orders.remove("ymd")  # A short year is seldom written first, and then with hyphens.
    for text, options in dates.items():
        meanings = dict.fromkeys(f"{options[order]:%d %B %Y}".lstrip("0") for order in orders)
        if len(meanings) > 1:
            raise InputError(f"In column {column!r}, {text!r} could be {' or '.join(meanings)}. {fix}")
    return orders[0]


def _readings(text: str) -> _Readings:
    if len(text) > 100:
        return {}
    text = _TIME.sub(" ", unicodedata.normalize("NFKC", text).lower()).strip()
    month = next((_MONTHS[word] for word in re.findall("[a-z]+", text) if word in _MONTHS), None)
    if month is not None:
        date = _with_month_name(month, re.findall(r"\d+", text))
    elif parts := _NUMERIC.fullmatch(text):
        first, second, third = parts.groups()
        if len(first) < 4:
            by_order = {
                "dmy": _date(third, second, first),
                "mdy": _date(third, first, second),
                "ymd": _date(first, second, third),
            }
            return {order: date for order, date in by_order.items() if date}
        date = _date(first, second, third)
    elif parts := _YEAR_MONTH.fullmatch(text):
        date = _date(parts["y"] or parts["year"], parts["m"] or parts["month"], 1)
    else:
        date = _from_number(text)
    return dict.fromkeys(DATE_ORDERS, date) if date else {}


def _with_month_name(month: int, numbers: list[str]) -> datetime.date | None:
    match numbers:
        case [year] if len(year) == 4:
            return _date(year, month, 1)
        case [year, day] if len(year) == 4:
            return _date(year, month, day)
        case [day, year]:
            return _date(year, month, day)
    return None


def _from_number(text: str) -> datetime.date | None:
    digits = re.fullmatch(r"(\d+)([.,]\d+)?", text)
    if digits is None:
        return None
    whole = digits[1]
    if len(whole) in (8, 14):
        return _date(whole[:4], whole[4:6], whole[6:8])
    if 20_000 <= int(whole) < 80_000:  # 1954 to 2119
        return _SERIAL_EPOCH + datetime.timedelta(days=int(whole))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 6 * 10**8 <= int(whole) // per_second < 4 * 10**9:  # 1989 to 2096
            return _UNIX_EPOCH + datetime.timedelta(seconds=int(whole) // per_second)
    return None


def _date(year: str, month: str | int, day: str | int) -> datetime.date | None:
    if len(year) not in (2, 4):
        return None
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    try:
        return datetime.date(full_year, int(month), int(day)) if 1900 < full_year < 2200 else None
    except (ValueError, OverflowError):
        return None
