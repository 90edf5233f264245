"""The date, product and rating of each row: which columns hold them, and what their cells mean."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspectra.errors import InputError
from aspectra.inputs.columns import find_column, match_column
from aspectra.inputs.dates import DATE_ORDERS, parse_dates
from aspectra.inputs.rows import cell_text
from aspectra.report.ratings import mostly_ratings, read_ratings, scale_of
from aspectra.text.messages import counted

MAX_GROUPS = 20
_NONE = "none"
_LONGEST_CELL = 200

# Usual names, without case or separators. The first pattern that a usable column matches decides.
_DATE_NAMES = (
    "(reviews?)?(date|time|datetime|timestamp)|dateofreview",
    "(reviews?|date)?(created|posted|published|submitted|submission|reviewed|written|added)"
    "(at|on|date|time|utc)?|unixreviewtime|at|day|month",
    "(?!.*(birth|reply|response|update|date[a-z]))(.*(date|timestamp))|dateof(?!birth).*",
)
_GROUP_NAMES = (
    "product(name|title)?",
    "(product)?(item|model|variation|variant|app|hotel|restaurant|business|store|branch|course)(name)?",
    "(product)?(class|category|type|brand|location)(name)?",
    "(product)?(department|division|line|group)(name)?",
    "(product|item|business|store)(id|code)|sku|asin",
)
_RATING_NAMES = (
    "(reviews?|overall|star|user|customer)?(ratings?|stars?)(value)?",
    "(reviews?|overall)?score|overall|nps|csat",
)


@dataclass(frozen=True, slots=True)
class Columns:
    """What the user named. None leaves a column to be found, and "none" does without it."""

    date: str | None = None
    date_order: str | None = None
    group: str | None = None
    rating: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(
                f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}."
            )


@dataclass(frozen=True, slots=True)
class Facets:
    """Per row: `days` are ordinals or 0, `groups` index `group_names` or are -1, `ratings` may be NaN."""

    days: NDArray[np.int64]
    groups: NDArray[np.int64]
    ratings: NDArray[np.float64]
    group_names: Sequence[str]
    group_column: str | None
    notices: Sequence[str]
    scale: tuple[float, float] | None = None
    """The lowest and highest rating that could be given, or None without ratings."""


class FacetReader:
    """Keeps the cells of only those columns that were named or have a usual name."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._names: dict[str, None] = {}
        self._cells: dict[str, list[str]] = {}
        self._sources: list[str] = []
        self._notices: list[str] = []

    def add(self, source: str, fields: Mapping[str, Any]) -> None:
        for name in fields:
            if name not in self._names:
                self._names[name] = None
                if self._is_candidate(name):
                    self._cells[name] = [""] * len(self._sources)
        for name, cells in self._cells.items():
            cells.append(sys.intern(" ".join(cell_text(fields.get(name))[:_LONGEST_CELL].split())))
        self._sources.append(sys.intern(source))

    def finish(self) -> Facets:
        """Raises `InputError` if a named column is missing or unusable, or if dates are ambiguous."""
        named = self._columns
        self._cells.setdefault("source", self._sources)
        self._names.setdefault("source")
        date = self._choose(named.date, "--date-column", "dates", _DATE_NAMES, _mostly_dates)
        group = self._choose(named.group, "--group-by", "products", _GROUP_NAMES, _repeats)
        rating = self._choose(named.rating, "--rating-column", "ratings", _RATING_NAMES, mostly_ratings)

        dates = parse_dates(self._values(date), named.date_order, column=date or "")
        days = np.array([day.toordinal() if day else 0 for day in dates], np.int64)
        ratings = read_ratings(self._values(rating), self._notices)
        self._account(date, days > 0, "date", "--date-column")
        self._account(rating, ~np.isnan(ratings), "rating", "--rating-column")
        names, groups = _numbered(self._values(group))
        self._account(group, groups >= 0, "product", "--group-by")
        return Facets(days, groups, ratings, names, group, self._notices, scale_of(ratings))

    def _is_candidate(self, name: str) -> bool:
        named = (self._columns.date, self._columns.group, self._columns.rating)
        return any(match_column([name], wanted) is not None for wanted in named if wanted is not None) or any(
            re.fullmatch(pattern, _squeezed(name))
            for pattern in (*_DATE_NAMES, *_GROUP_NAMES, *_RATING_NAMES)
        )

    def _values(self, column: str | None) -> list[str]:
        """Its cells. Those of a file that spells the column's name in another case fill the gaps."""
        if column is None:
            return [""] * len(self._sources)
        alike = [cells for name, cells in self._cells.items() if match_column([name], column) is not None]
        return [next(filter(None, row), "") for row in zip(self._cells[column], *alike, strict=True)]

    def _choose(
        self, named: str | None, flag: str, what: str, usual: Sequence[str], fits: Callable[[list[str]], bool]
    ) -> str | None:
        if named is not None:
            alike = [name for name in self._names if match_column([name], named) is not None]
            if alike or named.lower() == _NONE:
                return named if named in alike else next(iter(alike), None)
            try:
                return find_column(self._names, named, "besides its text and id, the input")
            except InputError as error:
                raise InputError(f"{flag}: {error}") from None
        for pattern in usual:
            matches = {_squeezed(n): n for n in reversed(self._cells) if re.fullmatch(pattern, _squeezed(n))}
            found = [
                name for name in reversed(matches.values()) if fits(list(filter(None, self._values(name))))
            ]
            if len(found) == 1:
                self._notices.append(
                    f"The report takes {what} from column {found[0]!r}. For another, give {flag}."
                )
                return found[0]
            if found:
                listed = " or ".join(map(repr, found))
                self._notices.append(
                    f"The report has no {what}: they could be in {listed}. Choose with {flag}."
                )
                return None
        if len(self._names) > 1:
            self._notices.append(f"The report found no column of {what}. If there is one, give {flag}.")
        return None

    def _account(self, column: str | None, read: NDArray[np.bool_], what: str, flag: str) -> None:
        if column is None:
            return
        unread = [cell for cell, ok in zip(self._values(column), read, strict=True) if cell and not ok]
        example = f", such as {unread[0][:40]!r}" if unread else ""
        if not read.any():
            cells = f"It has other values{example}" if unread else "It is empty"
            raise InputError(
                f"Column {column!r} holds no {what}. {cells}. Give another {flag}, or {flag} none."
            )
        if unread:
            self._notices.append(f"Column {column!r} has no {what} in {len(unread):,} of its cells{example}.")
        filled = {source for source, cell in zip(self._sources, self._values(column), strict=True) if cell}
        for source, count in Counter(self._sources).items():
            if source not in filled:
                self._notices.append(
                    f"No {what} for the {counted(count, 'row')} of {source}: nothing is in {column!r}. "
                    "If its column has another name, give the files the same one."
                )


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\(.*\)", "", name[:80])).casefold()


def _mostly_dates(cells: list[str]) -> bool:
    sample = cells[:: len(cells) // 200 + 1]
    return any(2 * sum(map(bool, parse_dates(sample, order))) > len(sample) for order in DATE_ORDERS)


def _repeats(cells: list[str]) -> bool:
    return 1 < len(set(cells)) < len(cells)


def _numbered(cells: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """The values, commonest first and without regard to case, and the number of each cell's value."""
    spellings = Counter(filter(None, cells))
    counts: Counter[str] = Counter()
    names: dict[str, str] = {}
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        counts[spelling.casefold()] += spellings[spelling]
        names.setdefault(spelling.casefold(), spelling)
    numbers = {key: number for number, (key, _) in enumerate(counts.most_common())}
    return [names[key] for key in numbers], np.array([numbers.get(c.casefold(), -1) for c in cells], np.int64)
