"""What each mention says: the issues that discovery finds, under the analyst's names and changes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import multimode

from aspectra.report import discovery
from aspectra.report.discovery import discover
from aspectra.report.phrases import Point
from aspectra.report.reviews import SIDES, Export, side_of
from aspectra.report.space import Space
from aspectra.report.theme_file import Choices
from aspectra.report.themes import Themes

LISTED = 40
"""A themes file lists so many issues of a side. Smaller ones would nibble at these in later reports."""

_NOTABLE = LISTED // 2
"""Only so many can be new: further down, an issue may just have missed the list."""
_EXAMPLES = 4

Phrases = Mapping[str, Sequence[str]]
"""Names of issues, each with its example phrases."""


@dataclass(frozen=True, slots=True)
class Issue:
    """`side` indexes `SIDES`, and `members` the export's mentions."""

    side: int
    name: str
    members: Sequence[int]
    examples: Sequence[str]
    new: bool = False


@dataclass(frozen=True, slots=True)
class Issues:
    """`shown` are in order of side and number of reviews. `verdicts` are mentions with nothing to act on."""

    shown: Sequence[Issue]
    hidden: Sequence[Issue]
    verdicts: Sequence[int]


def find_issues(export: Export, themes: Themes, choices: Choices, *, by_category: bool) -> Issues:
    mentions = export.mentions()
    same = choices.made_from == export.fingerprint()
    language = min(multimode(review.language for review in export.reviews if review.language), default=None)
    found: list[Issue] = []
    verdicts: list[int] = []
    for side, title in enumerate(SIDES):
        own = [at for at, (_, mention) in enumerate(mentions) if side_of(mention) == side]
        if not own:
            continue
        points = [
            Point(review, m, export.reviews[review].text, export.reviews[review].language)
            for review, m in map(mentions.__getitem__, own)
        ]
        if by_category:
            issues, empty = _categories(side, points, [themes.names[at] for at in own]), set[int]()
        else:
            issues, empty = _discovered(
                side, Space(points, language), choices.issues.get(title, {}), same=same
            )
        issues = [issue for issue in issues if issue.members]
        issues.sort(key=lambda issue: (-len({points[at].review for at in issue.members}), issue.name))
        for rank, issue in enumerate(issues):
            new = issue.new and choices.mark_new and rank < _NOTABLE
            found.append(replace(issue, members=[own[at] for at in issue.members], new=new))
        verdicts += [own[at] for at in sorted(empty)]
    ignored = {folded(name) for name in choices.ignore}

    def is_hidden(issue: Issue) -> bool:
        """By its name, or with the theme that most of its aspect words belong to."""
        gone = [themes.hidden[at] for at in issue.members if mentions[at][1].aspect]
        return folded(issue.name) in ignored or (2 * sum(gone) > len(gone) >= len(issue.members) / 4)

    return Issues([i for i in found if not is_hidden(i)], list(filter(is_hidden, found)), verdicts)


def folded(phrase: str) -> str:
    return " ".join(phrase.replace("’", "'").casefold().split())


def _categories(side: int, points: Sequence[Point], names: Sequence[str]) -> list[Issue]:
    members = defaultdict(list)
    for at, name in enumerate(names):
        if name:
            members[name].append(at)
    issues = []
    for name, own in members.items():
        quotes = Counter(quote.text for at in own if (quote := points[at].mention.quote))
        typical = sorted(quotes, key=lambda text: (-quotes[text], abs(len(text) - 40), text))
        issues.append(Issue(side, name, own, typical[:_EXAMPLES]))
    return issues


def _discovered(side: int, space: Space, listed: Phrases, *, same: bool) -> tuple[list[Issue], set[int]]:
    """The issues and the empty verdicts.

    On the `same` reviews as a file was made from, a listed issue takes the groups whose phrases it holds, so
    that renaming and merging move no review. Only phrases from elsewhere draw reviews from other groups.
    On other reviews, every listed issue draws its own first, and what is left is grouped afresh.
    """
    pinned = {name: phrases or [name] for name, phrases in listed.items()}
    held = {name: set(map(folded, phrases)) for name, phrases in pinned.items()}
    found = discover(space, {} if same else pinned)
    claims = [_claim(issue, held) if same else None for issue in found.issues]
    drawn: dict[int, str] = {}
    if same and 2 * sum(map(bool, claims)) < min(len(claims), len(listed)):
        return _discovered(side, space, listed, same=False)
    if same:
        for issue, claim in zip(found.issues, claims, strict=True):
            if claim:
                held[claim] -= _phrases(issue)
        if added := {name for name, left in held.items() if left}:
            for issue in discover(space, pinned, only_pinned=True).issues:
                drawn |= dict.fromkeys(issue.members if issue.name in added else (), issue.name)
    members: dict[str, list[int]] = defaultdict(list)
    examples: dict[str, Sequence[str]] = {}
    for issue, claim in zip(found.issues, claims, strict=True):
        members[claim or issue.name] += [at for at in issue.members if at not in drawn]
        examples.setdefault(claim or issue.name, issue.examples)
    for at, name in drawn.items():
        members[name].append(at)
    issues = [
        Issue(side, name, sorted(own), pinned.get(name) or examples[name], new=name not in listed)
        for name, own in members.items()
    ]
    return issues, set(found.verdicts) - drawn.keys()


def _phrases(group: discovery.Issue) -> set[str]:
    return set(map(folded, group.examples))


def _claim(group: discovery.Issue, held: Mapping[str, set[str]]) -> str | None:
    """The listed issue that holds most of a group's phrases. Of equals, the one that holds least else."""
    phrases = _phrases(group)
    holders = [name for name, own in held.items() if 2 * len(own & phrases) > len(phrases)]
    return min(holders, key=lambda name: (len(phrases - held[name]), len(held[name])), default=None)
