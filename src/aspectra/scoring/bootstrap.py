"""Intervals from counts per text, and the signature that says how a score was made."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from aspectra._version import __version__
from aspectra.errors import InputError
from aspectra.types import Corpus

Counts = NDArray[np.float64]
Interval = tuple[float, float]

SEED = 0


def ratio(part: Counts, whole: Counts) -> Counts:
    """`part / whole` for counts, and 0 where `whole` is."""
    return part / np.maximum(whole, 1)


def resample(counts: Counts, resamples: int) -> Counts:
    """Totals of `counts` (texts, k) over texts drawn with replacement: shape (resamples, k)."""
    if resamples < 0:
        raise InputError(f"resamples is {resamples}. Give a positive number, or 0 for no intervals.")
    texts = len(counts)
    random = np.random.default_rng(SEED)
    totals = np.zeros((resamples if texts else 0, counts.shape[1]))
    for total in totals:
        total[:] = np.bincount(random.integers(texts, size=texts), minlength=texts) @ counts
    return totals


def interval(metric: Callable[[Counts], Counts], totals: Counts) -> Interval | None:
    """The middle 95% of `metric` over resampled totals, or None without any."""
    if not len(totals):
        return None
    low, high = np.percentile(metric(totals), [2.5, 97.5])
    return float(low), float(high)


def sign(corpus: Corpus, task: str, settings: Mapping[str, str], resamples: int) -> str:
    fields = {
        "data": corpus.name,
        "texts": len(corpus.examples),
        "task": task,
        **settings,
        "resamples": resamples,
        "seed": SEED,
        "version": __version__,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())
