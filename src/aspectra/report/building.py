"""The steps from records to a report: collect, group into themes and issues, write."""

import gc
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path, check_destination
from aspectra.errors import InputError
from aspectra.report.facets import Columns, FacetReader
from aspectra.report.issues import LISTED, Issues, find_issues, folded
from aspectra.report.page import render
from aspectra.report.reviews import SIDES, collect
from aspectra.report.table import write_table
from aspectra.report.theme_file import Choices, ThemeFile, line
from aspectra.report.themes import Themes, find_themes, has_own_categories
from aspectra.results.records import Record
from aspectra.results.replacing import check_replaceable
from aspectra.results.writing import TABLES, output_ending

File = str | os.PathLike[str]

_LISTED_THEMES = 300
_NAMED = 5


@dataclass(frozen=True, slots=True)
class Settings:
    """With `by_category` None, the results show whether their categories are the caller's own."""

    columns: Columns = field(default_factory=Columns)
    themes: File | None = None
    table: File | None = None
    by_category: bool | None = None
    mask: bool = True


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A report keeps millions of objects. Searching them for cycles as often as usual takes seconds."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Report:
    """A report to be written. Making one refuses a bad file name or themes file, so do it before long work.

    `inputs` are files that it must not overwrite.
    """

    def __init__(self, page: File, settings: Settings, inputs: Sequence[File] = ()) -> None:
        self.page, self._settings = Path(page), settings
        if self.page.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so its name must end in .html, which {page} does not.")
        self._themes = ThemeFile(self.page, settings.themes)
        check_destination(page, [*inputs, self._themes.path])
        if settings.table is not None:
            output_ending(settings.table, TABLES)
            check_destination(settings.table, [*inputs, self._themes.path])
            check_replaceable(settings.table, results_too=False)
        self._themes.check(inputs)

    def check_columns(self, rows: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """Raise now what `write` would raise about the columns of these (source, fields)."""
        reader = FacetReader(self._settings.columns)
        for source, fields in rows:
            reader.add(source, fields)
        reader.finish()

    @_rare_collections()
    def write(self, records: Iterable[Record]) -> list[str]:
        """Write the page, its themes file and its table, and return notices."""
        settings = self._settings
        export = collect(records, settings.columns, mask=settings.mask)
        choices = self._themes.read() or Choices()
        mentions = [mention for _, mention in export.mentions()]
        by_category = has_own_categories(mentions) if settings.by_category is None else settings.by_category
        themes = find_themes(mentions, choices.themes, choices.ignore, by_category=by_category)
        issues = find_issues(export, themes, choices, by_category=by_category)

        notices, fingerprint = list(export.notices), export.fingerprint()
        if by_category:
            notices.append("The report groups by the results' categories. For issues, give --no-by-category.")
        notices += self._about_choices(choices, themes, issues, fingerprint)
        html, textless = render(export, themes, issues, by_category=by_category)
        if textless:
            notices.append(f"The page counts every review, but has no room for the text of {textless:,}.")
        with atomic_path(self.page) as temporary:
            temporary.write_bytes(html)
        notices.append(self._themes.save(_found(themes, issues, fingerprint, by_category=by_category)))
        if settings.table is not None:
            write_table(Path(settings.table), export, themes, issues.shown)
            notices.append(f"Wrote {settings.table}")
        return [*notices, f"Wrote {self.page}"]

    def _about_choices(
        self, choices: Choices, themes: Themes, issues: Issues, fingerprint: str
    ) -> Iterator[str]:
        path, found = self._themes.path, [*issues.shown, *issues.hidden]
        names = {folded(issue.name) for issue in found}
        sided = {(SIDES[issue.side], issue.name) for issue in found}
        # Another month lacks many of the rare terms that a report listed, and that is no slip of the analyst.
        later = choices.made_from not in ("", fingerprint)
        listed = {name: own for name, own in choices.themes.items() if not later or name not in own}
        terms = [term for name, own in listed.items() if name in themes.matched and not later for term in own]
        unmatched = {
            "names in `ignore`": [
                n for n in choices.ignore if n not in themes.matched and folded(n) not in names
            ],
            "issues": [
                name for side, own in choices.issues.items() for name in own if (side, name) not in sided
            ],
            "themes": [name for name in listed if name not in themes.matched],
            "terms": [term for term in terms if term not in themes.matched],
        }
        for what, own in unmatched.items():
            if own:
                yield f"These {what} of {path} match nothing in the reviews: {_some(own)}."
        if issues.hidden:
            yield f"Hid these issues, by name or with their theme: {_some([i.name for i in issues.hidden])}."
        if new := sorted((issue for issue in issues.shown if issue.new), key=lambda i: -len(i.members)):
            lines = [f"\n  under [{SIDES[i.side]}]: {line(i.name, i.examples)}" for i in new[:_NAMED]]
            if len(new) > _NAMED:
                lines.append(f"\n  and {len(new) - _NAMED:,} more, which the page marks")
            yield f"New issues: {len(new):,}. To keep or rename one, add its line to {path}:{''.join(lines)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(repr, names[:_NAMED])) + more


def _found(themes: Themes, issues: Issues, fingerprint: str, *, by_category: bool) -> Choices:
    """What a fresh themes file lists. Categories are issues and themes at once, and are listed once."""
    commonest = Counter(filter(None, themes.names)).most_common(_LISTED_THEMES)
    phrases = {
        title: dict([(i.name, i.examples) for i in issues.shown if i.side == side][:LISTED])
        for side, title in enumerate(() if by_category else SIDES)
    }
    return Choices({name: themes.terms[name] for name, _ in commonest}, phrases, made_from=fingerprint)
