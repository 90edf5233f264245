"""From the cells of a CSV file or a sheet to rows: which cell is whose."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from aspectra.errors import InputError
from aspectra.inputs.header import (
    column_names,
    find_header,
    is_number_or_date,
    is_review,
    numeric_columns,
    usual_width,
)
from aspectra.inputs.names import is_text_name
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, Table
from aspectra.text.messages import counted


@dataclass(frozen=True, slots=True)
class Cells:
    """The cells that start on one line of a file, or fill one row of a sheet."""

    line: int
    values: Sequence[str]
    raw: str = ""
    error: str | None = None

    @property
    def blank(self) -> bool:
        return self.error is None and not any(value.strip() for value in self.values)


def grid_table(name: str, grid: Iterator[Cells], unit: str, options: ReadOptions, log: Log) -> Table:
    """The table in `grid`. `unit` is what people call one of its positions: "line" or "row"."""
    head = list(islice(grid, SAMPLE_ROWS + (options.header_row or 0)))
    sample = [cells.values for cells in head]
    header = find_header(sample, options)
    if header is None:
        if options.header_row:
            raise InputError(f"{name} ends before --header-row {options.header_row}.")
        names, body = [""] * usual_width(sample), head
        if names and options.header_row is None and options.text_column is None:
            _require_data(name, unit, next(cells for cells in head if not cells.blank))
            log.notices.append("no header found, so every row is data. If there is one, give --header-row.")
    else:
        names, height = column_names(sample[header:])
        body = head[header + height :]
        above = sum(not cells.blank for cells in head[:header])
        log.blank_rows += header - above
        if above:
            log.notices.append(
                f"the header is on {unit} {head[header].line}; left out {counted(above, f'filled {unit}')} "
                "above it. To change that, give --header-row."
            )
        if height > 1:
            log.notices.append(f"the header fills {height} rows.")
    columns = _unique([label or f"column_{index}" for index, label in enumerate(names, 1)])
    unnamed = {column for column, label in zip(columns, names, strict=True) if not label}
    # Files that were joined end to end have their header again.
    top = None if header is None else "\0".join(sample[header])
    rest = (cells for cells in chain(body, grid) if "\0".join(cells.values).lstrip("\ufeff") != top)
    checked = map(_shift_check([cells.values for cells in body], len(columns)), rest)
    rows = _rows(checked, columns, unnamed, unit, log)
    return Table(name, (column for column in columns if column not in unnamed), rows, log)


def _require_data(name: str, unit: str, first: Cells) -> None:
    """A lone cell such as "Notes" may be a column's name or its first review."""
    cell, *others = [value.strip() for value in first.values if value.strip()] or [""]
    if others or not cell:
        return
    if len(pieces := re.split("[,;\t|]", cell)) > 1 and any(
        map(is_text_name, (p.strip('"') for p in pieces))
    ):
        raise InputError(f"Each {unit} of {name} is a single cell that holds a whole row. Export it again.")
    if not is_review(cell) and (len(cell.split()) <= 3 or cell.endswith("?")):
        raise InputError(
            f"{cell!r:.60} on {unit} {first.line} of {name} may be a header or a review. Give --header-row "
            f"{first.line} if it is a header, or --header-row 0 if not."
        )


def _shift_check(sample: Sequence[Sequence[str]], columns: int) -> Callable[[Cells], Cells]:
    """Marks a row whose text has an unquoted separator, which pushes the later cells along."""
    width, numeric = max(columns, usual_width(sample)), numeric_columns(sample)
    spaces = Counter(at for row in sample for at, cell in enumerate(row) if cell.startswith(" "))
    padded = {0, *(at for at, count in spaces.items() if 2 * count > len(sample))}

    def checked(cells: Cells) -> Cells:
        values, raw = cells.values, cells.raw
        advice = "put quotes around text with a separator"
        if any(value.strip() for value in values[columns:]):
            return replace(cells, error=f"has {len(values)} cells for {counted(columns, 'column')}; {advice}")
        spaced = (at for at, value in enumerate(values) if re.match(r" \S", value) and at not in padded)
        # Neither a quoted cell nor one of a sheet, which has no raw line, was cut off another.
        cut = next((at for at in spaced if values[at] in raw and f'"{values[at]}' not in raw), 0)
        if cut or len(values) > width:
            moved = [
                v for at, v in enumerate(values[cut:], cut) if at in numeric and not is_number_or_date(v)
            ]
            if bool(cut) + (len(values) > width) + any(re.search(r"[^\W\d]{3}", v) for v in moved) > 1:
                return replace(cells, error=f"has text that runs on into the next column; {advice}")
        return cells

    return checked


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
        if cells.error:
            yield Row(number, place, {}, error=f"{place} {cells.error}", raw=cells.raw.rstrip("\r\n"))
            continue
        pairs = zip(columns, cells.values, strict=False)
        values = {column: value for column, value in pairs if column not in unnamed or value.strip()}
        yield Row(
            number, place, values, f"{place} has only {count} of {needed} cells" if count < needed else None
        )
    log.blank_rows += len(blanks)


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
