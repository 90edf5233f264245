"""How well the issues that are found agree with codes, beside a sentence encoder with k-means.

    python -m report.discovery [--dev] [--model FOLDER]

With `--dev`, only the sets that the settings were chosen on are scored, and nothing is saved.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from statistics import fmean

from issue_vectors.pieces import MULTILINGUAL, centred, encode
from record import save
from sklearn.cluster import KMeans

import aspectra
from aspectra.model.categories import categorised, requested, wording
from aspectra.report.discovery import Discovery, discover
from aspectra.report.phrases import Point
from aspectra.report.space import Space
from aspectra.types import Kind, Mention, Sentiment, Span
from report.coded import Coded, Groups, banking, clap, codebook_f1, discovery_f1, grouped, minibar, reviews

Reader = Callable[[Sequence[str]], list[Point]]
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_SEEDS = 5


def mentions_by(analyzer: aspectra.Analyzer, requests: bool) -> Reader:
    """Reads the complaints of texts, and their requests if the codes cover those."""
    return lambda texts: [
        Point(at, mention, document.text, document.language)
        for at, document in enumerate(analyzer.pipe(texts))
        for mention in document.mentions
        if mention.sentiment == Sentiment.NEGATIVE or (requests and mention.kind == Kind.REQUEST)
    ]


def whole(texts: Sequence[str]) -> list[Point]:
    """A support question need not complain, so each is one point."""
    return [
        Point(at, Mention(None, None, None, Sentiment.NEUTRAL, quote=Span.of(text, 0, len(text))), text)
        for at, text in enumerate(texts)
    ]


def ours(coded: Coded, points: list[Point]) -> dict[str, float]:
    def groups(found: Discovery) -> Groups:
        return grouped((points[at].review, issue.name) for issue in found.issues for at in issue.members)

    space = Space(points)
    scores = {"discovery": discovery_f1(coded, groups(discover(space)))}
    if coded.codebook:
        pinned = {name: [description] for name, description in coded.codebook.items()}
        scores["pinned"] = codebook_f1(coded, groups(discover(space, pinned, only_pinned=True)))
        entries = requested(coded.codebook, None)
        named = ((p.review, categorised([p.mention], entries, p.text)[0].category) for p in points)
        scores["categories"] = codebook_f1(coded, grouped(named))
    return scores


def baseline(coded: Coded, points: list[Point], encoder: str) -> dict[str, float]:
    """The same clauses, centred. K-means is told how many groups are scored. It has the mean of its seeds."""
    rows = centred(encode(encoder, [point.mention.quote.text for point in points]))
    owners = [point.review for point in points]
    count = min(2 * coded.scored, len(coded.codes))
    runs = (KMeans(count, random_state=seed).fit_predict(rows) for seed in range(_SEEDS))
    groups = (grouped(zip(owners, map(str, labels), strict=True)) for labels in runs)
    scores = {"k_means": fmean(discovery_f1(coded, own) for own in groups)}
    if names := list(coded.codebook):
        described = centred(encode(encoder, [wording(*entry) for entry in coded.codebook.items()]))
        chosen = (names[at] for at in (rows @ described.T).argmax(1))
        scores["nearest"] = codebook_f1(coded, grouped(zip(owners, chosen, strict=True)))
    return scores


def scored(files: Sequence[Coded], read: Reader, encoder: str = ENGLISH) -> dict[str, float]:
    """The mean over a set's files."""
    scores = []
    for coded in files:
        points = read(coded.texts)
        scores.append(ours(coded, points) | baseline(coded, points, encoder))
    means = {key: round(fmean(own[key] for own in scores), 1) for key in scores[0]}
    return {"texts": sum(len(coded.texts) for coded in files), **means}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    analyzer = aspectra.load(arguments.model)
    complaints, both = mentions_by(analyzer, False), mentions_by(analyzer, True)
    tuning = {
        "`text-delivery-apps`": scored([reviews("delivery", "text-delivery-apps")], complaints),
        "`text-employers`": scored([reviews("employers", "text-employers", 1)], complaints),
        "`text-meal-delivery`": scored([reviews("meals", "text-meal-delivery")], complaints),
        "`minibar-clusters` dev": scored(minibar("dev"), both, MULTILINGUAL),
        "`clap`": scored(clap(), both),
        "`banking77` train": scored([banking("train")], whole),
    }
    if arguments.dev:
        print(json.dumps(tuning, indent=2))
        return
    test = {
        "`text-insurance`": scored([reviews("insurance", "text-insurance")], complaints),
        "`minibar-clusters` test": scored(minibar("test"), both, MULTILINGUAL),
        "`banking77` test": scored([banking("test")], whole),
    }
    save("report/discovery", {"model": analyzer.name, "test": test, "tuning": tuning}, "scikit-learn")


if __name__ == "__main__":
    main()
