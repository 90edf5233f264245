"""What the page says: the rankings, and each theme's counts, words and findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspectra.report.findings import FEWEST, Change, Finding, Gap, Population, Rating, Rows, beyond_noise
from aspectra.report.ledger import Ledger
from aspectra.report.statistics import Share
from aspectra.report.themes import IGNORED, Themes
from aspectra.types import SENTIMENTS, Sentiment

TOP = 10
MAX_THEMES = 300
CHARTED = 80
"""This many of the first themes are charted and tested."""
SIDES = (Sentiment.NEGATIVE, Sentiment.POSITIVE)
_WORDS = 8

Mentions = NDArray[Any]
"""Records of the type `ledger.MENTION`."""


@dataclass(frozen=True, slots=True)
class Side:
    """The reviews that have one sentiment towards one theme. `rows` has each of them once."""

    sentiment: Sentiment
    mentions: Mentions
    rows: Rows
    share: Share
    words: Sequence[tuple[str, int]]
    by_period: Sequence[Share]
    by_group: Sequence[Share]
    rating: Rating | None
    charted: bool
    findings: Sequence[Finding] = ()

    @property
    def changes(self) -> list[Change]:
        """The change over all groups first."""
        return sorted((f for f in self.findings if isinstance(f, Change)), key=lambda f: f.group is not None)

    @property
    def gaps(self) -> list[Gap]:
        return [finding for finding in self.findings if isinstance(finding, Gap)]


@dataclass(frozen=True, slots=True)
class Theme:
    number: int
    name: str
    terms: Sequence[str]
    general: bool
    sides: dict[Sentiment, Side]


@dataclass(frozen=True, slots=True)
class Entry:
    """A line of a ranking."""

    theme: Theme
    side: Side
    share: Share
    words: Sequence[tuple[str, int]]


@dataclass(frozen=True, slots=True)
class Summary:
    """`rankings` are by group (None for all reviews) and sentiment. `unlisted` counts the rarer themes."""

    ledger: Ledger
    population: Population
    themes: Sequence[Theme]
    rankings: dict[tuple[int | None, Sentiment], list[Entry]]
    unlisted: int
    tests: int


def summarise(ledger: Ledger, themes: Themes) -> Summary:
    population = Population(ledger)
    homes = np.array(themes.numbers, np.int64)[ledger.mentions["term"]]
    mentions, homes = ledger.mentions[homes != IGNORED], homes[homes != IGNORED]
    orders = dict(_orders(mentions, homes, population, themes))
    listed = _listed(orders, homes, themes)
    found = {
        number: _theme(number, themes, mentions[homes == number], ledger, population, charted=rank < CHARTED)
        for rank, number in enumerate(listed)
    }
    tested = [(theme, side) for theme in found.values() for side in theme.sides.values() if side.charted]
    trials = [list(population.trials(side.rows)) for _, side in tested]
    for (theme, side), findings in zip(tested, beyond_noise(trials), strict=True):
        theme.sides[side.sentiment] = replace(side, findings=findings)
    rankings = {
        (group, sentiment): [
            _entry(found[n], sentiment, group, ledger, population) for n in order[:TOP] if n in found
        ]
        for (group, sentiment), order in orders.items()
    }
    by_size = sorted(found.values(), key=lambda theme: [-theme.sides[s].share.count for s in SIDES])
    unlisted = len(np.unique(homes)) - len(found)
    return Summary(ledger, population, by_size, rankings, unlisted, sum(map(len, trials)))


def _orders(
    mentions: Mentions, homes: NDArray[np.int64], population: Population, themes: Themes
) -> Iterator[tuple[tuple[int | None, Sentiment], list[int]]]:
    """For each ranking, the themes by number of reviews and then by name, without the general one."""
    stride = len(population.groups)
    for sentiment in SIDES:
        own = mentions["sentiment"] == SENTIMENTS.index(sentiment)
        numbers, rows = np.divmod(np.unique(homes[own] * stride + mentions["row"][own]), stride)
        for group in (None, *range(len(population.group_names))):
            counts = np.bincount(numbers if group is None else numbers[population.groups[rows] == group])
            order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            yield (group, sentiment), [number for number in order.tolist() if number != themes.general]


def _listed(
    orders: dict[tuple[int | None, Sentiment], list[int]], homes: NDArray[np.int64], themes: Themes
) -> list[int]:
    """The themes that the page has room for, most prominent first, with all that a ranking shows."""
    ranks = {number: float("inf") for number in np.unique(homes).tolist()}
    for (group, _), order in orders.items():
        for rank, number in enumerate(order, 1):
            ranks[number] = min(ranks[number], rank if group is None else TOP * rank)
    if themes.general in ranks:
        ranks[themes.general] = 0
    ranked = {number for order in orders.values() for number in order[:TOP]}
    prominent = sorted(ranks, key=ranks.__getitem__)
    return [number for at, number in enumerate(prominent) if at < MAX_THEMES or number in ranked]


def _theme(
    number: int, themes: Themes, mentions: Mentions, ledger: Ledger, population: Population, *, charted: bool
) -> Theme:
    sides = {}
    for sentiment in (*SIDES, Sentiment.NEUTRAL):
        own = mentions[mentions["sentiment"] == SENTIMENTS.index(sentiment)]
        rows = np.unique(own["row"])
        sides[sentiment] = Side(
            sentiment,
            own,
            rows,
            Share(len(rows), population.size),
            _words(own, ledger),
            population.by_period(rows),
            population.by_group(rows),
            population.rating(rows),
            charted and sentiment in SIDES and len(rows) >= FEWEST,
        )
    return Theme(number, themes.names[number], themes.terms[number], number == themes.general, sides)


def _entry(
    theme: Theme, sentiment: Sentiment, group: int | None, ledger: Ledger, population: Population
) -> Entry:
    side = theme.sides[sentiment]
    if group is None:
        return Entry(theme, side, side.share, side.words)
    own = side.mentions[population.groups[side.mentions["row"]] == group]
    return Entry(theme, side, side.by_group[group], _words(own, ledger))


def _words(mentions: Mentions, ledger: Ledger) -> list[tuple[str, int]]:
    """The commonest opinions, each with its number of reviews."""
    pairs = set(zip(mentions["opinion"].tolist(), mentions["row"].tolist(), strict=True))
    counts = Counter(ledger.opinions[opinion] for opinion, _ in pairs if opinion)
    return sorted(counts.items(), key=lambda item: (-item[1], len(item[0].split()), item[0]))[:_WORDS]
