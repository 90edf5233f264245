"""One convention for sets that disagree.

After `harmonise`:
- text reads as people type it: "do n't" and "don ' t" are "don't";
- an aspect drops a leading article, and a pronoun is an implicit aspect;
- an opinion keeps its negation, as in "not good";
- an aspect's opinion drops a leading intensifier: "good" for "very good".
"""

import re
from dataclasses import replace
from itertools import accumulate

from aspectra.train.units import moved
from aspectra.types import Example, Span

_LOOSE_SPACE = re.compile(
    r"(?<=\w) (?=n ?' ?t\b)|(?<=\w) (?=' ?(?:t|s|m|d|re|ve|ll)\b)|(?<=\w ') (?=(?:t|s|m|d|re|ve|ll)\b)",
    re.IGNORECASE,
)
DEGREE = (
    "very|really|so+|extremely|super|quite|pretty|absolutely|incredibly|truly|totally|highly|definitely|"
    "fairly|completely|amazingly|exceptionally|especially|simply|always|also"
)
_INTENSIFIERS = re.compile(rf"(?:(?:{DEGREE})[\s,]+)+(?=\w)(?!(?:and|much|far)\b)", re.IGNORECASE)
_NEGATION = re.compile(rf"\b(?:not|never|\w+n't)\s+(?:(?:{DEGREE}|too|that|as)\s+)*$", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:the|a|an|this|these|my|their|our|its)\s+(?=\w)", re.IGNORECASE)
_PRONOUN = re.compile(
    r"it|its|this|that|these|those|they|them|he|she|him|her|one|ones|this one", re.IGNORECASE
)


def harmonise(example: Example) -> Example:
    loose = {found.start() for found in _LOOSE_SPACE.finditer(example.text)}
    if loose:
        places = [0, *accumulate(at not in loose for at in range(len(example.text)))]
        example = moved(example, _LOOSE_SPACE.sub("", example.text), places.__getitem__)
    text = example.text
    mentions = (replace(m, aspect=_aspect(text, m.aspect)) for m in example.mentions)
    mentions = (replace(m, opinion=_opinion(text, m.opinion, bool(m.aspect))) for m in mentions)
    return replace(example, mentions=tuple(dict.fromkeys(mentions)))


def _aspect(text: str, span: Span | None) -> Span | None:
    if span is None or _PRONOUN.fullmatch(span.text):
        return None
    article = _ARTICLE.match(span.text)
    return Span.of(text, span.start + article.end(), span.end) if article else span


def _opinion(text: str, span: Span | None, trimmed: bool) -> Span | None:
    if span is None:
        return None
    if negation := _NEGATION.search(text, max(0, span.start - 40), span.start):
        return Span.of(text, negation.start(), span.end)
    intensifiers = _INTENSIFIERS.match(span.text)
    return Span.of(text, span.start + intensifiers.end(), span.end) if intensifiers and trimmed else span
