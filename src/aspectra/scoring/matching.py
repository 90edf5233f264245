"""Strict one-to-one matching of predicted and gold mentions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aspectra.scoring.bootstrap import Counts
from aspectra.scoring.tasks import Key, Predictions, Rules
from aspectra.types import Corpus, Mention


class Outcome(NamedTuple):
    """How one text came out: its right predictions, its wrong ones, and the gold that none matched."""

    right: list[Mention]
    wrong: list[Mention]
    missed: list[Mention]


def outcomes(corpus: Corpus, predictions: Predictions, rules: Rules) -> Iterator[Outcome]:
    """Each gold mention is matched at most once.

    Repeated gold is one mention. A repeated prediction is wrong, unless the gold repeats it as often.
    """
    for example, mentions in zip(corpus.examples, predictions, strict=True):
        labels, repeated_labels = rules.units(example.mentions)
        unmatched: dict[Key, list[Mention]] = {}
        for gold in labels:
            unmatched.setdefault(rules.key(gold), []).append(gold)
        units, repeats = rules.units(filter(rules.admits, mentions))
        excused = [rules.key(gold) for gold in repeated_labels]
        right, wrong = [], []
        for mention in repeats:
            if (key := rules.key(mention)) in excused:
                excused.remove(key)
            else:
                wrong.append(mention)
        for mention in units:
            if waiting := unmatched.get(rules.key(mention)):
                waiting.pop(0)
                right.append(mention)
            else:
                wrong.append(mention)
        yield Outcome(right, wrong, [gold for waiting in unmatched.values() for gold in waiting])


def count(corpus: Corpus, predictions: Predictions, rules: Rules) -> Counts:
    """For each text, how many mentions were right, predicted and gold: shape (texts, 3)."""
    rows = [
        (len(right), len(right) + len(wrong), len(right) + len(missed))
        for right, wrong, missed in outcomes(corpus, predictions, rules)
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 3)
