"""Test scores of the bundled model, through the public API, in int8 and at its one threshold.

python benchmarks/accuracy.py
"""

import argparse
import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import cases
from record import found_in, review_sentences, save

import aspectra
from aspectra import Analyzer, Document
from aspectra.corpora import load_corpus, load_texts
from aspectra.corpora.loading import load_rows
from aspectra.scoring import calibration, score, score_given, score_kinds
from aspectra.scoring.systems import given_answers
from aspectra.text.language import identify

OVERLAP = (
    *(f"feedback-{language}" for language in ("en", "de", "fr", "pt", "zh")),
    *(f"opener-{language}" for language in ("en", "de", "es", "fr", "it")),
)
TRIPLETS = ("aste-rest14", "aste-lap14", "dmaste-toy")
GIVEN = ("rest14", "lap14", "mams", "rest16-es", "rest16-fr", "rest16-nl", "rest16-ru")
_REVIEWS = 600


def percent(share: float) -> float:
    return round(100 * share, 1)


def by_overlap(analyzer: Analyzer, name: str) -> dict[str, Any]:
    corpus = load_corpus(name, "test")
    found = found_in(analyzer, corpus)
    whole = score(corpus, found, "overlap")
    kinds = score_kinds(corpus, found) if corpus.coverage.kinds else {}
    return {
        "texts": len(corpus.examples),
        "f1": percent(whole.f1),
        "interval": list(map(percent, whole.f1_interval)),
        "precision": percent(whole.precision),
        "recall": {"all": percent(whole.recall)} | {kind: percent(s.recall) for kind, s in kinds.items()},
        "calibration_error": round(calibration(corpus, found, "overlap").error, 3),
    }


def triplets(analyzer: Analyzer, name: str) -> dict[str, Any]:
    """These sets label no events or requests."""
    corpus = load_corpus(name, "test")
    found = found_in(analyzer, corpus)
    strict = score(corpus, [[m for m in mentions if m.kind == "opinion"] for mentions in found], "triplet")
    return {
        "f1": percent(strict.f1),
        "interval": list(map(percent, strict.f1_interval)),
        "f1_all_kinds": percent(score(corpus, found, "triplet", resamples=0).f1),
    }


def given(analyzer: Analyzer, name: str) -> dict[str, float]:
    corpus = load_corpus(name, "test")
    found = score_given(corpus, given_answers(analyzer, corpus), resamples=0)
    return {"accuracy": percent(found.accuracy), "macro_f1": percent(found.macro_f1)}


def complains(document: Document) -> bool:
    return any(m.sentiment == "negative" for m in document.mentions)


def asks(document: Document) -> bool:
    return any(m.kind == "request" for m in document.mentions)


def whole_reviews(analyzer: Analyzer) -> dict[str, float]:
    """The share of reviews with a complaint or a request, among those that should or should not have one."""

    def sample(rows: Sequence[dict[str, str]], text: str, column: str, *values: str) -> list[Document]:
        texts = [row[text] for row in rows if row[column] in values and row[text].strip()]
        return list(analyzer.pipe(random.Random(0).sample(texts, min(len(texts), _REVIEWS))))

    meals, apps = load_rows("text-meal-delivery"), load_rows("minibar-en", "test")
    return {
        "low_stars": percent(fmean(map(complains, sample(meals, "Review", "Grade", "1", "2")))),
        "five_stars": percent(fmean(map(complains, sample(meals, "Review", "Grade", "5")))),
        "problem_reports": percent(fmean(map(complains, sample(apps, "data", "problem_report", "1")))),
        "feature_requests": percent(fmean(map(asks, sample(apps, "data", "feature_request", "1")))),
    }


def without_opinion_words(analyzer: Analyzer) -> float:
    """The share of such positive and negative labels whose sentence gets that sentiment."""
    corpus = load_corpus("fsa-hard-laptop", "test")
    return percent(
        fmean(
            any(m.sentiment == label.sentiment for m in mentions)
            for example, mentions in zip(corpus.examples, found_in(analyzer, corpus), strict=True)
            for label in example.mentions
            if not label.opinion and label.sentiment != "neutral"
        )
    )


def taken_for_foreign(analyzer: Analyzer) -> dict[str, float]:
    """Of the short titles and reviews on English sites. A few of those really are foreign."""
    texts = [
        t
        for name in ("text-meal-delivery", "text-insurance")
        for t in load_texts(name)
        if len(t.split()) <= 5
    ]
    lost = [identify(text, analyzer.languages) not in (None, *analyzer.languages) for text in texts]
    return {"texts": len(texts), "percent": round(100 * fmean(lost), 2)}


def same_alone(analyzer: Analyzer, texts: list[str]) -> dict[str, int]:
    def keys(documents: Any) -> set[tuple[object, ...]]:
        """A confidence may differ in its last digit."""
        return {
            (row, m.aspect, m.opinion, m.category, m.sentiment, m.kind)
            for row, document in enumerate(documents)
            for m in document.mentions
        }

    alone, batched = keys(map(analyzer, texts)), keys(analyzer.pipe(texts))
    return {"same": len(alone & batched), "mentions": len(alone | batched)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="score this folder, not the bundled model")
    analyzer = aspectra.load(parser.parse_args().model)
    result = {
        "model": analyzer.name,
        "overlap": {name: by_overlap(analyzer, name) for name in OVERLAP},
        "reviews": whole_reviews(analyzer),
        "without_opinion_words": without_opinion_words(analyzer),
        "triplets": {name: triplets(analyzer, name) for name in TRIPLETS},
        "given": {name: given(analyzer, name) for name in GIVEN},
        "taken_for_foreign": taken_for_foreign(analyzer),
        "alone_and_batched": same_alone(analyzer, review_sentences()[:400]),
        "cases": dict(cases.outcomes(analyzer)),
        "missed": dict(cases.missed(analyzer)),
    }
    save("accuracy", result)


if __name__ == "__main__":
    main()
