"""Finding the issues among a file's points, and the themes among its terms. docs/issues.md explains how."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from types import MappingProxyType

import numpy as np

from aspectra.model.vectors import VERDICT, Rows, load_vectors, unit, words
from aspectra.report.clustering import NONE, Labels, centres_of, linked, members, nearest
from aspectra.report.phrases import (
    Point,
    brands_of,
    clearness,
    is_plain,
    language_of,
    length,
    quote_of,
    wordings,
)

__all__ = ["Discovery", "Issue", "Point", "discover", "group_terms"]

# Cosines, all chosen on the delivery reviews and the dev sets.
_EMPTY = 0.6
"""With the verdict axis, over which a point names nothing."""
_LINKED = 0.33
"""The mean between the points of two groups that join."""
_SAME_ISSUE = 0.7
"""Between the centres of two groups that are one issue."""
_MEMBER = 0.45
"""Of a point with the centre of its issue."""
_PINNED = 0.45
_PIN_BONUS = 0.1
_PART = 0.25
_PIN_ROUNDS = 2
_RIVAL = 0.7
_PULL = 1.0
_SAME_THEME = 0.78

_CENTRING = 0.3
"""The most that is taken off every point. More would break up an issue that fills a file."""
_SAMPLE = 5000
_ROUNDS = 3
_MOST_ISSUES = 200
_MOST_THEMES = 1000
_CANDIDATES = 150
_EXAMPLES = 8
_READ = 600
"""The reviews that tell a file's language and brands."""


@dataclass(frozen=True)
class Issue:
    """`members` are places in the list of points. Given as `pinned`, `examples` find the issue again."""

    name: str
    members: list[int]
    examples: tuple[str, ...]
    pinned: bool


@dataclass(frozen=True)
class Discovery:
    """`issues` are in order of their number of reviews. `verdicts` are points that name nothing to act on."""

    issues: list[Issue]
    verdicts: list[int]


def discover(
    points: Sequence[Point],
    pinned: Mapping[str, Sequence[str]] = MappingProxyType({}),
    *,
    only_pinned: bool = False,
    language: str | None = None,
) -> Discovery:
    """Group points of one side, such as complaints, by what they say. Their order makes no difference.

    `pinned` gives issues by name and example phrases. These take their points first, and are all returned,
    even if empty. The others are named in `language`, by default that of most of the reviews.
    """
    if not points:
        return Discovery([Issue(name, [], tuple(pinned[name]), True) for name in pinned], [])
    space = _Space(points)
    specific = np.flatnonzero(~space.empty)
    centres = _centres(space.rows[specific], space.weights[specific])
    taken = _pin(space, pinned, centres)
    issues = [
        Issue(name, space.points_of(np.flatnonzero(taken == at)), tuple(pinned[name]), True)
        for at, name in enumerate(pinned)
    ]
    if not only_pinned:
        free = specific[taken[specific] == NONE]
        if len(free) < len(specific):
            centres = _centres(space.rows[free], space.weights[free])
        language = language or space.language
        for group in members(_assigned(space.rows[free], centres)):
            if space.review_count(own := space.points_of(free[group])) > 1:
                name, examples = _named(space, free[group], language, {i.name.casefold() for i in issues})
                issues += [Issue(name, own, examples, False)] if name else []
    issues.sort(key=lambda issue: (-space.review_count(issue.members), issue.name))
    return Discovery(issues, space.points_of(np.flatnonzero(space.empty & (taken == NONE))))


class _Space:
    """A row for each distinct phrase, in an order that looks random and depends on the words alone."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.points = points
        sample = sorted({point.text for point in points}, key=_shuffled)[:_READ]
        languages = {text: language_of(text) for text in sample}
        self.language = mode([*filter(None, languages.values())] or [None])
        self.brands = brands_of([point for point in points if point.text in languages], languages)
        said: dict[str, list[int]] = {}
        for at, point in enumerate(points):
            spans = quote_of(point), point.mention.aspect, point.mention.opinion
            said.setdefault(" ".join(words(" ".join(s.text for s in spans if s))), []).append(at)
        self.phrases = sorted(said, key=_shuffled)
        self._points = [said[phrase] for phrase in self.phrases]
        self.weights = np.array([len(own) for own in self._points], np.float32)

        self.rows = self._read(self.phrases)
        self.empty = self.rows[:, VERDICT] > 0
        # What all points share, such as the trade, tells no issue from another. A few points show no such thing.
        weights = self.weights * ~self.empty
        mean = (weights @ self.rows) / (weights.sum() + 50)
        self._mean = mean * _CENTRING / max(_CENTRING, float(np.linalg.norm(mean)))
        self.rows = self._centred(self.rows)

    def embed(self, texts: Sequence[str]) -> Rows:
        return self._centred(self._read([" ".join(words(text)) for text in texts]))

    def points_of(self, rows: Labels) -> list[int]:
        return sorted(at for row in rows for at in self._points[row])

    def speaker(self, row: int) -> Point:
        """One of the points that say a row's phrase."""
        return min((self.points[at] for at in self._points[row]), key=lambda p: (p.text, quote_of(p).start))

    def review_count(self, points: Sequence[int]) -> int:
        return len({self.points[at].review for at in points})

    def unbranded(self, phrase: list[str]) -> list[str]:
        for at in range(len(phrase) - 1):
            if f"{phrase[at]} {phrase[at + 1]}" in self.brands:
                phrase[at : at + 2] = "", ""
        return [word for word in phrase if word and word not in self.brands]

    def _read(self, phrases: Sequence[str]) -> Rows:
        """Only an empty verdict keeps that axis: "awful delays" and "some delays" are one issue."""
        rows = unit(load_vectors().sums(self.unbranded(phrase.split()) for phrase in phrases))
        rows[rows[:, VERDICT] <= _EMPTY, VERDICT] = 0
        return unit(rows)

    def _centred(self, rows: Rows) -> Rows:
        rows[rows.any(1)] -= self._mean
        return unit(rows)


