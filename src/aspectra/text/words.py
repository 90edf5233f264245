"""What counts as a word, and where a term stands. Predicted spans are made of whole words."""

import itertools
from collections.abc import Container, Sequence

import regex

from aspectra.errors import InputError
from aspectra.types import Aspect, Span

Pair = tuple[Span | None, Span | None]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = (
    rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Emoji_Presentation}}]]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}_\u00ad]--{_UNSPACED}]*"
)
# "isn't", "well-made" and "3.5" are one word each. A possessive "'s" is a word of its own.
_JOINT = r"(?:-|['’](?![sS]\b)|(?<=\d)[.,](?=\d))"
WORD = regex.compile(
    rf"(?V1)(?P<emoji>(?=[\p{{So}}\p{{Extended_Pictographic}}]|[0-9#*]\ufe0f?\u20e3)\X)"
    rf"|(?P<word>{_LETTERS}(?:{_JOINT}{_LETTERS})*|{_UNSPACED}\p{{M}}*)"
    r"|(?P<clitic>(?<=\w)['’][sS]\b)"
    r"|(?P<mark>[^\s\p{C}\p{M}])"
)


def locate(text: str, aspect: Aspect) -> list[Span]:
    """The places in `text` that a given aspect stands for."""
    if isinstance(aspect, str):
        phrase = r"\s+".join(regex.escape(part) for part in aspect.split())
        edge = rf"[\w--{_UNSPACED}]"
        pattern = rf"(?V1)(?:(?<!{edge})|(?!{edge})){phrase}(?:(?!{edge})|(?<!{edge}))"
        return [Span.of(text, *found.span()) for found in regex.finditer(pattern, text, regex.IGNORECASE)]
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
    return [span]


def closest_pair(
    aspects: Sequence[Span | None], opinions: Sequence[Span | None], taken: Container[Pair] = ()
) -> Pair:
    """The nearest aspect and opinion, the earliest on a tie; apart and not `taken`, where possible."""

    def cost(pair: Pair) -> tuple[bool, bool, int]:
        aspect, opinion = pair
        gap = max(aspect.start - opinion.end, opinion.start - aspect.end) if aspect and opinion else 0
        return pair in taken, gap < 0, gap

    return min(itertools.product(aspects, opinions), key=cost)
