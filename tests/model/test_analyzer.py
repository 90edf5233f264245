import csv
import dataclasses
import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import aspectra
from aspectra import AspectraError, Document, Input, InputError, Span
from aspectra.model.categories import PRESETS
from aspectra.model.engine import OnnxEngine

TEXT = "The food was excellent but the service was terrible."
with (Path(__file__).parents[2] / "examples" / "reviews.csv").open(encoding="utf-8", newline="") as file:
    REVIEWS = [row["text"] for row in csv.DictReader(file)]


def test_the_contracts_example(analyzer):
    food, service = analyzer(TEXT).mentions
    assert (food.aspect, food.opinion) == (Span("food", 4, 8), Span("excellent", 13, 22))
    assert (food.category, food.sentiment) == ("quality", "positive")
    assert (service.aspect, service.opinion) == (Span("service", 31, 38), Span("terrible", 43, 51))
    assert (service.category, service.sentiment) == ("service", "negative")
    assert list(food.scores) == ["positive", "neutral", "negative"]
    assert food.scores["positive"] > 0.9 > 0.1 > service.scores["positive"]
    assert 0.5 < food.confidence < 1


def test_results_are_frozen_and_survive_json_and_pickle(analyzer):
    document = analyzer(TEXT, explain=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        document.mentions[0].category = "other"
    assert Document.from_dict(json.loads(json.dumps(document.to_dict()))) == document
    assert {pickle.loads(pickle.dumps(document))} == {document}


def test_given_aspects_by_word_place_or_span(analyzer):
    document = analyzer(TEXT, aspects=[(31, 38), "FOOD", Span("food", 4, 8), (np.int64(4), np.int64(8))])
    assert [(m.aspect.text, m.opinion.text, m.sentiment) for m in document.mentions] == [
        ("food", "excellent", "positive"),
        ("service", "terrible", "negative"),
    ]
    assert analyzer(TEXT, aspects="food").mentions == analyzer(TEXT, aspects=(4, 8)).mentions != ()
    assert analyzer(TEXT, aspects=[]).mentions == ()


def test_own_categories_and_presets(analyzer):
    assert [m.category for m in analyzer(TEXT, categories=["Staff", "Food"]).mentions] == ["Food", "Staff"]
    described = {"A": "food quality", "B": "service staff"}
    assert [m.category for m in analyzer(TEXT, categories=described).mentions] == ["A", "B"]
    assert [m.category for m in analyzer(TEXT, preset="restaurant").mentions] == ["food", "service"]
    assert [m.category for m in analyzer(TEXT, categories=["price"]).mentions] == [None, None]
    assert [m.category for m in analyzer(TEXT, categories=[]).mentions] == [None, None]
    for preset, names in PRESETS.items():
        assert analyzer("The price is too high.", preset=preset).mentions[0].category == "price" in names


def test_min_confidence_filters(analyzer):
    (everything,) = analyzer.pipe([" ".join(REVIEWS[:8])])
    middle = sorted(m.confidence for m in everything.mentions)[len(everything.mentions) // 2]
    kept = analyzer(everything.text, min_confidence=middle).mentions
    assert kept == tuple(m for m in everything.mentions if m.confidence >= middle) != everything.mentions


def test_min_confidence_may_come_from_numpy(analyzer):
    assert analyzer("Good tea.", min_confidence=np.float32(1)).mentions == ()


def test_explanations(analyzer, monkeypatch):
    monkeypatch.setattr("aspectra.model.decoding._rounded", list)  # Rounding would force each sum to 1.
    assert analyzer(TEXT).mentions[0].explanation is None
    explanation = analyzer(TEXT, explain=True).mentions[0].explanation
    assert [span.text for span, _ in explanation.tokens] == [*TEXT[:-1].split(), "."]
    weights = [weight for _, weight in explanation.tokens]
    assert min(weights) >= 0 and sum(weights) == pytest.approx(1, abs=1e-4)
    assert explanation.tokens[weights.index(max(weights))][0].text == "excellent"
    assert (sum(explanation.depth), sum(explanation.fusion.values())) == pytest.approx((1, 1), abs=1e-4)


def test_a_reading_is_queried_without_encoding_again(analyzer, monkeypatch):
    text = f"{TEXT} The battery died fast."
    expected = analyzer(text, aspects=["battery"]).mentions, analyzer(text).mentions
    reading = analyzer.read(text)
    graphs, run = [], OnnxEngine.run
    monkeypatch.setattr(
        OnnxEngine, "run", lambda self, graph, *rest: graphs.append(graph) or run(self, graph, *rest)
    )
    assert (reading.query("battery"), reading.query()) == expected
    assert reading.query("webcam") == ()
    assert set(graphs) == {"reader.onnx"}


def test_pipe_is_lazy(analyzer):
    counter = itertools.count()
    documents = analyzer.pipe(Input("Good tea.", id=number) for number in counter)
    assert [d.id for d in itertools.islice(documents, 3)] == [0, 1, 2]
    assert next(counter) == analyzer.block_size


def test_pipe_marks_a_bad_item_and_goes_on():
    items = [b"bytes", 7, float("nan"), np.float32("nan"), " \n", "x" * 61, Input(TEXT, "a", [(5, 99)])]
    documents = list(aspectra.load(max_characters=60).pipe([*items, Input(TEXT, "b", ["food"])]))
    assert [d.status for d in documents] == [
        "error",
        "error",
        "empty",
        "empty",
        "empty",
        "error",
        "error",
        "ok",
    ]
    assert "61 characters" in documents[5].error and documents[5].text == "x" * 61
    assert (documents[6].id, "(5, 99)" in documents[6].error) == ("a", True)
    assert (documents[7].id, len(documents[7].mentions)) == ("b", 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.pipe(TEXT), r"analyzer\(text\)"),
        (lambda a: a([TEXT]), "pipe"),
        (lambda a: a("x" * 1_000_001), "max_characters"),
        (lambda a: a(TEXT, aspects=[(8, 4)]), r"\(8, 4\)"),
        (lambda a: a(TEXT, aspects=[(3, 4)]), "holds no word"),
        (lambda a: a(TEXT, aspects=[Span("soup", 4, 8)]), "'food' there"),
        (lambda a: a(TEXT, aspects=[" "]), "word or phrase"),
        (lambda a: a(TEXT, categories="price"), "list of names"),
        (lambda a: a(TEXT, categories=[""]), "needs a name"),
        (lambda a: a.pipe([], preset="cars"), "restaurant, laptop"),
        (lambda a: a(TEXT, preset=["hotel"]), "restaurant, laptop"),
        (lambda a: a.pipe([], language="eng"), "'eng' is not a known one"),
        (lambda a: a(TEXT, preset="hotel", categories=["a"]), "not both"),
        (lambda a: a(TEXT, min_confidence=50), "from 0 to 1"),
        (lambda a: aspectra.load(threads=0), "threads"),
    ],
)
def test_a_direct_call_names_what_is_wrong(analyzer, call, message):
    with pytest.raises(InputError, match=message) as caught:
        call(analyzer)
    assert isinstance(caught.value, AspectraError)


def test_mentions_are_the_same_alone_in_a_batch_and_from_threads(analyzer):
    batched = list(analyzer.pipe(REVIEWS))
    assert sum(len(document.mentions) for document in batched) > len(REVIEWS)
    assert batched == list(aspectra.load(threads=1).pipe(REVIEWS))
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(analyzer, REVIEWS))
    for one, other in zip(alone, batched, strict=True):
        for first, second in zip(one.mentions, other.mentions, strict=True):
            assert first.confidence == pytest.approx(second.confidence, abs=1e-3)
            assert replace(first, confidence=1, scores={}) == replace(second, confidence=1, scores={})


def test_text_without_a_word_has_no_mention(analyzer):
    assert [d.mentions for d in analyzer.pipe(["!!!", "😍😍", "<br>", "..."])] == [()] * 4
