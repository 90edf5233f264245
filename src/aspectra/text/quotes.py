"""The clause around a mention's terms."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import regex

from aspectra.types import Mention, Span

_PAUSES = frozenset(",;:.!?()[]{}|•…—–，。；：！？（）、")
_CONTRASTS = regex.compile("but|however|whereas|aber|sondern|jedoch|pero|aunque|però|porém|maar|но|однако|但")
_JOINERS = regex.compile("and|&|&amp;|or|so|und|y|et|e|ed|en|и|而|ma|mas|mais")
_OPENING = frozenset("¿¡$€£#")
_CLOSING = frozenset("%+")
_REACH = 12


def with_quotes(
    text: str, starts: Sequence[int], ends: Sequence[int], mentions: Sequence[Mention]
) -> list[Mention]:
    """`mentions` of one sentence, whose words and marks are `text[starts[i]:ends[i]]`, each with its quote.

    A quote grows from the terms to the nearest pause or "but", and stops at an "and" before another's terms.
    """
    if not mentions:
        return []
    words = [text[start:end].lower() for start, end in zip(starts, ends, strict=True)]
    terms = [
        [
            at
            for s in (m.aspect, m.opinion)
            if s
            for at in range(bisect_right(ends, s.start), bisect_left(starts, s.end))
        ]
        or [0, len(words) - 1]
        for m in mentions
    ]
    taken = {at for own in terms for at in own}
    quoted = []
    for mention, own in zip(mentions, terms, strict=True):
        first, last = _edge(words, taken, min(own), -1), _edge(words, taken, max(own), 1)
        spans = [span for span in (mention.aspect, mention.opinion) if span]
        start, end = (
            min([starts[first], *(s.start for s in spans)]),
            max([ends[last], *(s.end for s in spans)]),
        )
        quoted.append(replace(mention, quote=Span.of(text, start, end)))
    return quoted


def _edge(words: Sequence[str], taken: set[int], term: int, step: int) -> int:
    """The clause's last word in the direction `step`."""
    edge, before_joiner = term, None
    for at in range(term + step, min(max(term + step * (_REACH + 1), -1), len(words)), step):
        word = words[at]
        if word in _PAUSES or _CONTRASTS.fullmatch(word):
            break
        if _JOINERS.fullmatch(word):
            before_joiner = edge
        elif at in taken and before_joiner is not None:
            return before_joiner
        elif word[0].isalnum() or word in (_CLOSING if step > 0 else _OPENING) or not word.isascii():
            edge = at
    else:
        if 0 <= term + step * (_REACH + 1) < len(words) and before_joiner is not None:
            return before_joiner  # A run-on sentence is better cut there than at any word.
    return edge
