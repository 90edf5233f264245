"""One-to-one matching of predicted and gold mentions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from aspectra.scoring.bootstrap import Counts
from aspectra.scoring.tasks import Key, Predictions, Rules
from aspectra.text.words import overlap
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
        units, repeats = rules.units(filter(rules.admits, mentions))
        if not rules.strict:
            yield _by_overlap(labels, [*units, *repeats])
            continue
        unmatched: dict[Key, list[Mention]] = {}
        for gold in labels:
            unmatched.setdefault(rules.key(gold), []).append(gold)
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


def _by_overlap(labels: Sequence[Mention], mentions: Sequence[Mention]) -> Outcome:
    """As many matches as there can be. Where predictions compete, the more confident is right."""
    owners: dict[int, int] = {}

    def claim(index: int, tried: set[int]) -> bool:
        fitting = [at for at, label in enumerate(labels) if _touches(mentions[index], label)]
        for at in sorted(fitting, key=lambda at: (at in owners, labels[at].kind != mentions[index].kind)):
            if at not in tried:
                tried.add(at)
                if at not in owners or claim(owners[at], tried):
                    owners[at] = index
                    return True
        return False

    for index in sorted(range(len(mentions)), key=lambda index: -mentions[index].confidence):
        claim(index, set())
    right = set(owners.values())
    return Outcome(
        [mention for index, mention in enumerate(mentions) if index in right],
        [mention for index, mention in enumerate(mentions) if index not in right],
        [label for at, label in enumerate(labels) if at not in owners],
    )


def _touches(mention: Mention, label: Mention) -> bool:
    words = mention.opinion or mention.aspect
    if mention.sentiment != label.sentiment:
        return False
    if words is None:
        return not (label.aspect or label.opinion)
    return overlap(words, label.aspect) or overlap(words, label.opinion)


def count(corpus: Corpus, predictions: Predictions, rules: Rules) -> Counts:
    """For each text, how many mentions were right, predicted and gold: shape (texts, 3)."""
    rows = [
        (len(right), len(right) + len(wrong), len(right) + len(missed))
        for right, wrong, missed in outcomes(corpus, predictions, rules)
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 3)
