"""How the bundled model copes with sentences that hold no opinion, careless typing, and reversed opinions.

python benchmarks/robustness.py
"""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from record import found_in, save

import aspectra
from aspectra import Analyzer
from aspectra.corpora import load_corpus
from aspectra.model.folder import BUNDLED, read_manifest, read_tokenizer
from aspectra.scoring import score, score_given
from aspectra.scoring.systems import given_answers
from aspectra.train.augment.noise import careless
from aspectra.train.augment.reversal import Reverser
from aspectra.train.units import Unit, labels
from aspectra.types import Corpus, Example

SETS = ("aste-rest14", "aste-lap14")


def silence(analyzer: Analyzer, corpus: Corpus) -> dict[str, Any]:
    """The share of sentences that get a mention, of those without a label and of the others."""
    spoke: dict[str, list[bool]] = {"opinion-free": [], "others": []}
    for example, found in zip(corpus.examples, found_in(analyzer, corpus), strict=True):
        spoke["others" if example.mentions else "opinion-free"].append(bool(found))
    return {
        kind: {"sentences": len(own), "with_mention": round(100 * sum(own) / len(own), 2)}
        for kind, own in spoke.items()
    }


def changed(analyzer: Analyzer, corpus: Corpus) -> dict[str, Any]:
    """For each kind of change, scores before and after it, on the sentences that it applies to."""
    segmenter, rng = read_manifest(BUNDLED).segmenter(read_tokenizer(BUNDLED)), random.Random(0)
    units = [
        Unit(example.text, segments[0], found, corpus.coverage, 0, 0)
        for example in corpus.examples
        if len(segments := segmenter(example.text)) == 1
        and (found := labels(example, segments[0], corpus.coverage, 10))
    ]
    reverser = Reverser(units, 0.5)
    changes: dict[str, Callable[[Unit], Example | None]] = {
        "careless typing": lambda unit: careless(unit.example, rng),
        "some opinions reversed": lambda unit: reverser(unit, rng) if unit.labels[1:] else None,
    }
    result = {}
    for name, change in changes.items():
        pairs = [(unit.example, new) for unit in units if (new := change(unit)) and new.text != unit.text]
        before, after = (_scores(analyzer, replace(corpus, examples=own)) for own in zip(*pairs, strict=True))
        result[name] = {"sentences": len(pairs), "before": before, "after": after}
    return result


def _scores(analyzer: Analyzer, corpus: Corpus) -> dict[str, float]:
    found = score(corpus, found_in(analyzer, corpus), "triplet", resamples=0)
    given = score_given(corpus, given_answers(analyzer, corpus), resamples=0)
    return {"f1": round(100 * found.f1, 2), "given": round(100 * given.accuracy, 2)}


def main() -> None:
    analyzer, corpora = aspectra.load(), [load_corpus(name, "test") for name in SETS]
    both = replace(corpora[0], examples=tuple(example for corpus in corpora for example in corpus.examples))
    result = {
        "model": analyzer.name,
        "silence": silence(analyzer, load_corpus("oats-food", "test")),
        "changes": changed(analyzer, both),
    }
    save("robustness", result)


if __name__ == "__main__":
    main()
