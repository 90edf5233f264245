"""Made-up inputs that any good model should get right. They are never trained on."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from aspectra import Analyzer

_MANY = (
    "Great lens, weak flash, comfy strap, dim screen, fast focus, noisy shutter, solid body, awful menus, "
    "cheap cap, superb grip."
)


def outcomes(analyzer: Analyzer) -> Iterator[tuple[str, bool]]:
    """Each kind of fault, and whether the model is free of it."""

    def said(text: str) -> list[tuple[str | None, str | None, str]]:
        return [
            (m.aspect and m.aspect.text, m.opinion and m.opinion.text, m.sentiment)
            for m in analyzer(text).mentions
        ]

    def judged(text: str) -> list[tuple[str | None, str]]:
        return [(aspect, sentiment) for aspect, _, sentiment in said(text)]

    yield (
        "labels follow swapped adjectives",
        judged("The pool was spotless but the gym was filthy.") == [("pool", "positive"), ("gym", "negative")]
        and judged("The pool was filthy but the gym was spotless.")
        == [("pool", "negative"), ("gym", "positive")],
    )
    yield (
        "negation",
        said("The screen is not good.") == [("screen", "not good", "negative")]
        and judged("The rice wasn't bad at all.") in ([("rice", "positive")], [("rice", "neutral")])
        and "n't" in (said("The rice wasn't bad at all.")[0][1] or ""),
    )
    yield (
        "only the right pairs",
        [pair[:2] for pair in said("Stale bread, rude cashier, cramped aisles.")]
        == [("bread", "Stale"), ("cashier", "rude"), ("aisles", "cramped")],
    )
    yield (
        "ten aspects in a sentence",
        {aspect for aspect, _ in judged(_MANY)} == {part.split()[1] for part in _MANY[:-1].split(", ")},
    )
    yield (
        "emoji and capitals",
        [pair[:2] for pair in said("Model 7 😍 superb speaker🔥, TERRIBLE CHARGER")]
        == [("speaker", "superb"), ("CHARGER", "TERRIBLE")],
    )
    implied = analyzer("Way too expensive.", categories=["price", "service"]).mentions
    yield (
        "an implicit aspect",
        [(m.aspect, m.category, m.sentiment) for m in implied] == [(None, "price", "negative")],
    )
    yield "silence on a plain fact", not said("I ordered it on Monday.")
    for text in ("Delivery 👎", "Sizing :(", "2/10 charger"):
        yield f"a complaint in {text!r}", [sentiment for _, sentiment in judged(text)] == ["negative"]
    for text in ("No comment", "Not provided", "N/A", "Nothing to dislike"):
        yield f"silence on {text!r}", not said(text)


def missed(analyzer: Analyzer) -> Iterator[tuple[str, bool]]:
    """Points that have no telling adjective, and whether the model gives each sentence's sentiments.

    It may give more of a wanted sentiment, but no other.
    """
    for line in Path(__file__).with_name("missed.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        found = Counter(
            m.kind if m.kind == "request" else m.sentiment for m in analyzer(case["text"]).mentions
        )
        yield case["text"], found >= Counter(case["want"]) and set(found) == set(case["want"])
