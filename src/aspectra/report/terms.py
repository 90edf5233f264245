"""Bringing the spellings of a term together: "The Batteries" and "battery" have one key."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from aspectra.report.lexicon import DETERMINERS, GENERAL, INTENSIFIERS, NOT_PLURAL, SPELLINGS
from aspectra.text.highlight import visible
from aspectra.text.markup import plain
from aspectra.types import Mention

Key = tuple[str, ...]
"""The singular words of a term."""

_LONGEST = 60
_SURE = 0.4
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:'[\p{L}]+)?")
_EDGES = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")
_ENDINGS = tuple(
    (regex.compile(plural), singular)
    for plural, singular in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=ss|sh|ch|x|zz)es$", ""),
        (r"(?<=..[^su])(?<!is)s$", ""),
        # "Cookies" has become "cooky" and "quiches" "quich", so the singulars must follow.
        (r"(?<=..)ie$", "y"),
        (r"(?<=ch|[at]to)e$", ""),
    )
)


class Term(NamedTuple):
    """What a mention is about. `implied` means that `words` name its category, as it has no aspect word."""

    words: str
    category: str | None
    implied: bool
    sure: bool = True


def term_of(mention: Mention) -> Term:
    words = _without(_tidy(mention.aspect.text), DETERMINERS) if mention.aspect else ""
    sure = mention.confidence >= _SURE
    if words:
        return Term(words, mention.category, False, sure)
    # With no words at all, a doubtful mention's category is little more than a guess.
    return Term(
        category_words(mention.category if sure or mention.opinion else None), mention.category, True, sure
    )


def category_words(category: str | None) -> str:
    return " ".join(visible(category or "").split())[:_LONGEST] or GENERAL


def opinion_words(mention: Mention) -> str:
    """The opinion without "very" and the like, or "" if there is none."""
    words = _tidy(mention.opinion.text) if mention.opinion else ""
    return _without(words, INTENSIFIERS) or words


@lru_cache(maxsize=20_000)
def key_of(words: str) -> Key:
    text = _without(_tidy(words), DETERMINERS) or words
    bare = regex.sub(r"(?<=\p{Latin})\p{M}", "", unicodedata.normalize("NFKD", text))
    return tuple(_singular(word.removesuffix("'s")) for word in _WORD.findall(bare)) or (text,)


@lru_cache(maxsize=20_000)
def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", visible(plain(text)[0])).lower().replace("’", "'")
    return _EDGES.sub("", " ".join(text.split())[:_LONGEST])


def _without(text: str, leading: frozenset[str]) -> str:
    words = text.split()
    while words and words[0] in leading:
        del words[0]
    return " ".join(words)


def _singular(word: str) -> str:
    if word in SPELLINGS or word in NOT_PLURAL:
        return SPELLINGS.get(word, word)
    for plural, singular in _ENDINGS:
        word = plural.sub(singular, word)
    return SPELLINGS.get(word, word)
