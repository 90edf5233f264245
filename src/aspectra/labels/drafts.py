"""Labels as people write them, with a term, offsets or both, and how they become mentions."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from aspectra.errors import InputError
from aspectra.labels.records import (
    AMBIGUOUS,
    BAD_OFFSETS,
    CUTS_WORD,
    MOVED,
    NEAREST,
    RANKED,
    REPEATED,
    SIGNED,
    Record,
    Unusable,
    folded,
    is_sentiment,
    named_kind,
    sentiment_and_kind,
    span_at,
)
from aspectra.labels.terms import TermFinder, squeeze
from aspectra.text.words import Pair, closest_pair, locate
from aspectra.types import Kind, Mention, Span

_NOTHING = ("", "null", "none", "nan", "n/a", "#n/a", "-", "–", "—", "implicit")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]000")  # Could be one or a thousand.


def is_nothing(cell: str) -> bool:
    """Whether a cell is one of the usual ways to write that there is no value."""
    return cell.strip().lower() in _NOTHING


def whole_number(cell: str) -> int | None:
    """Spreadsheets and data frames may have saved 5 as 5.0, 5,0 or 5E+00."""
    try:
        number = float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() and not _THOUSANDS.fullmatch(cell.strip()) else None


@dataclass(frozen=True, slots=True)
class Term:
    """An aspect or an opinion as its cells spell it. With nothing in them, it is implicit."""

    text: str = ""
    start: str = ""
    end: str = ""

    def offsets(self) -> tuple[int, int] | None:
        if is_nothing(self.start) and is_nothing(self.end):
            return None
        start, end = whole_number(self.start), whole_number(self.end)
        if start is None or end is None:
            if not is_nothing(self.text):
                return None  # The term can still be looked for.
            found = f"Found {self.start!r:.20} and {self.end!r:.20}"
            raise Unusable(BAD_OFFSETS, f"{found}; give two whole numbers, or the term.")
        return None if (start, end) in ((0, 0), (-1, -1)) else (start, end)


@dataclass(frozen=True, slots=True)
class Draft:
    place: str
    aspect: Term
    opinion: Term
    category: str
    sentiment: str
    confidence: str = ""
    kind: str = ""

    def is_blank(self) -> bool:
        """Whether the row only says that its text holds no mention."""
        cells = (self.aspect.text, self.opinion.text, self.category, self.sentiment)
        return all(map(is_nothing, cells)) and (whole_number(self.aspect.end) or 0) <= 0


@dataclass(slots=True)
class Entry:
    """A record whose labels are still drafts."""

    record: Record
    drafts: list[Draft] = field(default_factory=list)


def sentiment_values(
    name: str, entries: Iterable[Entry], given: Mapping[str, str], notices: list[str], *, predictions: bool
) -> dict[str, str]:
    """What the file's own labels mean. Numbers are taken only in the two orders that are customary.

    `given` may be meant for the gold alone, so predictions follow it only if it names all their numbers.
    """
    for value, meaning in given.items():
        if not is_sentiment(str(meaning)):
            raise InputError(f"{value!r} must mean positive, neutral or negative, not {meaning!r}.")
    values = {_spelling(str(value)): meaning for value, meaning in given.items()}
    spellings = {_spelling(draft.sentiment) for entry in entries for draft in entry.drafts}
    numbers = {spelling for spelling in spellings if whole_number(spelling) is not None}
    if values and (not predictions or numbers <= values.keys()):
        return values
    if "-1" in numbers and numbers <= SIGNED.keys():
        return SIGNED
    if {"0", "2"} <= numbers <= RANKED.keys():
        notices.append("read 0 as negative, 1 as neutral and 2 as positive. If not, give --sentiment-values.")
        return RANKED
    if numbers and not any(map(is_sentiment, spellings)):
        ordered = sorted(map(int, numbers))[:11]
        raise InputError(
            f"The sentiments of {name} are the numbers {', '.join(map(str, ordered))}, which could mean "
            f"several things. Say which, as in: --sentiment-values {_as_a_scale(ordered)}"
        )
    return {}


def _as_a_scale(ordered: Sequence[int]) -> str:
    middle = (ordered[0] + ordered[-1]) / 2
    return ",".join(
        f"{n}={'neutral' if n == middle else 'negative' if n < middle else 'positive'}" for n in ordered
    )


def check_confidences(entries: Sequence[Entry], notices: list[str]) -> None:
    """Forget all confidences if one is no probability. The predictions can be scored without them."""
    odd = next(
        (d for entry in entries for d in entry.drafts if not 0 <= _confidence(d.confidence) <= 1), None
    )
    if odd is not None:
        notices.append(
            f"ignored the confidences, as {odd.confidence!r:.20} in {odd.place} is not a number from 0 to 1."
        )
        for entry in entries:
            entry.drafts = [replace(draft, confidence="") for draft in entry.drafts]


def unify_categories(entries: Sequence[Entry], notices: list[str]) -> None:
    """Give names that differ only as typing does, such as "Price" and "price.", their commonest spelling."""
    names = Counter(draft.category.strip() for entry in entries for draft in entry.drafts)
    usual: dict[str, str] = {}
    renamed = {}
    for name, _ in names.most_common():
        common = usual.setdefault(squeeze(unicodedata.normalize("NFKC", name)).rstrip("."), name)
        if common != name and not is_nothing(name):
            renamed[name] = common
            notices.append(f"read the category {name!r:.60} as {common!r:.60}.")
    for entry in entries if renamed else ():
        entry.drafts = [
            replace(d, category=renamed.get(d.category.strip(), d.category)) for d in entry.drafts
        ]


def _spelling(label: str) -> str:
    number = whole_number(label)
    return folded(label) if number is None else str(number)


class Placer:
    """Turns the drafts of one text into mentions.

    A label's aspect must have one possible place. A prediction is only scored, so its place may be
    guessed, which `guessed` then tells, and it keeps its confidence and its repeats.
    """

    def __init__(self, text: str, values: Mapping[str, str], *, predictions: bool) -> None:
        self._text, self._values, self._predictions = text, values, predictions
        self._taken: dict[object, set[Pair]] = {}
        self.guessed = False

    @cached_property
    def _finder(self) -> TermFinder:
        return TermFinder(self._text)

    def __call__(self, record: Record, draft: Draft) -> Mention:
        spelling = _spelling(draft.sentiment)
        label = self._values.get(spelling, spelling)
        if is_nothing(label) and named_kind(draft.kind) == Kind.REQUEST:
            label = ""
        sentiment, kind = sentiment_and_kind(
            record, label, "" if is_nothing(draft.kind) else draft.kind, draft.place
        )
        category = None if is_nothing(draft.category) else draft.category.strip()
        aspects, opinions = (self._places(record, draft, term) for term in (draft.aspect, draft.opinion))
        if self._predictions:
            self.guessed |= len(aspects) > 1 or len(opinions) > 1
        elif len(aspects) > 1:
            raise Unusable(AMBIGUOUS, _how_to_choose(draft.aspect.text, aspects))
        elif len(opinions) > 1:
            record.note(NEAREST, "To choose another, give opinion_start and opinion_end.", draft.place)
        taken = self._taken.setdefault((category, sentiment), set())
        pair = closest_pair(aspects, opinions, taken)
        if pair in taken and not self._predictions:
            raise Unusable(REPEATED)
        taken.add(pair)
        confidence = _confidence(draft.confidence) if self._predictions else 1.0
        return Mention(*pair, category, sentiment, confidence, kind=kind)

    def _places(self, record: Record, draft: Draft, term: Term) -> Sequence[Span | None]:
        """Where a term may be. It outranks its offsets, which go stale when someone edits it or the text."""
        offsets = term.offsets()
        if offsets and not term.text.strip():
            return [self._at_offsets(record, draft, *offsets)]
        if offsets and offsets[0] >= 0 and squeeze(self._text[slice(*offsets)]) == squeeze(term.text):
            return [span_at(self._text, offsets[0], min(offsets[1], len(self._text)))]
        if is_nothing(term.text):
            return [None]
        found = self._find(term.text)
        if offsets:
            found = [span for span in found if span.start <= offsets[1] and offsets[0] <= span.end] or found
            if len(found) == 1:
                record.note(
                    MOVED, f"{term.text!r:.60} is at {found[0].start} to {found[0].end}.", draft.place
                )
        return found

    def _at_offsets(self, record: Record, draft: Draft, start: int, end: int) -> Span:
        """Offsets with no term to check them by. Tools that run in a browser may count an emoji as two."""
        units = self._text.encode("utf-16-le", "surrogatepass")
        points = [len(units[: 2 * at].decode("utf-16-le", "surrogatepass")) for at in (start, end)]
        if (
            start >= 0
            and 2 * end <= len(units)
            and not self._is_whole(start, end)
            and self._is_whole(*points)
        ):
            span = span_at(self._text, *points)
            record.note(MOVED, f"{span.text!r:.60} is at {span.start} to {span.end}.", draft.place)
            return span
        span = span_at(self._text, start, end)
        if not self._is_whole(start, end):
            record.note(CUTS_WORD, f"They give {span.text!r:.60}.", draft.place)
        return span

    def _is_whole(self, start: int, end: int) -> bool:
        return end <= len(self._text) and self._finder.at_edge(start) and self._finder.at_edge(end)

    def _find(self, term: str) -> list[Span]:
        """People also type a term as they see it: without its markup, or with another apostrophe."""
        try:
            return self._finder.find(term)
        except Unusable:
            if seen := list(locate(self._text, term)):
                return seen
            raise


def _how_to_choose(term: str, spans: Sequence[Span | None]) -> str:
    choices = ", or ".join(f"{span.start} and {span.end}" for span in spans[:5] if span)
    return f"Say which {term!r:.60} is meant in the columns start and end: {choices}."


def _confidence(cell: str) -> float:
    try:
        return 1.0 if is_nothing(cell) else float(cell.replace(",", "."))
    except ValueError:
        return math.nan
