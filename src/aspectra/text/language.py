"""Telling a text's language."""

from collections.abc import Sequence
from functools import cache

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from aspectra.errors import InputError

_SAMPLE = 400
_FOREIGN = 14.0
_TOLD = 4.0


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def identify(text: str, expected: Sequence[str]) -> str | None:
    """The language of `text`, or None in doubt. One outside `expected` needs far more evidence."""
    ranked = _identifier().rank(text[:_SAMPLE])
    own = [entry for entry in ranked if entry[0] in expected]
    if not own:
        return None
    if ranked[0][1] - own[0][1] > _FOREIGN:
        return str(ranked[0][0])
    rival = own[1][1] if own[1:] else next(score for name, score in ranked if name not in expected)
    return str(own[0][0]) if own[0][1] - rival > _TOLD else None


def language_code(language: object) -> str:
    """ "de" for "de", "DE" and "de-AT"."""
    found = (
        regex.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", language.lower()) if isinstance(language, str) else None
    )
    if not found:
        raise InputError(f"A language is a code such as 'en' or 'de', not {language!r}.")
    return str(found[1])
