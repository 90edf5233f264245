"""From records to the reviews that a report counts, with their text as a reader should see it."""

import hashlib
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from aspectra.errors import InputError
from aspectra.inputs.rows import cell_text
from aspectra.report.facets import Columns, FacetReader
from aspectra.report.masking import find_personal, masked, masked_ids
from aspectra.report.ratings import rating
from aspectra.results.records import Record
from aspectra.text.highlight import visible
from aspectra.text.markup import plain
from aspectra.text.quotes import with_quotes
from aspectra.text.words import WORD
from aspectra.types import Kind, Mention, Sentiment, Span, Status

SIDES = ("complaints", "requests", "praise")
"""The mentions that form issues. A neutral remark has the side `len(SIDES)`."""

_REPEAT_WORDS = 8
_TELLING = 0.9
_LONGEST_WORDLESS = 200
_NO_SCORES: Mapping[str, float] = {}


@dataclass(slots=True)
class Review:
    """`day` is an ordinal or 0, and `product` a number among the export's products or -1."""

    source: str
    row: int
    id: str
    text: str
    mentions: Sequence[Mention]
    language: str | None
    day: int = 0
    product: int = -1
    rating: float | None = None


@dataclass(frozen=True, slots=True)
class Export:
    """The `reviews` that count. `foreign` ones are in a language that the model does not read.

    `left_out` counts the rows that are "empty", an "error" or a "repeat".
    """

    reviews: Sequence[Review]
    foreign: Sequence[Review]
    left_out: Counter[str]
    products: Sequence[str]
    product_column: str | None
    scale: tuple[float, float] | None
    sources: Sequence[str]
    models: Sequence[str]
    masked: bool
    notices: Sequence[str]

    def fingerprint(self) -> str:
        """The same for the same texts, in any order."""
        return _digest(sorted(_digest(review.text) for review in self.reviews)).hex()

    def mentions(self) -> list[tuple[int, Mention]]:
        """Every mention in order, with the number of its review."""
        return [(at, mention) for at, review in enumerate(self.reviews) for mention in review.mentions]


def side_of(mention: Mention) -> int:
    if mention.kind == Kind.REQUEST:
        return SIDES.index("requests")
    if mention.sentiment == Sentiment.NEUTRAL:
        return len(SIDES)
    return SIDES.index("complaints" if mention.sentiment == Sentiment.NEGATIVE else "praise")


def collect(records: Iterable[Record], columns: Columns, *, mask: bool) -> Export:
    """Masking happens here alone, so that nothing made from these reviews can hold what was masked."""
    reader = FacetReader(columns)
    rows: list[Review] = []
    states: list[str] = []
    digests: list[tuple[bytes, bytes | None]] = []
    models: dict[str, None] = {}
    for record in records:
        document = record.document
        reader.add(record.source, record.fields)
        models[record.model] = None
        foreign = document.foreign
        states.append("foreign" if foreign and document.status == Status.OK else str(document.status))
        text = document.text if document.status == Status.OK else ""
        shown, mentions = _shown(text, () if foreign else document.mentions, document.language, mask)
        rows.append(
            Review(record.source, record.row, cell_text(document.id), shown, mentions, document.language)
        )
        digests.append((_digest(text.split()), _fields_digest(record.fields)))
    if not rows:
        raise InputError("There are no results to report on. Make them with: aspectra analyze FILE -o OUT")
    facets = reader.finish()
    for review, day, product, stars in zip(
        rows, facets.days.tolist(), facets.groups.tolist(), facets.ratings.tolist(), strict=True
    ):
        review.day, review.product, review.rating = day, product, None if math.isnan(stars) else stars
    for at in _repeats(rows, digests):
        states[at] = "repeat" if states[at] in ("ok", "foreign") else states[at]
    ids = [visible(review.id) for review in rows]
    for review, id in zip(rows, masked_ids(ids) if mask else ids, strict=True):
        review.id = id
    reviews, others = (
        [review for review, state in zip(rows, states, strict=True) if state == wanted]
        for wanted in ("ok", "foreign")
    )
    names = [visible(name) for name in facets.group_names]
    if mask and columns.group is None:  # A book's number looks like a phone's.
        names = [n if n.isdecimal() else safe for n, safe in zip(names, masked_ids(names), strict=True)]
    products = {name: at for at, name in enumerate(dict.fromkeys(names))}  # Masking makes some equal.
    for review in rows:
        review.product = products[names[review.product]] if review.product >= 0 else -1
    left_out = Counter(state for state in states if state not in ("ok", "foreign"))
    notices = list(facets.notices)
    if left_out["repeat"]:
        notices.append(f"The report leaves out records that repeat an earlier one: {left_out['repeat']:,}.")
    if others:
        notices.append(f"The report leaves out texts in a language that the model lacks: {len(others):,}.")
    return Export(
        reviews,
        others,
        left_out,
        list(products),
        facets.group_column,
        facets.scale,
        list(dict.fromkeys(review.source for review in rows)),
        list(models),
        mask,
        notices,
    )


