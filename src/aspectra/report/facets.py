"""The date, product and rating of each row: which columns hold them, and what their cells mean."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspectra.errors import InputError
from aspectra.inputs.columns import find_column
from aspectra.inputs.dates import DATE_ORDERS, parse_dates
from aspectra.inputs.names import fold
from aspectra.inputs.rows import cell_text, flattened
from aspectra.report.facet_columns import BY_VALUES, date_rank, product_rank, rating_rank
from aspectra.report.ratings import read_ratings
from aspectra.text.messages import counted

_NONE = "none"
_LONGEST_CELL = 200
_TRIAL_ROWS = 5_000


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


@dataclass(slots=True)
class _File:
    """The numbers of a file's rows among all, and each column's cells. A column of no use has None."""

    rows: list[int] = field(default_factory=list)
    cells: dict[str, list[str] | None] = field(default_factory=dict)

    def filled(self) -> dict[str, list[str]]:
        return {name: kept for name, cells in self.cells.items() if (kept := list(filter(None, cells or ())))}


_Chosen = dict[str, str]
"""For each file that has one, its column."""


class FacetReader:
    """Finds the columns file by file, as each export has its own names and its own order of day and month."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._files: dict[str, _File] = {}
        self._count = 0
        self._notices: list[str] = []

    def add(self, source: str, fields: Mapping[str, Any]) -> None:
        file = self._files.setdefault(source, _File())
        values = {"source": source} | dict(flattened({name: _unpacked(v) for name, v in fields.items()}))
        for name in values:
            if name not in file.cells:
                file.cells[name] = [""] * len(file.rows)
        for name, cells in file.cells.items():
            if cells is not None:
                cells.append(sys.intern(" ".join(cell_text(values.get(name))[:_LONGEST_CELL].split())))
        file.rows.append(self._count)
        self._count += 1
        if len(file.rows) == _TRIAL_ROWS:
            self._forget(file)

    def finish(self) -> Facets:
        """Raises `InputError` if a named column is missing or unusable, or if dates are ambiguous."""
        named = self._columns
        date = self._choose(named.date, "--date-column", "dates", self._best_date)
        group = self._choose(named.group, "--group-by", "products", self._best_product)
        rating = self._choose(
            named.rating, "--rating-column", "ratings", lambda cells: _best(cells, rating_rank)
        )

        days = np.zeros(self._count, np.int64)
        for source, column in date.items():
            file = self._files[source]
            dates = parse_dates(file.cells[column] or (), named.date_order, column=column, source=source)
            days[file.rows] = [day.toordinal() if day else 0 for day in dates]
        self._account(date, days > 0, "date", "--date-column")
        origins = self._spread(
            {source: [fold(name)] * len(self._files[source].rows) for source, name in rating.items()}
        )
        files = np.zeros(self._count, np.int64)
        for number, file in enumerate(self._files.values()):
            files[file.rows] = number
        ratings, scale = read_ratings(self._values(rating), origins, files, self._notices)
        self._account(rating, ~np.isnan(ratings), "rating", "--rating-column")
        names, groups = _numbered(self._values(group))
        self._account(group, groups >= 0, "product", "--group-by")
        return Facets(days, groups, ratings, names, next(iter(group.values()), None), self._notices, scale)

    def _forget(self, file: _File) -> None:
        """Stop keeping the columns that cannot serve, as a big file's would fill the memory."""
        named = {
            fold(name) for name in (self._columns.date, self._columns.group, self._columns.rating) if name
        }
        for name, cells in file.filled().items():
            ranks = (date_rank(name, cells), rating_rank(name, cells), product_rank(name, [*cells, cells[0]]))
            varied = 10 * len(set(cells)) > len(file.rows)
            if varied and ranks == (None,) * 3 and not any(wanted in fold(name) for wanted in named):
                file.cells[name] = None

    @staticmethod
    def _best_date(columns: Mapping[str, list[str]]) -> list[str]:
        """Of equals, such as a survey's start and end, the first whose order of day and month is plain."""
        found = _best(columns, date_rank)
        for name in found:
            with suppress(InputError):
                parse_dates(columns[name])
                return [name]
        return found[:1]

    def _best_product(self, columns: Mapping[str, list[str]]) -> list[str]:
        """A file for each product has one value in its column, so all files' cells count."""
        pooled = {
            name: [cell for file in self._files.values() for cell in file.cells.get(name) or () if cell]
            for name in columns
        }
        found = _best(pooled, product_rank)
        by_name = found and product_rank(found[0], pooled[found[0]]) != BY_VALUES
        return found[:1] if by_name else found

    def _choose(
        self, named: str | None, flag: str, what: str, best: Callable[[Mapping[str, list[str]]], list[str]]
    ) -> _Chosen:
        chosen: _Chosen = {}
        if named is not None:
            for source, file in self._files.items():
                with suppress(InputError):
                    chosen[source] = find_column(file.filled() or file.cells, named, source)
            if chosen or named.lower() == _NONE:
                return chosen
            names = dict.fromkeys(name for file in self._files.values() for name in file.cells)
            try:
                column = find_column(names, named, "besides its text and id, the input")
            except InputError as error:
                raise InputError(f"{flag}: {error}") from None
            return {source: column for source, file in self._files.items() if column in file.cells}
        rivals: list[str] = []
        for source, file in self._files.items():
            found = best(file.filled())
            if len(found) == 1:
                chosen[source] = found[0]
            rivals = rivals or found
        if chosen:
            listed = " and ".join(map(repr, dict.fromkeys(chosen.values())))
            self._notices.append(f"The report takes {what} from column {listed}. For another, give {flag}.")
        elif rivals:
            listed = " or ".join(map(repr, rivals))
            self._notices.append(f"The report has no {what}: they could be in {listed}. Choose with {flag}.")
        elif any(len(file.cells) > 1 for file in self._files.values()):
            self._notices.append(f"The report found no column of {what}. If there is one, give {flag}.")
        return chosen

    def _values(self, chosen: _Chosen) -> list[str]:
        return self._spread(
            {source: self._files[source].cells[name] or [] for source, name in chosen.items()}
        )

    def _spread(self, by_file: Mapping[str, list[str]]) -> list[str]:
        """The files' cells in the order of all rows."""
        values = [""] * self._count
        for source, cells in by_file.items():
            for row, cell in zip(self._files[source].rows, cells, strict=True):
                values[row] = cell
        return values

    def _account(self, chosen: _Chosen, read: NDArray[np.bool_], what: str, flag: str) -> None:
        if not chosen:
            return
        column = " and ".join(map(repr, dict.fromkeys(chosen.values())))
        unread = [cell for cell, ok in zip(self._values(chosen), read, strict=True) if cell and not ok]
        example = f", such as {unread[0][:40]!r}" if unread else ""
        if not read.any():
            cells = f"It has other values{example}" if unread else "It is empty"
            raise InputError(
                f"Column {column} holds no {what}. {cells}. Give another {flag}, or {flag} none."
            )
        if unread:
            self._notices.append(f"Column {column} has no {what} in {len(unread):,} of its cells{example}.")
        if empty := sum((self._files[source].cells[name] or []).count("") for source, name in chosen.items()):
            self._notices.append(f"Column {column} is empty in {counted(empty, 'row')}.")
        for source, file in self._files.items():
            if source not in chosen:
                self._notices.append(
                    f"No {what} for the {counted(len(file.rows), 'row')} of {source}: no column has any."
                )


def _best(columns: Mapping[str, list[str]], rank: Callable[[str, Sequence[str]], int | None]) -> list[str]:
    """The columns that share the best rank. One that is mostly empty comes after the others."""
    fullest = max(map(len, columns.values()), default=0)
    ranks = {
        name: (10 * len(cells) < fullest, found)
        for name, cells in columns.items()
        if (found := rank(name, cells)) is not None
    }
    return [name for name, found in ranks.items() if found == min(ranks.values())]


def _unpacked(value: object) -> object:
    """A table holds a nested object as JSON."""
    if isinstance(value, str) and value.startswith('{"'):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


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
