"""Whether a mention's confidence is the chance that it is right."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from aspectra.scoring.matching import outcomes
from aspectra.scoring.tasks import OVERLAP, Predictions, Rules, main_task
from aspectra.types import Corpus

BINS = 10


@dataclass(frozen=True, slots=True)
class Bin:
    """The predictions whose confidence lies from `low` up to `high`, and the share of them that is right."""

    low: float
    high: float
    predicted: int
    confidence: float
    precision: float


@dataclass(frozen=True, slots=True)
class Calibration:
    """`error` is the expected calibration error: the bins' gaps, weighted by their sizes."""

    task: str
    error: float
    bins: tuple[Bin, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def confidence_task(corpus: Corpus) -> str:
    """What confidence speaks of: spans and sentiment. A category depends on the caller's list."""
    coverage = corpus.coverage
    return OVERLAP if coverage.kinds and coverage.opinions else main_task(replace(coverage, categories=False))


def calibration(
    corpus: Corpus, predictions: Predictions, task: str, *, all_mentions: bool = False
) -> Calibration:
    """Compare confidence with precision in `task`, over ten bins of equal width."""
    pairs = [
        (mention.confidence, is_right)
        for right, wrong, _ in outcomes(
            corpus, predictions, Rules.of(corpus, predictions, task, all_mentions)
        )
        for is_right, mentions in ((True, right), (False, wrong))
        for mention in mentions
    ]
    confidence, hit = np.array(pairs, dtype=np.float64).reshape(-1, 2).T
    index = np.clip((confidence * BINS).astype(int), 0, BINS - 1)
    bins = tuple(
        Bin(
            low / BINS,
            (low + 1) / BINS,
            int(here.sum()),
            float(confidence[here].mean()),
            float(hit[here].mean()),
        )
        for low in range(BINS)
        if (here := index == low).any()
    )
    error = sum(bin.predicted * abs(bin.confidence - bin.precision) for bin in bins) / max(len(pairs), 1)
    return Calibration(task, error, bins)
