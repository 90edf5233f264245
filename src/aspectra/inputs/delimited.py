"""CSV and TSV: finding the separator, and reading on past a broken line."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from aspectra.errors import InputError
from aspectra.inputs.columns import is_text_name
from aspectra.inputs.grid import Cells, find_header, grid_table, is_number_or_date, usual_width
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Table

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\udfff"  # Decoded text never holds a lone surrogate.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Dialect:
    separator: str
    spaced: bool = False
    width: int = 0

    def parse(self, lines: Iterable[str], *, quotes: bool = True) -> list[str] | None:
        """The first record of `lines`, or None when its quotes are wrong. It takes no line beyond that."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            return next(reader, [])
        except csv.Error:
            return None


def read_delimited(name: str, lines: Iterator[str], options: ReadOptions, log: Log) -> Table:
    head = list(islice(lines, SAMPLE_ROWS + (options.header_row or 0)))
    first_line = 1
    if head and (declared := _SEP_LINE.fullmatch(head[0])):
        options = replace(options, separator=options.separator or declared[1])
        if options.header_row:
            options = replace(options, header_row=max(1, options.header_row - 1))
        head, first_line = head[1:], 2
    dialect = _sniff(head, options)
    if options.separator is None and dialect.separator == _NO_SEPARATOR and _is_wrapped(head, options):
        log.notices.append("each row is wrapped in quotes, as a single cell. Reading the table inside them.")
        lines = _unwrapped(chain(head, lines))
        head = list(islice(lines, SAMPLE_ROWS))
        dialect = _sniff(head, options)
    return grid_table(name, _split(chain(head, lines), dialect, first_line), "line", options, log)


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


def _is_wrapped(head: Sequence[str], options: ReadOptions) -> bool:
    """A spreadsheet that opened a table with the wrong separator saves each row as one quoted cell."""
    return bool(head) and head[0].startswith('"') and looks_delimited(list(_unwrapped(head)), options)


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    for cells in _split(lines, _Dialect(_NO_SEPARATOR), 1):
        yield from io.StringIO(cells.raw if cells.error else "".join(cells.values) + "\n", newline="")


def _sniff(head: Sequence[str], options: ReadOptions) -> _Dialect:
    """Try each separator on the first lines. `csv.Sniffer` fails on titles and on a single column."""
    csv.field_size_limit(2**31 - 1)  # The analyzer has the limit, and it fails only the one row.
    separator = _given_separator(options.separator) if options.separator else None
    if separator is None:
        score, separator = max(
            ((_fit(head, candidate, options), candidate) for candidate in _SEPARATORS), key=lambda p: p[0]
        )
        separator = separator if score else _NO_SEPARATOR
    rows = _sample(head, separator)
    header = find_header(rows, options)
    if header is None:
        return _Dialect(separator, width=usual_width(rows))
    names = rows[header]
    return _Dialect(separator, len(names) > 1 and all(n.startswith(" ") for n in names[1:]), len(names))


def _given_separator(separator: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "none": _NO_SEPARATOR}.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator takes one character, 'tab' or 'none', not {separator!r}.")
    return separator


def _fit(head: Sequence[str], separator: str, options: ReadOptions) -> float:
    """How well `separator` makes a table of the lines; 0 when it is only punctuation in a single column."""
    rows = _sample(head, separator)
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
    return [
        cells.raw.rstrip("\r\n").split(separator) if cells.error else list(cells.values)
        for cells in _split(head, _Dialect(separator), 1)
    ]


def _agreement(rows: Sequence[Sequence[str]]) -> float:
    widths = [len(row) for row in rows if any(cell.strip() for cell in row)]
    return widths.count(usual_width(rows)) / len(widths) if widths else 0


def _names_text(names: Sequence[str], options: ReadOptions) -> bool:
    return any(is_text_name(name.strip(' "'), options.text_column) for name in names)


def _has_numbers(rows: Sequence[Sequence[str]]) -> bool:
    return 2 * sum(any(map(is_number_or_date, row)) for row in rows) >= len(rows) - 1 > 0


def _split(lines: Iterable[str], dialect: _Dialect, number: int) -> Iterator[Cells]:
    """Records, from line `number` on. After a wrong quote, reading starts again on the very next line."""
    source = iter(lines)
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := returned.popleft() if returned else next(source, None)) is not None:
            taken.append(line)
            yield line

    while True:
        taken.clear()
        values = dialect.parse(feed())
        if not taken:
            return
        if values is None or (len(taken) > 1 and dialect.width and "".join(values[dialect.width :]).strip()):
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            yield _mend(number, taken[0], dialect)
        elif _holds_rows(taken, values, dialect):
            warning = (
                f"has a quoted cell that runs to line {number + len(taken) - 1} over what look like rows"
            )
            yield Cells(number, values, "".join(taken), f"{warning}; check for a stray quote")
        else:
            yield Cells(number, values, "".join(taken))
        number += len(taken)


def _mend(number: int, line: str, dialect: _Dialect) -> Cells:
    """Read a line with wrong quotes by itself, in the first way that gives one cell for each column."""
    bare = line.rstrip("\r\n")
    edge = re.escape(dialect.separator)
    readings = (
        dialect.parse([bare.replace('\\"', '""')]),
        dialect.parse([re.sub(f'(?<=[^{edge}])"(?=[^{edge}])', '""', bare)]),
        dialect.parse([bare + '"']),
        dialect.parse([bare], quotes=False),
    )
    for values in readings:
        if values is not None and len(values) == dialect.width:
            return Cells(number, values, line, "has an unclosed or stray quote, and was read by itself")
    return Cells(number, (), line, error="has an unclosed or stray quote; close it, or double it")


def _holds_rows(lines: Sequence[str], values: Sequence[str], dialect: _Dialect) -> bool:
    """Two stray quotes make valid CSV of all between them. Each line then has a row's worth of cells."""
    if len(lines) < 2 or dialect.width < 2:
        return False
    if len(values) < dialect.width:
        return True
    unspaced = re.compile(re.escape(dialect.separator) + ("" if dialect.spaced else "(?! )"))
    return all(len(unspaced.findall(line)) >= dialect.width - 1 for line in lines if line.strip())
