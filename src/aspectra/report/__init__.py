"""One offline HTML page: what reviews complain about and praise, for which product, and since when."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from aspectra.errors import InputError
from aspectra.report.building import Report
from aspectra.report.facets import Columns
from aspectra.results.reading import read_results
from aspectra.results.records import Record
from aspectra.types import Document

__all__ = ["write_report"]


def write_report(
    results: str | os.PathLike[str] | Iterable[Document],
    page: str | os.PathLike[str],
    *,
    date_column: str | None = None,
    date_order: str | None = None,
    group_by: str | None = None,
    rating_column: str | None = None,
    themes: str | os.PathLike[str] | None = None,
) -> list[str]:
    """Write `page` and its themes file, and return the notices that `aspectra report` prints.

    `results` is a file that `aspectra analyze` wrote, or documents, which have no date, product or rating.
    The other arguments are that command's flags. Bad input raises `InputError`.
    """
    columns = Columns(date_column, date_order, group_by, rating_column)
    if isinstance(results, str | os.PathLike):
        report = Report(page, columns, themes, inputs=[results])
        if Path(results).is_file():
            return report.write(partial(read_results, results))
        records = list(read_results(results))  # A pipe can be read only once.
    else:
        report = Report(page, columns, themes)
        documents = results if isinstance(results, Iterable) else [results]
        records = [_record(document, row) for row, document in enumerate(documents, 1)]
    return report.write(lambda: records)


def _record(document: object, row: int) -> Record:
    if not isinstance(document, Document):
        raise InputError(
            f"A report needs analysed documents, not a {type(document).__name__}. Pass analyzer.pipe(texts)."
        )
    return Record(document, "", row, "")
