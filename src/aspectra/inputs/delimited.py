"""CSV and TSV: finding the separator, and splitting lines into cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from aspectra.errors import InputError
from aspectra.inputs.grid import Cells, grid_table
from aspectra.inputs.header import find_header, is_number_or_date, numeric_columns, usual_width
from aspectra.inputs.names import is_text_name
from aspectra.inputs.rows import MAX_LINE, SAMPLE_ROWS, Log, ReadOptions, Table

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\udfff"  # Decoded text never holds a lone surrogate.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_AMOUNT = re.compile(r"[$£€¥₹]\d{1,3}(?:,\d{3})+\b")
_INCHES = re.compile(r' \d\d?([.,]\d)?"\s*$')


def read_delimited(name: str, lines: Iterator[str], options: ReadOptions, log: Log) -> Table:
    head = list(islice(lines, SAMPLE_ROWS + (options.header_row or 0)))
    first_line = 1
    if head and (declared := _SEP_LINE.fullmatch(head[0])):
        options = replace(options, separator=options.separator or declared[1])
        if options.header_row:
            options = replace(options, header_row=max(1, options.header_row - 1))
        head, first_line = head[1:], 2
    separator = _separator(head, options)
    rows = _sample(head, separator)
    header = find_header(rows, options)
    names = [] if header is None else rows[header]
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1:])
    grid = _split(name, chain(head, lines), first_line, separator, spaced, numeric_columns(rows[1:]))
    return grid_table(name, grid, "line", options, log)


def looks_delimited(head: Sequence[str], options: ReadOptions) -> bool:
    """Whether lines that could be plain text start with the header of a table of several columns."""
    if head and _SEP_LINE.fullmatch(head[0]):
        return True
    for separator in _SEPARATORS:
        rows = _sample(head, separator)
        header = find_header(rows, options)
        if header is None or len(rows[header]) < 2 or len(rows[header]) != usual_width(rows):
            continue
        named = _names_text(rows[header], options) and not rows[header][1].startswith(" ")
        if named or (_agreement(rows) > 0.9 and _has_numbers(rows)):
            return True
    return False


def _separator(head: Sequence[str], options: ReadOptions) -> str:
    """Try each on the first lines. `csv.Sniffer` fails on titles and on a single column."""
    if given := options.separator:
        separator = {"tab": "\t", "\\t": "\t", "none": _NO_SEPARATOR}.get(given.lower(), given)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"--separator takes one character, 'tab' or 'none', not {given!r}.")
        return separator
    fits = {_NO_SEPARATOR: 0.0} | {each: _fit(_sample(head, each), options) for each in _SEPARATORS}
    return max(fits, key=fits.__getitem__)


def _fit(rows: Sequence[Sequence[str]], options: ReadOptions) -> float:
    """How well a separator made a table of `rows`; 0 when it is only punctuation in a single column."""
    header = find_header(rows, options)
    agreement = _agreement(rows)
    names = [] if header is None else rows[header]
    if len(names) > 1 and _names_text(names, options):
        return 2 + agreement
    if usual_width(rows) < 2 or (agreement < 0.5 and len(names) < usual_width(rows)):
        return 0
    spaced = [cell.startswith(" ") for row in rows for cell in row[1:]]
    lone_name = len(rows[0]) == 1 and _names_text(rows[0], options)  # The only header, or else a title.
    like_prose = 2 * sum(spaced) > len(spaced) or (
        lone_name and not (names and all(map(str.isidentifier, names)))
    )
    if like_prose and not (_has_numbers(rows) and agreement > 0.7):
        return 0
    return agreement + (len(names) == usual_width(rows))


def _sample(head: Sequence[str], separator: str) -> list[list[str]]:
    csv.field_size_limit(SAMPLE_ROWS * MAX_LINE // 2)
    return list(csv.reader(head, delimiter=separator))


def _agreement(rows: Sequence[Sequence[str]]) -> float:
    widths = [len(row) for row in rows if any(cell.strip() for cell in row)]
    return widths.count(usual_width(rows)) / len(widths) if widths else 0


def _names_text(names: Sequence[str], options: ReadOptions) -> bool:
    return any(is_text_name(name.strip(' "'), options.text_column) for name in names)


def _has_numbers(rows: Sequence[Sequence[str]]) -> bool:
    return 2 * sum(any(map(is_number_or_date, row)) for row in rows) >= len(rows) - 1 > 0


def _split(
    name: str, lines: Iterable[str], number: int, separator: str, spaced: bool, numeric: set[int]
) -> Iterator[Cells]:
    """Records, from line `number` on. A wrong quote fails its row, or the file if it may hide other rows."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=spaced, strict=True)
    breaks_are_usual = False
    while True:
        taken.clear()
        try:
            values = next(reader)
        except StopIteration:
            return
        except csv.Error:
            values = None
        if len(taken) > 1:
            if values is None or _hides_rows(taken, len(values), separator, numeric, breaks_are_usual):
                raise InputError(
                    f"Line {number} of {name} opens a quote that runs on to line {number + len(taken) - 1}, "
                    'over what may be other rows. Close it, or write a quote inside a cell as "". If the '
                    "cell is right as it is, save the file as XLSX."
                )
            breaks_are_usual = True
        error = "has an unclosed or stray quote; close it, or double it" if values is None else None
        yield Cells(number, values or (), "".join(taken), error)
        number += len(taken)


def _hides_rows(lines: Sequence[str], width: int, separator: str, numeric: set[int], usual: bool) -> bool:
    """Two stray quotes make one valid cell of all between them. Its first and last lines are then rows."""

    def numbers(cells: Sequence[str]) -> list[str]:
        return [cell for at in numeric if at < len(cells) and (cell := cells[at].strip('"'))]

    def is_row(cells: Sequence[str]) -> bool:
        return len(cells) >= width and all(map(is_number_or_date, numbers(cells)))

    between = re.compile(re.escape(separator) + r"(?! |\d{3} )")
    rows = [between.split(_AMOUNT.sub("$", line).rstrip("\r\n")) for line in lines]
    if not (is_row(rows[0]) and is_row(rows[-1])):
        return False
    # "Hello," passes for a row whose other cell is blank, so some line must have more. Where other cells
    # have held line breaks, a first line that ends in a decimal such as "9,2" is not enough either.
    if numeric:
        swallowed = any(is_row(cells) and numbers(cells) for cells in rows[1 if usual else 0 : -1])
    else:
        swallowed = all(map(is_row, rows)) and any(any(cells[1:]) for cells in rows[1:-1])
    if width > 1 and swallowed:
        return True
    return not usual and any(_INCHES.search(cell) for cell in lines[-1].split(separator))
