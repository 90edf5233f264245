"""Label Studio's exports: JSON with relations, and JSON-MIN and CSV, which hold only labelled regions."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from aspectra.inputs.rows import Row, cell_text
from aspectra.labels.drafts import Draft, Entry, Term
from aspectra.labels.label_table import as_list, column_for, missing_column
from aspectra.labels.records import NEVER_LABELLED, UNREADABLE, Record, is_sentiment

OTHER_ANNOTATIONS = "merged: of several annotations, the ground truth or else the last was taken"

_ROLE_TAGS = {
    **dict.fromkeys(("aspect", "aspect term", "target", "term"), "aspect"),
    **dict.fromkeys(("opinion", "opinion term"), "opinion"),
}
_COMPOUND_TAG = re.compile(r"(.*[^\s_:#/-])[\s_:#/-]+(positive|neutral|negative|pos|neu|neg)", re.IGNORECASE)


@dataclass(slots=True)
class _Tags:
    """What the labels and choices on a region or a relation say. Any other tag is a category."""

    term: Term = field(default_factory=Term)
    role: str | None = None
    sentiments: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)

    def add(self, tags: Iterable[str]) -> "_Tags":
        for tag in tags:
            compound = None if is_sentiment(tag) else _COMPOUND_TAG.fullmatch(tag)
            for part in compound.groups() if compound else [tag]:
                if role := _ROLE_TAGS.get(part.lower().replace("_", " ")):
                    self.role = role
                else:
                    (self.sentiments if is_sentiment(part) else self.categories).append(part)
        return self


def is_export(rows: Iterable[Row]) -> bool:
    return any(_annotations(row.cells) is not None or any(_flat_regions(row.cells)) for row in rows)


def read_entries(name: str, rows: list[Row], chosen: Mapping[str, str]) -> list[Entry]:
    fields = [_task_fields(row.cells) for row in rows]
    column = _text_column(name, dict.fromkeys(key for cells in fields for key in cells), chosen)
    entries = []
    for row, cells in zip(rows, fields, strict=True):
        record = Record(cell_text(cells.get(column)), row.place, cell_text(row.cells.get("id")) or None)
        try:
            entries.append(Entry(record, list(_drafts(row.place, _results(record, row)))))
        except (TypeError, LookupError, AttributeError):
            entries.append(Entry(record.note(UNREADABLE, "It is not a task as Label Studio exports them.")))
    return entries


def _task_fields(cells: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(cells.get("data"), dict):
        return dict(cells["data"])
    return {
        key.removeprefix("data."): cell for key, cell in cells.items() if key.startswith("data.")
    } or cells


def _text_column(name: str, columns: Collection[str], chosen: Mapping[str, str]) -> str:
    column = column_for("text", columns, chosen, name)
    if column is None and len(columns) != 1:
        raise missing_column("text", columns, name)
    return column or next(iter(columns))


def _annotations(cells: Mapping[str, Any]) -> list[Any] | None:
    found = cells.get("annotations", cells.get("completions"))
    is_task = any(key == "data" or key.startswith("data.") for key in cells)
    return found if is_task and isinstance(found, list) else None


def _flat_regions(cells: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for cell in cells.values():
        for item in as_list(cell) or ():
            if isinstance(item, dict) and "start" in item and ("labels" in item or "choices" in item):
                yield item


def _results(record: Record, row: Row) -> list[Any]:
    if row.error:
        raise TypeError(row.error)
    annotations = _annotations(row.cells)
    if annotations is None:
        return [{"value": region} for region in _flat_regions(row.cells)]
    submitted = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not submitted:
        record.note(NEVER_LABELLED, "The task was skipped, or has no annotation.")
        return []
    if len(submitted) > 1:
        record.note(OTHER_ANNOTATIONS)
    return list(
        max(reversed(submitted), key=lambda annotation: bool(annotation.get("ground_truth")))["result"]
    )


def _drafts(place: str, results: list[Any]) -> Iterator[Draft]:
    """A relation joins an aspect and an opinion. A region that is in none is a mention by itself."""
    regions: dict[object, _Tags] = {}
    for result in results:
        value = result.get("value") or {}
        if "start" in value:
            term = Term(*(cell_text(value.get(key)) for key in ("text", "start", "end")))
            region = regions.setdefault(result.get("id") or (term.start, term.end), _Tags(term))
            paths = ("#".join(path) for path in value.get("taxonomy", ()))
            region.add([*value.get("labels", ()), *value.get("choices", ()), *paths])
    alone = dict(regions)
    for result in results:
        if result.get("type") == "relation":
            aspect, opinion = regions[result["from_id"]], regions[result["to_id"]]
            if aspect.role == "opinion" or opinion.role == "aspect":
                aspect, opinion = opinion, aspect
            alone.pop(result["from_id"], None)
            alone.pop(result["to_id"], None)
            relation = _Tags().add(result.get("labels") or ())
            relation.categories.clear()  # A relation's other labels name the link, such as "describes".
            yield from _mentions(place, aspect.term, opinion.term, [relation, opinion, aspect])
    for region in alone.values():
        terms = (Term(), region.term) if region.role == "opinion" else (region.term, Term())
        yield from _mentions(place, *terms, [region])


def _mentions(place: str, aspect: Term, opinion: Term, tags: list[_Tags]) -> Iterator[Draft]:
    sentiments = next((tag.sentiments for tag in tags if tag.sentiments), [""])
    categories = next((tag.categories for tag in tags if tag.categories), [""])
    for category in dict.fromkeys(categories):
        yield from (
            Draft(place, aspect, opinion, category, sentiment) for sentiment in dict.fromkeys(sentiments)
        )
