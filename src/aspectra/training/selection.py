"""Choosing a threshold and a calibration on dev data."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import torch
from tokenizers import Tokenizer

from aspectra.runtime.analyzer import Analyzer
from aspectra.runtime.engine import Engine
from aspectra.runtime.manifest import Calibration, Manifest
from aspectra.scoring import main_task, score
from aspectra.scoring.confidence import confidence_task
from aspectra.scoring.matching import outcomes
from aspectra.scoring.tasks import Rules
from aspectra.types import Corpus, Mention

_THRESHOLDS = tuple(round(0.05 * step, 2) for step in range(1, 17))
_ENOUGH_MENTIONS = 100


def large_enough(dev: Sequence[Corpus]) -> bool:
    """Whether a choice made on `dev` would follow more than its noise."""
    return sum(len(example.mentions) for corpus in dev for example in corpus.examples) >= _ENOUGH_MENTIONS


class DevRun:
    """A model's mentions on the dev sets down to the lowest threshold, with their raw scores as confidence.

    Rivals are dropped from the best down, so a higher threshold gives a subset, and one run serves all.
    """

    def __init__(
        self, manifest: Manifest, tokenizer: Tokenizer, engine: Engine, dev: Sequence[Corpus], task: str
    ) -> None:
        lowest = replace(manifest.thresholds, mention=_THRESHOLDS[0])
        analyzer = Analyzer(
            replace(manifest, thresholds=lowest, calibration=Calibration()), tokenizer, engine
        )
        self._dev, self._task = dev, task
        self._found = [
            [doc.mentions for doc in analyzer.pipe(e.text for e in corpus.examples)] for corpus in dev
        ]
        choices = _THRESHOLDS if large_enough(dev) else (manifest.thresholds.mention,)
        means = {threshold: fmean(self.scores(threshold).values()) for threshold in choices}
        # Of equally good thresholds, the one nearest to even odds.
        self.threshold = max(means, key=lambda threshold: (means[threshold], -abs(threshold - 0.5)))
        self.mean = means[self.threshold]

    def _above(self, threshold: float) -> list[tuple[Corpus, list[list[Mention]]]]:
        return [
            (corpus, [[m for m in mentions if m.confidence >= threshold] for mentions in found])
            for corpus, found in zip(self._dev, self._found, strict=True)
        ]

    def scores(self, threshold: float) -> dict[str, float]:
        """The F1 of each dev set."""
        return {
            corpus.name: score(corpus, found, self._task or main_task(corpus.coverage), resamples=0).f1
            for corpus, found in self._above(threshold)
        }

    def calibration(self, threshold: float) -> Calibration:
        """Platt scaling of the scores above `threshold` to how often their spans and sentiment are right.

        A pull towards the identity keeps a small dev set from giving a wild curve.
        """
        scores: list[float] = []
        right: list[float] = []
        for corpus, found in self._above(threshold):
            rules = Rules.of(corpus, found, confidence_task(corpus))
            for outcome in outcomes(corpus, found, rules):
                scores += (mention.confidence for mention in (*outcome.right, *outcome.wrong))
                right += [1.0] * len(outcome.right) + [0.0] * len(outcome.wrong)
        logits, targets = torch.tensor(scores).logit(1e-4), torch.tensor(right)
        change = torch.zeros(2, requires_grad=True)
        optimizer = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            fitted = change[0].exp() * logits + change[1]
            value = torch.nn.functional.binary_cross_entropy_with_logits(fitted, targets, reduction="sum")
            (value := value + change.square().sum()).backward()
            return value

        optimizer.step(loss)
        return Calibration(round(change[0].exp().item(), 4), round(change[1].item(), 4))
