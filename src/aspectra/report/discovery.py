"""Finding the issues among a file's points, and the themes among its terms. docs/issues.md explains how."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, mode
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from aspectra.model.vectors import VERDICT, Rows, load_vectors, topics, unit, words
from aspectra.report.clustering import NONE, Labels, centres_of, linked, members, nearest
from aspectra.report.phrases import (
    GENERAL,
    Point,
    brands_of,
    clearness,
    is_plain,
    language_of,
    length,
    phrase_of,
    wordings,
)

__all__ = ["Discovery", "Issue", "Point", "discover", "group_terms"]

# Cosines, all chosen on the delivery reviews and the dev sets.
_EMPTY = 0.55  # With the verdict axis, over which a point names nothing.
_VAGUE = 0.3  # The same for the mean of a group, if few of its points have an aspect.
_GENERAL = 0.2  # What the model's category "general" adds to that.
_LINKED = 0.24  # The mean between the points of two groups that join.
_SAME_ISSUE = 0.62  # Between the centres of two groups that are one issue.
_MEMBER = 0.4  # Of a point with the centre of its issue.
_DESCRIBED = 0.35  # Of a point with a pinned issue that has no examples.
_PIN_LEAD = 0.05  # By how much a group that is no pinned issue must be nearer, to keep a point.
_DESCRIBED_LEAD = 0.4  # The same for an issue with no examples, as a description is further from any point.
_KIN = 0.4  # Of a pinned issue with the nearest group, if that is its own.
_SAME_THEME = 0.72

_CONTEXT = 1.5  # The length of the review's vector, beside a clause's of about 4.
_CENTRING = 0.3  # The most that is taken off every point. More would break up an issue that fills a file.
_COMMON = 0.1  # An aspect word of this share of the points counts half.
_READ = 600  # The reviews that tell a file's language and brands.
_SAMPLE = 5000
_CHUNK = 4096
_ROUNDS = 3
_MOST_ISSUES = 200
_MOST_THEMES = 1000
_CANDIDATES = 150
_EXAMPLES = 8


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
    empty = space.vagueness > _EMPTY
    found = _groups(space.rows, np.flatnonzero(~empty))
    taken = _pin(space, pinned, centres_of(space.rows, found))
    if (taken != NONE).any():
        found = _groups(space.rows, np.flatnonzero(~empty & (taken == NONE)))
    issues = [
        Issue(name, space.places(taken == at), tuple(pinned[name]), True) for at, name in enumerate(pinned)
    ]
    names = {name.casefold() for name in pinned}
    for group in found:
        own = [space.points[at] for at in group]
        if space.vagueness[group].mean() > _VAGUE and fmean(not point.mention.aspect for point in own) >= 0.5:
            empty[group] = True
        elif not only_pinned and len({point.review for point in own}) > 1:
            examples = _examples(space, group, language or space.language, names)
            issues += [Issue(name, space.places(group), examples, False) for name in examples[:1]]
            names.update(name.casefold() for name in examples[:1])
    issues.sort(key=lambda issue: (-len({points[at].review for at in issue.members}), issue.name))
    return Discovery(issues, space.places(empty & (taken == NONE)))


class _Space:
    """A row for each point, in an order that looks random and depends on the words alone."""

    def __init__(self, points: Sequence[Point]) -> None:
        marks = {text: zlib.crc32(text.encode(errors="replace")) for text in {point.text for point in points}}
        keys = [(marks[point.text], point.text, phrase_of(point), _is_general(point)) for point in points]
        self._order = np.array(sorted(range(len(points)), key=keys.__getitem__))
        self.points = [points[at] for at in self._order]

        sample = list(dict.fromkeys(point.text for point in self.points))[:_READ]
        languages = {text: language_of(text) for text in sample}
        self.language = mode([*filter(None, languages.values())] or [None])
        self._brands = brands_of([point for point in self.points if point.text in languages], languages)
        # An aspect that many points share would hold their different issues together.
        aspects = [point.mention.aspect for point in self.points[: 4 * _SAMPLE]]
        counts = Counter(word for aspect in aspects if aspect for word in set(words(aspect.text)))
        half = _COMMON * (len(aspects) + 100)
        self._weights = {word: half / (half + count) for word, count in counts.items() if count > half / 20}

        parts = []
        for start in range(0, len(points), _CHUNK):
            chunk = (keys[at] for at in self._order[start : start + _CHUNK])
            _, texts, phrases, general = zip(*chunk, strict=True)
            parts.append(self._read(phrases, _GENERAL * np.array(general, np.float32), texts))
        self.rows, self.vagueness = map(np.concatenate, zip(*parts, strict=True))
        # What all points share, such as the trade, tells no issue from another. A few points cannot show it.
        specific = (self.vagueness <= _EMPTY).astype(np.float32)
        mean = (specific @ self.rows) / (specific.sum() + 50)
        self._mean = mean * _CENTRING / max(_CENTRING, float(np.linalg.norm(mean)))
        for start in range(0, len(points), _CHUNK):
            self.rows[start : start + _CHUNK] = self._centred(self.rows[start : start + _CHUNK])

    def embed(self, phrases: Sequence[str]) -> Rows:
        return self._centred(self._read(phrases, 0, [""] * len(phrases))[0])

    def places(self, rows: Labels | NDArray[np.bool_]) -> list[int]:
        """Where these rows are in the caller's list."""
        return sorted(self._order[rows].tolist())

    def unbranded(self, text: str) -> list[str]:
        own = words(text)
        for at in range(len(own) - 1):
            if f"{own[at]} {own[at + 1]}" in self._brands:
                own[at : at + 2] = "", ""
        return [word for word in own if word and word not in self._brands]

    def _read(self, phrases: Sequence[str], general: Rows | float, texts: Sequence[str]) -> tuple[Rows, Rows]:
        """Each phrase's row, and how far it is an empty verdict. Its review settles a vague phrase.

        Only a verdict keeps that axis: "awful delays" and "some delays" are one issue.
        """
        rows = load_vectors().sums(map(self.unbranded, phrases), self._weights)
        vagueness = unit(rows)[:, VERDICT] + general
        rows[vagueness <= _EMPTY, VERDICT] = 0
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        reviews = topics(load_vectors().sums(map(self.unbranded, places), self._weights))
        told = rows.any(1) & (vagueness <= _EMPTY)
        return unit(rows + _CONTEXT * reviews[[places[text] for text in texts]] * told[:, None]), vagueness

    def _centred(self, rows: Rows) -> Rows:
        return unit(rows - self._mean * rows.any(1, keepdims=True))


