"""Choosing among encoded names, on vectors small enough to work by hand."""

import numpy as np

from aspectra.model.categories import Names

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
