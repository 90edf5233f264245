"""Telling a text's language, and whether it is clearly one that a model does not read.

The identifier was made for pages, not for "Nice": alone it calls that Esperanto, and one dish's name can
outweigh a sentence. So each word has a bounded vote, and an unexpected language starts far behind.
"""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from threading import Lock, Thread
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from aspectra.errors import InputError, ModelError
from aspectra.text.markup import plain

Scores = NDArray[np.float32]
LIKELY_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "zh")
"""What is expected where no model says."""

# These are in the identifier's log-likelihoods.
_VOTE = 6.0  # The most that one word in Latin letters counts against a language.
_FOREIGN = 6.0  # The lead over every expected language that leaves a text out.
_TOLD = 1.5  # The lead over every other language that names an expected one.
_HOME = 1.5  # The head start of the first expected language.
# An unexpected language's handicap grows as less feedback is written in it.
_HANDICAPS = {
    **dict.fromkeys(regex.findall(r"\w+", "ar de en es fr hi id it ja ko nl pl pt ru th tr vi zh"), 2.0),
    **dict.fromkeys(regex.findall(r"\w+", "az bg bn ca cs da el et fa fi he hr hu hy is ka kk lt lv"), 4.0),
    **dict.fromkeys(regex.findall(r"\w+", "mn ms my no ro sk sl sq sr sv sw ta te tl uk ur uz"), 4.0),
}
_RARE = 12.0

_NAME = 0.4  # What is left of the vote of a word that may be a name.
_ENOUGH = 0.4  # A text in two languages is read if this share of its words can be.
_WINDOWS, _WINDOW = 6, 150  # A long text is sampled, from its start to its end.
# Ways to write one language.
_VARIETIES = {"wuu": "zh", "yue": "zh", "pcm": "en", "ary": "ar", "arz": "ar", "grc": "el", "hbo": "he"}
_NO_LANGUAGE = "zxx"
_UNPACKING = Lock()

_ADDRESS = regex.compile(r"(?a)(?:https?://|www\.)[!-~]+|(?<![\w.+-])[\w.+-]*+(?:@[\w.-]+|(?<=\.com)[!-~]*)")
_DRAWN_OUT = regex.compile(r"(\p{L})\1{2,}")
# A lone letter of another script is more often part of a face, as in ¯\_(ツ)_/¯, than a word.
_WORD = regex.compile(
    r"(?V1)(?P<latin>(?<![\p{Latin}0-9])\p{Latin}[\p{Latin}\p{M}']{0,40}+(?![0-9]))"
    r"|[\p{L}--\p{Latin}][[\p{L}\p{M}]--\p{Latin}]+|[\p{Han}\p{Hangul}]"
)
# About a word's worth, also of a script without spaces.
_UNIT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,4}|\S+"
)


class _Part(NamedTuple):
    """The words of a text that are in Latin letters, or the rest."""

    size: float
    language: str | None


def identify(text: str, expected: Sequence[str]) -> str | None:
    """The language of `text`, or None in doubt. One outside `expected` needs far more evidence."""
    latin, other = _words(text)
    parts = [_other(other, tuple(expected))] if other else []
    parts += [_latin(latin, tuple(expected))] if latin else []
    if parts and parts[-1].size > 2 * parts[0].size:  # Short of that, Latin words are mostly names.
        parts.reverse()
    unread = [part for part in parts if part.language and part.language not in expected]
    if sum(part.size for part in unread) > (1 - _ENOUGH) * sum(part.size for part in parts):
        return unread[0].language
    return next((part.language for part in parts if part.language in expected), None)


def unpack_identifier_early() -> None:
    """It takes most of a second, which a command can spend on other things. Do not fork meanwhile."""

    def unpack() -> None:
        with suppress(ModelError):  # Its first use raises this again.
            _identifier()

    Thread(target=unpack, daemon=True).start()


def bare_code(language: str) -> str:
    """The code "de" for "de", "DE" and "de-AT"."""
    return language.lower().replace("_", "-").partition("-")[0]


