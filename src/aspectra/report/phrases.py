"""The words of a point: those that say what it is about, and those that could name its issue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from aspectra.model.vectors import Rows, words
from aspectra.text.language import identify
from aspectra.text.markup import plain
from aspectra.text.quotes import with_quotes
from aspectra.text.words import WORD
from aspectra.types import Mention, Span

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "zh")
_REACH = 120
_LEAD = regex.compile(
    r"(?i)^(?:(?:and|so|also|then|plus|but|because|that|which|when|now|yet|as|if|the|und|y|et|e|en|и|а)\s+)+"
)
_UNFIT = regex.compile(r"\d|@|www\.|https?:|[^\p{L}\p{M}\s'’/&,-]")
_HAN = regex.compile(r"\p{Han}")


@dataclass(frozen=True, slots=True)
class Point:
    """A mention, with the number and the whole text of its review."""

    review: int
    mention: Mention
    text: str


def quote_of(point: Point) -> Span:
    """Results that were stored without quotes get one from the words around the terms."""
    mention, text = point.mention, point.text
    if mention.quote:
        return mention.quote
    terms = terms_of(point) or Span.of(text, 0, min(len(text), _REACH))
    near = [word.span() for word in WORD.finditer(text, max(0, terms.start - _REACH), terms.end + _REACH)]
    if not near or not (mention.aspect or mention.opinion):
        return terms
    starts, ends = zip(*near, strict=True)
    return with_quotes(text, starts, ends, [mention])[0].quote or terms


def terms_of(point: Point) -> Span | None:
    """From the first term to the last."""
    spans = [span for span in (point.mention.aspect, point.mention.opinion) if span]
    return Span.of(point.text, min(s.start for s in spans), max(s.end for s in spans)) if spans else None


def wordings(point: Point) -> set[str]:
    """The ways to quote a point alone: its clause, and the part of it that holds the terms."""
    quote, terms = quote_of(point), terms_of(point)
    cuts = [quote.text]
    if terms and point.mention.opinion:
        cuts += terms.text, point.text[terms.start : quote.end]
    return {_tidy(cut) for cut in cuts} - {""}


def _tidy(cut: str) -> str:
    text = _LEAD.sub("", " ".join(plain(cut)[0].split()))
    text = text.lower() if text.isupper() else text
    return text[:1].upper() + text[1:]


def length(phrase: str) -> float:
    """In words. Two Chinese characters count as one."""
    return len(_HAN.sub(" ", phrase).split()) + len(_HAN.findall(phrase)) / 2


def is_plain(phrase: str) -> bool:
    """Whether it is free of figures, addresses and signs, which belong to one review and may be personal."""
    return not _UNFIT.search(phrase)


def clearness(phrases: Sequence[str], used: Counter[str], size: int) -> Rows:
    """How well each would read as a name. `used` counts the words of the issue's `size` points."""

    def score(phrase: str) -> float:
        count, own = length(phrase), words(phrase)
        rare = sum(used[word] <= max(1, size / 100) for word in own)
        common = sum(used[word] for word in set(own)) / size / max(len(own), 3)
        shouted = sum(word[0].isupper() and len(word) > 1 for word in phrase.split()[1:])
        return (
            0.3 * common
            - 0.12 * max(0, 3 - count) ** 2 / 2
            - 0.025 * max(0, count - 5)
            - 0.04 * rare
            - 0.03 * shouted
            - 0.3 * (not is_plain(phrase))
        )

    return np.array([score(phrase) for phrase in phrases], np.float32)


def language_of(text: str) -> str | None:
    return identify(text, LANGUAGES)


def main_language(texts: Iterable[str]) -> str | None:
    counts = Counter(filter(None, map(language_of, texts)))
    return max(sorted(counts), key=counts.__getitem__, default=None)
