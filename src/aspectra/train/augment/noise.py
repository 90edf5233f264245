"""Sentences as people type them in a hurry. Most labelled sets were tidied."""

import random
import re

from aspectra.train.units import with_words
from aspectra.types import Example

_LONG_WORD = re.compile(r"[^\W\d_\u3040-\u9fff]{4,}")  # A run of Chinese or Japanese is no one word.
_APOSTROPHE = re.compile(r"(?<=n)'(?=t\b)|(?<=\w)'(?=(?:m|ve|s)\b)", re.IGNORECASE)
_PAUSE = re.compile(r"\s*[,;](?!\d)\s*")
_ENDING = re.compile(r"[\s.!]*\Z")
_OPENING = re.compile(
    r"\A(?:(?:it|this|they)\s?(?:'s|is|was|are|were)\s+(?:an?\s+)?|the\s+|i\s+)", re.IGNORECASE
)
_COPULA = re.compile(r"(?:is|was|are|were)\s+", re.IGNORECASE)
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def careless(example: Example, rng: random.Random) -> Example:
    """`example` with one or two kinds of carelessness."""
    for change in rng.sample((_mistyped, _recased, _unpunctuated, _clipped), rng.randint(1, 2)):
        example = change(example, rng)
    return example


def _mistyped(example: Example, rng: random.Random) -> Example:
    words = list(_LONG_WORD.finditer(example.text))
    for word in sorted(rng.sample(words, min(len(words), 1 + len(words) // 6)), key=lambda w: -w.start()):
        example = with_words(example, *word.span(), _slip(word[0], rng))
    return _replaced(example, _APOSTROPHE, "")


def _slip(word: str, rng: random.Random) -> str:
    """A letter after the first is lost, held, late, or on the next key."""
    at = rng.randrange(1, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    near = [
        key for row in _ROWS if letter in row for key in row if abs(row.find(key) - row.find(letter)) == 1
    ]
    middles = ("", letter * 2, letter * 4, rng.choice(near or [letter]))
    return rng.choice([*(head + middle + tail for middle in middles), head + tail[:1] + letter + tail[1:]])


def _recased(example: Example, rng: random.Random) -> Example:
    change = rng.choice((str.upper, str.lower, str.capitalize))
    for word in reversed(list(re.finditer(r"\w+", example.text))):
        if len(change(word[0])) == len(word[0]):
            example = with_words(example, *word.span(), change(word[0]))
    return example


def _unpunctuated(example: Example, rng: random.Random) -> Example:
    example = _replaced(example, _PAUSE, rng.choice((" ", " ", " - ")))
    ending = next(_ENDING.finditer(example.text))
    kept = max([ending.start(), *(end for _, end in _places(example))])
    return Example(example.text[:kept] + rng.choice(("", "", "!!!", "...", "!?")), example.mentions)


def _clipped(example: Example, _: random.Random) -> Example:
    """From "The soup was cold" to "soup cold"."""
    for end in sorted({m.aspect.end for m in example.mentions if m.aspect}, reverse=True):
        if (copula := _COPULA.match(example.text, end + 1)) and _spares_edges(example, copula):
            example = with_words(example, *copula.span(), "")
    return _replaced(example, _OPENING, "")


def _replaced(example: Example, pattern: re.Pattern[str], words: str) -> Example:
    for found in reversed(list(pattern.finditer(example.text))):
        if _spares_edges(example, found):
            example = with_words(example, *found.span(), words)
    return example


def _spares_edges(example: Example, found: re.Match[str]) -> bool:
    """Whether every term's first and last character lie outside the match."""
    return not any(found.start() <= at < found.end() for a, b in _places(example) for at in (a, b - 1))


def _places(example: Example) -> list[tuple[int, int]]:
    return [(span.start, span.end) for m in example.mentions for span in (m.aspect, m.opinion) if span]
