"""Reading our own output back, from any of its formats."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.decoding import decode_lines
from aspectra.inputs.delimited import read_delimited
from aspectra.inputs.json_rows import line_rows, looks_like_json
from aspectra.inputs.opening import STDIN, open_bytes, source_name
from aspectra.inputs.parquet import read_parquet
from aspectra.inputs.rows import Log, ReadOptions, Row, cell_text
from aspectra.results.escaping import unescape_csv, unspell
from aspectra.results.flat import REQUIRED, unflatten
from aspectra.results.records import Record
from aspectra.results.xlsx import read_xlsx_rows


def read_results(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Stream the records that `aspectra analyze` wrote as JSON Lines, CSV, TSV, XLSX or Parquet.

    Escapes and `input_` prefixes are undone, so every span slices its text. The rows of one review need
    not be neighbours, as the file may have been sorted. A file that holds something else, or a damaged
    row, raises `InputError` when the stream reaches it.
    """
    name = source_name(path)
    with open_result_rows(path) as (flat, rows):
        if not flat:
            for row in _checked(rows, name, ("schema", "mentions")):
                with _explained(name, row):
                    record = Record.from_dict(row.cells)
                yield record
            return
        rows = _checked(rows, name, REQUIRED)
        if os.fspath(path) != STDIN and Path(path).is_file():
            with open_result_rows(path) as (_, again):
                sizes = Counter(_review(row.cells) for row in _checked(again, name, REQUIRED))
        else:  # A pipe can be read only once.
            kept = list(rows)
            sizes, rows = Counter(_review(row.cells) for row in kept), iter(kept)
        groups: dict[int, list[Mapping[str, Any]]] = {}
        for row in rows:
            review = _review(row.cells)
            groups.setdefault(review, []).append(row.cells)
            if len(groups[review]) == sizes[review]:
                with _explained(name, row):
                    record = unflatten(groups.pop(review))
                yield record


@contextmanager
def open_result_rows(path: str | os.PathLike[str]) -> Iterator[tuple[bool, Iterator[Row]]]:
    """Whether the file has a row per mention, and its rows with their escapes undone."""
    name, log = source_name(path), Log()
    with open_bytes(path) as opened:
        if opened.format == "xlsx":
            from aspectra.inputs.workbook import Workbook

            yield True, read_xlsx_rows(Workbook(name, opened.stream))
        elif opened.format == "parquet":
            yield True, (_undone(row, unspell) for row in read_parquet(name, opened.stream, log))
        else:
            lines = decode_lines(opened.stream, opened.start, name, None, log)
            head = list(islice(lines, 20))
            if looks_like_json(head) or any(line.startswith('{"schema"') for line in head):
                yield False, line_rows(chain(head, lines), log)
            else:
                table = read_delimited(name, chain(head, lines), ReadOptions(text_column="schema"), log)
                yield True, (_undone(row, unescape_csv) for row in table)


def _undone(row: Row, undo: Callable[[str], str]) -> Row:
    return replace(row, cells={undo(k): undo(v) if isinstance(v, str) else v for k, v in row.cells.items()})


def _checked(rows: Iterator[Row], name: str, required: tuple[str, ...]) -> Iterator[Row]:
    for row in rows:
        missing = [column for column in required if column not in row.cells]
        if row.error or (missing and row.number > 1):
            fault = row.error or f"{row.place} has no {missing[0]!r}"
            raise InputError(f"{name} is damaged: {fault}. Remove that row, or analyse the reviews again.")
        if missing:
            raise InputError(
                f"{name} does not hold Aspectra's results: it has no {missing[0]!r}. "
                f"To make results from reviews, run: aspectra analyze {name} -o results.jsonl"
            )
        yield row


def _review(cells: Mapping[str, Any]) -> int:
    return hash((cells["source"], cell_text(cells["row"]).removesuffix(".0"), cells["text"]))


@contextmanager
def _explained(name: str, row: Row) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"Cannot read {row.place} of {name} as a result: {reason}.") from None
