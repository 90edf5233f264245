"""Choosing a varied few of each theme's mentions, and cutting their sentences out of the reviews."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from aspectra.report.facets import Facets
from aspectra.report.periods import day_label
from aspectra.report.summary import SIDES, Side, Summary
from aspectra.results.records import Record
from aspectra.text.highlight import Mark, marked, marks_of
from aspectra.text.markup import plain
from aspectra.types import Mention, Sentiment

_MOST_RANKED, _MOST_CHARTED, _MOST_OTHER = 30, 10, 4
_LONGEST = 280
_SHORTEST = 40
_SENTENCE_END = re.compile(r"[.!?…。]+[\"”')]*\s+|[a-z]{2}[.!?](?=[A-Z])|\n\s*")

Quotes = dict[tuple[int, Sentiment], list["Quote"]]
"""By theme number and sentiment, best first."""


@dataclass(frozen=True, slots=True)
class Quote:
    """`about` has the review's product, date, rating and id or row."""

    html: Markup
    group: int
    about: tuple[str, ...]


def fetch_quotes(records: Iterable[Record], summary: Summary, facets: Facets) -> Quotes:
    ranked = {(e.theme.number, s) for s in SIDES for e in summary.rankings[None, s]}
    wanted: dict[int, list[tuple[tuple[int, Sentiment], int, int]]] = defaultdict(list)
    for theme in summary.themes:
        for sentiment, side in theme.sides.items():
            key = theme.number, sentiment
            most = _MOST_RANKED if key in ranked else _MOST_CHARTED if side.charted else _MOST_OTHER
            for rank, (row, place) in enumerate(_choose(side, summary.population.groups, most)):
                wanted[row].append((key, rank, place))
    found: dict[tuple[int, Sentiment], dict[int, Quote]] = defaultdict(dict)
    for row, record in enumerate(records):
        for key, rank, place in wanted.get(row, ()):
            text, mention = record.document.text, record.document.mentions[place]
            if not (mention.aspect or mention.opinion) and len(text) > _LONGEST:
                continue  # Nothing says which part of the review to quote.
            html = excerpt(text, mention)
            about = _about(record, row, facets, several=len(summary.ledger.sources) > 1)
            found[key][rank] = Quote(html, int(facets.groups[row]), about)
    return {key: _distinct(quotes[rank] for rank in sorted(quotes)) for key, quotes in found.items()}


def excerpt(original: str, mention: Mention) -> Markup:
    """The sentence of `mention` as a reader saw it, escaped and marked, and shortened if it is long."""
    text, offsets = plain(original)
    marks = [
        mark._replace(start=bisect_left(offsets, mark.start), end=bisect_left(offsets, mark.end))
        for mark in marks_of(mention)
    ]
    first = min((mark.start for mark in marks), default=0)
    last = max((mark.end for mark in marks), default=len(text))
    if last - first > _LONGEST:
        first = marks[-1].start if marks else 0
        last = min(marks[-1].end if marks else last, first + _LONGEST)
    start, end = _window(text, first, last)
    inside = [Mark(m.start - start, m.end - start, m.role, m.sentiment) for m in marks]
    html = marked(text[start:end], inside, lambda mark: f'class="{mark.role}"')
    before, after = ("… " if text[:start].strip() else ""), (" …" if text[end:].strip() else "")
    return Markup(before + " ".join(html.split()) + after)


def _window(text: str, first: int, last: int) -> tuple[int, int]:
    """Whole sentences round `first` to `last`, or whole words where sentences are too long."""
    room = max(_LONGEST - (last - first), 0)
    ends = _SENTENCE_END.finditer(text, max(first - _LONGEST, 0), last + _LONGEST)
    edges = [0, *(found.end() for found in ends), len(text)]
    start = edges[bisect_right(edges, first) - 1]
    end = next((edge for edge in edges if edge >= max(last, start + _SHORTEST)), len(text))
    if end - start > _LONGEST:
        low = max(start, first - max(room // 2, room - (end - last)))
        high = min(end, low + _LONGEST)
        start = low if low == start else text.find(" ", low, first) + 1 or low
        end = high if high == end else max(text.rfind(" ", last, high), 0) or high
    return start, end


def _choose(side: Side, groups: NDArray[np.int64], most: int) -> list[tuple[int, int]]:
    """(row, place) of confident mentions, with few repeats of an opinion, and some of every larger group."""
    best = side.mentions[np.argsort(-side.mentions["permille"], kind="stable")]
    best = best[np.sort(np.unique(best["row"], return_index=True)[1])]
    seen: Counter[tuple[str, int]] = Counter()
    scored = []
    for (row, place, _, opinion, _, permille), group in zip(
        best.tolist(), groups[best["row"]].tolist(), strict=True
    ):
        scored.append((-permille * 0.7 ** seen["opinion", opinion], row, place, group))
        seen["opinion", opinion] += 1
    chosen = []
    for rank, (_, row, place, group) in enumerate(sorted(scored)):
        if rank < most or seen["group", group] < (2 if most == _MOST_RANKED else 1):
            chosen.append((row, place))
            seen["group", group] += 1
    return chosen


def _about(record: Record, row: int, facets: Facets, *, several: bool) -> tuple[str, ...]:
    group, day, rating = int(facets.groups[row]), int(facets.days[row]), float(facets.ratings[row])
    where = f"row {record.row}" if record.document.id is None else f"id {record.document.id}"
    parts = (
        facets.group_names[group] if group >= 0 else "",
        day_label(day) if day else "",
        "" if math.isnan(rating) else f"rated {rating:g}",
        f"{record.source}, {where}" if several else where,
    )
    return tuple(filter(None, parts))


def _distinct(quotes: Iterable[Quote]) -> list[Quote]:
    first: dict[tuple[str, int], Quote] = {}
    for quote in quotes:
        first.setdefault((quote.html.casefold(), quote.group), quote)
    return list(first.values())
