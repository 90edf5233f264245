"""Telling the words for the whole product, such as "dress" in reviews of dresses, from its parts."""

from collections import Counter
from collections.abc import Iterable, Mapping

from aspectra.report.lexicon import GENERAL
from aspectra.report.terms import Key, Term, key_of

_OFTEN_GENERAL = 1 / 3
_COMMON = 0.01
_FEWEST = 20


def whole_products(terms: Mapping[Term, int], products: Iterable[str]) -> set[Key]:
    """The last word of each product's name, common terms that are often judged in general, and their kin."""
    uses: Counter[Key] = Counter()
    general: Counter[Key] = Counter()
    for term, count in terms.items():
        if not term.implied:
            uses[key_of(term.words)] += count
            general[key_of(term.words)] += count * (term.category == GENERAL)
    vague = {key for key in uses if general[key] > _OFTEN_GENERAL * uses[key]}
    common = max(_FEWEST, _COMMON * uses.total())
    names = [key_of(name) for name in products]
    found = {*names, *(name[-1:] for name in names), *(key for key in vague if uses[key] >= common)}
    return found | {key for key in vague if any((word,) in found for word in key)}
