"""Regions that were marked in an annotation tool: the exports of Label Studio and doccano."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from aspectra.inputs.columns import match_column
from aspectra.inputs.rows import Row, cell_text
from aspectra.labels.drafts import Draft, Entry, Term, whole_number
from aspectra.labels.label_table import ROLES, Cells, as_list, column_for, missing_column
from aspectra.labels.records import NEVER_LABELLED, UNREADABLE, Record, Unusable, is_sentiment, named_kind

OTHER_ANNOTATIONS = "merged: of several annotations, the ground truth or else the last was taken"

_ROLE_TAGS = {
    **dict.fromkeys(("aspect", "aspect term", "target", "term"), "aspect"),
    **dict.fromkeys(("opinion", "opinion term"), "opinion"),
}
_COMPOUND_TAG = re.compile(r"(.*[^\s_:#/-])[\s_:#/-]+(positive|neutral|negative|pos|neu|neg)", re.IGNORECASE)


_NAMES = {role: ROLES[role] for role in ("sentiment", "category")} | {"kind": ("kind", "type")}


@dataclass(slots=True)
class _Tags:
    """What the labels and choices on a region or a relation say. Any other tag is a category."""

    term: Term = field(default_factory=Term)
    role: str | None = None
    kind: str = ""
    sentiments: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)

    def add(self, tags: Iterable[str], control: str = "") -> "_Tags":
        """`control` is the name of the set of choices. It tells the kind "opinion" from the role."""
        asked = _asked(control)
        for tag in tags:
            compound = None if is_sentiment(tag) else _COMPOUND_TAG.fullmatch(tag)
            for part in compound.groups() if compound else [tag]:
                role = _ROLE_TAGS.get(part.lower().replace("_", " "))
                if is_sentiment(part):
                    self.sentiments.append(part)
                elif role and not (named_kind(part) and (asked == "kind" or self.role not in (None, role))):
                    self.role = role
                elif named_kind(part) and asked != "category":
                    self.kind = part
                else:
                    self.categories.append(part)
        return self


def _asked(control: str) -> str | None:
    return next((r for r, names in _NAMES.items() if any(match_column([control], n) for n in names)), None)


def is_export(rows: Iterable[Row]) -> bool:
    return any(_annotations(row.cells) is not None or _marked(row.cells) for row in rows)


def read_entries(name: str, rows: list[Row], chosen: Mapping[str, str]) -> list[Entry]:
    """JSON-MIN and CSV have a row for each annotation, so there a task's later rows replace its earlier."""
    fields = [_task_fields(row.cells) for row in rows]
    column = _text_column(name, dict.fromkeys(key for cells in fields for key in cells), chosen)
    controls = _per_region_columns([row.cells for row in rows], column)
    signed = any(cell_text(row.cells.get("annotation_id")) for row in rows)
    entries: dict[object, Entry] = {}
    for row, cells in sorted(zip(rows, fields, strict=True), key=lambda pair: _age(pair[0].cells)):
        record = Record(cell_text(cells.get(column)), row.place, cell_text(row.cells.get("id")) or None)
        key = (record.id, record.text) if record.text and _annotations(row.cells) is None else row.number
        if key in entries:
            record.note(OTHER_ANNOTATIONS)
        entries[key] = entry = Entry(record)
        if signed and not row.error and not cell_text(row.cells.get("annotation_id")):
            record.note(NEVER_LABELLED, "The task has no annotation.")
        try:
            entry.drafts = list(_drafts(record, _results(record, row, controls)))
        except Unusable as error:
            record.note(error.reason, error.detail)
        except (TypeError, ValueError, LookupError, AttributeError):
            record.note(UNREADABLE, "It is not a task as Label Studio or doccano exports them.")
        record.kinds = any(draft.kind for draft in entry.drafts)
    order = {row.place: at for at, row in enumerate(rows)}
    return sorted(entries.values(), key=lambda entry: order[entry.record.place])


def _age(cells: Cells) -> int:
    return whole_number(cell_text(cells.get("annotation_id"))) or 0


def _task_fields(cells: Cells) -> Cells:
    if isinstance(cells.get("data"), str):  # Where early versions of doccano put the text.
        return {"text": cells["data"], **cells}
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


def _annotations(cells: Cells) -> list[Any] | None:
    found = cells.get("annotations", cells.get("completions"))
    is_task = any(key == "data" or key.startswith("data.") for key in cells)
    return found if is_task and isinstance(found, list) else None


def _marked(cells: Cells) -> list[dict[str, Any]]:
    """The regions and relations in a row without `annotations`, as Label Studio's full export has them."""
    results: list[dict[str, Any]] = []
    for key, cell in cells.items():
        for item in as_list(cell) or ():
            match item:
                case {"start": _, "labels": _} | {"start": _, "choices": _} | {"start": _, "taxonomy": _}:
                    results.append({"from_name": key, "value": item})
                case [int(start), int(end), str(tag)]:
                    results.append({"value": {"start": start, "end": end, "labels": [tag]}})
                case {"start_offset": start, "end_offset": end, "label": tag}:
                    results.append(
                        {"id": item.get("id"), "value": {"start": start, "end": end, "labels": [tag]}}
                    )
                case {"from_id": _, "to_id": _, "type": str(tag)}:
                    results.append({**item, "type": "relation", "labels": [tag]})
    return results


