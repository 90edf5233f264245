"""One convention for sets that disagree, and made-up sentences that fill a gap in them.

After `harmonise`:
- text reads as people type it: "do n't" and "don ' t" are "don't";
- an opinion keeps its negation and drops a leading intensifier: "not good", but "good" for "very good";
- an aspect drops a leading article, and a pronoun is an implicit aspect.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from aspectra.types import SENTIMENTS, Example, Span

_LOOSE_SPACE = re.compile(
    r"(?<=\w) (?=n ?' ?t\b)|(?<=\w) (?=' ?(?:t|s|m|d|re|ve|ll)\b)|(?<=\w ') (?=(?:t|s|m|d|re|ve|ll)\b)",
    re.IGNORECASE,
)
_DEGREE = (
    "very|really|so+|extremely|super|quite|pretty|absolutely|incredibly|truly|totally|highly|definitely|"
    "fairly|completely|amazingly|exceptionally|especially|simply|always|also"
)
_INTENSIFIERS = re.compile(rf"(?:(?:{_DEGREE})[\s,]+)+(?=\w)(?!(?:and|much|far)\b)", re.IGNORECASE)
_NEGATION = re.compile(rf"\b(?:not|never|\w+n't)\s+(?:(?:{_DEGREE}|too|that|as)\s+)*$", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:the|a|an|this|these|my|their|our|its)\s+(?=\w)", re.IGNORECASE)
_PRONOUN = re.compile(
    r"it|its|this|that|these|those|they|them|he|she|him|her|one|ones|this one", re.IGNORECASE
)
_DOUBT = re.compile(r"\b(?:no|not|never|without|if|would|could|wish|need\w*|expect\w*)\b|n't", re.IGNORECASE)
_JOINTS = (", ", ", ", ", ", ", ", ", but ", " and ", " ")
_SHORT = 60


def moved(example: Example, text: str, place: Callable[[int], int]) -> Example:
    """`example` on a changed `text`, where `place` maps an old offset to the new one."""

    def move(span: Span | None) -> Span | None:
        return span and Span.of(text, place(span.start), place(span.end))

    mentions = tuple(replace(m, aspect=move(m.aspect), opinion=move(m.opinion)) for m in example.mentions)
    return replace(example, text=text, mentions=mentions)


def cut(example: Example, start: int, end: int) -> Example:
    """The piece of `example` from `start` to `end`."""
    return moved(example, example.text[start:end], lambda at: min(max(at, start), end) - start)


def harmonise(example: Example) -> Example:
    loose = {found.start() for found in _LOOSE_SPACE.finditer(example.text)}
    if loose:
        places = [0, *accumulate(at not in loose for at in range(len(example.text)))]
        example = moved(example, _LOOSE_SPACE.sub("", example.text), places.__getitem__)
    text = example.text
    mentions = (
        replace(m, aspect=_aspect(text, m.aspect), opinion=_opinion(text, m.opinion))
        for m in example.mentions
    )
    return replace(example, mentions=tuple(dict.fromkeys(mentions)))


def _aspect(text: str, span: Span | None) -> Span | None:
    if span is None or _PRONOUN.fullmatch(span.text):
        return None
    article = _ARTICLE.match(span.text)
    return Span.of(text, span.start + article.end(), span.end) if article else span


def _opinion(text: str, span: Span | None) -> Span | None:
    if span is None:
        return None
    if negation := _NEGATION.search(text, max(0, span.start - 40), span.start):
        return Span.of(text, negation.start(), span.end)
    intensifiers = _INTENSIFIERS.match(span.text)
    return Span.of(text, span.start + intensifiers.end(), span.end) if intensifiers else span


def splice(examples: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """`count` run-on sentences, from short examples whose terms are all explicit and from bare phrases.

    Parts are drawn evenly from each sentiment, so that neighbouring aspects often disagree.
    """
    explicit = [e for e in examples if e.mentions and all(m.aspect and m.opinion for m in e.mentions)]
    clauses = _by_sentiment([example for example in explicit if len(example.text) <= _SHORT])
    phrases = _by_sentiment([phrase for example in explicit for phrase in _phrases(example)])
    kinds = [(pools, most) for pools, most in ((clauses, 3), (clauses + phrases, 4), (phrases, 7)) if pools]
    made = []
    for _ in range(count if kinds else 0):
        whole, (pools, most) = Example(""), rng.choice(kinds)
        for _ in range(rng.randint(2, most)):
            whole = _appended(whole, rng.choice(rng.choice(pools)), rng.choice(_JOINTS))
        made.append(replace(whole, text=whole.text + rng.choice((".", ""))))
    return made


def _by_sentiment(examples: Sequence[Example]) -> list[list[Example]]:
    """Without a sentiment so rare that its few examples would be drawn again and again."""
    pools = ([e for e in examples if e.mentions[0].sentiment == sentiment] for sentiment in SENTIMENTS)
    return [pool for pool in pools if len(pool) * 20 > len(examples)]


def _phrases(example: Example) -> Iterator[Example]:
    """Each opinion that stands right before its aspect, as in "slow service", where nothing can negate it."""
    for m in () if _DOUBT.search(example.text) else example.mentions:
        if m.aspect and m.opinion and m.opinion.end + 1 == m.aspect.start:
            yield cut(replace(example, mentions=(m,)), m.opinion.start, m.aspect.end)


def _appended(whole: Example, part: Example, joint: str) -> Example:
    head = whole.text + joint if whole.text else ""
    last = max(span.end for m in part.mentions for span in (m.aspect, m.opinion) if span)
    text = head + part.text[:last] + part.text[last:].rstrip(" .!?")
    return Example(text, whole.mentions + moved(part, text, lambda at: at + len(head)).mentions)
