"""Intervals and exact tests for counts of reviews."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations.


@dataclass(frozen=True, slots=True)
class Share:
    """`count` of `total` reviews."""

    count: int
    total: int

    @property
    def rate(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% score interval."""
        if not self.total:
            return 0.0, 1.0
        centre = self.count + _Z**2 / 2
        spread = _Z * math.sqrt(self.count * (1 - self.rate) + _Z**2 / 4)
        scale = self.total + _Z**2
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)

    def __sub__(self, part: "Share") -> "Share":
        return Share(self.count - part.count, self.total - part.total)


def shares(bins: NDArray[np.int64], rows: NDArray[np.int32], totals: Sequence[int]) -> list[Share]:
    """How many of `rows` fall in each bin, out of its total. `bins` has each row's bin, or -1."""
    counts = np.bincount(bins[rows] + 1, minlength=len(totals) + 1)[1:]
    return [Share(count, total) for count, total in zip(counts.tolist(), totals, strict=True)]


def pooled(parts: Sequence[Share]) -> Share:
    return Share(sum(part.count for part in parts), sum(part.total for part in parts))


def chance_higher(one: Share, other: Share) -> float:
    """Fisher's exact test, one-sided: the chance that `one` would get so many of the hits, or more."""
    hits, total = one.count + other.count, one.total + other.total
    first = (
        _log_choose(one.total, one.count) + _log_choose(other.total, other.count) - _log_choose(total, hits)
    )
    counts = np.arange(one.count, min(hits, one.total), dtype=np.float64)
    steps = (one.total - counts) * (hits - counts) / ((counts + 1) * (other.total - hits + counts + 1))
    return min(1.0, math.exp(first) + float(np.exp(first + np.cumsum(np.log(steps))).sum()))


def chance_different(one: Share, other: Share) -> float:
    """Two-sided: twice the tail on the side where the difference lies."""
    return min(1.0, 2 * (chance_higher(one, other) if one.rate >= other.rate else chance_higher(other, one)))


def holm(chances: Sequence[float], level: float) -> list[bool]:
    """Which tests pass, such that the chance of any false pass among them is at most `level`."""
    passed = [False] * len(chances)
    for rank, at in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        if chances[at] * (len(chances) - rank) > level:
            break
        passed[at] = True
    return passed


def _log_choose(total: int, count: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
