"""What counts as a word, and where a term stands. Predicted spans are made of whole words."""

import itertools
from collections.abc import Container, Sequence
from functools import lru_cache
from unicodedata import normalize

import regex

from aspectra.errors import InputError
from aspectra.text.markup import plain
from aspectra.types import Aspect, Span

Pair = tuple[Span | None, Span | None]

_APOSTROPHES = "'’"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = (
    rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Emoji_Presentation}}]]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}_\u00ad]--{_UNSPACED}]*"
)
# "isn't", "well-made" and "3.5" are one word each. A possessive "'s" is a word of its own.
_JOINT = r"(?:-|['’](?![sS]\b)|(?<=\d)[.,](?=\d))"
# French and Italian glue an article to the next word, which could then be no aspect by itself.
_ELISION = r"(?i:[cdjlmnst]|qu|un|all|dall|dell|nell|sull|quest)['’](?=(?i:[aeiouhyàâéèêîôœ])\p{L})"
WORD = regex.compile(
    rf"(?V1)(?P<emoji>(?=[\p{{So}}\p{{Extended_Pictographic}}]|[0-9#*]\ufe0f?\u20e3)\X)"
    rf"|(?P<word>{_ELISION}|{_LETTERS}(?:{_JOINT}{_LETTERS})*|{_UNSPACED}\p{{M}}*)"
    r"|(?P<clitic>(?<=\w)['’][sS]\b)"
    r"|(?P<mark>[^\s\p{C}\p{M}])"
)


def locate(text: str, *aspects: Aspect) -> dict[Span, Aspect]:
    """The places in `text` that given aspects stand for. A phrase is looked for as a reader would see it."""
    visible, offsets = plain(text)
    places: dict[Span, Aspect] = {}
    for aspect in aspects:
        if isinstance(aspect, str):
            for found in _pattern(aspect).finditer(visible):
                if found[0]:
                    places[Span.of(text, offsets[found.start()], offsets[found.end()])] = aspect
        else:
            places[_checked_place(text, aspect)] = aspect
    return places


@lru_cache(maxsize=20_000)
def _pattern(phrase: str) -> "regex.Pattern[str]":
    """Whole words, with any spacing, either apostrophe, and accents encoded either way."""

    def spellings(letter: str) -> str:
        if letter in _APOSTROPHES:
            return f"[{_APOSTROPHES}]"
        forms = dict.fromkeys((letter, normalize("NFC", letter), normalize("NFD", letter)))
        return f"(?:{'|'.join(map(regex.escape, forms))})" if len(forms) > 1 else regex.escape(letter)

    words = ("".join(map(spellings, regex.findall(r"\X", word))) for word in plain(phrase)[0].split())
    edge, inner = rf"[\w--{_UNSPACED}]", r"\s+".join(words)
    whole = rf"(?V1)(?:(?<!{edge})|(?!{edge})){inner}(?:(?!{edge})|(?<!{edge}))"
    return regex.compile(whole, regex.IGNORECASE)


def _checked_place(text: str, aspect: Span | tuple[int, int]) -> Span:
    start, end = (aspect.start, aspect.end) if isinstance(aspect, Span) else aspect
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"The aspect at ({start}, {end}) is not a piece of its text, which has {len(text):,} characters. "
            "Give (start, end) with 0 <= start < end <= len(text)."
        )
    span = Span.of(text, int(start), int(end))
    if isinstance(aspect, Span) and aspect != span:
        raise InputError(
            f"The aspect {aspect.text!r} is not at ({start}, {end}): the text has {span.text!r} there."
        )
    return span


def overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one.start < other.end and other.start < one.end)


def closest_pair(
    aspects: Sequence[Span | None], opinions: Sequence[Span | None], taken: Container[Pair] = ()
) -> Pair:
    """The nearest aspect and opinion, the earliest on a tie; apart and not `taken`, where possible."""

    def cost(pair: Pair) -> tuple[bool, bool, int]:
        aspect, opinion = pair
        gap = max(aspect.start - opinion.end, opinion.start - aspect.end) if aspect and opinion else 0
        return pair in taken, gap < 0, gap

    return min(itertools.product(aspects, opinions), key=cost)
