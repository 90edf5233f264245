"""What kinds of mistake a system makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aspectra.scoring.matching import Outcome, outcomes
from aspectra.scoring.tasks import Predictions, Rules
from aspectra.text.words import overlap
from aspectra.types import Corpus, Mention

_NEAR_MISSES = ("category", "sentiment", "boundary", "pairing")  # The nearest first.
KINDS = ("missed", "spurious", "boundary", "pairing", "sentiment", "category")


@dataclass(frozen=True, slots=True)
class Mistake:
    """`implicit` tells whether the gold mention, or without one the predicted, has an implicit term."""

    kind: str
    implicit: bool
    text: str
    gold: Mention | None
    predicted: Mention | None

    def to_dict(self) -> dict[str, Any]:
        gold, predicted = (mention and mention.to_dict() for mention in (self.gold, self.predicted))
        return {
            "kind": self.kind,
            "implicit": self.implicit,
            "text": self.text,
            "gold": gold,
            "predicted": predicted,
        }


def mistakes(
    corpus: Corpus, predictions: Predictions, task: str, *, all_mentions: bool = False
) -> list[Mistake]:
    """Every wrong prediction and every missed label, each in exactly one mistake."""
    rules = Rules.of(corpus, predictions, task, all_mentions)
    return [
        Mistake(kind, _is_implicit(gold or predicted, rules), example.text, gold, predicted)
        for example, outcome in zip(corpus.examples, outcomes(corpus, predictions, rules), strict=True)
        for kind, gold, predicted in _explain(outcome, rules)
    ]


def summarise(found: list[Mistake], examples: int) -> dict[str, dict[str, Any]]:
    """For each kind, its counts and its first `examples` instances."""
    summary = {}
    for kind in KINDS:
        of_kind = [mistake for mistake in found if mistake.kind == kind]
        implicit = sum(mistake.implicit for mistake in of_kind)
        shown = [mistake.to_dict() for mistake in of_kind[:examples]]
        summary[kind] = {"explicit": len(of_kind) - implicit, "implicit": implicit, "examples": shown}
    return summary


def _explain(outcome: Outcome, rules: Rules) -> Iterator[tuple[str, Mention | None, Mention | None]]:
    missed, wrong = dict(enumerate(outcome.missed)), dict(enumerate(outcome.wrong))
    near = sorted(
        (_NEAR_MISSES.index(kind), g, p)
        for g, gold in missed.items()
        for p, predicted in wrong.items()
        if (kind := _near_miss(gold, predicted, rules))
    )
    for rank, g, p in near:
        if g in missed and p in wrong:
            yield _NEAR_MISSES[rank], missed.pop(g), wrong.pop(p)
    yield from (("missed", gold, None) for gold in missed.values())
    yield from (("spurious", None, predicted) for predicted in wrong.values())


def _near_miss(gold: Mention, predicted: Mention, rules: Rules) -> str | None:
    wanted, got = rules.key(gold), rules.key(predicted)
    if wanted == got:  # A repeat of a prediction that matched another occurrence.
        return None
    if (wanted.aspect, wanted.opinion) == (got.aspect, got.opinion):
        return "category" if wanted.sentiment == got.sentiment else "sentiment"
    aspect = wanted.aspect == got.aspect or overlap(gold.aspect, predicted.aspect)
    opinion = wanted.opinion == got.opinion or overlap(gold.opinion, predicted.opinion)
    if aspect and opinion:
        return "boundary"
    if rules.opinions and ((aspect and gold.aspect) or (opinion and gold.opinion)):
        return "pairing"
    return None


def _is_implicit(mention: Mention | None, rules: Rules) -> bool:
    return bool(mention and (not mention.aspect or (rules.opinions and not mention.opinion)))