def _is_general(point: Point) -> bool:
    return point.mention.category == GENERAL


def _groups(rows: Rows, among: Labels) -> list[Labels]:
    """Found in a sample, then moved to the middle of all the rows that they draw. The largest is first."""

    def largest(labels: Labels) -> list[Labels]:
        groups = (among[group] for group in members(labels) if len(group) > 1)
        return sorted(groups, key=len, reverse=True)[:_MOST_ISSUES]

    groups = largest(linked(rows[among[:_SAMPLE]], _LINKED))
    for _ in range(_ROUNDS):
        twins = members(linked(centres_of(rows, groups), _SAME_ISSUE, [len(group) for group in groups]))
        centres = centres_of(rows, [np.concatenate([groups[at] for at in own]) for own in twins])
        labels, cosines = nearest(rows, centres)
        groups = largest(np.where(cosines >= _MEMBER, labels, NONE)[among])
    return groups


def _pin(space: _Space, pinned: Mapping[str, Sequence[str]], centres: Rows) -> Labels:
    """The pinned issue of each row. The file's other issues, at `centres`, compete for the rows."""
    if not pinned:
        return np.full(len(space.rows), NONE)
    parts = []  # An issue that was merged from several has an anchor for each.
    for at, (name, examples) in enumerate(pinned.items()):
        rows = space.embed(examples[:_MOST_ISSUES] if examples[1:] else [name, *examples])
        labels = linked(rows, _LINKED if examples[1:] else -1)
        parts += [(at, anchor) for anchor in centres_of(rows, members(labels))]
    owners, given = map(np.array, zip(*parts, strict=True))
    anchors = given.copy()
    described = np.array([len(examples) < 2 for examples in pinned.values()])[owners]
    kin, cosines = nearest(anchors, centres)
    others = np.delete(centres, kin[cosines >= _KIN], 0)
    for _ in range(_ROUNDS):
        rivals = others[nearest(others, anchors)[1] < _SAME_ISSUE]
        labels, cosines = nearest(space.rows, anchors)
        ahead = nearest(space.rows, rivals)[1] - cosines
        # Examples also bound an issue: however it moves, it does not grow into the rest of its subject.
        like_examples = np.einsum("nd,nd->n", space.rows, given[labels]) >= _MEMBER
        loose = (cosines >= _DESCRIBED) & (ahead <= _DESCRIBED_LEAD)
        labels[~np.where(described[labels], loose, like_examples & (ahead <= _PIN_LEAD))] = NONE
        for group in members(labels):  # Each moves halfway to the words that this file has for it.
            at = labels[group[0]]
            anchors[at] = unit(given[at] + unit(space.rows[group].sum(0)))
    return np.where(labels == NONE, NONE, owners[labels])


def _examples(space: _Space, group: Labels, language: str | None, names: set[str]) -> tuple[str, ...]:
    """The clearest central phrase that is not among `names`, and then others that cover the issue."""
    centre = unit(space.rows[group].sum(0))
    central = group[np.argsort(-space.rows[group] @ centre, kind="stable")]
    # Of a large issue, the very middle is one phrase over and over.
    chosen = central[:: max(1, len(group) // (2 * _CANDIDATES))][:_CANDIDATES]
    said = [wordings(space.points[at]) for at in chosen]
    sources = {phrase: at for at, own in zip(chosen, said, strict=True) for phrase in own}
    phrases = sorted(phrase for phrase in sources if phrase.casefold() not in names)
    if not phrases:
        return ()
    rows = space.embed(phrases)
    scores = rows @ centre + clearness(phrases, said)
    mentions = [space.points[sources[phrase]].mention for phrase in phrases]
    scores += [0.12 * mention.confidence + 0.04 * bool(mention.aspect) for mention in mentions]
    scores -= [0.2 * (space.unbranded(phrase) != words(phrase)) for phrase in phrases]
    ranked = np.argsort(-scores, kind="stable").tolist()
    native = (at for at in ranked if language_of(space.points[sources[phrases[at]]].text) == language)
    picked = [next(native, ranked[0])]

    fit = [at for at in ranked if is_plain(phrases[at]) and length(phrases[at]) <= 10]
    fit = fit[: max(_EXAMPLES, len(fit) // 2)]
    for _ in range(min(_EXAMPLES - 1, len(set(fit) - {*picked}))):
        fit = [at for at in fit if at not in picked]
        picked.append(fit[int((unit(rows[fit] + rows[picked].sum(0)) @ centre).argmax())])
    return tuple(phrases[at] for at in picked)


def group_terms(counts: Mapping[str, int]) -> dict[str, str]:
    """Each term with the commonest one for the same subject, which may be itself: "fare" with "price"."""
    terms = sorted(counts, key=lambda term: (-counts[term], len(term), term))
    rows = topics(load_vectors().embed(terms))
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
