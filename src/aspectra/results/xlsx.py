"""Results as an Excel workbook, which goes on to further sheets where Excel's limits require it."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from aspectra.errors import InputError
from aspectra.inputs.rows import Row, cell_text
from aspectra.results.escaping import FOR_WORKBOOK, is_formula, spell, unspell

if TYPE_CHECKING:
    from aspectra.inputs.workbook import Workbook

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
"""In UTF-16 code units, so an emoji counts twice."""

_PIECE = 2_000  # Still fits a cell when every character has to be spelled out.
_LONG_SHEET = "long cells"
_POINTER = re.compile(r"\\u\{long cell (\d+)\}\Z")
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,7})\.(?!0000)[0-9]{0,5}[1-9]")
_WIDTHS = {"text": 70, "aspect": 20, "opinion": 20, "category": 16, "quote": 45}
_ALWAYS_TEXT = ("text", "aspect", "opinion", "quote")


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """Its rows wait on the disk that it goes to, and not in memory."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix=".aspectra-", dir=path.parent) as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime.now(UTC)})  # Also its time of change: see `saved_again`.
        yield book
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def saved_again(path: Path) -> bool:
    """Whether a spreadsheet program has saved the workbook since it was made, going by its own record."""
    try:
        with zipfile.ZipFile(path) as book:
            properties = ElementTree.fromstring(book.read("docProps/core.xml"))
    except zipfile.BadZipFile:
        return False
    except (KeyError, ElementTree.ParseError):  # Google Sheets keeps no properties.
        return True
    made = properties.findtext("{*}created")
    return made is None or made != properties.findtext("{*}modified")


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Write the workbook, and return a notice for each of Excel's limits that it met."""
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"Excel holds {MAX_COLUMNS:,} columns, not {len(columns):,}. Write .jsonl or .csv.")
    with new_workbook(path) as book:
        writer = _Writer(book, columns)
        for row in rows:
            writer.add(row)
    return writer.notices()


class _Writer:
    def __init__(self, book: Any, columns: Sequence[str]) -> None:
        self._book, self._columns = book, columns
        self._bold = book.add_format({"bold": True})
        self._literal = book.add_format({"quote_prefix": True})  # Stays text even when someone edits it.
        self._long_sheet: Any = None
        self._long_rows = self._long_cells = self._sheets = 0
        self._pointers: dict[str, str] = {}
        self._start_sheet()

    def add(self, row: Sequence[Any]) -> None:
        if self._row == MAX_ROWS:
            self._start_sheet()
        earlier, self._pointers = self._pointers, {}
        for column, value in enumerate(row):
            text = cell_text(value)
            numeric = isinstance(value, float) or _PLAIN_NUMBER.fullmatch(text)
            if numeric and self._columns[column] not in _ALWAYS_TEXT:
                self._sheet.write_number(self._row, column, float(text))
            elif text:
                shown = spell(text, FOR_WORKBOOK)
                if len(shown) > MAX_CELL // 2 and len(shown.encode("utf-16-le")) > 2 * MAX_CELL:
                    shown = self._pointers[text] = earlier.get(text) or self._move(text)
                self._sheet.write_string(
                    self._row, column, shown, self._literal if is_formula(shown) else None
                )
        self._sheet.autofilter(0, 0, self._row, len(self._columns) - 1)
        self._row += 1

    def notices(self) -> list[str]:
        notices = []
        if self._sheets > 1:
            notices.append(
                f"Excel holds {MAX_ROWS:,} rows a sheet, so the results fill {self._sheets} sheets."
            )
        if self._long_cells:
            notices.append(
                f"Excel holds {MAX_CELL:,} characters a cell. Longer values ({self._long_cells:,}) "
                f"go on in the sheet {_LONG_SHEET!r}."
            )
        return notices

    def _start_sheet(self) -> None:
        self._sheets += 1
        self._sheet = self._book.add_worksheet("results" if self._sheets == 1 else f"results {self._sheets}")
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(self._columns):
            self._sheet.set_column(column, column, _WIDTHS.get(name, min(30, max(10, len(name) + 4))))
            self._sheet.write_string(0, column, spell(name, FOR_WORKBOOK), self._bold)
        self._row = 1

    def _move(self, text: str) -> str:
        """Put all but the start of `text` on the sheet of long cells, and return what stays in its cell."""
        if self._long_sheet is None:
            self._long_sheet = self._book.add_worksheet(_LONG_SHEET)
            self._long_sheet.write_row(0, 0, ("long cell", "continues"), self._bold)
        self._long_cells += 1
        for start in range(_PIECE, len(text), _PIECE):
            self._long_rows += 1
            if self._long_rows == MAX_ROWS:
                raise InputError("The texts are too long for one Excel workbook. Write .jsonl or .csv.")
            piece = spell(text[start : start + _PIECE], FOR_WORKBOOK)
            self._long_sheet.write_number(self._long_rows, 0, self._long_cells)
            self._long_sheet.write_string(self._long_rows, 1, piece, self._literal)
        return f"{spell(text[:_PIECE], FOR_WORKBOOK)}\\u{{long cell {self._long_cells}}}"


def read_xlsx_rows(book: "Workbook") -> Iterator[Row]:
    """The rows of all sheets of results, with long cells whole again and nothing spelled out."""
    rests: dict[str, list[str]] = {}
    if _LONG_SHEET in book.sheets:
        for cells in book.cells(_LONG_SHEET):
            rests.setdefault(cells.values[0], []).append(unspell(cells.values[-1]))

    def restored(value: str) -> str:
        pointer = _POINTER.search(value)
        if pointer is None:
            return unspell(value)
        if pointer[1] not in rests:
            raise InputError(f"{book.name} has lost its sheet {_LONG_SHEET!r}. Analyse the reviews again.")
        return "".join(chain([unspell(value[: pointer.start()])], rests[pointer[1]]))

    for sheet in [s for s in book.sheets if re.fullmatch(r"results( \d+)?", s)] or book.sheets[:1]:
        grid = (cells for cells in book.cells(sheet) if not cells.blank)
        header = next(grid, None)
        while header and header.values[1:] and sum(map(bool, header.values)) == 1:  # A title.
            header = next(grid, None)
        names = [unspell(name) for name in header.values] if header else []
        for number, cells in enumerate(grid, 1):
            values = dict(zip(names, map(restored, cells.values), strict=True))
            yield Row(number, f"row {cells.line} of the sheet {sheet!r}", values)
