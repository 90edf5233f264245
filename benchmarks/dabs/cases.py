"""Figure 4: a t-SNE of the fused vectors on the Rest14 test split, and what is read in six made-up cases."""

from statistics import fmean
from typing import Any

from markdown_tables import table
from plots import panels
from record import load
from runs import Bench

from dabs.common import aspects_of, base_size, probe, probed, small

# One of each kind that the paper shows: the text, its aspect, and the sentiment meant.
CASES = {
    "negation": ("The risotto was not good, though the bread was.", "risotto", "negative"),
    "plain fact": ("We ordered the set menu and sat by the window.", "set menu", "neutral"),
    "explicit": ("The lamb is superb.", "lamb", "positive"),
    "implied": ("I had to ask the waiter three times for a fork.", "waiter", "negative"),
    "near rival": ("Lovely staff, dull food, lovely garden.", "food", "negative"),
    "rhetorical": ("Who puts ketchup in a carbonara?", "carbonara", "negative"),
}


def measure(run: Any, test: Any) -> dict[str, Any]:
    analyzer, vectors, labels = run.analyzer(), [], []
    with run.network.head.register_forward_pre_hook(
        lambda _, inputs: vectors.extend(inputs[0].cpu().numpy())
    ):
        for example in test.examples:
            for aspect in aspects_of(example):
                analyzer(example.text, aspects=aspect)
                labels.append(next(m.sentiment for m in example.mentions if m.aspect == aspect))
    _scatter(run.recipe.backbone.name.rpartition("/")[2], vectors, labels)
    cases = {}
    for kind, (text, aspect, _) in CASES.items():
        (mention,) = analyzer(text, aspects=aspect, explain=True).mentions
        read = mention.explanation
        word, weight = max(read.tokens, key=lambda token: token[1])
        cases[kind] = {
            "sentiment": mention.sentiment,
            "confidence": mention.confidence,
            "fusion": list(read.fusion.values()),
            "depth": read.depth.index(max(read.depth)) + 1,
            "word": [word.text, weight],
        }
    return {**_top_words(analyzer), "cases": cases}


def _top_words(analyzer: Any) -> dict[str, float]:
    """How often the word of most weight is in an opinion that ASTE's annotators paired with the aspect."""
    from aspectra.corpora import load_corpus

    hits, chances = [], []
    for example in load_corpus("aste-rest14", "test").examples:
        for mention in analyzer(example.text, aspects=aspects_of(example), explain=True).mentions:
            opinions = [gold.opinion for gold in example.mentions if gold.aspect == mention.aspect]
            words = sorted(mention.explanation.tokens, key=lambda token: -token[1])
            inside = [any(o.start <= word.start < o.end for o in opinions) for word, _ in words]
            hits.append(inside[0])
            chances.append(fmean(inside))
    return {"top_word_in_opinion": round(100 * fmean(hits), 1), "by_chance": round(100 * fmean(chances), 1)}


def _scatter(backbone: str, vectors: list[Any], labels: list[str]) -> None:
    import numpy as np
    from sklearn.manifold import TSNE

    points = TSNE(random_state=0).fit_transform(np.array(vectors))
    with panels(f"dabs-tsne-{backbone}", 1) as (axes,):
        for label in ("positive", "neutral", "negative"):
            axes.scatter(*points[np.array(labels) == label].T, s=6, label=label)
        axes.set(title=f"t-SNE of h by label, {backbone}", xticks=[], yticks=[])
        axes.legend(frameon=False, markerscale=2, loc="center left", bbox_to_anchor=(1, 0.5))


def main(bench: Bench) -> None:
    probe(bench, "cases", (base_size("rest14"), small()), measure)


def results() -> str:
    """The largest model that has been run."""
    models = load("dabs/cases").get("models", {})
    name = next((spec.name for spec in (base_size("rest14"), small()) if spec.name in models), None)
    if name is None:
        return table((), [])
    rows = [
        (
            text.replace(aspect, f"**{aspect}**"),
            meant,
            f"{found['sentiment']}, {found['confidence']:.2f}",
            " / ".join(f"{share:.2f}" for share in found["fusion"]),
            found["depth"],
            "{} {:.2f}".format(*found["word"]),
        )
        for (text, aspect, meant), found in zip(CASES.values(), models[name]["cases"].values(), strict=True)
    ]
    header = (
        probed(name, models[name]),
        "meant",
        "predicted",
        "context / depth / aspect",
        "top depth",
        "top word",
    )
    shares = " and ".join(
        f"{found['top_word_in_opinion']:.0f}% with {model.split()[0]}" for model, found in models.items()
    )
    return (
        f"{table(header, rows)}\n\nOf the test aspects of `aste-rest14`, the top word is in the aspect's "
        f"opinion for {shares}, against {models[name]['by_chance']:.0f}% by chance."
    )
