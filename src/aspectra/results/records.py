"""One input row with its result, and the JSON line that holds it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from aspectra.errors import InputError
from aspectra.inputs.reviews import INPUT_WARNING, Review
from aspectra.types import Document, Status

SCHEMA = 1

# JSON escapes the other control characters itself. These would act on a terminal or split the line.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Record:
    """The result for data row `row`, counted from 1, of the file `source`.

    `fields` has the row's other columns. They are strings, except that JSON and Parquet keep their JSON
    types: `cell_text` makes a string of any. Records of one run need not all have the same fields.
    """

    document: Document
    source: str
    row: int
    model: str
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, review: Review, document: Document, model: str) -> Self:
        """An input row with the analyzer's result for it."""
        warnings = (f"{INPUT_WARNING} {review.warning}",) if review.warning else ()
        if review.error:
            document = Document(review.text, status=Status.ERROR, error=review.error)
        document = replace(document, id=review.id, warnings=warnings + document.warnings)
        return cls(document, review.source, review.row, model, review.fields)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "model": self.model,
            "source": self.source,
            "row": self.row,
            "id": self.document.id,
            "fields": dict(self.fields),
            **self.document.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        check_schema(int(data["schema"]))
        return cls(Document.from_dict(data), data["source"], data["row"], data["model"], dict(data["fields"]))

    def to_line(self) -> bytes:
        """The line of JSON Lines output, in UTF-8 and with its line end."""
        line = json.dumps(self.to_dict(), ensure_ascii=False)
        return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"


def check_schema(schema: int) -> None:
    if schema > SCHEMA:
        raise InputError(f"its schema is {schema}, and this version reads up to {SCHEMA}; upgrade Aspectra")
