"""Labelled examples as the segments that inference would see, with their labels in words."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from aspectra.model.queries import IMPLICIT_ASPECT, IMPLICIT_OPINION, NO_OPINION, Role, Term
from aspectra.text.segments import EMOJI, LETTERS, Segment, Segmenter
from aspectra.types import SENTIMENTS, Coverage, Example, Kind, Mention, Span


def moved(example: Example, text: str, place: Callable[[int], int]) -> Example:
    """`example` on a changed `text`, where `place` maps an old offset to the new one."""

    def move(span: Span | None) -> Span | None:
        return span and Span.of(text, place(span.start), place(span.end))

    mentions = tuple(replace(m, aspect=move(m.aspect), opinion=move(m.opinion)) for m in example.mentions)
    return replace(example, text=text, mentions=mentions)


def cut(example: Example, start: int, end: int) -> Example:
    """The piece of `example` from `start` to `end`."""
    return moved(example, example.text[start:end], lambda at: min(max(at, start), end) - start)


def with_words(example: Example, start: int, end: int, words: str) -> Example:
    """`words` take the place of the text from `start` to `end`, and of any term there."""
    text, growth = example.text[:start] + words + example.text[end:], len(words) - (end - start)
    return moved(example, text, lambda at: at + growth * (at >= end))


LIKELY = 0.5
"""The confidence from which a model's label is built on like a person's."""


class Label(NamedTuple):
    aspect: Term
    opinion: Term
    sentiment: int
    category: str | None
    confidence: float = 1.0
    """Under 1 in a soft source. With 0 it is no mention, only the answer for its aspect as given."""
    scores: tuple[float, ...] = ()
    """The probability of each sentiment, in a soft source."""
    kind: Kind = Kind.OPINION


@dataclass(frozen=True, slots=True)
class Unit:
    text: str
    segment: Segment
    labels: tuple[Label, ...]
    coverage: Coverage
    source: int
    style: int

    @property
    def mentions(self) -> list[Mention]:
        """The labels in the order of the text: by aspect, or by opinion if there is none."""

        def place(label: Label) -> list[int]:
            return [term.first for term in (label.aspect, label.opinion) if term.explicit] or [len(self.text)]

        return [
            Mention(
                self._span(label.aspect),
                self._span(label.opinion),
                label.category,
                SENTIMENTS[label.sentiment],
                label.confidence,
                dict(zip(SENTIMENTS, label.scores, strict=False)),
                kind=label.kind,
            )
            for label in sorted(self.labels, key=place)
        ]

    @property
    def example(self) -> Example:
        return Example(self.text, tuple(self.mentions))

    @property
    def terms(self) -> list[Term]:
        """The distinct terms that have words, in the order of the text."""
        terms = {term for label in self.labels for term in (label.aspect, label.opinion) if term.explicit}
        return sorted(terms, key=lambda term: (term.first, term))

    def words(self, term: Term) -> str:
        """The text of `term`, which is empty if it is implicit."""
        return span.text if (span := self._span(term)) else ""

    def _span(self, term: Term) -> Span | None:
        return term.span(self.text, self.segment)


def sentences(example: Example, segmenter: Segmenter, skipped: Counter[str]) -> Iterator[Example]:
    """One example for each segment. A segment that holds only part of a mention is left out and counted."""
    segments = segmenter(example.text)
    unplaced = len(segments) > 1 and any(not (m.aspect or m.opinion) for m in example.mentions)
    for segment in segments:
        start, end = segment.starts[0], segment.ends[-1]
        inside = [[bool(segment.words_in(span)) for span in _spans(m)] for m in example.mentions]
        own = tuple(
            m
            for m, found in zip(example.mentions, inside, strict=True)
            if any(found) or not (found or unplaced)
        )
        if any(span.start < start - 1 or span.end > end + 1 for m in own for span in _spans(m)):
            skipped["sentences that hold only part of a mention"] += 1
        elif unplaced and not own:
            skipped["sentences that may hold a mention with no words"] += 1
        else:
            yield cut(replace(example, mentions=own), start, end)


def _spans(mention: Mention) -> list[Span]:
    return [span for span in (mention.aspect, mention.opinion) if span]


def labels(
    example: Example, segment: Segment, coverage: Coverage, max_words: int
) -> tuple[Label, ...] | None:
    """The mentions in words of `segment`, or None if one is no span that the model could predict."""
    found = []
    for mention in example.mentions:
        unworded = IMPLICIT_OPINION if coverage.opinions else NO_OPINION
        aspect = _term(segment, mention.aspect, Role.ASPECT) if mention.aspect else IMPLICIT_ASPECT
        opinion = _term(segment, mention.opinion, Role.OPINION) if mention.opinion else unworded
        if aspect is None or opinion is None or max(t.last - t.first for t in (aspect, opinion)) >= max_words:
            return None
        sentiment = SENTIMENTS.index(mention.sentiment)
        scores = tuple(mention.scores[name] for name in SENTIMENTS) if mention.scores else ()
        found.append(
            Label(aspect, opinion, sentiment, mention.category, mention.confidence, scores, mention.kind)
        )
    return tuple(dict.fromkeys(found))


def _term(segment: Segment, span: Span, role: Role) -> Term | None:
    words = [word for word in segment.words_in(span) if segment.kinds[word] == LETTERS]
    if not words or EMOJI in segment.kinds[words[0] : words[-1]]:
        return None
    return Term(role, words[0], words[-1])
