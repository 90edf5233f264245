"""Dividing the reviews' dates into a chart's worth of days, weeks, months, quarters or years."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

_MOST_PERIODS = 26
_FEWEST_REVIEWS = 10
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day_label(ordinal: int) -> str:
    day = date.fromordinal(ordinal)
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


# Each unit numbers its periods, and labels a number. Ordinal 1 is a Monday.
_UNITS: dict[str, tuple[Callable[[date], int], Callable[[int], str]]] = {
    "day": (date.toordinal, day_label),
    "week": (lambda day: (day.toordinal() - 1) // 7, lambda n: day_label(7 * n + 1)),
    "month": (lambda day: 12 * day.year + day.month - 1, lambda n: f"{_MONTHS[n % 12]} {n // 12}"),
    "quarter": (lambda day: 4 * day.year + (day.month - 1) // 3, lambda n: f"Q{n % 4 + 1} {n // 4}"),
    "year": (lambda day: day.year, str),
}


@dataclass(frozen=True, slots=True)
class Periods:
    """`numbers` has each row's period, or -1. `first` and `last` are the days at the ends."""

    unit: str
    labels: Sequence[str]
    numbers: NDArray[np.int64]
    first: str
    last: str


def divide(days: NDArray[np.int64]) -> Periods | None:
    """`days` are ordinals, or 0. A stray date far from the rest, such as 1970-01-01, gets no period."""
    if not days.any():
        return None
    low, high = np.quantile(days[days > 0], (0.02, 0.98), method="nearest")
    reach = max(high - low, 366)
    dated = (days > 0) & (days >= low - reach) & (days <= high + reach)
    distinct, where = np.unique(days[dated], return_inverse=True)
    dates = [date.fromordinal(day) for day in distinct.tolist()]
    spans = {unit: number(dates[-1]) - number(dates[0]) + 1 for unit, (number, _) in _UNITS.items()}
    fitting = [unit for unit, span in spans.items() if span <= _MOST_PERIODS] or ["year"]
    fitting = [unit for unit in fitting if spans[unit] >= 3] or fitting[:1]
    unit = next((unit for unit in fitting if dated.sum() >= _FEWEST_REVIEWS * spans[unit]), fitting[-1])
    number, label = _UNITS[unit]
    start = number(dates[0])
    numbers = np.full(len(days), -1, np.int64)
    numbers[dated] = np.array([number(day) - start for day in dates])[where]
    labels = [label(start + at) for at in range(spans[unit])]
    return Periods(unit, labels, numbers, day_label(distinct[0]), day_label(distinct[-1]))
