"""Records as table rows and back: a row for each mention, and one for a review without any."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.rows import cell_text
from aspectra.results.records import SCHEMA, Record, check_schema
from aspectra.types import SENTIMENTS, Document, Explanation, Kind, Mention, Part, Sentiment, Span, Status

_SPANS = ("aspect", "opinion", "quote")
_BEFORE_FIELDS: dict[str, type] = {"source": str, "row": int, "id": str}
_AFTER_FIELDS: dict[str, type] = {
    "text": str,
    "aspect": str,
    "opinion": str,
    "category": str,
    "sentiment": str,
    "kind": str,
    "quote": str,
    "text_column": str,
    "confidence": float,
    **{f"score_{sentiment}": float for sentiment in SENTIMENTS},
    **{f"{span}_{edge}": int for span in _SPANS for edge in ("start", "end")},
    "explanation": str,
    "parts": str,
    "language": str,
    "status": str,
    "error": str,
    "warnings": str,
    "model": str,
    "schema": int,
}
_SINCE_2 = {"kind", "quote", "quote_start", "quote_end", "text_column", "parts", "language"}
_OURS = {2: {*_BEFORE_FIELDS, *_AFTER_FIELDS}, 1: {*_BEFORE_FIELDS, *_AFTER_FIELDS} - _SINCE_2}
"""By schema: in schema 1, a column `language` is the user's."""
# `input_text` is renamed as well as `text`, so that no two columns clash and the renaming can be undone.
_CLASH = {schema: re.compile(f"(?i)(input_)*({'|'.join(names)}|)") for schema, names in _OURS.items()}

REQUIRED = ("source", "row", "text", "sentiment", "status", "schema")


def layout(records: Iterable[Record]) -> dict[str, type]:
    """The columns that `records` need, in order, each with the type of its values."""
    ids: set[type] = set()
    fields: dict[str, set[type]] = {}
    unused = {"explanation", "parts", "text_column"}
    for record in records:
        ids.add(_kind(record.document.id))
        for name, value in record.fields.items():
            fields.setdefault(name, set()).add(_kind(value))
        if any(mention.explanation for mention in record.document.mentions):
            unused.discard("explanation")
        if record.parts:
            unused -= {"parts", "text_column"}
    return {
        **_BEFORE_FIELDS,
        "id": _common(ids),
        **{_field_column(name): _common(kinds) for name, kinds in fields.items()},
        **{name: kind for name, kind in _AFTER_FIELDS.items() if name not in unused},
    }


def flatten(records: Iterable[Record], columns: Mapping[str, type]) -> Iterator[list[Any]]:
    """The rows of `records`. Each cell is None or of its column's type."""
    for record in records:
        document = record.document
        shared = {
            **{_field_column(name): value for name, value in record.fields.items()},
            "source": record.source,
            "row": record.row,
            "id": document.id,
            "text": document.text,
            "parts": [part.to_dict() for part in record.parts] or None,
            "language": document.language,
            "status": str(document.status),
            "error": document.error,
            "warnings": "\n".join(document.warnings) or None,
            "model": record.model,
            "schema": SCHEMA,
        }
        for own in [_mention_cells(mention, record) for mention in document.mentions] or [{}]:
            cells = shared | own
            yield [_typed(cells.get(name), kind) for name, kind in columns.items()]


