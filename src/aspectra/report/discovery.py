"""Finding the issues among a file's points, and the themes among its terms. docs/issues.md explains how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from types import MappingProxyType

import numpy as np

from aspectra.model.vectors import Rows, load_vectors, topics, unit, words
from aspectra.report.clustering import NONE, Labels, centres_of, linked, members, nearest, ward
from aspectra.report.opposites import parted
from aspectra.report.phrases import clearness, is_plain, language_of, length, wordings
from aspectra.report.space import EMPTY, Space

# Cosines, all chosen on the tuning sets, with vectors that had not seen their trades.
_VAGUE = 0.3  # The mean vagueness of a group of empty verdicts, if few of its points have an aspect.
_RELATED = 0.12  # The least mean between the points of two groups that join.
_ALIKE = 0.5  # The same, over which they join however few groups are left.
_LINKED = 0.24  # The least between a pinned issue's examples on one matter.
_SAME_ISSUE = 0.62  # Between the centres of two groups that are one issue.
_MEMBER = 0.4  # Of a point with the centre of its issue.
_DESCRIBED = 0.38  # Of a point with a pinned issue that has no examples.
_TETHER = 0.22  # The same, with that issue as it was described, before it moved.
_PIN_LEAD = 0.05  # By how much a group that is no pinned issue must be nearer, to keep a point.
_DESCRIBED_LEAD = 0.4  # The same for an issue with no examples, as a description is further from any point.
_KIN = 0.4  # Of a pinned issue with the nearest group, if that is its own.
_SAME_THEME = 0.72

_BREADTH = 0.2  # The share of its greater pull that a described issue loses.
_GRAIN = 1.0  # So many groups are looked for, times the square root of the number of points.
_SAMPLE = 5000
_ROUNDS = 3
_MOST_EXAMPLES = 200
_MOST_THEMES = 1000
_CANDIDATES = 150  # The points whose words may name one of the largest issues. Others get a third of that.
_LARGEST = 20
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
    space: Space, pinned: Mapping[str, Sequence[str]] = MappingProxyType({}), *, only_pinned: bool = False
) -> Discovery:
    """Group points of one side, such as complaints, by what they say. Their order makes no difference.

    `pinned` gives issues by name and example phrases. These take their points first, and are all returned,
    even if empty. The others are named in the language of most of the reviews.
    """
    if not space.points:
        return Discovery([Issue(name, [], tuple(pinned[name]), True) for name in pinned], [])
    empty = space.vagueness > EMPTY
    found = _groups(space, np.flatnonzero(~empty))
    taken = _pin(space, pinned, centres_of(space.rows, found))
    if (taken != NONE).any():
        found = _groups(space, np.flatnonzero(~empty & (taken == NONE)))
    issues = [
        Issue(name, space.places(taken == at), tuple(pinned[name]), True) for at, name in enumerate(pinned)
    ]
    names = {name.casefold() for name in pinned}
    for rank, group in enumerate(found):
        own = [space.points[at] for at in group]
        if space.vagueness[group].mean() > _VAGUE and fmean(not point.mention.aspect for point in own) >= 0.5:
            empty[group] = True
        elif not only_pinned and len({point.review for point in own}) > 1:
            most = _CANDIDATES if rank < _LARGEST else _CANDIDATES // 3
            examples = _examples(space, group, most, names)
            issues += [Issue(name, space.places(group), examples, False) for name in examples[:1]]
            names.update(name.casefold() for name in examples[:1])
    issues.sort(key=lambda issue: (-len({space.reviews[at] for at in issue.members}), issue.name))
    return Discovery(issues, space.places(empty & (taken == NONE)))


def _groups(space: Space, among: Labels) -> list[Labels]:
    """Found in a sample, then moved to the middle of all the rows that they draw. The largest is first."""

    def largest(labels: Labels) -> list[Labels]:
        return sorted((among[group] for group in members(labels) if len(group) > 1), key=len, reverse=True)

    rows = space.rows
    sample = rows[among[:_SAMPLE]]
    groups = largest(ward(sample, int(_GRAIN * len(sample) ** 0.5) + 4, _RELATED, _ALIKE))
    for _ in range(_ROUNDS):
        twins = members(linked(centres_of(rows, groups), _SAME_ISSUE, [len(group) for group in groups]))
        centres = centres_of(rows, [np.concatenate([groups[at] for at in own]) for own in twins])
        labels, cosines = nearest(rows, centres)
        groups = largest(np.where(cosines >= _MEMBER, labels, NONE)[among])
    return sorted((part for own in groups for part in parted(space.points, rows, own)), key=len, reverse=True)


def _pin(space: Space, pinned: Mapping[str, Sequence[str]], centres: Rows) -> Labels:
    """The pinned issue of each row. The file's other issues, at `centres`, compete for the rows."""
    if not pinned:
        return np.full(len(space.rows), NONE)
    parts = []  # An issue that was merged from several has an anchor for each.
    for at, (name, examples) in enumerate(pinned.items()):
        phrases = (
            examples[:_MOST_EXAMPLES] if examples[1:] else [name, *examples, " ".join([name, *examples])]
        )
        rows = space.embed(phrases)
        labels = linked(rows, _LINKED if examples[1:] else -1)
        parts += [(at, anchor) for anchor in centres_of(rows, members(labels))]
    owners, given = map(np.array, zip(*parts, strict=True))
    anchors = given.copy()
    described = np.array([len(examples) < 2 for examples in pinned.values()])[owners]
    kin, cosines = nearest(anchors, centres)
    others = np.delete(centres, kin[cosines >= _KIN], 0)
    for _ in range(_ROUNDS):
        rivals = others[nearest(others, anchors)[1] < _SAME_ISSUE]
        # A broad description is near to many points, and would take those of narrower ones.
        closest = 3 + min(_SAMPLE, len(space.rows)) // 40
        pulls = np.sort(space.rows[:_SAMPLE] @ anchors.T, 0)[-closest:].mean(0)
        handicaps = _BREADTH * (pulls - pulls[described].mean()) * described if described.any() else 0
        labels, cosines = nearest(space.rows, anchors, handicaps)
        ahead = nearest(space.rows, rivals)[1] - cosines
        # What was given also bounds an issue: however it moves, it does not grow into other subjects.
        likeness = np.einsum("nd,nd->n", space.rows, given[labels])
        loose = (cosines >= _DESCRIBED) & (likeness >= _TETHER) & (ahead <= _DESCRIBED_LEAD)
        labels[~np.where(described[labels], loose, (likeness >= _MEMBER) & (ahead <= _PIN_LEAD))] = NONE
        for group in members(labels):  # Each moves halfway to the words that this file has for it.
            at = labels[group[0]]
            anchors[at] = unit(given[at] + unit(space.rows[group].sum(0)))
    return np.where(labels == NONE, NONE, owners[labels])


