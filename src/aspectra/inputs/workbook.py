"""Reading Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from aspectra.errors import InputError
from aspectra.inputs.columns import detect_text_column, match_column
from aspectra.inputs.grid import Cells, grid_table
from aspectra.inputs.rows import Log, ReadOptions, Table


class Workbook:
    """The sheets of a workbook, with every cell as a string."""

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self.name = name
        with self._explained():
            self._book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def table(self, sheet: str, options: ReadOptions, log: Log) -> Table:
        return grid_table(self.name, self.cells(sheet), "row", options, log)

    def cells(self, sheet: str) -> Iterator[Cells]:
        with self._explained():
            loaded = self._book.get_sheet_by_name(sheet)
        if loaded.start is not None:
            for number, values in enumerate(loaded.iter_rows(), 1):
                yield Cells(number, [_shown(value) for value in values])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PasswordError:
            raise InputError(f"{self.name} has a password. Save a copy without one.") from None
        except CalamineError as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error}). "
                "If it is a ZIP archive, unpack it; otherwise save or export it again."
            ) from None


def read_workbook(name: str, stream: BinaryIO, options: ReadOptions, log: Log) -> Table:
    """The sheet that was asked for, or else the only visible one that holds reviews."""
    book = Workbook(name, stream)
    if options.sheet is not None:
        sheet = match_column(book.sheets, options.sheet)
        if sheet is None:
            raise InputError(f"{name} has no sheet {options.sheet!r}. Its sheets are: {book.sheets}.")
        return book.table(sheet, options, log)
    sheets = book.visible
    if len(sheets) > 1:
        sheets = [s for s in sheets if any(not cells.blank for cells in islice(book.cells(s), 10_000))]
    if len(sheets) > 1:
        with_text = [sheet for sheet in sheets if _has_text(book.table(sheet, options, Log()), options)]
        if len(with_text) != 1:
            raise InputError(f"{name} has several sheets: {with_text or sheets}. Choose one with --sheet.")
        sheets = with_text
        log.notices.append(f"reading the sheet {sheets[0]!r}. For another, give --sheet.")
    return book.table(sheets[0], options, log) if sheets else Table(name, (), iter(()), log)


def _has_text(table: Table, options: ReadOptions) -> bool:
    if options.text_column is not None:
        return match_column(table.columns, options.text_column) is not None
    if len(table.columns) == 1 and table.columns[0] == "column_1":
        return False  # A cover page or notes.
    try:
        detect_text_column(table)
    except InputError:
        return False
    return True


def _shown(value: object) -> str:
    """A cell as a CSV file of the sheet would spell it, but with dates in ISO form."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)
