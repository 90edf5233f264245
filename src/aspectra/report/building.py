"""The steps from records to a page: check, count, group into themes, summarise, quote, write."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path, check_destination
from aspectra.errors import InputError
from aspectra.report.facets import MAX_GROUPS, Columns, FacetReader
from aspectra.report.ledger import Ledger
from aspectra.report.page import render
from aspectra.report.quotes import fetch_quotes
from aspectra.report.summary import summarise
from aspectra.report.theme_file import ThemeFile
from aspectra.report.themes import group_terms
from aspectra.results.records import Record


class Report:
    """A report to be written. Making one refuses a bad page name or themes file, so do it before long work.

    `inputs` are files that it must not overwrite.
    """

    def __init__(
        self,
        page: str | os.PathLike[str],
        columns: Columns,
        themes: str | os.PathLike[str] | None = None,
        inputs: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        self.page, self._columns = Path(page), columns
        if self.page.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so its name must end in .html, which {page} does not.")
        check_destination(page, [*inputs, *([] if themes is None else [themes])])
        self._themes = ThemeFile(self.page, themes)
        self._themes.check(inputs)

    def check_columns(self, rows: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """Raise now what `write` would raise about the columns of these (source, fields)."""
        reader = FacetReader(self._columns)
        for source, fields in rows:
            reader.add(source, fields)
        reader.finish()

    def write(self, records: Callable[[], Iterable[Record]]) -> list[str]:
        """Write the page and return notices. `records` is called twice, as no review is kept in memory."""
        ledger = Ledger(records(), self._columns)
        given = self._themes.read()
        themes = group_terms(ledger.terms, given, ledger.facets.group_names[:MAX_GROUPS])
        summary = summarise(ledger, themes)
        html = render(summary, fetch_quotes(records(), summary, ledger.facets))
        with atomic_path(self.page) as temporary:
            temporary.write_bytes(html)
        about_themes = self._themes.save(themes.grouping([theme.number for theme in summary.themes]))
        return [*ledger.notices(), *about_themes, f"Wrote {self.page}"]
