"""One input row with its result, and the JSON line that holds it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from aspectra.errors import InputError
from aspectra.inputs.reviews import INPUT_WARNING, Review
from aspectra.types import Document, Mention, Part, Span, Status

SCHEMA = 2

# JSON escapes the other control characters itself. These would act on a terminal or split the line.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Record:
    """The result for data row `row`, counted from 1, of the file `source`.

    `fields` has the row's other columns. They are strings, except that JSON and Parquet keep their JSON
    types: `cell_text` makes a string of any. Records of one run need not all have the same fields.
    `parts` is empty when the text is simply that of the file's one text column.
    """

    document: Document
    source: str
    row: int
    model: str
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    parts: tuple[Part, ...] = ()

    @classmethod
    def of(cls, review: Review, document: Document, model: str) -> Self:
        """An input row with the analyzer's result for it."""
        warnings = (f"{INPUT_WARNING} {review.warning}",) if review.warning else ()
        if review.error:
            document = Document(review.text, status=Status.ERROR, error=review.error)
        document = replace(document, id=review.id, warnings=warnings + document.warnings)
        return cls(document, review.source, review.row, model, review.fields, review.parts)

    def column_of(self, mention: Mention) -> str | None:
        """The column in which `mention` was written, if the text has parts."""
        span = mention.aspect or mention.opinion or mention.quote
        return next(
            (part.column for part in self.parts if span and part.start <= span.start < part.end), None
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "model": self.model,
            "source": self.source,
            "row": self.row,
            "id": self.document.id,
            "fields": dict(self.fields),
            **self.document.to_dict(),
            "parts": [part.to_dict() for part in self.parts],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        check_schema(int(data["schema"]))
        parts = tuple(map(Part.from_dict, data.get("parts", ())))
        document, fields = Document.from_dict(data), dict(data["fields"])
        return cls(document, data["source"], data["row"], data["model"], fields, parts).checked()

    def checked(self) -> Self:
        """This record, unless a hand or another program has put in a value that no run writes."""
        document = self.document
        _require(str, text=document.text, source=self.source, model=self.model)
        _require(int, row=self.row)
        _require(str | int | None, id=document.id)
        _require(str | None, language=document.language, error=document.error)
        for warning in document.warnings:
            _require(str, warning=warning)
        for part in self.parts:
            _require(int, start=part.start, end=part.end)
            _require(str, column=part.column)
        for mention in document.mentions:
            _require(float | int, confidence=mention.confidence, **mention.scores)
            _require(str | None, category=mention.category)
            for span in filter(None, (mention.aspect, mention.opinion, mention.quote)):
                _require(int, start=span.start, end=span.end)
                if span != Span.of(document.text, span.start, span.end):
                    raise InputError(f"{span.text!r:.60} is not at its offsets in the text")
        return self

    def to_line(self) -> bytes:
        """The line of JSON Lines output, in UTF-8 and with its line end."""
        line = json.dumps(self.to_dict(), ensure_ascii=False)
        return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"


def _require(kind: Any, /, **values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, kind):
            raise InputError(f"its {name} cannot be {json.dumps(value):.60}")


def check_schema(schema: int) -> None:
    if schema > SCHEMA:
        raise InputError(f"its schema is {schema}, and this version reads up to {SCHEMA}; upgrade Aspectra")