def _choices(cell: object) -> list[Any]:
    """JSON-MIN and CSV give each region's single choice as a bare word, and a lone one without a list."""
    listed = as_list(cell)
    return [cell] if listed is None and cell_text(cell).strip() else listed or []


def _owners(results: list[dict[str, Any]], choices: list[Any]) -> list[Cells] | None:
    """The region of each choice, which only their order tells. Opinions often have none."""
    regions = [result["value"] for result in results if "labels" in result.get("value", ())]
    aspects = [
        region for region in regions if _Tags().add(map(str, region["labels"] or ())).role != "opinion"
    ]
    return next((found for found in (regions, aspects) if len(found) == len(choices)), None)


def _per_region_columns(rows: list[Cells], text: str) -> list[str]:
    """The columns that hold a choice for each region, as against the task's data or a choice for the text."""
    marked = [(cells, results) for cells in rows if (results := _marked(cells))]
    columns = []
    for column in dict.fromkeys(key for cells, _ in marked for key in cells if key != text):
        filled = [(results, choices) for cells, results in marked if (choices := _choices(cells.get(column)))]
        words = {choice for _, choices in filled for choice in choices if isinstance(choice, str)}
        several = any(len(choices) > 1 for _, choices in filled)
        known = _asked(column) in ("sentiment", "category") or all(
            is_sentiment(w) or named_kind(w) for w in words
        )
        if words and (known or several):
            aligned = all(_owners(results, choices) for results, choices in filled)
            if aligned or (known and several) or all(map(named_kind, words)):
                columns.append(column)
    return columns


def _with_choices(cells: Cells, controls: list[str]) -> list[Any]:
    results = _marked(cells)
    chosen = []
    for column in controls if results else ():
        choices = _choices(cells.get(column))
        owners = _owners(results, choices) if choices else []
        if owners is None:
            raise Unusable(
                UNREADABLE,
                f"Not every region has a choice in {column!r:.60}, and the file does not say which do. "
                "Export the project as JSON.",
            )
        for region, choice in zip(owners, choices, strict=True):
            if isinstance(choice, str):
                value = {"start": region["start"], "end": region["end"], "choices": [choice]}
                chosen.append({"from_name": column, "value": value})
    return results + chosen


def _results(record: Record, row: Row, controls: list[str]) -> list[Any]:
    if row.error:
        raise Unusable(UNREADABLE, f"It{row.error.removeprefix(row.place)}.")
    annotations = _annotations(row.cells)
    if annotations is None:
        return _with_choices(row.cells, controls)
    submitted = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not submitted:
        record.note(NEVER_LABELLED, "The task was skipped, or has no annotation.")
        return []
    if len(submitted) > 1:
        record.note(OTHER_ANNOTATIONS)
    return list(
        max(reversed(submitted), key=lambda annotation: bool(annotation.get("ground_truth")))["result"]
    )


def _drafts(record: Record, results: list[Any]) -> Iterator[Draft]:
    """A relation joins an aspect and an opinion. A region that is in none is a mention by itself."""
    regions: dict[object, _Tags] = {}
    for result in results:
        value = result.get("value") or {}
        if "start" in value:
            term = Term(*(cell_text(value.get(key)) for key in ("text", "start", "end")))
            if term.text not in record.text:  # Label Studio spells out a line break in a region's words.
                term = replace(term, text=re.sub(r"\\[nr]", " ", term.text))
            key = (term.start, term.end) if result.get("id") is None else result["id"]
            region = regions.setdefault(key, _Tags(term))
            paths = ("#".join(path) for path in value.get("taxonomy", ()))
            region.add(value.get("labels", ()))
            if region.kind and not region.role and "labels" in value:
                region.role = "opinion"  # The words that tell the event or wish.
            region.add([*value.get("choices", ()), *paths], result.get("from_name", ""))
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
            yield from _mentions(record.place, aspect.term, opinion.term, [relation, opinion, aspect])
    for region in alone.values():
        terms = (Term(), region.term) if region.role == "opinion" else (region.term, Term())
        yield from _mentions(record.place, *terms, [region])


def _mentions(place: str, aspect: Term, opinion: Term, tags: list[_Tags]) -> Iterator[Draft]:
    sentiments = next((tag.sentiments for tag in tags if tag.sentiments), [""])
    categories = next((tag.categories for tag in tags if tag.categories), [""])
    kind = next((tag.kind for tag in tags if tag.kind), "")
    for category in dict.fromkeys(categories):
        yield from (
            Draft(place, aspect, opinion, category, sentiment, kind=kind)
            for sentiment in dict.fromkeys(sentiments)
        )
