"""The reviews in a user's files: which column is the text, which the id, and what passes through."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.columns import detect_text_column, find_column, match_column
from aspectra.inputs.opening import STDIN, open_table, source_name
from aspectra.inputs.rows import ReadOptions, Row, Table, cell_text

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


@dataclass(frozen=True, slots=True)
class Survey:
    """How many reviews there are, and a hash of all that they hold."""

    count: int
    digest: str

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Survey":
        count, digest = 0, hashlib.sha256()
        for review in reviews:
            count += 1
            digest.update(ascii(review).encode())
        return cls(count, digest.hexdigest())


class Reviews:
    """The first `limit` reviews of some files, in order. Each iteration reads the files afresh.

    `notify` hears, once each, what was decided about a file.
    """

    def __init__(
        self,
        paths: Sequence[str],
        options: ReadOptions,
        *,
        id_column: str | None = None,
        limit: int | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._paths, self._options, self._id_column = paths, options, id_column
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
        if self._options.text_column is not None:
            text_column = find_column(table.columns, self._options.text_column, source)
        else:
            text_column = detect_text_column(table)
            if table.columns != ("text",):
                self._tell(
                    source, f"the reviews are in column {text_column!r}. For another, give --text-column."
                )
        if self._id_column is not None and self._id_column.lower() == "none":
            id_column = match_column(table.columns, self._id_column)
        elif self._id_column is not None:
            id_column = find_column(table.columns, self._id_column, source)
        else:
            id_column = match_column(table.columns, "id") or match_column(table.columns, "review id")
        for row in table:
            yield _review(source, row, text_column, id_column)

    def _tell(self, source: str, *messages: str) -> None:
        for message in (f"{source}: {message}" for message in messages):
            if message not in self._told:
                self._told.add(message)
                self._notify(message)


def _review(source: str, row: Row, text_column: str, id_column: str | None) -> Review:
    if row.error:
        return Review(source, row.number, row.raw, error=row.error)
    fields = dict(row.cells)
    warning, error = row.warning, None
    if text_column not in fields:  # Keys can be spelled differently from one JSON record to the next.
        text_column = next((key for key in fields if match_column([key], text_column)), text_column)
    if text_column not in fields:
        warning = warning or f"{row.place} has no {text_column!r}"
    identifier = fields.get(id_column) if id_column else None
    if id_column and id_column.lower() == "id":  # Under any other name it also stays, to join on.
        fields.pop(id_column, None)
    text = fields.pop(text_column, None)
    if isinstance(text, dict | list):
        error = f"{row.place} has a list or an object in {text_column!r}, not text"
    if type(identifier) is not int:
        identifier = cell_text(identifier) or None
    return Review(source, row.number, cell_text(text), identifier, fields, warning, error)
