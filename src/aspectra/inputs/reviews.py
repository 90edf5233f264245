"""The reviews in a user's files: which column is the text, which the id, and what passes through."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.columns import find_column, find_text_columns, listed, match_column
from aspectra.inputs.names import fold, meaning_of
from aspectra.inputs.opening import STDIN, open_table, source_name
from aspectra.inputs.rows import ReadOptions, Row, Table, as_lines, cell_text
from aspectra.types import Meaning, Part

_IDS = ("id", "review id", "response id", "respondent id")

INPUT_WARNING = "input:"
"""Starts a document's warning about the row that it was read from."""


@dataclass(frozen=True, slots=True)
class Review:
    """An input row, ready for the analyzer. With an `error`, `text` is what could not be read."""

    source: str
    row: int
    text: str
    id: str | int | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    warning: str | None = None
    error: str | None = None
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Inventory:
    """How many reviews there are, and a hash of all that they hold."""

    count: int
    digest: str

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Inventory":
        count, digest = 0, hashlib.sha256()
        for review in reviews:
            count += 1
            digest.update(ascii(review).encode())
        return cls(count, digest.hexdigest())


class Reviews:
    """The first `limit` reviews of some files, in order. Each iteration reads the files afresh.

    Without `text_columns` they are found. `meanings` overrules what a column's name asks for, and
    makes it a text column. `notify` hears, once each, what was decided about a file.
    """

    def __init__(
        self,
        paths: Sequence[str],
        options: ReadOptions,
        *,
        text_columns: Sequence[str] = (),
        meanings: Mapping[str, Meaning | None] | None = None,
        id_column: str | None = None,
        limit: int | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._paths, self._id_column = paths, id_column
        self._named, self._meanings = text_columns, meanings or {}
        self._options = replace(options, text_column=next(iter(text_columns), None))
        self._limit, self._notify = limit, notify
        self._told: set[str] = set()
        self.blank_rows = 0
        for path, count in Counter(map(os.path.realpath, paths)).items():
            if count > 1:
                raise InputError(f"{Path(path).name} is named twice, so its reviews would count twice.")

    @property
    def repeatable(self) -> bool:
        """False when reading uses the input up, as with a pipe."""
        return all(
            path != STDIN and (Path(path).is_file() or not Path(path).exists()) for path in self._paths
        )

    def __iter__(self) -> Iterator[Review]:
        return islice(self._all(), self._limit)

    def _all(self) -> Iterator[Review]:
        self.blank_rows = 0
        names = Counter(map(source_name, self._paths))
        found = False
        for path in self._paths:
            source = source_name(path) if names[source_name(path)] == 1 else path
            with open_table(path, self._options) as table:
                self._tell(source, *table.log.notices)
                if table.head:
                    found = True
                    yield from self._reviews(source, table)
                elif len(self._paths) > 1:
                    self._tell(source, "no rows.")
                self._tell(source, *table.log.notices)
                self.blank_rows += table.log.blank_rows
        if not found:
            raise InputError(f"There are no rows of reviews in {', '.join(names)}. Check the export.")

    def _reviews(self, source: str, table: Table) -> Iterator[Review]:
        if not table.columns:
            raise InputError(f"No row of {source} can be read: {table.head[0].error or 'they have no keys'}.")
        if is_issue_table(table.columns):
            raise InputError(
                f"{source} is a report's table, with a row for each mention. Analyse the reviews."
            )
        if is_results(table.columns):
            raise InputError(
                f"{source} holds Aspectra's results, with a row for each mention. Analyse the original "
                f"reviews, or make a page of these with: aspectra report {source} -o report.html"
            )
        columns = self._text_columns(source, table)
        if self._id_column is not None and self._id_column.lower() == "none":
            id_column = match_column(table.columns, self._id_column)
        elif self._id_column is not None:
            id_column = find_column(table.columns, self._id_column, source)
        else:
            plainest = sorted(table.columns, key=lambda name: (len(name), not name.islower()))  # Before _id.
            id_column = next((own for name in _IDS for own in plainest if fold(own) == fold(name)), None)
        for row in table:
            yield review_of(source, row, columns, id_column)

    def _text_columns(self, source: str, table: Table) -> dict[str, Meaning | None]:
        stated = {find_column(table.columns, name, source): said for name, said in self._meanings.items()}
        names = [find_column(table.columns, name, source) for name in self._named]
        if not names:
            with suppress(InputError) if stated else nullcontext():
                names = find_text_columns(table)
        columns = {name: meaning_of(name) for name in names} | stated
        if any(columns.values()) or not (self._named or table.columns == ("text",)):
            told = [
                listed([name]) + (f" (as {meaning})" if meaning else "") for name, meaning in columns.items()
            ]
            self._tell(
                source,
                f"the reviews are in column{'s' * (len(told) > 1)} {', '.join(told)}. To change that, give "
                f"--text-column{' or --column-meaning' * any(columns.values())}.",
            )
        return columns

    def _tell(self, source: str, *messages: str) -> None:
        for message in (f"{source}: {message}" for message in messages):
            if message not in self._told:
                self._told.add(message)
                self._notify(message)


def is_results(columns: Iterable[str]) -> bool:
    return {"row", "aspect_start", "schema"} <= set(columns)


def is_issue_table(columns: Iterable[str]) -> bool:
    return {"source", "row", "theme", "issue", "quote"} <= set(columns)


def review_of(
    source: str, row: Row, columns: Mapping[str, Meaning | None], id_column: str | None = None
) -> Review:
    """`row` with its text `columns` joined by line breaks."""
    if row.error:
        return Review(source, row.number, row.raw, error=row.error)
    fields = dict(row.cells)
    identifier = fields.get(id_column) if id_column else None
    if id_column and id_column.lower() == "id":  # Under any other name it also stays, to join on.
        fields.pop(id_column, None)
    if type(identifier) is not int:
        identifier = cell_text(identifier) or None
    text, parts, error = "", [], None
    for column, meaning in columns.items():
        key = column
        if key not in fields:  # Keys can be spelled differently from one JSON record to the next.
            key = next((key for key in fields if fold(key) == fold(column)), column)
        value = as_lines(fields.pop(key, None))
        if isinstance(value, dict | list):
            error = f"{row.place} has a list or an object in {column!r}, not text"
        cell = cell_text(value)
        if len(columns) == 1 and meaning is None:
            text = cell
        elif cell.strip():
            text += "\n" * bool(text) + cell
            parts.append(Part(column, len(text) - len(cell), len(text), meaning))
    return Review(source, row.number, text, identifier, fields, row.warning, error, tuple(parts))