def unflatten(rows: Sequence[Mapping[str, Any]]) -> Record:
    """The record that was written as `rows`."""
    first = rows[0]
    if blank := next((name for name in ("row", "status", "schema") if not cell_text(first[name])), None):
        raise InputError(f"its column {blank!r} is empty. To add a mention, copy a whole row of its review")
    schema = max(1, _whole(first["schema"]))
    check_schema(schema)
    fields = {
        name.removeprefix("input_") if _CLASH[schema].fullmatch(name) else name: value
        for name, value in first.items()
        if name not in _OURS[schema]
    }
    rows = [{name: row[name] for name in _OURS[schema] if name in row} for row in rows]
    first = rows[0]
    text = cell_text(first["text"])
    warnings = cell_text(first.get("warnings"))
    document = Document(
        text,
        tuple(_mention(row, text) for row in rows if row["sentiment"]),
        None if first.get("id") == "" else first.get("id"),
        Status(first["status"]),
        tuple(warnings.split("\n")) if warnings else (),
        first.get("error") or None,
        first.get("language") or None,
    )
    parts = tuple(map(Part.from_dict, json.loads(first.get("parts") or "[]")))
    model = cell_text(first.get("model"))
    return Record(document, first["source"], _whole(first["row"]), model, fields, parts).checked()


def _typed(value: object, kind: type) -> Any:
    if value is None:
        return None
    return cell_text(value) if kind is str else kind(value)


def _whole(cell: object) -> int:
    """A data frame saves whole numbers as 2.0."""
    return int(cell_text(cell).removesuffix(".0"))


def _field_column(name: str) -> str:
    return f"input_{name}" if _CLASH[SCHEMA].fullmatch(name) else name


def _kind(value: object) -> type:
    return str if isinstance(value, int) and abs(value) >= 2**63 else type(value)


def _common(kinds: set[type]) -> type:
    kinds = kinds - {type(None)}
    return next(iter(kinds)) if kinds in ({int}, {float}, {bool}) else str


def _mention_cells(mention: Mention, record: Record) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "category": mention.category,
        "sentiment": str(mention.sentiment),
        "kind": str(mention.kind),
        "text_column": record.column_of(mention),
        "confidence": mention.confidence,
        "explanation": mention.explanation and mention.explanation.to_dict(),
        **{f"score_{sentiment}": score for sentiment, score in mention.scores.items()},
    }
    for name, span in zip(_SPANS, (mention.aspect, mention.opinion, mention.quote), strict=True):
        if span is not None:
            cells |= {name: span.text, f"{name}_start": span.start, f"{name}_end": span.end}
    return cells


def _mention(row: Mapping[str, Any], text: str) -> Mention:
    def number(name: str) -> float | None:
        value = cell_text(row.get(name))
        return float(value.replace(",", ".")) if value else None  # A spreadsheet may have saved 0,93.

    def span(name: str) -> Span | None:
        """Words that were corrected by hand are looked up in the text, nearest to their old place."""
        start, end = number(f"{name}_start"), number(f"{name}_end")
        found = None if start is None or end is None else Span.of(text, int(start), int(end))
        if found and found.text == row.get(name, found.text):
            return found
        if not (words := cell_text(row.get(name)).strip()):
            return None
        for edge in (r"(?!\w)", ""):
            pattern = (r"(?<!\w)" if edge else "") + re.escape(words) + edge
            if places := [place.span() for place in re.finditer(pattern, text, re.IGNORECASE)]:
                return Span.of(text, *min(places, key=lambda place: abs(place[0] - (start or 0))))
        if name == "quote":
            return None
        raise InputError(
            f"its {name} {words!r} is not in its text. Use the review's own words, or leave the cell empty. "
            "To rename a theme, edit the report's themes file"
        )

    aspect, opinion, quote = map(span, _SPANS)
    if quote and any(s and not quote.start <= s.start <= s.end <= quote.end for s in (aspect, opinion)):
        quote = None  # It was the quote of the words before they were corrected.
    scores = {str(name): score for name in SENTIMENTS if (score := number(f"score_{name}")) is not None}
    confidence = number("confidence")
    return Mention(
        aspect,
        opinion,
        row.get("category") or None,
        Sentiment(row["sentiment"].strip().lower()),
        1.0 if confidence is None else confidence,
        scores,
        Explanation.from_dict(json.loads(row["explanation"])) if row.get("explanation") else None,
        Kind((row.get("kind") or Kind.OPINION).strip().lower()),
        quote,
    )
