"""What every reader produces: a table as a stream of numbered rows."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

SAMPLE_ROWS = 200
"""How many of the first rows decide a file's separator, header and text columns."""
MAX_LINE = 20_000_000
"""In characters."""

_WRAPPERS = ("label", "value", "$t", "#text", "rendered")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Settles what a file leaves ambiguous. Whatever is None is worked out from the file.

    `format` is one of `INPUT_FORMATS`. `header_row` counts from 1, and 0 means that there is no header.
    `text_column` names a column that the caller expects, which helps to find the header and the sheet.
    """

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    text_column: str | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """One data row. `number` counts data rows from 1; `place` says where to look, such as "line 19".

    Cells are strings, except from JSON and Parquet, which keep their JSON types: see `cell_text`. A row
    may lack some of the table's columns. One that could not be read has no cells, an `error`, and its
    content in `raw`. One that was read despite a fault has a `warning`.
    """

    number: int
    place: str
    cells: Mapping[str, Any] = field(hash=False)
    warning: str | None = None
    error: str | None = None
    raw: str = ""


@dataclass(slots=True)
class Log:
    """What a reader decided or passed over. It is complete once the last row has been read."""

    notices: list[str] = field(default_factory=list)
    blank_rows: int = 0


class Table:
    """An open table. Iterate over it once, for its rows.

    `head` holds the first rows, to look at beforehand. JSON has no header, so its `columns` are the keys
    found in `head`.
    """

    def __init__(self, name: str, columns: Iterable[str], rows: Iterator[Row], log: Log) -> None:
        self.name = name
        self.log = log
        self.head = tuple(islice(rows, SAMPLE_ROWS))
        self.columns = tuple(dict.fromkeys(chain(columns, *(row.cells for row in self.head))))
        self._rows = chain(self.head, rows)

    def __iter__(self) -> Iterator[Row]:
        return self._rows


def flattened(record: Mapping[str, Any], prefix: str = "", depth: int = 20) -> Iterator[tuple[str, Any]]:
    """Nested objects as columns with dotted names. `{"id": {"label": 7}}` is simply the column "id"."""
    for key, value in record.items():
        if isinstance(value, dict) and value and depth:
            yield from flattened(value, f"{prefix}{key}.", depth - 1)
        elif prefix and key == next((wrapper for wrapper in _WRAPPERS if wrapper in record), None):
            yield prefix[:-1], value
        else:
            yield prefix + key, value


def as_lines(value: object) -> object:
    """A list of strings as one string, since pros and cons often come as lists. Anything else as it is."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return value


def cell_text(value: object) -> str:
    """A cell as a string: "" for a missing value, and JSON for whatever is not a string already."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
