"""Choosing among categories: a model's own by its vectors, and a caller's by the issue vectors."""

import numpy as np
import pytest

from aspectra.model.categories import Names, categorised, requested
from aspectra.types import Mention, Sentiment, Span

AXES = np.eye(3)


def given(*names, vectors=AXES):
    return Names.given([(name, name) for name in names], vectors[: len(names)], threshold=0.2)


def test_only_a_callers_categories_can_all_miss():
    topic = np.array([0.1, 0.15, 0.98])
    assert Names.own(("a", "b"), AXES[:2]).assign(topic, "", "") == "b"
    assert given("a", "b").assign(topic, "", "") is None
    assert given("a").assign(AXES[0], "", "") == "a"
    assert given().assign(topic, "", "") is None


def test_a_word_of_the_name_settles_a_close_call_but_not_a_clear_one():
    names, close = given("food_soup", "food_eggs", "ease of use"), np.array([0.7, 0.65, 0.6])
    assert names.assign(close, "food", "Lots of food.") == "food_soup"
    assert names.assign(close, "Egg", "Egg was fine.") == "food_eggs"
    assert names.assign(AXES[0], "Egg", "Egg was fine.") == "food_soup"


def mention(text, aspect, opinion, category="quality"):
    spans = (
        term and Span.of(text, text.index(term), text.index(term) + len(term)) for term in (aspect, opinion)
    )
    return Mention(*spans, category, Sentiment.NEGATIVE, quote=Span.of(text, 0, len(text)))


def chosen(mentions, categories=None, preset=None, text=""):
    return [m.category for m in categorised(mentions, requested(categories, preset), text)]


def test_a_callers_categories_go_by_their_names_and_a_misfit_gets_none():
    mentions = [
        mention("The pancakes were lovely", "pancakes", "lovely"),
        mention("The guitarist was awful", "guitarist", "awful", "ambience"),
        mention("The surgeon was kind", "surgeon", "kind", "service"),
    ]
    assert chosen(mentions, ["medicine", "music", "breakfast"]) == ["breakfast", "music", "medicine"]
    assert chosen(mentions, ["parking"]) == chosen(mentions, []) == chosen(mentions, ["👍"]) == [None] * 3


def test_a_description_says_what_a_name_means():
    mentions = [mention("I was billed twice", None, "billed twice", "billing")]
    assert chosen(mentions, {"A1": "late parcels", "B2": "wrong or double charges"}) == ["B2"]
    assert chosen(mentions, {"B2": "late parcels", "A1": "wrong or double charges"}) == ["A1"]


@pytest.mark.parametrize("text", ["Way too expensive", "Viel zu teuer", "Слишком дорого", "太贵了"])
def test_names_in_one_language_take_mentions_in_any(text):
    mentions = [mention(text, None, text, None)]
    assert chosen(mentions, ["service", "price"]) == ["price"]
    assert chosen(mentions, ["Bedienung", "Preis"]) == ["Preis"]


def test_the_models_category_and_the_text_settle_words_that_say_little():
    assert chosen([mention("Not on", None, "Not on", "price")], preset="restaurant") == ["price"]
    mentions, names = [mention("So slow", None, "slow", None)], ["slow delivery", "slow software"]
    for around, name in zip(("courier with my parcel", "program on my laptop"), names, strict=True):
        assert chosen(mentions, names, text=f"So slow, the {around}.") == [name]
