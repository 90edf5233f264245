"""Reading a column of dates in their usual spellings, without guessing between day and month."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from aspectra.errors import InputError
from aspectra.inputs.rows import cell_text

if TYPE_CHECKING:
    from dateutil.parser import parserinfo

DATE_ORDERS = ("dmy", "mdy", "ymd")

_MORE_MONTHS = (
    "januar jänner jän janvier janv enero ene gennaio gen januari janeiro января янв",
    "februar février févr febrero febbraio februari fevereiro fev февраля фев",
    "märz mär mrz mars marzo maart mrt março марта мар",
    "avril avr abril abr aprile апреля апр",
    "mai mayo maggio mag mei maio мая май",
    "juni juin junio giugno giu junho июня июн",
    "juli juillet juil julio luglio lug julho июля июл",
    "août agosto augustus августа авг",
    "septembre septiembre settembre setembro сентября сен",
    "oktober okt octobre octubre ottobre ott outubro октября окт",
    "novembre noviembre novembro ноября ноя",
    "dezember dez décembre déc diciembre dic dicembre dezembro декабря дек",
)
# These are English words too, as in "45 days ago" and "5 out of 10", so they count only before a year.
_SHORT_MONTHS = {"ago": "aug", "set": "sep", "out": "oct"}
_SHORT_MONTH = re.compile(rf"\b({'|'.join(_SHORT_MONTHS)})(?=\.?(?:[-/]\d\d|(?: de)? \d{{4}}))")
_TIME = re.compile(
    r"(t?\d\d?[:h]\d\d(:\d\d([.,]\d+)?)?|(?<=\d{8})t\d{6}|(?<=[./-]\d{4}) \d\d?\.\d\d(\.\d\d)?)"
    r"\s*([ap]\.? ?m\.?|[上下]午|午[前後])?\s*(z|utc|gmt)?\s*([+-]\d\d?:?(\d\d)?(?!\d))?"
)
_NUMERIC = re.compile(r"\D*(\d{1,4})\D{1,2}(\d{1,2})\D{1,2}(\d{1,4})\D*")
_YEAR_MONTH = re.compile(r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)月?|(?P<month>\d\d?)[-/.](?P<year>\d{4})")
_QUARTER = r"(?:quarter|quartal|trimestre|kwartaal|квартал|кв\.?|季度)"
_PERIOD = (
    rf"(?:(?:[qt]|{_QUARTER}) ?(?P<quarter>[1-4])|第?(?P<nth>[1-4])(?:\.|[a-z]{{1,2}})? ?(?:q|{_QUARTER})"
    r"|h(?P<half>[12])|(?:w|wk|week|kw|cw) ?(?P<week>\d\d?)(?:-(?P<day>[1-7]))?)"
)
_PERIODS = [
    re.compile(rf"{_PERIOD}(?:[-/,_ ]+| of | de |(?<=q))(?P<year>\d{{4}})"),
    re.compile(rf"(?P<year>\d{{4}})[-/,_ 年]*{_PERIOD}"),
    re.compile(rf"(?=\d?q){_PERIOD}(?:[-/ ]?['’]|[-/ ]|(?<=q))(?P<year>\d\d)"),
]
_SERIAL_EPOCH = datetime.date(1899, 12, 30)
_UNIX_EPOCH = datetime.date(1970, 1, 1)
_UNSET = datetime.datetime(4, 1, 1)
_FAR = datetime.timedelta(days=5 * 365)

_Readings = dict[str, datetime.date]
"""What a value means under each order in which it is a date."""


def parse_dates(
    values: Iterable[object], order: str | None = None, *, column: str = "date", source: str = ""
) -> list[datetime.date | None]:
    """A date for each cell of one file's column, or None for a blank, a placeholder or anything else.

    It reads numbers and month names in any usual order, spreadsheet serial numbers and Unix times. A week,
    month, quarter or half-year is its first day. A time of day and its zone are dropped.

    One value such as 31/01/2024 settles the order of day and month. If none does, or if values disagree,
    `order` does: one of `DATE_ORDERS`. Without it, that is an `InputError`, unless dots put the day first.
    """
    texts = [_without_time(cell_text(value)) for value in values]
    readings = {text: _readings(text) for text in dict.fromkeys(texts)}
    dates = {text: options for text, options in readings.items() if options}
    orders = [each for each in DATE_ORDERS if all(each in options for options in dates.values())]
    if order is None or (orders and order not in orders):
        order = _only_order(dates, orders, f"column {column!r}" + f" of {source}" * bool(source))
    days = {options[order] for options in dates.values() if order in options}
    # Programs fill in the first or last day of a far year for "unknown".
    edges = {day for day in days if (day.month, day.day) in ((1, 1), (12, 31))}
    if usual := days - edges:
        days -= {day for day in edges if not min(usual) - _FAR < day < max(usual) + _FAR}
    return [day if (day := readings[text].get(order)) in days else None for text in texts]


def is_date(cell: str) -> bool:
    """In any order of day and month."""
    return bool(_readings(_without_time(cell)))


def _only_order(dates: dict[str, _Readings], orders: list[str], where: str) -> str:
    fix = "Give --date-order dmy (day first), mdy (month first) or ymd (year first)."
    if not orders:
        clashing = dict.fromkeys(
            next(repr(text) for text, options in dates.items() if order not in options)
            for order in DATE_ORDERS[:2]
        )
        raise InputError(f"The {where} mixes orders of day and month: {' and '.join(clashing)}. {fix}")
    days = {order: sorted(options[order] for options in dates.values()) or [_UNIX_EPOCH] for order in orders}
    orders = [order for order in orders if days[order][-1].year <= datetime.date.today().year] or orders
    # A short year is seldom written first, unless with hyphens or if the dates then lie closer together.
    spans = {order: days[order][-1].year - days[order][0].year for order in orders}
    hyphens = any(re.match(r"\d\d-\d\d-\d\d\b", text) for text in dates)
    if "ymd" in orders and not hyphens and any(spans[order] <= spans["ymd"] for order in orders[:-1]):
        orders.remove("ymd")
    if orders == ["dmy", "mdy"] and all(re.search(r"\d\. ?\d\d?\. ?\d", text) for text in dates):
        return "dmy"  # No country puts the month first and writes dots.
    for text, options in dates.items():
        meanings = dict.fromkeys(f"{options[order]:%d %B %Y}".lstrip("0") for order in orders)
        if len(meanings) > 1:
            raise InputError(f"In {where}, {text!r} could be {' or '.join(meanings)}. {fix}")
    return orders[0]


def _without_time(text: str) -> str:
    return _TIME.sub(" ", unicodedata.normalize("NFKC", text).lower()).strip() if len(text) <= 100 else ""


@lru_cache(maxsize=10_000)
def _readings(text: str) -> _Readings:
    text = _SHORT_MONTH.sub(lambda found: _SHORT_MONTHS[found[1]], text)
    if any(_months().month(word) for word in re.findall(r"[^\W\d_]{3,}", text)):
        date = _with_month_name(text)
    elif parts := next(filter(None, (period.fullmatch(text) for period in _PERIODS)), None):
        date = _first_day(parts)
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


@cache
def _months() -> "parserinfo":
    from dateutil.parser import parserinfo

    months = [(*own, *more.split()) for own, more in zip(parserinfo.MONTHS, _MORE_MONTHS, strict=True)]
    info: parserinfo = type("Months", (parserinfo,), {"MONTHS": months})()
    return info


def _with_month_name(text: str) -> datetime.date | None:
    from dateutil.parser import parse

    text = re.sub(r"^([^\W\d]+)\.? ?[-'/](\d\d)$", r"1 \1 \2", text)  # A spreadsheet's Jan-25 is a month.
    try:
        day = parse(text, _months(), default=_UNSET, fuzzy=True, ignoretz=True)
    except (ValueError, ArithmeticError):
        return None
    return _date(f"{day.year:04}", day.month, day.day)


def _first_day(period: re.Match[str]) -> datetime.date | None:
    """Of a quarter, a half-year or an ISO week."""
    if period["half"]:
        return _date(period["year"], 6 * int(period["half"]) - 5, 1)
    if not period["week"]:
        return _date(period["year"], 3 * int(period["quarter"] or period["nth"]) - 2, 1)
    try:
        day = datetime.date.fromisocalendar(int(period["year"]), int(period["week"]), int(period["day"] or 1))
    except ValueError:
        return None
    return _date(str(day.year), day.month, day.day)


def _from_number(text: str) -> datetime.date | None:
    digits = re.fullmatch(r"(?:/date\()?(\d+)([.,]\d+|(?:[+-]\d{4})?\)/)?", text)
    if digits is None:
        return None
    whole = digits[1]
    if len(whole) in (6, 8, 14):
        return _date(whole[:4], whole[4:6], whole[6:8] or 1)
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
        return datetime.date(full_year, int(month), int(day)) if 1970 < full_year < 2099 else None
    except (ValueError, OverflowError):
        return None
