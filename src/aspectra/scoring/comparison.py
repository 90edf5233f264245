"""Whether one system is better than another on the same texts."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from aspectra.scoring.bootstrap import SEED, Counts, Interval, interval, resample, sign
from aspectra.scoring.extraction import f1
from aspectra.scoring.given import accuracy, count_given
from aspectra.scoring.matching import count
from aspectra.scoring.tasks import Predictions, Rules
from aspectra.types import Corpus


@dataclass(frozen=True, slots=True)
class Comparison:
    """`difference` is the second system's score less the first's, and `interval` its 95% interval."""

    task: str
    first: float
    second: float
    difference: float
    interval: Interval | None
    p_value: float
    signature: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def compare(
    corpus: Corpus,
    first: Predictions,
    second: Predictions,
    task: str,
    *,
    resamples: int = 10_000,
    all_mentions: bool = False,
) -> Comparison:
    """Compare F1 in a task of `score`, or accuracy in the task "given".

    The interval comes from a paired bootstrap. The p-value is two-sided, by approximate randomisation:
    the chance of a difference this large if each text's two answers were dealt out at random.
    """
    if task == "given":
        metric, settings = accuracy, {"labels": "all"}
        a, b = (count_given(corpus, predictions) for predictions in (first, second))
    else:
        rules = [Rules.of(corpus, predictions, task, all_mentions) for predictions in (first, second)]
        metric, settings = f1, rules[0].signature()
        a, b = count(corpus, first, rules[0]), count(corpus, second, rules[1])

    def gain(totals: Counts) -> Counts:
        before, after = np.split(totals, 2, axis=-1)
        return metric(after) - metric(before)

    counts = np.hstack([a, b])
    totals, samples = counts.sum(axis=0), resample(counts, resamples)
    swaps = np.hstack([b - a, a - b])[(a != b).any(axis=1)]
    random = np.random.default_rng(SEED)
    shuffled = np.array([totals + random.integers(2, size=len(swaps)) @ swaps for _ in range(resamples)])
    extreme = np.abs(gain(shuffled.reshape(resamples, len(totals)))) >= abs(gain(totals)) - 1e-12
    return Comparison(
        task=task,
        first=float(metric(a.sum(axis=0))),
        second=float(metric(b.sum(axis=0))),
        difference=float(gain(totals)),
        interval=interval(gain, samples),
        p_value=(int(extreme.sum()) + 1) / (resamples + 1),
        signature=sign(corpus, task, {**settings, "test": "paired-randomisation"}, resamples),
    )
