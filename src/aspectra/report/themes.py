"""What each mention is about: by the analyst's file where it speaks, and by meaning where it does not."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from aspectra.report.discovery import group_terms
from aspectra.text.highlight import visible
from aspectra.types import Mention

Key = tuple[str, ...]
"""The singular words of a term."""

GENERAL = "general"
"""The theme of mentions with neither an aspect word nor a more telling category."""

STOCK_CATEGORIES = frozenset(
    regex.split(
        " ",
        "ambience billing cleanliness comfort content delivery design general location performance price "
        "quality service size usability workplace",
    )
)
"""What the bundled models assign when the caller names none."""

_LONGEST = 60
_MOST_OF_GROUP = 0.8
_DETERMINERS = regex.compile(
    r"^(?:(?:an?|the|this|that|these|those|my|our|your|his|her|its?|their|they|them|some|all|everything)"
    r"(?: |$))+"
)
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:'[\p{L}]+)?")
_EDGES = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")
_ENDINGS = tuple(
    (regex.compile(plural), singular)
    for plural, singular in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=ss|sh|ch|x|zz)es$", ""),
        (r"(?<=..[^su])(?<!is|^new)s$", ""),
        # "Cookies" has become "cooky" and "quiches" "quich", so the singulars must follow.
        (r"(?<=..)ie$", "y"),
        (r"(?<=ch|[at]to)e$", ""),
        (r"(?<=...)our$", "or"),
    )
)


@dataclass(frozen=True, slots=True)
class Themes:
    """`names` has each mention's theme, or "". `terms` has each theme's terms, commonest first.

    `hidden` marks the mentions that the analyst left out. `matched` has those of the analyst's words that
    stand for something in these reviews.
    """

    names: Sequence[str]
    terms: Mapping[str, Sequence[str]]
    hidden: Sequence[bool]
    matched: frozenset[str]


def has_own_categories(mentions: Sequence[Mention]) -> bool:
    """Whether the caller named the categories. Only then does a mention get another one, or fit none."""
    counts = Counter(mention.category and mention.category.strip().casefold() for mention in mentions)
    own = sum(count for name, count in counts.items() if name and name not in STOCK_CATEGORIES)
    return own > 0.02 * len(mentions) or 0.1 * len(mentions) < counts[None] < len(mentions)


def find_themes(
    mentions: Sequence[Mention],
    listed: Mapping[str, Sequence[str]],
    ignore: Sequence[str],
    *,
    by_category: bool,
) -> Themes:
    """`listed` has the analyst's themes with their terms, and `ignore` the themes or terms to leave out."""
    key: Callable[[str], Key] = (lambda name: (name.strip().casefold(),)) if by_category else key_of
    words = [_category(m) if by_category else _term(m) for m in mentions]
    counts: Counter[Key] = Counter()
    spellings: dict[Key, str] = {}
    for word, count in sorted(Counter(filter(None, words)).items(), key=lambda item: (-item[1], item[0])):
        counts[key(word)] += count
        spellings.setdefault(key(word), word)
    given = {key(name): name for name in listed}
    given |= {key(term): name for name, own in reversed([*listed.items()]) for term in own}  # The first wins.
    groups = [[term] for term in counts] if by_category else _groups(counts, spellings)
    homes: dict[Key, str] = {}
    for group in groups:
        homes |= _homes(group, counts, spellings, given)
    terms = defaultdict(list)
    for term, _ in counts.most_common():
        terms[homes[term]].append(term)
    hidden = {word: _hidden(key(word), terms, key) for word in ignore}
    gone = {term for own in hidden.values() for term in own}
    matched = {word for word in hidden if hidden[word]} | (listed.keys() & terms.keys())
    matched |= {term for own in listed.values() for term in own if key(term) in counts}
    names = {word: "" if key(word) in gone else homes[key(word)] for word in set(words) if word}
    return Themes(
        [names.get(word, "") for word in words],
        {name: [spellings[term] for term in own] for name, own in terms.items()},
        [bool(word) and not names[word] for word in words],
        frozenset(matched),
    )


@lru_cache(maxsize=50_000)
def key_of(words: str) -> Key:
    """The same for "The Batteries" and "battery"."""
    text = _tidy(words) or words
    bare = regex.sub(r"(?<=\p{Latin})\p{M}", "", unicodedata.normalize("NFKD", text))
    return tuple(_singular(word.removesuffix("'s")) for word in _WORD.findall(bare)) or (text,)


def _term(mention: Mention) -> str:
    return (_tidy(mention.aspect.text) if mention.aspect else "") or _category(mention).lower() or GENERAL


def _category(mention: Mention) -> str:
    return " ".join(visible(mention.category or "").split())


@lru_cache(maxsize=50_000)
def _tidy(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    return _DETERMINERS.sub("", _EDGES.sub("", text[:_LONGEST]))


def _singular(word: str) -> str:
    for plural, singular in _ENDINGS:
        word = plural.sub(singular, word)
    return word


def _groups(counts: Counter[Key], spellings: Mapping[Key, str]) -> Iterable[list[Key]]:
    """The terms that mean one thing, with their head first. No term joins `GENERAL`."""
    general = key_of(GENERAL)
    heads = group_terms({spellings[term]: count for term, count in counts.items() if term != general})
    groups: dict[str, list[Key]] = defaultdict(list)
    for term, _ in counts.most_common():
        head = heads.get(spellings[term], GENERAL)
        groups[head].insert(0 if head == spellings[term] else len(groups[head]), term)
    return groups.values()


def _homes(
    group: Sequence[Key], counts: Counter[Key], spellings: Mapping[Key, str], given: Mapping[Key, str]
) -> dict[Key, str]:
    """The theme of each term in a group.

    An unlisted term follows a listed one that it contains, as "battery life" does "battery". It also follows
    a theme that lists most of its group, unless it is broader than a listed term, as "service" is than
    "customer service". The rest of the group stays a theme of its own.
    """
    listed = [term for term in group if term in given]
    shares: Counter[str] = Counter()
    for term in listed:
        shares[given[term]] += counts[term]
    total = sum(counts[term] for term in group)
    main = next((name for name, count in shares.items() if count >= _MOST_OF_GROUP * total), None)
    broader = {part for term in listed for part in _parts(term)}
    members = set(listed)
    homes, rest = {}, []
    for term in group:
        if inner := next((part for part in _parts(term) if part in members), None):
            homes[term] = given[inner]
        elif main is not None and term not in broader:
            homes[term] = main
        else:
            rest.append(term)
    return homes | dict.fromkeys(rest, spellings[rest[0]]) if rest else homes


def _parts(term: Key) -> list[Key]:
    """Its runs of words, longest first."""
    return [term[at : at + size] for size in range(len(term), 0, -1) for at in range(len(term) - size + 1)]


def _hidden(word: Key, terms: Mapping[str, Sequence[Key]], key: Callable[[str], Key]) -> list[Key]:
    """The terms of the theme of that name or, if there is none, the terms that contain the word."""
    themes = [own for name, own in terms.items() if key(name) == word]
    if themes:
        return [term for own in themes for term in own]
    return [term for own in terms.values() for term in own if word[0] in term and word in _parts(term)]
