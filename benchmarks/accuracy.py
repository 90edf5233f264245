"""Test scores of the bundled model, through the public API.

    python benchmarks/accuracy.py --trained out/en-small-1
    python benchmarks/accuracy.py --teacher out/en-teacher

`--trained` is the folder that training wrote. It has the float weights, which the package does not keep.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import cases
from record import found_in, review_sentences, save

import aspectra
from aspectra import Analyzer
from aspectra.corpora import load_corpus
from aspectra.model.folder import read_manifest, read_tokenizer
from aspectra.scoring import calibration, evaluate, score
from aspectra.train.harmonise import harmonise
from aspectra.types import Corpus

UNSEEN = ("aste-rest14", "aste-lap14", "dmaste-toy")
IN_DOMAIN = (
    *(f"memd-{domain}" for domain in ("books", "clothing", "hotel", "laptop", "restaurant")),
    *(f"dmaste-{domain}" for domain in ("beauty", "electronics", "fashion", "home")),
)
GIVEN = ("rest14", "lap14", "mams")


def in_float(folder: Path) -> Analyzer:
    from aspectra.methods.spans.graphs import graphs
    from aspectra.train.graphs import TorchEngine
    from aspectra.train.weights import restore

    return Analyzer(read_manifest(folder), read_tokenizer(folder), TorchEngine(graphs(restore(folder))))


def triplets(analyzer: Analyzer, reference: Analyzer | None, corpus: Corpus) -> dict[str, Any]:
    found = found_in(analyzer, corpus)
    strict = score(corpus, found, "triplet")
    return {
        "f1": round(100 * strict.f1, 2),
        "interval": [round(100 * end, 1) for end in strict.f1_interval],
        "f1_all_mentions": round(100 * score(corpus, found, "triplet", all_mentions=True).f1, 2),
        "f1_float": reference and round(100 * score(corpus, found_in(reference, corpus), "triplet").f1, 2),
        "calibration_error": round(calibration(corpus, found, "triplet").error, 4),
        "signature": strict.signature,
    }


def pooled_calibration(analyzer: Analyzer, corpora: list[Corpus]) -> dict[str, float]:
    """Against the labels as they are, and as training rewrites them to the model's one convention."""
    whole = replace(corpora[0], examples=tuple(e for corpus in corpora for e in corpus.examples))
    same_style = replace(whole, examples=tuple(map(harmonise, whole.examples)))
    return {
        name: round(calibration(corpus, found_in(analyzer, corpus), "triplet").error, 4)
        for name, corpus in (("published", whole), ("harmonised", same_style))
    }


def same_alone(analyzer: Analyzer, texts: list[str]) -> dict[str, int]:
    def keys(documents: Any) -> set[tuple[object, ...]]:
        return {
            (row, m.aspect, m.opinion, m.category, m.sentiment)
            for row, document in enumerate(documents)
            for m in document.mentions
        }

    alone, batched = keys(map(analyzer, texts)), keys(analyzer.pipe(texts))
    return {"same": len(alone & batched), "mentions": len(alone | batched)}


def main_scores(analyzer: Analyzer, reference: Analyzer | None) -> dict[str, Any]:
    given = {name: evaluate(analyzer, load_corpus(name, "test"), resamples=0).given for name in GIVEN}
    return {
        "model": analyzer.name,
        "unseen": {name: triplets(analyzer, reference, load_corpus(name, "test")) for name in UNSEEN},
        "given": {
            name: {"accuracy": round(100 * found.accuracy, 2), "macro_f1": round(100 * found.macro_f1, 2)}
            for name, found in given.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--trained", type=Path)
    either.add_argument("--teacher", type=Path, help="score this folder, not the bundled model")
    asked = parser.parse_args()
    if asked.teacher:
        dev = read_manifest(asked.teacher).training["dev"]["exported"]
        save("teacher", main_scores(aspectra.load(asked.teacher), None) | {"dev_f1": dev}, "torch")
        return
    analyzer, tests = aspectra.load(), {name: load_corpus(name, "test") for name in IN_DOMAIN}
    result = {
        **main_scores(analyzer, asked.trained and in_float(asked.trained)),
        "in_domain": {name: triplets(analyzer, None, corpus) for name, corpus in tests.items()},
        "in_domain_calibration_error": pooled_calibration(analyzer, list(tests.values())),
        "alone_and_batched": same_alone(analyzer, review_sentences()),
        "cases": dict(cases.outcomes(analyzer)),
    }
    save("accuracy", result, "torch")


if __name__ == "__main__":
    main()
