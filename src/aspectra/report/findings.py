"""Changes over time, gaps between products and links to the rating, kept only when beyond noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from aspectra.report.facets import MAX_GROUPS
from aspectra.report.ledger import Ledger
from aspectra.report.periods import divide
from aspectra.report.statistics import Share, chance_different, chance_higher, holm, pooled, shares

LEVEL = 0.05
"""The chance of any false flag on a page."""
FEWEST = 5
"""Fewer reviews than this are neither tested nor charted."""
RATIO = 1.25
"""In a large export, a smaller difference can be certain and still not matter."""

Rows = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Change:
    """The share from period `since` onwards against the share before it, in one group or (None) in all."""

    since: int
    before: Share
    after: Share
    group: int | None

    @property
    def rising(self) -> bool:
        return self.after.rate > self.before.rate


@dataclass(frozen=True, slots=True)
class Gap:
    group: int
    inside: Share
    outside: Share


@dataclass(frozen=True, slots=True)
class Rating:
    """The mean rating of `count` reviews, and of all the others."""

    count: int
    mean: float
    others: float


Finding = Change | Gap | Rating


@dataclass(frozen=True, slots=True)
class Trial:
    """A test that was made. Without a `finding` there is nothing to flag, but it still counts as a test."""

    chance: float
    finding: Finding | None


class Population:
    """All counted reviews by period, group and rating, against which some `rows` of them are measured."""

    def __init__(self, ledger: Ledger) -> None:
        facets, counted = ledger.facets, ledger.counted
        self.size = int(counted.sum())
        self.periods = divide(np.where(counted, facets.days, 0))
        self.group_names = facets.group_names[:MAX_GROUPS]
        self.more_groups = len(facets.group_names) - len(self.group_names)
        # The smaller groups share one last bin.
        self.groups = np.where(counted, np.minimum(facets.groups, MAX_GROUPS), -1)
        self.group_sizes = _sizes(self.groups, len(self.group_names) + bool(self.more_groups))
        self._times = self.periods.numbers if self.periods else np.full(len(counted), -1)
        self._span = len(self.periods.labels) if self.periods else 0
        self.period_sizes = _sizes(self._times, self._span)
        self._cells = np.where(
            (self.groups >= 0) & (self._times >= 0), self.groups * self._span + self._times, -1
        )
        self._cell_sizes = _sizes(self._cells, len(self.group_sizes) * self._span)
        self._ratings = np.where(counted, facets.ratings, np.nan)
        rated = self._ratings[~np.isnan(self._ratings)]
        self._rated, self._rating_sum = len(rated), float(rated.sum())
        self.mean_rating = self._rating_sum / self._rated if self._rated else None
        low = self._ratings < (self.mean_rating or 0)
        self._low, self._low_count = low, int(low.sum())

    def by_period(self, rows: Rows) -> list[Share]:
        return shares(self._times, rows, self.period_sizes)

    def by_group(self, rows: Rows) -> list[Share]:
        return shares(self.groups, rows, self.group_sizes)

    def rating(self, rows: Rows) -> Rating | None:
        own = self._ratings[rows][~np.isnan(self._ratings[rows])]
        if not 0 < len(own) < self._rated:
            return None
        return Rating(len(own), float(own.mean()), (self._rating_sum - own.sum()) / (self._rated - len(own)))

    def trials(self, rows: Rows) -> Iterator[Trial]:
        yield from _changes(self.by_period(rows), None)
        if len(self.group_sizes) > 1:
            yield from _gaps(self.by_group(rows), len(self.group_names))
            cells = shares(self._cells, rows, self._cell_sizes)
            for group in range(len(self.group_names)):
                yield from _changes(cells[group * self._span : (group + 1) * self._span], group)
        rating = self.rating(rows)
        if rating and rating.count >= FEWEST:
            own = Share(int(self._low[rows].sum()), rating.count)
            others = Share(self._low_count, self._rated) - own
            agreed = (own.rate > others.rate) == (rating.mean < rating.others)
            yield Trial(chance_different(own, others), rating if agreed else None)


def beyond_noise(trials: Sequence[Sequence[Trial]]) -> list[list[Finding]]:
    """The findings of each list, surest first, after one correction for all tests of all the lists."""
    verdicts = iter(holm([trial.chance for own in trials for trial in own], LEVEL))
    passed = [[trial for trial in own if next(verdicts)] for own in trials]
    return [
        _one_change_each([t.finding for t in sorted(own, key=lambda t: t.chance) if t.finding is not None])
        for own in passed
    ]


def _one_change_each(findings: list[Finding]) -> list[Finding]:
    """For each group, the surest of the changes that go the same way as its latest one."""
    changes = [finding for finding in findings if isinstance(finding, Change)]
    rising = {change.group: change.rising for change in sorted(changes, key=lambda change: change.since)}
    best = {change.group: change for change in reversed(changes) if change.rising == rising[change.group]}
    return [
        finding for finding in findings if not isinstance(finding, Change) or finding is best[finding.group]
    ]


def _changes(series: Sequence[Share], group: int | None) -> Iterator[Trial]:
    """Tests the later half of the reviews, the last quarter and the last period against what came before."""
    whole = pooled(series)
    earlier = accumulate(share.total for share in series)
    cuts = {
        cut: size for cut, size in enumerate(earlier, 1) if size and size < whole.total and series[cut].total
    }
    if whole.count < FEWEST or not cuts:
        return
    half, quarter = (min(cuts, key=lambda cut: abs(cuts[cut] - part * whole.total)) for part in (0.5, 0.75))
    for cut in sorted({half, quarter, max(cuts)}):
        change = Change(cut, pooled(series[:cut]), pooled(series[cut:]), group)
        lately = pooled(series[max(cut, quarter) :])  # A spike that is over is no rise.
        lasting = _exceeds(lately, change.before) if change.rising else _exceeds(change.before, lately)
        large = _exceeds(change.after, change.before) or _exceeds(change.before, change.after)
        yield Trial(chance_different(change.after, change.before), change if lasting and large else None)


def _gaps(by_group: Sequence[Share], named: int) -> Iterator[Trial]:
    whole = pooled(by_group)
    for group, inside in enumerate(by_group[:named]):
        outside = whole - inside
        if whole.count >= FEWEST and inside.total >= FEWEST and outside.total:
            gap = Gap(group, inside, outside) if _exceeds(inside, outside) else None
            yield Trial(chance_higher(inside, outside), gap)


def _exceeds(one: Share, other: Share) -> bool:
    return one.rate > RATIO * other.rate


def _sizes(bins: NDArray[np.int64], count: int) -> list[int]:
    sizes: list[int] = np.bincount(bins + 1, minlength=count + 1)[1:].tolist()
    return sizes
