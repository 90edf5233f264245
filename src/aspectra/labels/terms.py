"""Finding the place of a term that a source names without offsets."""

import unicodedata

import regex

from aspectra.labels.records import NOT_IN_TEXT, Unusable
from aspectra.types import Span

# Scripts that are written without spaces have a possible word edge after every character.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_LETTER}){_LETTER}")
_MOST_LETTERS_LOST = 2


def squeeze(text: str) -> str:
    """What is left of a term when case, spacing and the encoding of accents are ignored."""
    return unicodedata.normalize("NFD", "".join(text.split()).casefold())


class TermFinder:
    """Finds whole-word occurrences in one text, whatever their case and spacing."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._squeezed = squeeze(text)
        self._origin = [index for index, character in enumerate(text) for _ in squeeze(character)]

    def find(self, term: str, *, mend: bool = False) -> list[Span]:
        """Every whole-word occurrence. With `mend`, failing that, those of a term cut short in a word."""
        places = self._places(squeeze(term))
        whole = [(start, end) for start, end in places if self.at_edge(start) and self.at_edge(end)]
        if not whole and mend:
            whole = [widened for place in places if (widened := self._widen(*place))]
        if not whole:
            raise Unusable(NOT_IN_TEXT, f"Copy {term!r:.60} as the text spells it, in whole words.")
        return [Span.of(self._text, start, end) for start, end in whole]

    def carry(self, span: Span, source: str) -> Span:
        """The counterpart of a span of `source`, which differs from this text only in case and spacing."""
        start, end = (len(squeeze(source[:edge])) for edge in (span.start, span.end))
        return Span.of(self._text, self._origin[start], self._origin[end - 1] + 1)

    def _places(self, wanted: str) -> list[tuple[int, int]]:
        places = []
        at = self._squeezed.find(wanted) if wanted else -1
        while at >= 0:
            start, end = self._origin[at], self._origin[at + len(wanted) - 1] + 1
            if squeeze(self._text[start:end]) == wanted:  # Not so when the match ends inside a letter.
                places.append((start, end))
            at = self._squeezed.find(wanted, at + 1)
        return places

    def at_edge(self, index: int) -> bool:
        return not _INSIDE_WORD.match(self._text, index)

    def _widen(self, start: int, end: int) -> tuple[int, int] | None:
        left, right = start, end
        while not self.at_edge(left):
            left -= 1
        while not self.at_edge(right):
            right += 1
        added = (right - left) - (end - start)
        return (left, right) if added <= min(_MOST_LETTERS_LOST, (end - start) // 3) else None
