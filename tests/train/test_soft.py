"""Distillation: a model's results as a source."""

import json
from dataclasses import replace

import pytest
from rich.console import Console

from aspectra import Document, InputError, Mention, Span
from aspectra.methods.spans.training import SpansRun
from aspectra.model.manifest import Thresholds
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.train.dataset import load_soft
from aspectra.train.recipe import read_recipe
from aspectra.types import SENTIMENTS, Sentiment

TEXT = "the price is great and food good but service"


def mention(aspect, opinion, confidence, *scores):
    spans = (
        word and Span(word, TEXT.index(word), TEXT.index(word) + len(word)) for word in (aspect, opinion)
    )
    best = Sentiment(SENTIMENTS[scores.index(max(scores))])
    return Mention(*spans, None, best, confidence, dict(zip(map(str, SENTIMENTS), scores, strict=True)))


@pytest.fixture
def soft(tmp_path):
    mentions = (
        mention("price", "great", 0.9, 1.0, 0.0, 0.0),
        mention("food", "good", 0.28, 0.7, 0.3, 0.0),
        mention("service", None, 0.0, 0.1, 0.8, 0.1),
    )
    records = [Record(Document(TEXT, mentions), "text-apps-play", row, "big") for row in range(1, 17)]
    write_results(tmp_path / "soft.jsonl", records.copy)
    return {"data": str(tmp_path / "soft.jsonl"), "soft": True}


def test_a_student_learns_its_teachers_doubts(fitted, recipe_file, labels_file, soft):
    changes = {
        "sources": [soft],
        "selection": {"dev": [str(labels_file)], "dev_limit": 2},
        "schedule": {"epochs": 200, "validate_every": 200},
        "variation": {"swap": 0, "mask": 0},
        "naming.teacher": "",
    }
    run = fitted(recipe_file, changes)
    run.manifest = replace(run.manifest, thresholds=Thresholds(mention=0.1))
    found = run.analyzer()(TEXT).mentions
    assert [(m.aspect.text, m.opinion.text) for m in found] == [("price", "great"), ("food", "good")]
    assert [m.confidence for m in found] == pytest.approx([0.9, 0.28], abs=0.07)
    assert list(found[1].scores.values()) == pytest.approx([0.7, 0.3, 0.0], abs=0.07)
    [given] = run.analyzer()(TEXT, aspects="service").mentions
    assert list(given.scores.values()) == pytest.approx([0.1, 0.8, 0.1], abs=0.07)
    [credited] = run.credited_sources()
    assert credited["credit"] == "model-labelled by big; texts from amitt001 on GitHub"
    assert (credited["data"], credited["terms"]) == ("text-apps-play", "none stated")


def test_a_text_that_the_teacher_did_not_read_teaches_no_silence(tmp_path):
    documents = (
        Document(TEXT, (mention("price", "great", 0.9, 1.0, 0.0, 0.0),), warnings=("input: odd bytes",)),
        Document("We came on a Tuesday."),
        Document("Ruoka oli todella pahaa.", warnings=("language: fi",)),
    )
    write_results(tmp_path / "soft.jsonl", lambda: (Record(one, "a.csv", 1, "big") for one in documents))
    corpus = load_soft(str(tmp_path / "soft.jsonl"))
    assert [example.text for example in corpus.examples] == [TEXT, "We came on a Tuesday."]
    assert list(corpus.skipped.values()) == [1]


def test_soft_labels_are_no_dev_data(recipe_file, soft):
    with pytest.raises(InputError, match="no dev data"):
        SpansRun(read_recipe(recipe_file, {"sources": [soft]}), "toy", Console(quiet=True))


def test_only_spans_takes_soft_labels(soft):
    with pytest.raises(InputError, match="cannot learn from soft sources"):
        read_recipe(None, {"method": "dabs", "sources": [soft]})


@pytest.mark.parametrize("change", [{"confidence": 7}, {"confidence": None}, {"scores": {}}])
def test_a_soft_label_needs_its_probabilities(recipe_file, soft, tmp_path, change):
    record = json.loads((tmp_path / "soft.jsonl").read_text().splitlines()[2])
    record["mentions"][0] |= change
    (tmp_path / "soft.jsonl").write_text(json.dumps(record))
    with pytest.raises(InputError, match=r"of soft\.jsonl .* confidence"):
        SpansRun(read_recipe(recipe_file, {"sources": [soft]}), "toy", Console(quiet=True))
