"""From the cells of a CSV file or a sheet to rows: where the header is, and which cell is whose."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_low, multimode

from aspectra.errors import InputError
from aspectra.inputs.columns import is_text_name, names_text
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, Table
from aspectra.text.messages import counted

_HEADER_WITHIN = 30
_NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[\d\s.,:/%TZ+-]*")
_SENTENCE = re.compile(r"(?s)(?=.*\s).*[^\W\d_]{4}[.!]|.*!")


@dataclass(frozen=True, slots=True)
class Cells:
    """The cells that start on one line of a file, or fill one row of a sheet."""

    line: int
    values: Sequence[str]
    raw: str = ""
    warning: str | None = None
    error: str | None = None

    @property
    def blank(self) -> bool:
        return self.error is None and not any(value.strip() for value in self.values)


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The commonest number of cells in the rows that hold something."""
    return max(multimode(len(row) for row in rows if _size(row)), default=0)


def is_number_or_date(value: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(value.strip()) is not None


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """The index of the header among a table's first rows, or None when it has none.

    A row that names the text column wins. Otherwise it is the fullest row of labels, provided that every
    row above it is less full, as titles and export details are.
    """
    if options.header_row is not None:
        return options.header_row - 1 if 0 < options.header_row <= len(rows) else None
    width = usual_width(rows)
    usual_size = median_low([size for row in rows if (size := _size(row))] or [0])
    ranked = []
    fullest = 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        size = _size(row)
        labels = not any(is_number_or_date(cell) or _SENTENCE.fullmatch(cell.strip()) for cell in row)
        named = any(is_text_name(cell, options.text_column) for cell in row)
        if size > 1 or usual_size == 1:
            if named and size >= fullest and (labels or size > fullest):
                ranked.append((2, size, -index))
            elif labels and size > fullest and 2 * size >= usual_size and (size > 1 or _is_name(row)):
                ranked.append((int(size <= width), size, -index))
        fullest = max(fullest, size)
    return -max(ranked)[2] if ranked else None


def grid_table(name: str, grid: Iterator[Cells], unit: str, options: ReadOptions, log: Log) -> Table:
    """The table in `grid`. `unit` is what people call one of its positions: "line" or "row"."""
    head = list(islice(grid, SAMPLE_ROWS + (options.header_row or 0)))
    header = find_header([cells.values for cells in head], options)
    if header is None:
        if options.header_row:
            raise InputError(f"{name} ends before --header-row {options.header_row}.")
        names = [""] * usual_width(cells.values for cells in head)
        if names and options.header_row is None:
            log.notices.append("no header found, so every row is data. If there is one, give --header-row.")
        body = head
    else:
        names = [value.strip() for value in head[header].values]
        body = head[header + 1 :]
        above = sum(not cells.blank for cells in head[:header])
        log.blank_rows += header - above
        if above:
            log.notices.append(
                f"the header is on {unit} {head[header].line}; left out {above} filled "
                f"{unit}{'s' if above > 1 else ''} above it. To change that, give --header-row."
            )
    columns = _unique([label or f"column_{index}" for index, label in enumerate(names, 1)])
    unnamed = {column for column, label in zip(columns, names, strict=True) if not label}
    rows = _rows(chain(body, grid), columns, unnamed, unit, log)
    return Table(name, (column for column in columns if column not in unnamed), rows, log)


def _rows(grid: Iterable[Cells], columns: list[str], unnamed: set[str], unit: str, log: Log) -> Iterator[Row]:
    needed = max((index for index, column in enumerate(columns, 1) if column not in unnamed), default=0)
    number = 0
    blanks: list[int] = []
    for cells in grid:
        if cells.blank:
            blanks.append(cells.line)
            continue
        if len(columns) == 1:  # With one column, a blank row between others is an empty review.
            for line in blanks:
                number += 1
                yield Row(number, f"{unit} {line}", {columns[0]: ""})
        else:
            log.blank_rows += len(blanks)
        blanks.clear()
        number += 1
        place, count = f"{unit} {cells.line}", len(cells.values)
        error, warning = cells.error, cells.warning
        if any(value.strip() for value in cells.values[len(columns) :]):
            room = counted(len(columns), "column")
            error = f"has {count} cells for {room}; put quotes around text with a separator"
        elif count < needed:
            warning = f"has only {count} of {needed} cells"
        if error:
            yield Row(number, place, {}, error=f"{place} {error}", raw=cells.raw.rstrip("\r\n"))
            continue
        pairs = zip(columns, cells.values, strict=False)
        values = {column: value for column, value in pairs if column not in unnamed or value.strip()}
        yield Row(number, place, values, warning and f"{place} {warning}")
    log.blank_rows += len(blanks)


def _size(row: Sequence[str]) -> int:
    """Filled cells, and the unnamed index column that data frames write first."""
    filled = [bool(cell.strip()) for cell in row]
    return sum(filled) + (filled[:2] == [False, True])


def _is_name(row: Sequence[str]) -> bool:
    """Whether a lone cell is a name. In doubt it is a review: that way none is lost."""
    label = "".join(row).strip()
    return names_text(label) or label.endswith("?") or label.isidentifier()


def _unique(names: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    reserved = set(names)
    for name in names:
        candidate, copy = name, 1
        while candidate in unique or (copy > 1 and candidate in reserved):
            copy += 1
            candidate = f"{name}_{copy}"
        unique[candidate] = None
    return list(unique)
