"""Accuracy and macro-F1 of the sentiment of given aspects."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from aspectra.scoring.bootstrap import Counts, Interval, interval, ratio, resample, sign
from aspectra.scoring.extraction import f1
from aspectra.scoring.tasks import Predictions, check_aligned
from aspectra.types import SENTIMENTS, Corpus, Sentiment, Span


@dataclass(frozen=True, slots=True)
class GivenScore:
    """Scores from 0 to 1 with 95% intervals, over `gold` labels. The `unanswered` ones count as wrong."""

    accuracy: float
    macro_f1: float
    accuracy_interval: Interval | None
    macro_f1_interval: Interval | None
    gold: int
    unanswered: int
    signature: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def count_given(corpus: Corpus, predictions: Predictions, distinct: bool = False) -> Counts:
    """For each text and sentiment, how many labels were right, predicted and gold: shape (texts, 9)."""
    check_aligned(corpus, predictions)
    counts = np.zeros((len(predictions), len(SENTIMENTS), 3))
    seen: set[tuple[str, Span]] = set()
    for row, example, mentions in zip(counts, corpus.examples, predictions, strict=True):
        answers: dict[Span | None, Sentiment] = {
            mention.aspect: mention.sentiment for mention in sorted(mentions, key=lambda m: m.confidence)
        }
        for gold in example.mentions:
            if gold.aspect is None or (distinct and (example.text, gold.aspect) in seen):
                continue
            seen.add((example.text, gold.aspect))
            row[SENTIMENTS.index(gold.sentiment), 2] += 1
            if answer := answers.get(gold.aspect):
                row[SENTIMENTS.index(answer), :2] += (answer == gold.sentiment, 1)
    return counts.reshape(len(predictions), 3 * len(SENTIMENTS))


def _by_sentiment(totals: Counts) -> Counts:
    return totals.reshape(*totals.shape[:-1], len(SENTIMENTS), 3)


def accuracy(totals: Counts) -> Counts:
    pooled = _by_sentiment(totals).sum(axis=-2)
    return ratio(pooled[..., 0], pooled[..., 2])


def macro_f1(totals: Counts) -> Counts:
    """The mean F1 of the sentiments that occur, in the gold or in the predictions."""
    classes = _by_sentiment(totals)
    return ratio(f1(classes).sum(axis=-1), np.sign(classes.sum(axis=-1)).sum(axis=-1))


def score_given(
    corpus: Corpus, predictions: Predictions, *, resamples: int = 1000, distinct: bool = False
) -> GivenScore:
    """Score each explicit gold aspect by the most confident prediction at its offsets.

    Every label counts, so a span labelled twice counts twice. With `distinct`, only its first label does.
    """
    counts = count_given(corpus, predictions, distinct)
    totals, samples = counts.sum(axis=0), resample(counts, resamples)
    _, answered, gold = _by_sentiment(totals).sum(axis=0)
    return GivenScore(
        accuracy=float(accuracy(totals)),
        macro_f1=float(macro_f1(totals)),
        accuracy_interval=interval(accuracy, samples),
        macro_f1_interval=interval(macro_f1, samples),
        gold=int(gold),
        unanswered=int(gold - answered),
        signature=sign(corpus, "given", {"labels": "first-per-span" if distinct else "all"}, resamples),
    )
