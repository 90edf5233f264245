"""Labels in a table: a row for each mention, or a row for each text with a list of its mentions."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.columns import find_column, match_column
from aspectra.inputs.rows import Row, cell_text
from aspectra.labels.drafts import Draft, Entry, Term, is_nothing
from aspectra.labels.records import MALFORMED, NEVER_LABELLED, UNREADABLE, Record, named_kind
from aspectra.types import Kind

# Each role with its usual column names, the likeliest first. Case, spaces and underscores do not count.
ROLES = {
    "text": ("text", "sentence", "review text", "review", "comment", "content", "feedback"),
    "aspect": ("aspect", "aspect term", "term", "target"),
    "opinion": ("opinion", "opinion term"),
    "category": ("category", "aspect category"),
    "sentiment": ("sentiment", "polarity", "label"),
    "kind": ("kind",),
    "start": ("aspect start", "start", "from"),
    "end": ("aspect end", "end", "to"),
    "opinion_start": ("opinion start",),
    "opinion_end": ("opinion end",),
    "confidence": ("confidence",),
    "id": ("id",),
}
_LISTS = ("mentions", "aspects", "aspect terms", "labels", "opinions", "triplets", "quads")
WITH_KINDS, WITHOUT_KINDS = "labels", "labels without kinds"
"""Stands as the model in results converted from such labels, since results always have the column."""

Cells = Mapping[str, Any]


def is_our_output(columns: Collection[str]) -> bool:
    """Whether `analyze` wrote this table, even if someone has since removed columns."""
    return "aspect_start" in columns and ("schema" in columns or "score_positive" in columns)


def column_for(role: str, columns: Collection[str], chosen: Mapping[str, str], source: str) -> str | None:
    if role in chosen:
        return find_column(columns, chosen[role], source)
    free = [column for column in columns if not match_column(chosen.values(), column)]
    return next(filter(None, (match_column(free, name) for name in ROLES[role])), None)


def missing_column(role: str, columns: Collection[str], source: str) -> InputError:
    listed = ", ".join(f"{column!r:.60}" for column in list(columns)[:40]) or "none"
    return InputError(
        f"{source} has no column {role!r}. Name it with --{role}-column or, in predictions, rename it. "
        f"Its columns are: {listed}."
    )


def read_entries(
    name: str, rows: list[Row], chosen: Mapping[str, str], notices: list[str], *, predictions: bool
) -> list[Entry]:
    """Rows with the same text are one entry, wherever they are in the file."""
    rows = [replace(row, cells=dict(_spread(row.cells))) for row in rows]
    labels = [_labels(row.cells) for row in rows]
    columns = dict.fromkeys(key for row in rows for key in row.cells)
    listed_keys = dict.fromkeys(key for cells in labels for label in cells or () for key in label)
    roles = _roles(name, columns, listed_keys if any(cells is not None for cells in labels) else None, chosen)
    if guessed := [
        f"{c!r} as {role}" for role, c in roles.items() if role not in chosen and _renamed(role, c)
    ]:
        notices.append(f"read the column {', '.join(guessed)}.")
    if "kind" in roles and "kind" not in chosen and _holds_no_kinds(roles["kind"], rows, labels):
        notices.append(f"ignored the column {roles.pop('kind')!r}: it has no opinion, event or request.")
    ours = is_our_output(columns)

    entries: dict[object, Entry] = {}
    doubts: dict[object, str] = {}
    for index, (row, listed) in enumerate(zip(rows, labels, strict=True)):
        if row.error:
            entries[index] = Entry(
                Record("", row.place).note(UNREADABLE, f"It{row.error.removeprefix(row.place)}.")
            )
            continue
        if row.warning:
            notices.append(f"{row.warning}.")
        text, id = (cell_text(row.cells.get(roles.get(role, ""))) for role in ("text", "id"))
        # A system answers for each copy of a repeated text, and its answers must not pile up.
        copy = (
            (cell_text(row.cells.get("source")), cell_text(row.cells.get("row")))
            if ours and predictions
            else None
        )
        key = (text.rstrip(), copy) if listed is None and text.strip() else index
        entry = entries.setdefault(key, Entry(Record(text, row.place, id or None)))
        entry.record.kinds |= "kind" in roles and row.cells.get("model") != WITHOUT_KINDS
        for cells in [row.cells] if listed is None else listed:
            draft = _draft(row.place, cells, roles, ours=ours)
            # In our output, a row whose labels were cleared may still have its kind.
            if not draft.is_blank() or (not ours and named_kind(draft.kind) == Kind.REQUEST):
                entry.drafts.append(draft)
            elif listed:
                entry.record.note(MALFORMED, "A mention must be an object with an aspect and a sentiment.")
        if "schema" in row.cells and row.cells.get("status") == "error":
            doubts[key] = "The analysis of this text failed."
        elif "schema" in row.cells and cell_text(row.cells.get("warnings")).strip("[]"):
            doubts[key] = "It has a warning and no mention, so it may not have been read."
    for doubted, doubt in doubts.items():
        if not entries[doubted].drafts:  # Any row of the text may have been given a mention.
            entries[doubted].record.note(NEVER_LABELLED, doubt)
    return list(entries.values())


def _holds_no_kinds(column: str, rows: list[Row], labels: list[list[Cells] | None]) -> bool:
    """Whether the column is about something else, such as the kind of product."""
    mentions = (cells for row, listed in zip(rows, labels, strict=True) for cells in listed or [row.cells])
    values = {cell_text(cells.get(column)) for cells in mentions}
    return not all(map(is_nothing, values)) and not any(map(named_kind, values))


def _renamed(role: str, column: str) -> bool:
    return role in ("text", "aspect", "sentiment") and not match_column([column], role)


def _roles(
    name: str, columns: Collection[str], listed_keys: Collection[str] | None, chosen: Mapping[str, str]
) -> dict[str, str]:
    """The column for each role. Where rows list their mentions, all but two are among the lists' keys."""
    if unknown := chosen.keys() - ROLES.keys():
        raise InputError(f"No column plays the role {min(unknown)!r}. The roles are: {', '.join(ROLES)}.")
    among = {
        role: columns if listed_keys is None or role in ("text", "id") else listed_keys for role in ROLES
    }
    roles = {role: column for role in ROLES if (column := column_for(role, among[role], chosen, name))}
    for start, end in (("start", "end"), ("opinion_start", "opinion_end")):
        if (start in roles) != (end in roles):
            if start in chosen or end in chosen:
                raise missing_column(end if start in roles else start, among[start], name)
            roles = {role: column for role, column in roles.items() if role not in (start, end)}
    needed = ["text"]
    if among["aspect"]:  # Lists that are all empty show no keys.
        needed += ["sentiment"] if "start" in roles else ["aspect", "sentiment"]
    for role in needed:
        if role not in roles:
            raise missing_column(role, among[role], name)
    return roles


