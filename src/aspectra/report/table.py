"""The report's assignments as a table: a row for each mention and, in a workbook, the issues' counts."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path
from aspectra.report.issues import Issue
from aspectra.report.reviews import SIDES, Export, Review
from aspectra.report.themes import Themes
from aspectra.results.edits import guarding_edits
from aspectra.results.escaping import FOR_WORKBOOK, is_formula, spell
from aspectra.results.writing import TABLES, output_ending, write_rows
from aspectra.results.xlsx import MAX_ROWS, new_workbook

COLUMNS: dict[str, type] = {
    "source": str,
    "row": int,
    "id": str,
    "date": str,
    "product": str,
    "rating": float,
    "language": str,
    "theme": str,
    "issue": str,
    "kind": str,
    "sentiment": str,
    "quote": str,
    "aspect": str,
    "opinion": str,
    "category": str,
    "confidence": float,
}

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations.
_SHARE = ("reviews", "of", "share", "share from", "share to")
_WIDTHS = {"issue": 44, "quote": 60, "theme": 20, "product": 22, "aspect": 18, "opinion": 22}

Rows = Iterable[Sequence[Any]]


def write_table(path: Path, export: Export, themes: Themes, issues: Sequence[Issue]) -> None:
    rows, ending = _mention_rows(export, themes, issues), output_ending(path, TABLES)
    with guarding_edits(path), atomic_path(path) as temporary:
        if ending == ".xlsx":
            _write_workbook(temporary, {"mentions": (list(COLUMNS), rows), **_counts(export, issues)})
        else:
            write_rows(temporary, ending, COLUMNS, rows)


def _mention_rows(export: Export, themes: Themes, issues: Sequence[Issue]) -> Iterator[Sequence[Any]]:
    names = {at: issue.name for issue in issues for at in issue.members}
    for at, (number, mention) in enumerate(export.mentions()):
        review = export.reviews[number]
        yield (
            review.source,
            review.row,
            review.id,
            date.fromordinal(review.day).isoformat() if review.day else "",
            export.products[review.product] if review.product >= 0 else "",
            review.rating,
            review.language or "",
            themes.names[at],
            names.get(at, ""),
            str(mention.kind),
            str(mention.sentiment),
            *(span.text if span else "" for span in (mention.quote, mention.aspect, mention.opinion)),
            mention.category or "",
            mention.confidence,
        )


def _counts(export: Export, issues: Sequence[Issue]) -> dict[str, tuple[Sequence[str], Rows]]:
    owners = [review for review, _ in export.mentions()]
    members = [[export.reviews[at] for at in sorted({owners[at] for at in i.members})] for i in issues]

    def split(label: Callable[[Review], str | None], *, zeros: bool) -> Rows:
        totals = Counter(filter(None, map(label, export.reviews)))
        for issue, own in zip(issues, members, strict=True):
            counts = Counter(filter(None, map(label, own)))
            for name in sorted(totals if zeros else counts):
                yield SIDES[issue.side], issue.name, name, *_share(counts[name], totals[name])

    rated = _ratings(export.reviews)
    overall = (
        (
            SIDES[issue.side],
            issue.name,
            *_share(len(own), len(export.reviews)),
            *_effect(_ratings(own), rated),
        )
        for issue, own in zip(issues, members, strict=True)
    )
    sheets: dict[str, tuple[Sequence[str], Rows]] = {
        "issues": (("side", "issue", *_SHARE, "mean rating", "effect on mean rating"), overall)
    }
    if days := [review.day for review in export.reviews if review.day]:
        unit, period = _period(max(days) - min(days))
        by_period = split(
            lambda review: period(date.fromordinal(review.day)) if review.day else None, zeros=True
        )
        sheets["issues by period"] = ("side", "issue", unit, *_SHARE), by_period
    if export.products:
        by_product = split(lambda r: export.products[r.product] if r.product >= 0 else None, zeros=False)
        sheets["issues by product"] = ("side", "issue", "product", *_SHARE), by_product
    return sheets


def _period(span: int) -> tuple[str, Callable[[date], str]]:
    if span <= 14:
        return "day", date.isoformat
    if span <= 92:
        return "week", lambda day: date.fromordinal(day.toordinal() - day.weekday()).isoformat()
    return "month", lambda day: day.isoformat()[:7]


def _share(hits: int, total: int) -> tuple[float, ...]:
    """With Wilson's 95% interval."""
    centre, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (1 - hits / total) + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return hits, total, round(hits / total, 4), round(max(low, 0), 4), round(min(high, 1), 4)


def _ratings(reviews: Sequence[Review]) -> tuple[int, float]:
    """Their number and sum."""
    ratings = [review.rating for review in reviews if review.rating is not None]
    return len(ratings), sum(ratings)


def _effect(own: tuple[int, float], whole: tuple[int, float]) -> tuple[float | None, float | None]:
    """The mean of some ratings, and how far they move the mean of all."""
    if not 0 < own[0] < whole[0]:
        return own[1] / own[0] if own[0] else None, None
    others = (whole[1] - own[1]) / (whole[0] - own[0])
    return round(own[1] / own[0], 3), round(whole[1] / whole[0] - others, 3)


def _write_workbook(path: Path, sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    with new_workbook(path) as book:
        looks = {
            "head": book.add_format({"bold": True}),
            "literal": book.add_format({"quote_prefix": True}),  # Stays text even when someone edits it.
            "share": book.add_format({"num_format": "0.0%"}),
        }
        for name, (columns, rows) in sheets.items():
            rest = iter(rows)
            for number in count(1):
                sheet = book.add_worksheet(name if number == 1 else f"{name} {number}")
                _fill(sheet, columns, islice(rest, MAX_ROWS - 1), looks)
                if (following := next(rest, None)) is None:
                    break
                rest = chain([following], rest)


def _fill(sheet: Any, columns: Sequence[str], rows: Rows, looks: Mapping[str, Any]) -> None:
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(columns):
        sheet.set_column(column, column, _WIDTHS.get(name, max(12, len(name) + 4)))
        sheet.write_string(0, column, name, looks["head"])
    numbers = [looks["share"] if name.startswith("share") else None for name in columns]
    line = 0
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row):
            if isinstance(value, int | float):
                sheet.write_number(line, column, value, numbers[column])
            elif value:
                text = spell(value, FOR_WORKBOOK)
                sheet.write_string(line, column, text, looks["literal"] if is_formula(text) else None)
    sheet.autofilter(0, 0, line, len(columns) - 1)
