"""Everything that one corpus can say about one system."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from aspectra.errors import InputError
from aspectra.scoring.breakdown import mistakes, summarise
from aspectra.scoring.comparison import Comparison, compare
from aspectra.scoring.confidence import Calibration, calibration, confidence_task
from aspectra.scoring.extraction import KindScore, Score, score, score_kinds
from aspectra.scoring.given import GivenScore, score_given
from aspectra.scoring.systems import Answers, System, ask
from aspectra.scoring.tasks import OVERLAP, check_corpus, main_task, supported_tasks
from aspectra.types import Corpus, Kind


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`scores` has each task that the corpus supports, richest first; none if the system cannot extract.

    `filtered` is the quad score with stop words ignored, where the corpus labels quads. `given` counts
    every label of a given aspect and `given_distinct` the first of each span. `skipped` is what the corpus's
    reader could not use, which no score includes. `mistakes` are those of the richest task.
    `calibration` is by overlap where the corpus labels kinds, and else by the richest without categories.
    """

    data: str
    system: str
    texts: int
    scores: Mapping[str, Score]
    filtered: Score | None
    given: GivenScore | None
    given_distinct: GivenScore | None
    calibration: Calibration | None
    mistakes: Mapping[str, Mapping[str, Any]]
    skipped: Mapping[str, int]
    notes: tuple[str, ...]
    kinds: Mapping[str, KindScore]
    """The overlap scores of each kind, where the corpus labels kinds."""
    opinions_only: Score | None
    """The triplet score without predicted events and requests, where the corpus labels no kinds."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    analyzer: System, corpus: Corpus, *, resamples: int = 1000, all_mentions: bool = False
) -> Evaluation:
    """Run `analyzer` over `corpus` and score every task that both support. Options are those of `score`."""
    check_corpus(corpus)
    return assess(ask(analyzer, corpus), corpus, resamples=resamples, all_mentions=all_mentions)


def assess(
    answers: Answers, corpus: Corpus, *, resamples: int = 1000, all_mentions: bool = False, examples: int = 2
) -> Evaluation:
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
    main = main_task(corpus.coverage)
    calibrated, filtered, opinions_only, summary, kinds = None, None, None, {}, {}
    if found is not None:
        if corpus.coverage.kinds and OVERLAP in scores:
            every_term = replace(corpus.coverage, implicit_aspects=True, implicit_opinions=True)
            kinds = score_kinds(replace(corpus, coverage=every_term) if all_mentions else corpus, found)
        elif "triplet" in scores and any(m.kind != Kind.OPINION for mentions in found for m in mentions):
            opinions = [[m for m in mentions if m.kind == Kind.OPINION] for mentions in found]
            plain = score(corpus, opinions, "triplet", resamples=resamples, all_mentions=all_mentions)
            opinions_only = replace(plain, signature=f"{plain.signature}|kinds:opinion")
        if main == "quad":
            filtered = score(
                corpus, found, main, resamples=resamples, all_mentions=all_mentions, filtered=True
            )
        summary = summarise(mistakes(corpus, found, main, all_mentions=all_mentions), examples)
        if any(mention.confidence < 1 for mentions in found for mention in mentions):
            calibrated = calibration(corpus, found, confidence_task(corpus), all_mentions=all_mentions)
    return Evaluation(
        data=corpus.name,
        system=answers.system,
        texts=len(corpus.examples),
        scores=scores,
        filtered=filtered,
        given=every,
        given_distinct=distinct,
        calibration=calibrated,
        mistakes=summary,
        skipped=dict(corpus.skipped),
        notes=(*answers.notes, *_cost_of_lost_labels(corpus, scores)),
        kinds=kinds,
        opinions_only=opinions_only,
    )


def compare_answers(first: Answers, second: Answers, corpus: Corpus, all_mentions: bool) -> list[Comparison]:
    """A paired test for each task that both systems can do."""
    comparisons = []
    if first.found is not None and second.found is not None:
        comparisons += [
            compare(corpus, first.found, second.found, task, all_mentions=all_mentions)
            for task in supported_tasks(corpus.coverage)
        ]
    if first.given is not None and second.given is not None:
        comparisons.append(compare(corpus, first.given, second.given, "given"))
    if not comparisons:
        raise InputError(f"{first.system} and {second.system} share no task. Evaluate each by itself.")
    return comparisons


def _cost_of_lost_labels(corpus: Corpus, scores: Mapping[str, Score]) -> list[str]:
    lost = sum(count for reason, count in corpus.skipped.items() if reason.startswith("label:"))
    if not lost or not scores:
        return []
    main = next(iter(scores.values()))
    f1 = 2 * main.right / (main.predicted + main.gold + lost)
    return [f"Unusable gold labels: {lost}. Counted as missed, they make {main.task} F1 {100 * f1:.1f}."]
