"""JSON Lines, and JSON documents that hold a list of records."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.columns import names_text
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, Table

_SPACE = re.compile(r"\s*")


def _finite(number: str) -> float | None:
    """NaN and infinity count as missing, because valid JSON cannot pass them on."""
    return float(number) if math.isfinite(float(number)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)


def looks_like_json(head: Sequence[str]) -> bool:
    return re.match(r'\s*(\{\s*"|\[\s*(\{|"|\]\s*$))', "".join(line[:100] for line in head[:20])) is not None


def read_json(name: str, lines: Iterator[str], options: ReadOptions, log: Log) -> Table:
    """JSON Lines is streamed and a document is loaded whole. The content tells which, not the ending."""
    head = list(islice(lines, SAMPLE_ROWS))
    filled = [line for line in head if line.strip()]
    if len(filled) > 1 and _is_json_lines(filled):
        rows = line_rows(chain(head, lines), log)
    else:
        values = _values("".join(chain(head, lines)), name)
        records = _records(values[0], name, options, log) if len(values) == 1 else values
        rows = (_row(number, f"record {number}", record) for number, record in enumerate(records, 1))
    first = list(islice(rows, SAMPLE_ROWS))
    rows = chain(first, rows)
    if not any(_has_text(row.cells, options) for row in first):
        rows = (replace(row, cells=dict(_flattened(row.cells))) for row in rows)
    return Table(name, (), rows, log)


def _is_json_lines(lines: Sequence[str]) -> bool:
    if lines[0].strip() in ("[", "{") or lines[0].lstrip().startswith(("[{", '["')):
        return False
    rows = list(line_rows(lines, Log()))
    return rows[0].error is None or 2 * sum(row.error is None for row in rows) >= len(rows)


def line_rows(lines: Iterable[str], log: Log) -> Iterator[Row]:
    number = 0
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            log.blank_rows += 1
            continue
        number += 1
        place = f"line {line_number}"
        try:
            yield _row(number, place, _DECODER.decode(line.lstrip("\ufeff").rstrip().removesuffix(",")))
        except (ValueError, RecursionError) as error:
            reason = (
                error.msg.removesuffix(" at").removesuffix(" starting")
                if isinstance(error, json.JSONDecodeError)
                else "too large or too deep"
            )
            yield Row(
                number, place, {}, error=f"{place} is not valid JSON ({reason})", raw=line.rstrip("\r\n")
            )


def _row(number: int, place: str, record: object) -> Row:
    if isinstance(record, dict):
        return Row(number, place, record)
    if record is None or isinstance(record, str):
        return Row(number, place, {"text": record})
    raw = json.dumps(record, ensure_ascii=False)
    return Row(number, place, {}, error=f"{place} is neither a JSON object nor a string", raw=raw)


def _values(text: str, name: str) -> list[Any]:
    """The JSON values in `text`: one, or several in a row as `jq` prints them."""
    values = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = _DECODER.raw_decode(text, space.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON: {error}. Mend it there, or give --input-format if it is not JSON."
        ) from None
    return values


def _records(document: Any, name: str, options: ReadOptions, log: Log) -> Iterable[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or _has_text(document, options):
        return [document]
    if (columns := _columns(document, options)) is not None:
        return (dict(zip(columns, values, strict=True)) for values in zip_longest(*columns.values()))
    lists = {
        path: value
        for path, value in _flattened(document)
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    with_text = {path: value for path, value in lists.items() if _has_text(value[0], options)}
    lists = {options.sheet: lists[options.sheet]} if options.sheet in lists else with_text or lists
    if len(lists) > 1:
        raise InputError(f"{name} holds several lists: {', '.join(lists)}. Choose one with --sheet.")
    for path, records in lists.items():
        log.notices.append(f"reading the list {path!r}.")
        return list(records)
    if len(document) > 1 and all(isinstance(v, dict) and _has_text(v, options) for v in document.values()):
        return ({"id": key, **record} for key, record in document.items())
    return [document]


def _columns(document: dict[str, Any], options: ReadOptions) -> dict[str, list[Any]] | None:
    """The columns of a document that is laid out by column, as data frames save themselves."""
    if isinstance(document.get("columns"), list) and isinstance(data := document.get("data"), list):
        if all(isinstance(row, list) and len(row) == len(document["columns"]) for row in data):
            return {str(key): [row[index] for row in data] for index, key in enumerate(document["columns"])}
        return None
    if all(isinstance(value, dict) for value in document.values()) and _is_frame(document, options):
        index = dict.fromkeys(chain(*document.values()))
        return {key: [value.get(position) for position in index] for key, value in document.items()}
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and not any(isinstance(item, dict) for item in value)
    }
    whole = len(lists) == len(document) or any(names_text(key, options.text_column) for key in lists)
    return lists if whole else None


def _is_frame(document: dict[str, dict[str, Any]], options: ReadOptions) -> bool:
    """Whether these objects are columns: their keys are row numbers, or else the same labels in each."""
    columns = document.values()
    if all(key.isdigit() for column in columns for key in column):
        return True
    return (
        len({tuple(column) for column in columns}) == 1
        and any(names_text(name, options.text_column) for name in document)
        and not any(_has_text(column, options) for column in columns)
        and not any(isinstance(cell, dict | list) for column in columns for cell in column.values())
    )


def _has_text(record: Mapping[str, Any], options: ReadOptions) -> bool:
    return any(isinstance(v, str) and names_text(key, options.text_column) for key, v in record.items())


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested objects as columns with dotted names."""
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
