"""Choosing a threshold and a calibration on dev data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import torch
from tokenizers import Tokenizer

from aspectra.analyzer import Analyzer
from aspectra.model.engine import Engine
from aspectra.model.manifest import Calibration, Manifest
from aspectra.scoring import main_task, score, score_given
from aspectra.scoring.confidence import confidence_task
from aspectra.scoring.matching import outcomes
from aspectra.scoring.systems import given_answers
from aspectra.scoring.tasks import OVERLAP, Rules
from aspectra.types import Corpus, Mention

_ENOUGH_MENTIONS = 100


def large_enough(dev: Sequence[Corpus]) -> bool:
    """Whether a choice made on `dev` would follow more than its noise."""
    return sum(len(example.mentions) for corpus in dev for example in corpus.examples) >= _ENOUGH_MENTIONS


class DevRun(ABC):
    """A model's uncalibrated answers on the dev sets. `mean` is their score at the best `threshold`."""

    threshold: float

    @property
    def mean(self) -> float:
        return fmean(self.scores(self.threshold).values())

    @abstractmethod
    def scores(self, threshold: float) -> dict[str, float]:
        """The score of each set."""

    @abstractmethod
    def details(self, threshold: float) -> dict[str, float]:
        """The scores that papers report for each set, by the names of set and score."""

    @abstractmethod
    def _verdicts(self, threshold: float) -> list[tuple[float, bool]]:
        """Each answer's raw score, and whether it is right."""

    def calibration(self, threshold: float) -> Calibration:
        """Platt scaling. A pull towards the identity keeps a small dev set from giving a wild curve."""
        scores, targets = torch.tensor(self._verdicts(threshold)).reshape(-1, 2).unbind(1)
        logits = scores.logit(1e-4)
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


class FoundRun(DevRun):
    """The mentions that a model finds, down to the lowest of `thresholds`, scored by F1.

    Rivals are dropped from the best down, so a higher threshold gives a subset, and one run serves all.
    """

    def __init__(
        self,
        manifest: Manifest,
        tokenizer: Tokenizer,
        engine: Engine,
        dev: Sequence[Corpus],
        task: str,
        thresholds: Sequence[float],
    ) -> None:
        lowest = replace(manifest.thresholds, mention=min(thresholds))
        analyzer = Analyzer(
            replace(manifest, thresholds=lowest, calibration=Calibration()), tokenizer, engine
        )
        self._dev, self._task = dev, task
        self._found = [
            [doc.mentions for doc in analyzer.pipe(e.text for e in corpus.examples)] for corpus in dev
        ]
        choices = thresholds if large_enough(dev) else (manifest.thresholds.mention,)
        means = {threshold: fmean(self.scores(threshold).values()) for threshold in choices}
        # Of equally good thresholds, the one nearest to even odds.
        self.threshold = max(means, key=lambda threshold: (means[threshold], -abs(threshold - 0.5)))

    def _task_of(self, corpus: Corpus) -> str:
        unscorable = self._task == OVERLAP and not corpus.coverage.opinions
        return self._task if self._task and not unscorable else main_task(corpus.coverage)

    def _above(self, threshold: float) -> list[tuple[Corpus, list[list[Mention]]]]:
        return [
            (corpus, [[m for m in mentions if m.confidence >= threshold] for mentions in found])
            for corpus, found in zip(self._dev, self._found, strict=True)
        ]

    def scores(self, threshold: float) -> dict[str, float]:
        return {
            corpus.name: score(corpus, found, self._task_of(corpus), resamples=0).f1
            for corpus, found in self._above(threshold)
        }

    def details(self, threshold: float) -> dict[str, float]:
        return {f"{name} F1": f1 for name, f1 in self.scores(threshold).items()}

    def _verdicts(self, threshold: float) -> list[tuple[float, bool]]:
        """Right means in sentiment and in spans, which for the task "overlap" need only touch."""
        return [
            (mention.confidence, mentions is outcome.right)
            for corpus, found in self._above(threshold)
            for task in [OVERLAP if self._task_of(corpus) == OVERLAP else confidence_task(corpus)]
            for outcome in outcomes(corpus, found, Rules.of(corpus, found, task))
            for mentions in (outcome.right, outcome.wrong)
            for mention in mentions
        ]


class GivenRun(DevRun):
    """A model's sentiments for the labelled aspects, scored by accuracy. A span counts once."""

    threshold = 0.0

    def __init__(
        self, manifest: Manifest, tokenizer: Tokenizer, engine: Engine, dev: Sequence[Corpus]
    ) -> None:
        analyzer = Analyzer(replace(manifest, calibration=Calibration()), tokenizer, engine)
        self._answered = [(corpus, given_answers(analyzer, corpus)) for corpus in dev]
        self._scores = {
            c.name: score_given(c, found, resamples=0, distinct=True) for c, found in self._answered
        }

    def scores(self, threshold: float) -> dict[str, float]:
        return {name: found.accuracy for name, found in self._scores.items()}

    def details(self, threshold: float) -> dict[str, float]:
        return {
            f"{name} {measure}": value
            for name, found in self._scores.items()
            for measure, value in (("accuracy", found.accuracy), ("macro-F1", found.macro_f1))
        }

    def _verdicts(self, threshold: float) -> list[tuple[float, bool]]:
        return [
            (answer.confidence, answer.sentiment == gold.sentiment)
            for corpus, found in self._answered
            for example, answers in zip(corpus.examples, found, strict=True)
            for gold in example.mentions
            for answer in answers
            if answer.aspect == gold.aspect
        ]
