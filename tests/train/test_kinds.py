"""Learning kinds, and the languages that a new model reads."""

import itertools
from collections import Counter

import pytest
from rich.console import Console

from aspectra import Document, Kind, Mention, Sentiment, Span
from aspectra.corpora import Corpus, Coverage, Example, load_corpus
from aspectra.labels.export import write_corpus
from aspectra.methods.spans.training import SpansRun
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.train.loop import new_accelerator
from aspectra.train.recipe import read_recipe

POINTS = {"good": ("positive", "opinion"), "awful": ("negative", "event"), "price": ("neutral", "request")}


def example(aspect, word, text=None):
    text = text or f"the {aspect} was {word}"
    spans = (Span(term, text.index(term), text.index(term) + len(term)) for term in (aspect, word))
    return Example(text, (Mention(*spans, None, Sentiment(POINTS[word][0]), kind=Kind(POINTS[word][1])),))


def started(recipe_file, examples, **changes):
    corpus = Corpus("toy", tuple(examples), Coverage(categories=False, kinds=True))
    recipe = read_recipe(recipe_file, {"naming.teacher": "", **changes})
    return SpansRun(recipe, "toy", Console(quiet=True), lambda *_: corpus)


@pytest.fixture(scope="module")
def examples():
    aspects = ("soup", "bread", "waiter", "room", "food", "service")
    return [example(*pair) for pair in itertools.product(aspects, POINTS)] * 4


def test_kinds_are_learned_and_given_aspects_get_them_too(recipe_file, examples, tmp_path):
    run = started(recipe_file, examples)
    run.fit(new_accelerator(), tmp_path / "toy")
    analyzer = run.analyzer()
    assert run.manifest.own.pooled
    for word, (sentiment, kind) in POINTS.items():
        for options in ({}, {"aspects": ["soup"]}):
            found = analyzer(f"the soup was {word}", **options).mentions
            assert [(m.opinion.text, m.sentiment, m.kind) for m in found] == [(word, sentiment, kind)]


def test_frozen_layers_take_no_gradient(recipe_file, examples):
    backbone = started(recipe_file, examples, **{"backbone.freeze_layers": 1}).network.backbone
    learning = {name.split(".")[2] for name, weight in backbone.named_parameters() if weight.requires_grad}
    assert learning == {"1"}


def test_a_model_reads_the_languages_of_its_training_text(recipe_file):
    texts = (f"Nach {days} Tagen war die soup leider nicht mehr besonders good" for days in range(20))
    assert started(recipe_file, [example("soup", "good", text) for text in texts]).manifest.languages == (
        "de",
    )


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_the_card_credits_the_model_that_wrote_a_file_of_labels(recipe_file, examples, tmp_path, suffix):
    path = tmp_path / f"labelled.{suffix}"
    write_results(
        path, lambda: (Record(Document(e.text, e.mentions), "a.csv", 1, "llm:big") for e in examples)
    )
    path.write_bytes(path.read_bytes().replace(b"negative", b"negtive", 1))
    (tmp_path / "cars.csv").write_text("text,aspect,sentiment,model\nGood seats,seats,positive,Golf\n")
    write_corpus(load_corpus(str(tmp_path / "cars.csv")), tmp_path / f"converted.{suffix}")
    sources = [
        {"data": str(path)},
        {"data": "other.csv", "labelled_by": "our support team"},
        {"data": str(tmp_path / "cars.csv")},
        {"data": str(tmp_path / f"converted.{suffix}")},
    ]
    credited = started(recipe_file, examples, sources=sources).credited_sources()
    assert [entry.get("credit") for entry in credited] == [
        "model-labelled by llm:big",
        "our support team",
        None,
        None,
    ]


def test_a_known_sentence_is_rehearsed_for_every_two_sentences_of_the_reviews(recipe_file):
    reviews = [
        example("soup", "good", f"The soup was good. We came on day {n}. It rained. We left.")
        for n in range(20)
    ]
    run = started(recipe_file, reviews, start_from="default")
    drawn = Counter(unit.source for batch in run.dataset.batches(0) for unit in batch)
    assert drawn == {0: 18 * 4, 1: 18 * 2}
