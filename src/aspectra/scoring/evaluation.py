"""Everything that one corpus can say about one system."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from aspectra.errors import InputError
from aspectra.scoring.extraction import Score, score
from aspectra.scoring.given import GivenScore, score_given
from aspectra.scoring.systems import Answers, System, ask
from aspectra.scoring.tasks import supported_tasks
from aspectra.types import Corpus


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`scores` has each task that the corpus supports, richest first; none if the system cannot extract.

    `given` counts every label of a given aspect and `given_distinct` the first of each span. `skipped` is
    what the corpus's reader could not use, which no score includes.
    """

    data: str
    system: str
    texts: int
    scores: Mapping[str, Score]
    given: GivenScore | None
    given_distinct: GivenScore | None
    skipped: Mapping[str, int]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    analyzer: System, corpus: Corpus, *, resamples: int = 1000, all_mentions: bool = False
) -> Evaluation:
    """Run `analyzer` over `corpus` and score every task that both support. Options are those of `score`."""
    return assess(ask(analyzer, corpus), corpus, resamples=resamples, all_mentions=all_mentions)


def assess(answers: Answers, corpus: Corpus, *, resamples: int, all_mentions: bool) -> Evaluation:
    if not any(example.mentions for example in corpus.examples):
        raise InputError(f"{corpus.name} has no usable label, so there is nothing to score against.")
    found, given = answers.found, answers.given
    scores = {
        task: score(corpus, found, task, resamples=resamples, all_mentions=all_mentions)
        for task in supported_tasks(corpus.coverage)
        if found is not None
    }
    every, distinct = (
        None if given is None else score_given(corpus, given, resamples=resamples, distinct=distinct)
        for distinct in (False, True)
    )
    return Evaluation(
        data=corpus.name,
        system=answers.system,
        texts=len(corpus.examples),
        scores=scores,
        given=every,
        given_distinct=distinct,
        skipped=dict(corpus.skipped),
        notes=(*answers.notes, *_cost_of_lost_labels(corpus, scores)),
    )


def _cost_of_lost_labels(corpus: Corpus, scores: Mapping[str, Score]) -> list[str]:
    lost = sum(count for reason, count in corpus.skipped.items() if reason.startswith("label:"))
    if not lost or not scores:
        return []
    main = next(iter(scores.values()))
    f1 = 2 * main.right / (main.predicted + main.gold + lost)
    return [f"Unusable gold labels: {lost}. Counted as missed, they make {main.task} F1 {100 * f1:.1f}."]
