"""Turning single opinions around, so that a sentiment is read from its own words and not from the mood."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aspectra.train.augment.splicing import DOUBT
from aspectra.train.harmonise import DEGREE
from aspectra.train.units import LIKELY, Unit, with_words
from aspectra.types import Example, Kind, Mention, Sentiment, Span

_OPPOSITE = {Sentiment.POSITIVE: Sentiment.NEGATIVE, Sentiment.NEGATIVE: Sentiment.POSITIVE}
_COPULA = re.compile(rf"\b(is|was|are|were)\s+((?:(?:{DEGREE})\s+)*)\Z", re.IGNORECASE)
_CLAUSE_END = re.compile(r"\s*(?:[,.;!]|and\b|but\b|\Z)")
_NEGATED = 0.3


class Reverser:
    """Gives an adjective a "not", or swaps it for one of the other sentiment in the same category."""

    def __init__(self, units: Sequence[Unit], share: float) -> None:
        self._share = share
        # Only a word that follows a copula is surely an adjective: "love" stands before aspects too.
        seen = [(m, o.text.lower()) for unit in units for m, o, copula in _reversible(unit.example) if copula]
        uses = Counter((word, mention.sentiment) for mention, word in seen)
        self._known = {
            word
            for (word, sentiment), count in uses.items()
            if count > 1 + 4 * uses[word, _OPPOSITE[sentiment]]
        }
        self._adjectives: dict[tuple[str | None, Sentiment], list[str]] = {}
        for mention, word in seen:
            if (
                word in self._known
                and uses[word, mention.sentiment] > uses[word, _OPPOSITE[mention.sentiment]]
            ):
                self._adjectives.setdefault((mention.category, mention.sentiment), []).append(word)

    def __call__(self, unit: Unit, rng: random.Random) -> Example | None:
        """None if no opinion was reversed."""
        example = before = unit.example
        for mention, opinion, copula in sorted(_reversible(example), key=lambda found: -found[1].start):
            others = self._adjectives.get((mention.category, _OPPOSITE[mention.sentiment]))
            if opinion.text.lower() not in self._known or rng.random() >= self._share:
                continue
            if copula and rng.random() < _NEGATED:
                verb, rest = copula[1], copula[2] + opinion.text
                kept, words = rng.choice(((f"{verb} ", f"not {rest}"), ("", f"{verb}n't {rest}")))
                example = _turned(example, opinion, copula.start(), kept, words)
            elif others:
                example = _turned(example, opinion, opinion.start, "", rng.choice(others))
        return None if example is before else example


def _reversible(example: Example) -> Iterator[tuple[Mention, Span, re.Match[str] | None]]:
    """Opinions of one word, in "ASPECT was OPINION" or "OPINION ASPECT", that alone judge their aspect."""
    for mention in () if DOUBT.search(example.text) else example.mentions:
        aspect, opinion = mention.aspect, mention.opinion
        if not (aspect and opinion and opinion.text.isalpha()):
            continue
        if mention.sentiment not in _OPPOSITE or mention.confidence < LIKELY or mention.kind != Kind.OPINION:
            continue
        copula = _COPULA.search(example.text, aspect.end, opinion.start)
        if not _CLAUSE_END.match(example.text, opinion.end):
            copula = None
        start = copula.start() if copula else opinion.start
        others = [s for m in example.mentions if m is not mention for s in (m.aspect, m.opinion) if s]
        shared = aspect in others or any(s.start < opinion.end and start < s.end for s in others)
        if not shared and (copula or opinion.end + 1 == aspect.start):
            yield mention, opinion, copula


def _turned(example: Example, opinion: Span, start: int, kept: str, words: str) -> Example:
    """The text from `start` to the end of `opinion` becomes `kept`, and then the opposite opinion `words`."""
    changed = with_words(example, start, opinion.end, kept + words)
    new = Span.of(changed.text, start + len(kept), start + len(kept + words))
    mentions = (
        replace(
            m,
            opinion=new,
            sentiment=_OPPOSITE[m.sentiment],
            scores={_OPPOSITE.get(Sentiment(name), name): score for name, score in m.scores.items()},
        )
        if old.opinion == opinion
        else m
        for old, m in zip(example.mentions, changed.mentions, strict=True)
    )
    return Example(changed.text, tuple(mentions))
