"""The words of a point: those that say what it is about, and those that could name its issue."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from aspectra.model.vectors import Rows, load_vectors, words
from aspectra.text.language import LIKELY_LANGUAGES, identify
from aspectra.text.markup import plain
from aspectra.types import Kind, Mention, Span

GENERAL = "general"
"""The category of a judgement on the whole thing."""
_OPENING = 120
_LEAD = regex.compile(
    r"(?i)^(?:(?:and|so|also|then|but|because|that|which|when|now|yet|as|if|the|und|dass|y|et|donc|e|en|и|а)\s+)+"
)
_NEGATION = regex.compile(
    r"(?i)n['’]t\b|[不没无未]|\b(?:no|not|never|without|nothing|hardly|(?:ca|do|did|does|wo|is)nt|cannot"
    r"|nicht|kein\w*|nie|ohne|kaum|nunca|sin|ni|pas|plus|jamais|aucune?|sans|non|mai|senza|nessun\w*"
    r"|n[aã]o|sem|nem|niet|geen|nooit|zonder|не|нет|ни|без)\b"
)
_UNFIT = regex.compile(r"\d|@|www\.|https?:|[^\p{L}\p{M}\s'’/&,-]")
_SHOUTED = regex.compile(r"\b(?:\p{Lu}{5,}|NOT?|VERY|TOO|SO|BAD)\b")
_CUT_SHORT = regex.compile(r"(?i)\b(?:not|no|is|are|was|were|be|an?|the|and|to|very|too|so)$")
_GARBLED = regex.compile(r"(?i),\s*,|\b(\p{L}{4,})\b.*\b\1\b")  # A doubled comma, or a word said twice.
_HAN = regex.compile(r"\p{Han}")
_UNIT = regex.compile(r"\p{Han}|[\w']+")
_NAME = regex.compile(r"(?<=\b\p{Ll}+,? )\p{Lu}\p{Ll}\p{L}+(?: \p{Lu}\p{Ll}+)?")
_LONGEST = 2000
_OFTEN = 0.02
"""The share of reviews that use a brand's name."""
_CAPITALISED = 0.15
"""The share of those that give it a capital within a sentence."""


@dataclass(frozen=True, slots=True)
class Point:
    """A mention, with the number, the whole text and the language of its review."""

    review: int
    mention: Mention
    text: str
    language: str | None = None


def quote_of(point: Point) -> Span:
    """A long review's opening stands in for a mention that was stored with no words at all."""
    return point.mention.quote or Span.of(point.text, 0, min(len(point.text), _OPENING))


def phrase_of(point: Point) -> str:
    """What the vectors read: the clause, and its terms again, as one clause may make several points.

    Words of wishing are not repeated: "please add X" and "I wish it had X" are one request.
    """
    mention = point.mention
    wishing = mention.kind == Kind.REQUEST and mention.aspect
    spans = quote_of(point), mention.aspect, None if wishing else mention.opinion
    return " ".join(span.text for span in spans if span)


def terms_of(point: Point) -> Span | None:
    """From the first term to the last."""
    spans = [span for span in (point.mention.aspect, point.mention.opinion) if span]
    return Span.of(point.text, min(s.start for s in spans), max(s.end for s in spans)) if spans else None


def wordings(point: Point) -> set[str]:
    """The ways to quote a point alone: its clause, and the parts that hold the terms and every negation."""
    quote, terms = quote_of(point), terms_of(point)
    cuts = [quote.text]
    if terms and point.mention.opinion:
        negations = len(_NEGATION.findall(quote.text))
        parts = [point.text[terms.start : quote.end]]
        if point.mention.kind != Kind.REQUEST:  # "Make the waiting time" stops before what is wanted.
            parts.append(terms.text)
        cuts += [part for part in parts if len(_NEGATION.findall(part)) == negations]
    return {_tidy(cut) for cut in cuts} - {""}


def _tidy(cut: str) -> str:
    text = _LEAD.sub("", " ".join(plain(cut)[0].split()))
    text = text.lower() if text.isupper() else _SHOUTED.sub(lambda found: found[0].lower(), text)
    return text[:1].upper() + text[1:]


def length(phrase: str) -> float:
    """In words. Two Chinese characters count as one."""
    return len(_HAN.sub(" ", phrase).split()) + len(_HAN.findall(phrase)) / 2


def is_plain(phrase: str) -> bool:
    """Whether it is free of figures, addresses and signs, which belong to one review and may be personal."""
    return not _UNFIT.search(phrase)


def clearness(phrases: Sequence[str], others: Sequence[set[str]]) -> Rows:
    """How well each would read as a name: short, and like `others`, the wordings of the issue's points."""
    usual = Counter(pair for own in others for pair in set().union(*map(_pairs, own)))

    def score(phrase: str) -> float:
        count, pairs = length(phrase), _pairs(phrase)
        fluency = sum(1 - 1 / max(1, usual[pair]) ** 0.5 for pair in pairs) / len(pairs)
        capitals = sum(word[0].isupper() and len(word) > 1 for word in phrase.split()[1:])
        return (
            0.4 * fluency
            - 0.07 * max(0, 3 - count) ** 2
            - 0.02 * max(0, count - 6)
            - 0.06 * capitals
            - 0.2 * bool(_GARBLED.search(phrase))
            - 0.4 * (not is_plain(phrase))
            - 0.4 * bool(_CUT_SHORT.search(phrase))
        )

    return np.array([score(phrase) for phrase in phrases], np.float32)


def _pairs(phrase: str) -> list[tuple[str, str]]:
    """Neighbouring words. The two ends count as words, so a phrase that stops short is unusual."""
    return list(pairwise(["", *_UNIT.findall(phrase.casefold().replace("’", "'")), ""]))


def language_of(point: Point) -> str | None:
    return point.language or identify(point.text, LIKELY_LANGUAGES)


def _as_a_whole(uses: int) -> float:
    """How many of an aspect's uses must be general for it to name the product: half, or an eighth of many."""
    return min(max(3, uses / 2), max(6, uses / 8))


def brands_of(points: Sequence[Point], languages: Mapping[str, str | None]) -> set[str]:
    """What many of the reviews in `languages` call the thing reviewed, or a rival. It tells no issue.

    These are the aspects that are often judged in general, and the names with capitals, unless the vectors
    know one as a subject of issues, as they do "Bluetooth".
    """
    written: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for text, language in languages.items():
        own = words(text)
        written.update({*own, *map(" ".join, pairwise(own))})
        if language != "de":  # German gives every noun a capital.
            named.update({" ".join(words(name)) for name in _NAME.findall(text[:_LONGEST])})
    judged = [(" ".join(words(m.aspect.text)), m.category) for p in points if (m := p.mention).aspect]
    aspects = Counter(aspect for aspect, _ in judged)
    general = Counter(aspect for aspect, category in judged if category == GENERAL)
    often = max(3, _OFTEN * len(languages))
    names = {name for name, count in named.items() if count >= max(2, _CAPITALISED * written[name])}
    names -= load_vectors().subjects
    names |= {aspect for aspect, count in general.items() if count >= _as_a_whole(aspects[aspect])}
    return {name for name in names if written[name] >= often}
