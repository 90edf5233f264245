"""Writing results in the format that a file's ending names."""

import csv
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path
from aspectra.errors import InputError
from aspectra.inputs.parquet import require_parquet
from aspectra.inputs.rows import cell_text
from aspectra.results.escaping import FOR_PARQUET, escape_csv, spell
from aspectra.results.flat import flatten, layout
from aspectra.results.records import Record
from aspectra.results.xlsx import write_xlsx

TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_LINES = (".jsonl", ".ndjson")
_PARQUET_BATCH = 4096


def output_ending(path: str | os.PathLike[str], endings: Sequence[str] = _LINES + TABLES) -> str:
    """The ending of `path`, once it is known to be one of `endings` that can be written."""
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise InputError(f"Cannot tell a format from the name {path}. End it in one of: {' '.join(endings)}")
    if ending == ".parquet":
        require_parquet()
    return ending


def write_results(path: str | os.PathLike[str], records: Callable[[], Iterable[Record]]) -> list[str]:
    """Write `path` whole or not at all, and return notices for the user.

    `records` gives a fresh stream at each call, because a table needs one pass to learn its columns.
    """
    ending = output_ending(path)
    with atomic_path(path) as temporary:
        if ending in _LINES:
            with temporary.open("wb") as lines:
                lines.writelines(record.to_line() for record in records())
            return []
        columns = layout(records())
        rows = flatten(records(), columns)
        if ending == ".xlsx":
            return write_xlsx(temporary, list(columns), rows)
        write_rows(temporary, ending, columns, rows)
        return []


def write_rows(path: Path, ending: str, columns: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    """As CSV, TSV or Parquet, in which all text stays text."""
    if ending == ".parquet":
        spelled = ([spell(v, FOR_PARQUET) if isinstance(v, str) else v for v in row] for row in rows)
        _write_parquet(path, {spell(name, FOR_PARQUET): kind for name, kind in columns.items()}, spelled)
        return
    # Without the byte-order mark, Excel takes UTF-8 for the system's code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if ending == ".tsv" else ",")
        writer.writerow(map(escape_csv, columns))
        writer.writerows([escape_csv(cell_text(value)) for value in row] for row in rows)


def _write_parquet(path: Path, columns: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    """Write `rows`, whose cells are None or of their column's type."""
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in columns.items()])
    remaining = iter(rows)
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(remaining, _PARQUET_BATCH)):
            writer.write_table(pyarrow.table(list(map(list, zip(*batch, strict=True))), schema=schema))