def _examples(space: Space, group: Labels, most: int, names: set[str]) -> tuple[str, ...]:
    """The clearest central phrase that is not among `names`, and then others that cover the issue."""
    centre = unit(space.rows[group].sum(0))
    central = group[np.argsort(-space.rows[group] @ centre, kind="stable")]
    # Of a large issue, the very middle is one phrase over and over.
    chosen = central[:: max(1, len(group) // (2 * most))][:most]
    said = [wordings(space.points[at]) for at in chosen]
    sources = {phrase: at for at, own in zip(chosen, said, strict=True) for phrase in own}
    phrases = sorted(phrase for phrase in sources if phrase.casefold() not in names)
    if not phrases:
        return ()
    rows = space.embed(phrases)
    scores = rows @ centre + clearness(phrases, said)
    mentions = [space.points[sources[phrase]].mention for phrase in phrases]
    scores += [0.25 * mention.confidence + 0.04 * bool(mention.aspect) for mention in mentions]
    brands = ({*words(phrase)} - {*space.unbranded(phrase)} - load_vectors().subjects for phrase in phrases)
    scores -= [0.2 * bool(own) for own in brands]
    ranked = np.argsort(-scores, kind="stable").tolist()
    native = (at for at in ranked if language_of(space.points[sources[phrases[at]]]) == space.language)
    picked = [next(native, ranked[0])]

    fit = [at for at in ranked if is_plain(phrases[at]) and length(phrases[at]) <= 10]
    fit = fit[: max(_EXAMPLES, len(fit) // 2)]
    # The page shows examples, and a doubtful mention may be no complaint at all.
    fit = sorted(fit, key=lambda at: -mentions[at].confidence)[: max(_EXAMPLES, 2 * len(fit) // 3)]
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
