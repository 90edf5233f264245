"""JSON Lines, and JSON documents that hold a list of records."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.columns import match_column
from aspectra.inputs.names import REPLY, meaning_of, names_text, spelled
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, Table, flattened

_SPACE = re.compile(r"\s*")
_QUESTION = ("field.title", "question.title", "question", "field.ref", "field.id", "question_id")
_PAYLOADS = ("data", "result", "results", "items", "records", "rows")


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
    return unnested(name, (), rows, options, log)


def unnested(name: str, columns: Sequence[str], rows: Iterator[Row], options: ReadOptions, log: Log) -> Table:
    """The table of `rows`, with nested objects as columns if the text is in them.

    A row that holds a list of reviews, as a product or a page of results does, becomes a row for each.
    """
    rows = (replace(row, cells=_without_status(row.cells, options)) for row in rows)
    rows = map(_with_answers_as_columns, rows)
    first = list(islice(rows, SAMPLE_ROWS))
    rows = chain(first, rows)
    asked = any(
        meaning_of(key) and isinstance(value, str) and key not in row.cells and "schema" not in row.cells
        for row in first[:20]
        for key, value in flattened(row.cells)
    )
    if not asked and any(_has_text(row.cells, options) for row in first):
        return Table(name, columns, rows, log)
    rows = (replace(row, cells=dict(flattened(row.cells))) for row in rows)
    inner = _chosen({path for row in first for path in _lists(row.cells, options, with_text=True)}, options)
    if len(inner) == 1 and not any(_has_text(dict(flattened(row.cells)), options) for row in first):
        log.notices.append(f"reading the lists {inner[0]!r}.")
        rows = (replace(row, number=number) for number, row in enumerate(_spread(rows, *inner), 1))
    return Table(name, (), rows, log)


def _without_status(record: Mapping[str, Any], options: ReadOptions) -> Mapping[str, Any]:
    """A service sends its list of reviews with a "message" such as "Success", which is no review."""
    payload = {key: value for key, value in record.items() if key.lower() in _PAYLOADS}
    if not _lists(payload, options, with_text=True):
        return record
    return {key: value for key, value in record.items() if "message" not in key.lower()}


def _with_answers_as_columns(row: Row) -> Row:
    """A form's response may list its answers, each with its question. They are one review, not several."""
    answers = row.cells.get("answers")
    if not (isinstance(answers, list) and answers and all(isinstance(answer, dict) for answer in answers)):
        return row
    cells = {key: value for key, value in row.cells.items() if key != "answers"}
    for answer in (dict(flattened(answer)) for answer in answers):
        question = next(filter(None, map(answer.get, _QUESTION)), None)
        if not isinstance(question, str) or question in cells:
            return row
        given = (key for key in answer if key != "type" and not key.startswith(("field", "question", "id")))
        cells[question] = next(map(answer.get, given), None)
    return replace(row, cells=cells)


def _spread(rows: Iterable[Row], path: str) -> Iterator[Row]:
    for row in rows:
        records = row.cells.get(path)
        if not isinstance(records, list):
            yield row
            continue
        for record in records:
            own = _row(row.number, row.place, record)
            cells = dict(flattened(own.cells))
            if cells and all(REPLY.search(spelled(key)) for key in cells):
                continue  # The company's answer, in the same list.
            outer = {
                f"parent.{k}" if k in cells or k == "id" else k: v for k, v in row.cells.items() if k != path
            }
            yield replace(own, cells=outer | cells)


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
            yield _row(number, place, _DECODER.decode(line.lstrip("\ufeff")))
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
    if not isinstance(document, dict):
        return [document]
    lists, with_text = (_lists(document, options, with_text=wanted) for wanted in (False, True))
    if options.sheet and (asked := match_column(lists, options.sheet)):
        return lists[asked]
    if _has_text(_without_status(document, options), options) and not any(map(names_text, with_text)):
        return [document]
    if (columns := _columns(document, options)) is not None:
        return (dict(zip(columns, values, strict=True)) for values in zip_longest(*columns.values()))
    paths = _chosen(with_text or lists, options)
    if len(paths) > 1:
        raise InputError(f"{name} holds several lists: {', '.join(paths)}. Choose one with --sheet.")
    if paths:
        log.notices.append(f"reading the list {paths[0]!r}.")
        return lists[paths[0]]
    if len(document) > 1 and all(isinstance(v, dict) and _has_text(v, options) for v in document.values()):
        return ({"id": key, **record} for key, record in document.items())
    return [document]


def _chosen(paths: Collection[str], options: ReadOptions) -> list[str]:
    """Of the paths of lists, the one that was asked for, or else those that are named as reviews are."""
    if options.sheet and (asked := match_column(paths, options.sheet)):
        return [asked]
    return [path for path in paths if names_text(path.split(".")[-1])] or list(paths)


def _lists(record: Mapping[str, Any], options: ReadOptions, *, with_text: bool) -> dict[str, list[Any]]:
    """The lists of objects in `record`, by their paths."""
    return {
        path: value
        for path, value in flattened(record)
        if isinstance(value, list)
        and any(
            isinstance(item, dict) and (not with_text or _has_text(dict(flattened(item)), options))
            for item in value[:50]
        )
    }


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
