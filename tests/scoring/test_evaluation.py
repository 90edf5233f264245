"""Running and scoring a system, with a stand-in whose answers are known."""

import json
from dataclasses import replace

import pytest

from aspectra import Document, Input, InputError, Kind, Mention, ModelError, Sentiment, Span, Status
from aspectra.scoring import evaluate, score
from aspectra.scoring.evaluation import assess
from aspectra.scoring.systems import Answers
from aspectra.types import Corpus, Coverage, Example

TEA = Mention(Span("tea", 5, 8), Span("good", 0, 4), "drink", Sentiment.POSITIVE)
MUG = Mention(Span("mug", 5, 8), Span("poor", 0, 4), "ware", Sentiment.NEGATIVE)
EXAMPLES = (Example("we sat"), Example("good tea", (TEA,)), Example("poor mug", (MUG,)))
CORPUS = Corpus("sample", EXAMPLES, Coverage())


class Optimist:
    """Finds only the tea, and likes every aspect that it is given."""

    name = "optimist"

    def __init__(self, categories=("drink", "ware", "price"), refuses=(), fails_on=None):
        self.categories, self.refuses, self.fails_on, self.asked = categories, refuses, fails_on, []

    def pipe(self, items, *, categories=None):
        self.asked.append(categories)
        for item in items:
            if isinstance(item, self.refuses):
                raise ModelError("not my job")
            if isinstance(item, Input):
                spans = (Span.of(item.text, *place) for place in item.aspects)
                yield Document(item.text, tuple(replace(TEA, aspect=span) for span in spans))
            elif item == self.fails_on:
                yield Document(item, status=Status.ERROR, error="too long")
            else:
                yield Document(item, (TEA,) if "tea" in item else ())


def test_every_supported_task_is_scored():
    result = json.loads(json.dumps(evaluate(Optimist(), CORPUS).to_dict()))
    assert {task: s["recall"] for task, s in result["scores"].items()} == dict.fromkeys(
        ("quad", "triplet", "tasd", "pair", "overlap"), 0.5
    )
    assert (result["given"]["accuracy"], result["given"]["unanswered"]) == (0.5, 0)
    assert list(evaluate(Optimist(), replace(CORPUS, coverage=Coverage(opinions=False))).scores) == [
        "tasd",
        "pair",
    ]


@pytest.mark.parametrize(
    ("own", "passed"), [(("drink", "ware", "price"), None), (("drink",), ["drink", "ware"])]
)
def test_the_corpus_names_categories_only_when_the_model_lacks_many(own, passed):
    system = Optimist(own)
    evaluate(system, CORPUS)
    assert system.asked[0] == passed


def test_a_system_is_scored_on_the_job_that_it_can_do():
    classifier, extractor = evaluate(Optimist(refuses=str), CORPUS), evaluate(Optimist(refuses=Input), CORPUS)
    assert (classifier.scores, classifier.given.accuracy) == ({}, 0.5)
    assert (extractor.scores["quad"].precision, extractor.given) == (1, None)
    assert classifier.notes == ("Extraction was not scored: not my job",)
    with pytest.raises(ModelError, match="cannot be scored on sample: not my job"):
        evaluate(Optimist(refuses=(str, Input)), CORPUS)


def test_a_rare_category_that_the_model_lacks_leaves_it_its_own():
    system = Optimist(("drink",))
    result = evaluate(system, replace(CORPUS, examples=EXAMPLES + EXAMPLES[1:2] * 10))
    assert system.asked[0] is None
    assert result.notes == ("The model lacks the category of 1 of 12 labels.",)


def test_a_model_that_takes_no_category_names_is_still_scored():
    class Plain(Optimist):
        def pipe(self, items, *, categories=None):
            if categories:
                raise InputError("trained without categories")
            return super().pipe(items)

    result = evaluate(Plain(categories=()), CORPUS)
    assert result.scores["triplet"].recall == 0.5
    assert "trained without categories" in result.notes[0]


def test_a_failed_text_costs_recall_and_is_reported():
    result = evaluate(Optimist(fails_on="good tea"), CORPUS)
    assert (result.scores["quad"].recall, result.scores["quad"].gold) == (0, 2)
    assert "too long" in result.notes[0]


def test_lost_gold_is_shown_with_what_it_could_cost():
    skipped = {"label: malformed": 2, "merged: repeated label": 9}
    result = evaluate(Optimist(), replace(CORPUS, skipped=skipped))
    assert result.skipped == skipped
    assert result.notes == ("Unusable gold labels: 2. Counted as missed, they make quad F1 40.0.",)


def test_a_corpus_without_labels_is_refused():
    with pytest.raises(InputError, match="no usable label"):
        evaluate(Optimist(), replace(CORPUS, examples=EXAMPLES[:1]))


def test_a_path_or_documents_in_the_wrong_place_are_named():
    with pytest.raises(InputError, match="load_corpus"):
        evaluate(Optimist(), "labels.csv")
    with pytest.raises(InputError, match=r"doc\.mentions"):
        score(CORPUS, [Document(example.text) for example in EXAMPLES], "pair")


def test_texts_in_another_language_are_reported():
    class Monoglot(Optimist):
        def pipe(self, items, *, categories=None):
            for document in super().pipe(items):
                yield (
                    Document(document.text, warnings=("language: pl",))
                    if "mug" in document.text
                    else document
                )

    assert [note.partition(" in a language")[0] for note in evaluate(Monoglot(), CORPUS).notes] == [
        "Extraction: 1 text",
        "Sentiment of given aspects: 1 text",
    ]


@pytest.mark.parametrize(("all_mentions", "predicted"), [(False, 1), (True, 2)])
def test_the_kinds_count_the_predictions_that_overlap_does(all_mentions, predicted):
    corpus = replace(CORPUS, coverage=Coverage(implicit_aspects=False, kinds=True))
    answers = Answers("saved", [[], [TEA], [replace(MUG, aspect=None)]], None)
    result = assess(answers, corpus, resamples=0, all_mentions=all_mentions)
    assert result.kinds["opinion"].predicted == result.scores["overlap"].predicted == predicted


def test_the_score_of_opinions_alone_has_its_own_signature():
    result = assess(Answers("saved", [[], [TEA], [replace(MUG, kind=Kind.EVENT)]], None), CORPUS, resamples=0)
    assert (result.scores["triplet"].right, result.opinions_only.right) == (2, 1)
    assert result.opinions_only.signature == result.scores["triplet"].signature + "|kinds:opinion"
