"""The clause around a mention's terms."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import regex

from aspectra.text.markup import plain
from aspectra.text.sentences import within_clause
from aspectra.types import Mention, Span

_PAUSES = frozenset(",;:.!?()[]{}|•…—–，。；：！？（）、")
_CONTRASTS = regex.compile("but|however|whereas|aber|sondern|jedoch|pero|aunque|però|porém|maar|но|однако|但")
_JOINERS = frozenset(
    {"and", "&", "or", "so", "und", "y", "et", "e", "ed", "en", "и", "而", "ma", "mas", "mais"}
)
_FALSE_FRIENDS = {"fr": {"en", "y", "ma"}, "es": {"en", "mas"}, "pt": {"mais", "so"}, "de": {"so"}}
"""Joiners of another language, which are ordinary words in this one."""
# Articles, prepositions and the like, which leave a reader waiting for the next word.
_LEADING = r"""
an? the my your his her its our their this these those some any every no not very too of to for with
at by from in on into about as than that which who when while where if because since until after
before i we he she they it is are was were am be been has have had do does did will would can could
should \w+n['’]t (?:i|we|they|it)['’]\w+
der die das de[mnrs] k?ein(?:e[mnrs]?)? mein(?:e[mnrs]?)? zu[mr]? mit von vom für auf aus bei im nach
dass weil wenn ich wir sehr
les? la une? du des de à aux? pour avec dans sur par que qui mon mes ce cette je nous est très \w+['’]
el l[ao]s una del al con por para sin mis? sus? muy porque
il lo gli uno di da per che dell[aeo] all[aeo] nel(?:la)? non molto è
het een van voor met op naar dat omdat mijn ik
[ao]s? uma? d[ao]s? n[ao]s? em com meu minha não muito é
в во на с со к у о об от до из за по для что не я мы очень
在 把 被 和 很
"""
_LEADS_ON = regex.compile("|".join(_LEADING.split()))
_OPENING = frozenset("¿¡$€£#")
_CLOSING = frozenset("%+")
_REACH = 12
"""In words. Chinese is read a character at a time, and two of those count as one."""
_HAN = regex.compile(r"\p{Han}")
# The second character of a Chinese conjunction, and the colon of a time, go with the character before them.
_GOES_ON = regex.compile(r"(?<=但)是|(?<=而)[且是]|(?<=\d)[:：](?=\d)")


def with_quotes(
    text: str,
    starts: Sequence[int],
    ends: Sequence[int],
    mentions: Sequence[Mention],
    language: str | None = None,
) -> list[Mention]:
    """`mentions` of one sentence, whose words and marks are `text[starts[i]:ends[i]]`, each with its quote.

    A quote grows from the terms to the nearest pause or "but", and stops at an "and" before another's terms.
    """
    if not mentions:
        return []
    words = [_as_read(text, start, end) for start, end in zip(starts, ends, strict=True)]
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
    joiners = _JOINERS.difference(_FALSE_FRIENDS.get(language or "", ()))
    quoted = []
    for mention, own in zip(mentions, terms, strict=True):
        first, last = _edge(words, joiners, taken, min(own), -1), _edge(words, joiners, taken, max(own), 1)
        spans = [span for span in (mention.aspect, mention.opinion) if span]
        start, end = (
            min([starts[first], *(s.start for s in spans)]),
            max([ends[last], *(s.end for s in spans)]),
        )
        quoted.append(replace(mention, quote=Span.of(text, start, end)))
    return quoted


def _as_read(text: str, start: int, end: int) -> str:
    if _GOES_ON.match(text, start):
        return text[start - 1]
    word = text[start:end]
    if word == "." and within_clause(text, start):
        return "-"  # Any mark that is no pause.
    return (plain(word)[0] if "&" in word else word).lower()


def _edge(words: Sequence[str], joiners: frozenset[str], taken: set[int], term: int, step: int) -> int:
    """The clause's last word in the direction `step`."""
    edges, before_joiner, distance = [term], None, 0.0
    for at in range(term + step, len(words) if step > 0 else -1, step):
        word = words[at]
        if word in _PAUSES or _CONTRASTS.fullmatch(word):
            break
        distance += 0.5 if _HAN.match(word) else 1
        if distance > _REACH:
            if before_joiner is not None:
                return before_joiner  # A run-on sentence is better cut there than at any word.
            while step > 0 and edges[1:] and _LEADS_ON.fullmatch(words[edges[-1]]):
                edges.pop()
            break
        if word in joiners:
            before_joiner = edges[-1]
        elif at in taken and before_joiner is not None:
            return before_joiner
        elif word[0].isalnum() or word in (_CLOSING if step > 0 else _OPENING) or not word.isascii():
            edges.append(at)
    return edges[-1]
