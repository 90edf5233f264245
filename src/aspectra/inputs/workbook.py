"""Reading Excel and OpenDocument workbooks."""

import datetime
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from aspectra.errors import InputError
from aspectra.inputs.columns import find_column, find_text_columns, match_column
from aspectra.inputs.grid import Cells, grid_table
from aspectra.inputs.rows import Log, ReadOptions, Table
from aspectra.inputs.xlsx_cells import XlsxCells


class Workbook:
    """The sheets of a workbook, with every cell as a string."""

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self.name = name
        content = stream.read()
        with self._explained():
            self._xlsx = XlsxCells(name, content)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def table(self, sheet: str, options: ReadOptions, log: Log) -> Table:
        return grid_table(self.name, self.cells(sheet), "row", options, log)

    def cells(self, sheet: str) -> Iterator[Cells]:
        with self._explained():
            shown = self._xlsx.shown(sheet)
            loaded = self._book.get_sheet_by_name(sheet)
        if loaded.start is None:
            return
        left = loaded.start[1]
        merged = {(top, at - left): bottom for (top, at), (bottom, _) in loaded.merged_cell_ranges or ()}
        above: dict[int, tuple[int, str]] = {}
        for row, values in enumerate(loaded.iter_rows()):
            cells = [shown.get((row, left + at)) or _shown(value) for at, value in enumerate(values)]
            if merged and any(cells):  # A merged cell holds for each row that it spans.
                for at, cell in enumerate(cells):
                    if (row, at) in merged:
                        above[at] = merged[row, at], cell
                    elif at in above and row <= above[at][0]:
                        cells[at] = above[at][1]
            yield Cells(row + 1, cells)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PasswordError:
            raise InputError(f"{self.name} has a password. Save a copy without one.") from None
        except (
            CalamineError,
            zipfile.BadZipFile,
            zlib.error,
            ParseError,
            KeyError,
            NotImplementedError,
        ) as error:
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
        with_text = [sheet for sheet in sheets if _has_text(book, sheet, options)]
        if len(with_text) != 1:
            raise InputError(f"{name} has several sheets: {with_text or sheets}. Choose one with --sheet.")
        sheets = with_text
        log.notices.append(f"reading the sheet {sheets[0]!r}. For another, give --sheet.")
    return book.table(sheets[0], options, log) if sheets else Table(name, (), iter(()), log)


def _has_text(book: Workbook, sheet: str, options: ReadOptions) -> bool:
    try:
        table = book.table(sheet, options, Log())
        if options.text_column is not None:
            return bool(find_column(table.columns, options.text_column, sheet))
        return not find_text_columns(table)[0].startswith("column_")  # Such as a cover page or notes.
    except InputError:
        return False


def _shown(value: object) -> str:
    """A cell as a CSV file of the sheet would spell it, but with dates in ISO form."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)