def as_list(cell: object) -> list[Any] | None:
    """A cell's list, which a CSV file holds as JSON."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, list) else None


def _labels(cells: Cells) -> list[Cells] | None:
    """The cells of each mention that a row lists, or None when the row is itself one mention."""
    if "aspect" in cells:
        return None
    for key, cell in cells.items():
        if key.lower().replace("_", " ") in _LISTS and (items := as_list(cell)) is not None:
            return [_listed_mention(item) if isinstance(item, dict) else {} for item in items]
    return None


def _listed_mention(item: Cells) -> Cells:
    """A mention's own "text" is its aspect's."""
    cells = dict(_spread(item))
    return {"aspect": cells.pop("text"), **cells} if "text" in cells else cells


def _spread(mention: Cells) -> Iterable[tuple[str, Any]]:
    """Gives a span that is an object, as in our JSON, a column for each of its fields."""
    for key, value in mention.items():
        if isinstance(value, dict) and key in ("aspect", "opinion"):
            yield from ((key, value.get("text")), *((f"{key}_{e}", value.get(e)) for e in ("start", "end")))
        else:
            yield key, value


def _draft(place: str, cells: Cells, roles: Mapping[str, str], *, ours: bool) -> Draft:
    def cell(role: str) -> str:
        return cell_text(cells.get(roles[role])) if role in roles else ""

    def term(role: str, start: str, end: str) -> Term:
        # In our output every term has its words, so a blank one was cleared, and its offsets forgotten.
        return Term() if ours and not cell(role).strip() else Term(cell(role), cell(start), cell(end))

    aspect, opinion = term("aspect", "start", "end"), term("opinion", "opinion_start", "opinion_end")
    return Draft(
        place, aspect, opinion, cell("category"), cell("sentiment"), cell("confidence"), cell("kind")
    )
