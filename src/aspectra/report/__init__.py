"""One offline HTML page: what to fix, what is asked for and what is liked, and the reviews behind it."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain, islice

from aspectra.atomic import claimed
from aspectra.errors import InputError
from aspectra.report.building import File, Report, Settings
from aspectra.report.facets import Columns
from aspectra.results.reading import read_results
from aspectra.results.records import Record
from aspectra.types import Document

__all__ = ["write_report"]


def write_report(
    results: File | Iterable[File] | Iterable[Document],
    page: File,
    *,
    date_column: str | None = None,
    date_order: str | None = None,
    group_by: str | None = None,
    rating_column: str | None = None,
    themes: File | None = None,
    table: File | None = None,
    by_category: bool | None = None,
    mask: bool = True,
) -> list[str]:
    """Write `page` and its themes file, and return the notices that `aspectra report` prints.

    `results` is one or more files that `aspectra analyze` wrote, or documents, which have no date, product
    or rating. The other arguments are that command's flags. Bad input raises `InputError`.
    """
    columns = Columns(date_column, date_order, group_by, rating_column)
    settings = Settings(columns, themes, table, by_category, mask)
    items = iter(results if isinstance(results, Iterable) and not isinstance(results, str) else [results])
    first = list(islice(items, 1))
    if first and isinstance(first[0], str | os.PathLike):
        paths = [_path(item) for item in chain(first, items)]
        records: Iterable[Record] = chain.from_iterable(map(read_results, paths))
    else:
        paths = []
        records = (_record(document, row) for row, document in enumerate(chain(first, items), 1))
    report = Report(page, settings, paths)
    with claimed(page), claimed(table) if table else nullcontext():
        return report.write(records)


def _path(item: object) -> File:
    if not isinstance(item, str | os.PathLike):
        raise InputError("A report needs results files or analysed documents, not some of each.")
    if isinstance(item, str) and " " in item and not os.path.lexists(item):
        raise InputError(
            f"There is no results file {item[:200]!r}. A report needs such files, or analysed documents: "
            "for texts, pass analyzer.pipe(texts)."
        )
    return item


def _record(document: object, row: int) -> Record:
    if not isinstance(document, Document):
        raise InputError(
            f"A report needs analysed documents, not a {type(document).__name__}. Pass analyzer.pipe(texts)."
        )
    return Record(document, "", row, "")