def _shuffled(text: str) -> tuple[int, str]:
    return zlib.crc32(text.encode(errors="replace")), text


def _centres(rows: Rows, weights: Rows) -> Rows:
    """Those of the issues: found in a sample, then moved to the middle of all the rows that they draw."""
    groups = members(linked(rows[:_SAMPLE], weights[:_SAMPLE], _LINKED))
    for _ in range(_ROUNDS):
        groups = sorted(groups, key=lambda group: -weights[group].sum())[:_MOST_ISSUES]
        groups = [group for group in groups if weights[group].sum() > 1]
        sizes = np.array([weights[group].sum() for group in groups], np.float32)
        twins = members(linked(centres_of(rows, weights, groups), sizes, _SAME_ISSUE))
        centres = centres_of(rows, weights, [np.concatenate([groups[at] for at in own]) for own in twins])
        groups = members(_assigned(rows, centres))
    return centres


def _assigned(rows: Rows, centres: Rows) -> Labels:
    labels, cosines = nearest(rows, centres)
    return np.where(cosines >= _MEMBER, labels, NONE)


def _pin(space: _Space, pinned: Mapping[str, Sequence[str]], centres: Rows) -> Labels:
    """The pinned issue of each row.

    The file's own issues compete for the rows, so a pinned one takes its own and not its neighbours'.
    """
    if not pinned:
        return np.full(len(space.rows), NONE)
    # An issue that was merged from several has an anchor for each.
    parts = []
    for at, (name, examples) in enumerate(pinned.items()):
        rows = space.embed(examples[:_MOST_ISSUES] if examples[2:] else [name, *examples])
        ones = np.ones(len(rows), np.float32)
        parts += [(at, anchor) for anchor in centres_of(rows, ones, members(linked(rows, ones, _PART)))]
    owners, given = map(np.array, zip(*parts, strict=True))
    anchors = given.copy()
    for _ in range(_PIN_ROUNDS):
        rivals = centres[nearest(centres, anchors)[1] < _RIVAL]
        labels, cosines = nearest(space.rows, anchors)
        labels[(cosines < _PINNED) | (cosines + _PIN_BONUS < nearest(space.rows, rivals)[1])] = NONE
        for group in members(labels):
            at = labels[group[0]]
            anchors[at] = unit(given[at] + _PULL * unit(space.weights[group] @ space.rows[group]))
    return np.where(labels == NONE, NONE, owners[labels])


def _named(space: _Space, rows: Labels, language: str | None, used: set[str]) -> tuple[str, tuple[str, ...]]:
    """The clearest of an issue's central phrases that is no name yet, and those that best cover the issue."""
    centre = unit(space.weights[rows] @ space.rows[rows])
    central = rows[np.argsort(-space.rows[rows] @ centre, kind="stable")]
    speakers = [space.speaker(row) for row in central[:_CANDIDATES]]
    said = [wordings(point) for point in speakers]
    sources = {phrase: point for point, own in zip(speakers[::-1], said[::-1], strict=True) for phrase in own}
    phrases = sorted(sources)
    repeats = np.minimum(space.weights[central[:_CANDIDATES]], 5).astype(int)
    others = [own for own, count in zip(said, repeats, strict=True) for _ in range(count)]
    vectors = space.embed(phrases)
    scores = vectors @ centre + clearness(phrases, others)
    scores -= [0.2 * (space.unbranded(words(phrase)) != words(phrase)) for phrase in phrases]
    ranked = [phrases[at] for at in np.argsort(-scores, kind="stable") if phrases[at].casefold() not in used]
    native = (phrase for phrase in ranked if language_of(sources[phrase].text) == language)
    name = next(native, ranked[0] if ranked else "")
    fit = [phrase for phrase in ranked if is_plain(phrase) and length(phrase) <= 10]
    return name, tuple(dict.fromkeys([name, *fit]))[:_EXAMPLES]


def group_terms(counts: Mapping[str, int]) -> dict[str, str]:
    """Each term with the commonest one for the same subject, which may be itself: "fare" with "price"."""
    terms = sorted(counts, key=lambda term: (-counts[term], len(term), term))
    rows = load_vectors().embed(terms)
    rows[:, VERDICT] = 0
    rows = unit(rows)
    heads: list[int] = []
    centres = np.empty((_MOST_THEMES, rows.shape[1]), np.float32)
    themes = {}
    for at, (term, row) in enumerate(zip(terms, rows, strict=True)):
        cosines = centres[: len(heads)] @ row
        if heads and cosines.max() >= _SAME_THEME:
            themes[term] = terms[heads[int(cosines.argmax())]]
        else:
            themes[term] = term
            if len(heads) < _MOST_THEMES:
                centres[len(heads)] = row
                heads.append(at)
    return themes
