"""A corpus in numbers."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from aspectra.types import KINDS, SENTIMENTS, Corpus


def describe(corpus: Corpus) -> dict[str, Any]:
    """A count of implicit terms is None where the corpus does not label them."""
    mentions = [mention for example in corpus.examples for mention in example.mentions]
    sentiments = Counter(mention.sentiment for mention in mentions)
    coverage = corpus.coverage
    return {
        "data": corpus.name,
        "texts": len(corpus.examples),
        "texts_without_mentions": sum(not example.mentions for example in corpus.examples),
        "mentions": len(mentions),
        **{str(sentiment): sentiments[sentiment] for sentiment in SENTIMENTS},
        **{f"{kind}s": sum(m.kind == kind for m in mentions) for kind in KINDS if coverage.kinds},
        "implicit_aspects": sum(not m.aspect for m in mentions) if coverage.implicit_aspects else None,
        "implicit_opinions": sum(not m.opinion for m in mentions) if coverage.implicit_opinions else None,
        "categories": dict(Counter(m.category for m in mentions if m.category).most_common()),
        "coverage": asdict(coverage),
        "skipped": dict(corpus.skipped),
    }