def _digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).digest()


def _fields_digest(fields: Mapping[str, Any]) -> bytes | None:
    """None if they hold nothing but ratings, which many people share."""
    filled = sorted((name, text) for name, value in fields.items() if (text := cell_text(value)))
    return _digest(filled) if any(math.isnan(rating(text[:40])[0]) for _, text in filled) else None


def _repeats(rows: Sequence[Review], digests: Sequence[tuple[bytes, bytes | None]]) -> list[int]:
    """The rows that are an earlier record again. People may write the same, so text alone never decides.

    Without an id, every other column must agree. Where those columns hardly tell people apart, as a product
    does not, the text must be long as well.
    """
    telling = len({fields for _, fields in digests}) > _TELLING * len(set(digests))
    seen: set[object] = set()
    repeats = []
    for at, (review, (text, fields)) in enumerate(zip(rows, digests, strict=True)):
        key: object = text, review.source, review.row, fields
        if review.id:
            key = text, review.id, review.day, review.product, review.rating
        elif fields and (telling or len(review.text.split()) >= _REPEAT_WORDS):
            key = text, fields
        if key in seen:
            repeats.append(at)
        seen.add(key)
    return repeats


def _shown(
    original: str, mentions: Sequence[Mention], language: str | None, mask: bool
) -> tuple[str, list[Mention]]:
    """The text without markup or personal data, and the mentions moved to their places in it."""
    text, offsets = plain(original)
    text = visible(text)
    places = find_personal(text) if mask else []
    text = masked(text, places)
    starts = [place.start for place in places]
    shifts = list(accumulate(len(place.label) - (place.end - place.start) for place in places))

    def moved(offset: int, *, end: bool) -> int:
        """An edge inside a masked place moves out, so that the span takes its whole label."""
        at = min(bisect_left(offsets, offset), len(offsets) - 1)
        last = bisect_right(starts, at - 1) - 1
        if last < 0:
            return at
        place = places[last]
        if at < place.end:
            return place.end + shifts[last] - (0 if end else len(place.label))
        return at + shifts[last]

    unchanged = text == original

    def span(old: Span | None) -> Span | None:
        if unchanged:
            return old
        new = old and Span.of(text, moved(old.start, end=False), moved(old.end, end=True))
        return new if new and new.text else None

    shown = [
        Mention(
            span(m.aspect),
            span(m.opinion),
            m.category,
            m.sentiment,
            m.confidence,
            _NO_SCORES,
            kind=m.kind,
            quote=span(m.quote),
        )
        for m in mentions
    ]
    return text, shown if all(mention.quote for mention in shown) else _quoted(text, shown, language)


def _quoted(text: str, mentions: list[Mention], language: str | None) -> list[Mention]:
    """Older results, and mentions added by hand, have no quote."""
    tokens = [found.span() for found in WORD.finditer(text)]
    if not tokens:
        return mentions
    made = with_quotes(text, [start for start, _ in tokens], [end for _, end in tokens], mentions, language)
    short = len(text) <= _LONGEST_WORDLESS
    return [
        replace(old, quote=new.quote) if not old.quote and (old.aspect or old.opinion or short) else old
        for old, new in zip(mentions, made, strict=True)
    ]
