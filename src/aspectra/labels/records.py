"""What every reader yields, and how those records become a corpus with an account of what was left out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from aspectra.types import Corpus, Coverage, Example, Kind, Mention, Sentiment, Span

T = TypeVar("T")

# A reason that starts with "label:" is a lost gold label, and one with "record:" a text that was dropped.
CONFLICT = "label: sentiment is 'conflict'"
UNKNOWN_SENTIMENT = "label: unknown sentiment"
UNKNOWN_KIND = "label: unknown kind"
BAD_OFFSETS = "label: offsets do not fit the text"
NOT_IN_TEXT = "label: term is not in the text"
AMBIGUOUS = "label: aspect occurs more than once"
MALFORMED = "label: malformed"
UNREADABLE = "record: labels cannot be parsed"
NO_TEXT = "record: no text"
NOTHING_USABLE = "record: no usable label"
OUT_OF_SCOPE = "record: marked out of scope"
NEVER_LABELLED = "record: never labelled"
IMPLICIT = "outside the task: implicit aspect"
REPEATED = "merged: repeated label"
MOVED = "mended: offsets moved to their term"
MADE_NEUTRAL = "mended: a request was made neutral"
CUTS_WORD = "doubtful: offsets cut a word"
NEAREST = "mended: of a repeated opinion, the nearest was taken"

_SPELLINGS = {
    **dict.fromkeys(("positive", "pos", "+", "good", "very positive"), Sentiment.POSITIVE),
    **dict.fromkeys(("neutral", "neu", "neut"), Sentiment.NEUTRAL),
    **dict.fromkeys(("negative", "neg", "-", "bad", "very negative"), Sentiment.NEGATIVE),
}
_KINDS = {str(kind): kind for kind in Kind}
_BOTH_WAYS = ("conflict", "mixed")
SIGNED = {"-1": "negative", "0": "neutral", "1": "positive"}
RANKED = {"0": "negative", "1": "neutral", "2": "positive"}


class Unusable(Exception):
    """A label or a record cannot be used. `reason` is what gets counted; `detail` helps to mend it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that could not be used as it stood, and where: a `place` such as "line 19"."""

    place: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.reason.partition(': ')[2]}. {self.detail}".rstrip()


@dataclass(slots=True)
class Record:
    """One text of a source, with the labels that could be read and the problems with the rest.

    `kinds` says that the source has a place for them, even if all its mentions are opinions.
    """

    text: str
    place: str
    id: str | None = None
    mentions: list[Mention] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    kinds: bool = False

    def note(self, reason: str, detail: str = "", place: str | None = None) -> "Record":
        self.problems.append(Problem(place or self.place, reason, detail))
        return self

    def add(
        self, labels: Iterable[T], read: Callable[["Record", T], Mention], place: str | None = None
    ) -> "Record":
        """Read each raw label, noting those that fail."""
        for label in labels:
            try:
                self.mentions.append(read(self, label))
            except Unusable as error:
                self.note(error.reason, error.detail, place)
            except (ValueError, TypeError, LookupError, AttributeError):  # Data of the wrong shape.
                self.note(MALFORMED, f"Found {label!r:.80}.", place)
        return self

    @property
    def lost(self) -> int:
        """How many labels could not be read."""
        return sum(problem.reason.startswith("label:") for problem in self.problems)

    @property
    def dropped(self) -> bool:
        return any(problem.reason.startswith("record:") for problem in self.problems)


@dataclass(frozen=True, slots=True)
class ReadCorpus(Corpus):
    """A corpus that also knows the row behind each count in `skipped`."""

    problems: tuple[Problem, ...] = field(default=(), repr=False)
    notices: tuple[str, ...] = ()
    """What was decided about the file as a whole."""


def folded(label: str) -> str:
    """A label without the slips of typing: case, width, spaces and a full stop."""
    return unicodedata.normalize("NFKC", label).strip().strip(" .").lower()


def sentiment_of(label: str) -> Sentiment:
    spelling = folded(label)
    if spelling in _BOTH_WAYS:
        raise Unusable(CONFLICT, "Give the positive and the negative opinion a label each.")
    if spelling not in _SPELLINGS:
        raise Unusable(UNKNOWN_SENTIMENT, f"Found {label!r:.40}; write positive, neutral or negative.")
    return _SPELLINGS[spelling]


def is_sentiment(label: str) -> bool:
    return folded(label) in (*_SPELLINGS, *_BOTH_WAYS)


def named_kind(label: str) -> Kind | None:
    return _KINDS.get(folded(label).removesuffix("s"))


def sentiment_and_kind(
    record: Record, sentiment: str, kind: str, place: str | None = None
) -> tuple[Sentiment, Kind]:
    """No `kind` means an opinion. A request is neutral, so it needs no `sentiment`, or may stand for one."""
    if named_kind(sentiment) == Kind.REQUEST:
        return Sentiment.NEUTRAL, Kind.REQUEST
    named = named_kind(kind) if kind else Kind.OPINION
    if named is None:
        raise Unusable(UNKNOWN_KIND, f"Found {kind!r:.40}; write opinion, event or request.")
    if named != Kind.REQUEST:
        return sentiment_of(sentiment), named
    if sentiment and _SPELLINGS.get(folded(sentiment)) != Sentiment.NEUTRAL:
        record.note(MADE_NEUTRAL, f"If it is {sentiment!r:.40}, make its kind opinion or event.", place)
    return Sentiment.NEUTRAL, named


def span_at(text: str, start: int, end: int) -> Span:
    """The span at these offsets, less any white space at its edges."""
    piece = text[start:end]
    if not 0 <= start < end <= len(text) or not piece.strip():
        raise Unusable(BAD_OFFSETS, f"{start} to {end} holds no word of a text of {len(text)} characters.")
    start += len(piece) - len(piece.lstrip())
    return Span.of(text, start, start + len(piece.strip()))


def coverage_of(mentions: Sequence[Mention], positions: bool = True, kinds: bool = False) -> Coverage:
    """A file covers each sort of label of which it has an instance, and `kinds` if it has their column."""
    opinions = any(mention.opinion for mention in mentions)
    return Coverage(
        opinions=opinions,
        categories=any(mention.category for mention in mentions),
        implicit_aspects=not all(mention.aspect for mention in mentions),
        implicit_opinions=opinions and not all(mention.opinion for mention in mentions),
        positions=positions,
        kinds=kinds or any(mention.kind != Kind.OPINION for mention in mentions),
    )


def assemble(name: str, records: Iterable[Record], coverage: Coverage) -> ReadCorpus:
    """Keep each usable record. One that lost all its labels is dropped, or it would pass as opinion-free."""
    examples, problems = [], []
    for record in records:
        if not record.dropped:
            if not record.text.strip():
                record.note(NO_TEXT, "Every row needs its text." if record.lost else "")
            elif record.lost and not record.mentions:
                record.note(NOTHING_USABLE)
            else:
                examples.append(Example(record.text, tuple(record.mentions), record.id))
        problems += record.problems
    problems.sort(key=lambda problem: [int(number) for number in re.findall(r"\d+", problem.place)[:1]])
    skipped = dict(Counter(problem.reason for problem in problems).most_common())
    return ReadCorpus(name, tuple(examples), coverage, skipped, tuple(problems))