def language_code(language: object, expected: Sequence[str]) -> str:
    """The code of a stated language: one of `expected`, or one that `identify` could give."""
    code = bare_code(language) if isinstance(language, str) else ""
    if code not in expected and code not in _languages():
        raise InputError(
            f"A language is a code such as 'en' or 'de', and {language!r} is not a known one. "
            f"Give one of {', '.join(expected)}, or none to have it detected."
        )
    return code


def _words(text: str) -> tuple[list[tuple[str, float]], list[str]]:
    """The words in Latin letters with their weights, and the others.

    Markup, addresses, codes and symbols are none.
    """
    visible = _ADDRESS.sub(" ", plain(text)[0])
    if len(visible) > _WINDOWS * _WINDOW:
        starts = np.linspace(0, len(visible) - _WINDOW, _WINDOWS, dtype=int)
        visible = " ".join(visible[start : start + _WINDOW] for start in starts)
    visible = unicodedata.normalize("NFKC", visible).replace("’", "'")
    latin: list[tuple[str, float]] = []
    other: list[str] = []
    for found in _WORD.finditer(_DRAWN_OUT.sub(r"\1\1", visible)):
        if word := found["latin"]:
            is_name = bool(latin or other) and not word.islower() and not word.isupper()
            latin.append((word.lower(), _NAME if is_name else 1.0))
        else:
            other.append(found[0].lower())
    return latin, other


def _latin(words: Sequence[tuple[str, float]], expected: tuple[str, ...]) -> _Part:
    voters = dict(words)  # Each word votes once.
    votes, weights = np.array([_vote(word) for word in voters]), np.array(list(voters.values()))
    return _Part(sum(weight for _, weight in words), _verdict(votes, weights, expected))


def _other(words: Sequence[str], expected: tuple[str, ...]) -> _Part:
    """The script says so much that these are scored together, and without a bound."""
    joined = " ".join(words)
    return _Part(len(_UNIT.findall(joined)), _verdict(_scores(f" {joined} ")[None], np.ones(1), expected))


def _verdict(votes: Scores, weights: NDArray[np.float64], expected: tuple[str, ...]) -> str | None:
    """`votes` has a row for each voter, and a column for each of `_languages`."""
    priors, own = _priors(expected)
    scores = weights @ votes + priors
    second, best = map(int, np.argsort(scores)[-2:])
    if best in own:
        return _languages()[best] if scores[best] - scores[second] >= _TOLD else None
    if own.size < len(set(expected)):  # The text may be in one that the identifier takes for a neighbour.
        return None
    nearest = own[scores[own].argmax()]
    leaning = votes[:, nearest] - votes[:, best]
    backing, against = weights[leaning > 1].sum(), weights[leaning < -1].sum()
    if backing >= _ENOUGH * (backing + against) or scores[best] - scores[nearest] < _FOREIGN:
        return None
    return _languages()[best]


@lru_cache(maxsize=30_000)
def _vote(word: str) -> Scores:
    return np.maximum(_scores(f" {word} "), -_VOTE)


def _scores(text: str) -> Scores:
    """How far each of `_languages` is behind the likeliest."""
    ranked = dict(_identifier().rank(text))
    for variety, language in _VARIETIES.items():
        ranked[language] = max(ranked[language], ranked[variety])
    scores = np.fromiter(map(ranked.get, _languages()), np.float32)
    scores -= scores.max()
    return scores


@lru_cache(maxsize=16)
def _priors(expected: tuple[str, ...]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """What each of `_languages` starts with, and where the expected ones are among them."""
    starts = {name: -handicap for name, handicap in _HANDICAPS.items()}
    starts |= dict.fromkeys(expected, 0.0) | dict.fromkeys(expected[:1], _HOME)
    priors = np.array([starts.get(name, -_RARE) for name in _languages()])
    return priors, np.flatnonzero([name in expected for name in _languages()])


@cache
def _languages() -> list[str]:
    return [name for name in _identifier().labels if name not in _VARIETIES and name != _NO_LANGUAGE]


def _identifier() -> Any:
    with _UNPACKING:
        return _unpacked()


@cache
def _unpacked() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE)
    except OSError as error:
        raise ModelError(
            f"The language detector cannot be unpacked ({error}). It needs 70 MB in a temporary folder: "
            "set TMPDIR to one, or state the language."
        ) from error
