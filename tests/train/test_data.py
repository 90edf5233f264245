"""From labelled examples to training units."""

import os
import random
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.model.folder import BUNDLED
from aspectra.model.queries import IMPLICIT_ASPECT, Role, Term
from aspectra.text.segments import Segmenter
from aspectra.train.augment.splicing import splice
from aspectra.train.augment.variation import Variation, Varier
from aspectra.train.dataset import Dataset, load_corpora
from aspectra.train.harmonise import harmonise
from aspectra.train.leaks import HeldOut, text_key
from aspectra.train.recipe import Recipe, Schedule, Source, read_recipe
from aspectra.train.units import Label, Unit, labels, sentences
from aspectra.types import Corpus, Coverage, Example, Mention, Sentiment, Span

TOKENIZER = Tokenizer.from_file(str(BUNDLED / "tokenizer.json"))
SEGMENTER = Segmenter(TOKENIZER, 96, "en")
RECIPE = Path(__file__).parents[2] / "benchmarks" / "recipes" / "multi-small.toml"


def example(text, *pairs, sentiment=Sentiment.POSITIVE):
    def span(term):
        return term and Span(term, text.index(term), text.index(term) + len(term))

    return Example(
        text, tuple(Mention(span(aspect), span(opinion), None, sentiment) for aspect, opinion in pairs)
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (("I do n't like the lid", ("the lid", "like")), ("I don't like the lid", ("lid", "don't like"))),
        (("it isn ' t very loud", ("it", "loud")), ("it isn't very loud", (None, "isn't very loud"))),
        (("Really very warm tea", ("tea", "Really very warm")), ("Really very warm tea", ("tea", "warm"))),
        (("It is very warm", ("It", "very warm")), ("It is very warm", (None, "very warm"))),
        (("A pretty mug , too small", ("mug", "pretty"), ("mug", "too small")),) * 2,
    ],
)
def test_harmonise(before, after):
    assert harmonise(example(*before)) == example(*after)


def test_spliced_sentences_keep_their_labels_in_place():
    parts = [
        example("Good tea .", ("tea", "Good")),
        example("Bad mug!", ("mug", "Bad"), sentiment=Sentiment.NEGATIVE),
    ]
    made = splice([*parts, example("Nice.", (None, "Nice"))], 20, random.Random(0))
    assert len(made) == 20 and all(2 <= len(e.mentions) <= 7 for e in made)
    found = {(e.text[m.opinion.start : m.aspect.end], m.sentiment) for e in made for m in e.mentions}
    assert found == {("Good tea", "positive"), ("Bad mug", "negative")}


def test_a_review_is_trained_sentence_by_sentence():
    text = "It came today. Good tea. The mug? Ugly."
    skipped = Counter()
    found = list(sentences(example(text, ("tea", "Good"), ("mug", "Ugly")), SEGMENTER, skipped))
    assert found == [example("It came today."), example("Good tea.", ("tea", "Good"))]
    assert skipped == {"sentences that hold only part of a mention": 2}


def test_a_mention_with_no_words_is_not_taught_as_silence():
    assert list(sentences(example("It came. It broke.", (None, None)), SEGMENTER, Counter())) == []
    assert list(sentences(example("It broke.", (None, None)), SEGMENTER, Counter())) == [
        example("It broke.", (None, None))
    ]


def test_labels_snap_to_whole_words():
    labelled = example("Oh, wasn't bad!", (None, "n't bad!"))
    (segment,) = SEGMENTER(labelled.text)
    assert labels(labelled, segment, Coverage(), 2) == (
        Label(IMPLICIT_ASPECT, Term(Role.OPINION, 2, 3), 0, None),
    )
    assert labels(labelled, segment, Coverage(), 1) is None


def test_held_out_text_is_found_in_any_spelling_and_inside_longer_text():
    held = HeldOut(["Nice mug. The handle snapped off on the second morning."])
    assert "nice  MUG !" in held
    assert "Sadly the handle snapped off on the second morning, again" in held
    assert "A nice mug indeed" not in held


def test_the_dev_split_shares_no_text_and_batches_follow_the_weights():
    examples = tuple(example(f"{'so ' * (n % 7)}Good tea {n // 2}", ("tea", "Good")) for n in range(200))
    recipe = Recipe(sources=(Source("a", weight=0.5),), schedule=Schedule(batch_size=6))
    corpora = load_corpora(recipe, lambda name, split: Corpus(name, examples * 2, Coverage()))
    train, dev = ({e.text for e in corpus.examples} for corpus in (*corpora.train, *corpora.dev))
    assert (len(train), len(dev), train & dev) == (180, 20, set())

    dataset = Dataset(recipe, corpora, SEGMENTER, 10)
    epochs = [dataset.batches(0), dataset.batches(1)]
    assert epochs[0] == dataset.batches(0)
    assert Counter(u.text for epoch in epochs for batch in epoch for u in batch) == dict.fromkeys(train, 2)
    lengths = [[len(unit.segment.tokens) for unit in batch] for batch in epochs[0]]
    assert max(max(batch) - min(batch) for batch in lengths) <= 1


def varied(examples, shares, held_out=()):
    """All that two hundred readings make of the first example."""
    units = [
        Unit(e.text, segment, labels(e, segment, Coverage(), 10), Coverage(), 0, 0)
        for e in examples
        for segment in SEGMENTER(e.text)
    ]
    vary, rng = Varier(shares, units, SEGMENTER, TOKENIZER, held_out, 10), random.Random(0)
    return [vary(units[0], rng) for _ in range(200)]


def test_a_term_is_swapped_only_for_one_that_is_labelled_alike():
    examples = [
        example("Good tea today", ("tea", "Good")),
        example("The apple pie was very fine", ("apple pie", "very fine")),
        example("Sour milk", ("milk", "Sour"), sentiment=Sentiment.NEGATIVE),
    ]
    units = varied(examples, Variation(swap=0.5, mask=0), [HeldOut(["Good milk today"])])
    found = {(u.text, m.opinion.text, m.aspect.text, m.sentiment) for u in units for m in u.mentions}
    allowed = set(product(["Good", "very fine"], ["tea", "apple pie", "milk"])) - {("Good", "milk")}
    assert found == {
        (f"{opinion} {aspect} today", opinion, aspect, "positive") for opinion, aspect in allowed
    }


def test_overlapping_terms_are_not_swapped():
    examples = [example("A fine wine list", ("wine list", "fine wine")), example("Good tea", ("tea", "Good"))]
    assert {unit.text for unit in varied(examples, Variation(swap=1, mask=0))} == {"A fine wine list"}


def said(unit):
    return unit.text, *((m.aspect and m.aspect.text, m.opinion.text, m.sentiment) for m in unit.mentions)


_ADJECTIVES = [
    *[example("The mug is nice", ("mug", "nice"))] * 2,
    *[example("The lid was poor.", ("lid", "poor"), sentiment=Sentiment.NEGATIVE)] * 2,
]


def test_an_opinion_is_reversed_with_its_label_and_alone():
    first = example("The tea was very nice, I love cake", ("tea", "nice"), ("cake", "love"))
    cake = ("cake", "love", "positive")
    assert set(map(said, varied([first, *_ADJECTIVES], Variation(swap=0, reverse=1, mask=0)))) == {
        ("The tea was very poor, I love cake", ("tea", "poor", "negative"), cake),
        ("The tea was not very nice, I love cake", ("tea", "not very nice", "negative"), cake),
        ("The tea wasn't very nice, I love cake", ("tea", "wasn't very nice", "negative"), cake),
    }


@pytest.mark.parametrize(
    "first",
    [
        example("If only the tea was nice", ("tea", "nice")),
        example("The tea was nice and hot", ("tea", "nice"), ("tea", "hot")),
        example("The tea and cake were nice", ("tea", "nice"), ("cake", "nice")),
        example("The tea was nice to see", ("tea", "nice")),
    ],
)
def test_an_opinion_is_not_reversed_where_other_words_bear_on_it(first):
    assert {u.text for u in varied([first, *_ADJECTIVES], Variation(swap=0, reverse=1, mask=0))} == {
        first.text
    }


def test_a_soft_label_is_reversed_with_its_scores():
    [mention] = example("Nice tea", ("tea", "Nice")).mentions
    soft = replace(mention, confidence=0.6, scores={"positive": 0.7, "neutral": 0.2, "negative": 0.1})
    units = varied([Example("Nice tea", (soft,)), *_ADJECTIVES], Variation(swap=0, reverse=1, mask=0))
    assert {(u.text, *u.labels[0][2:6]) for u in units} == {("poor tea", 2, None, 0.6, (0.1, 0.2, 0.7))}


def test_noise_changes_the_spelling_and_keeps_each_label_on_its_words():
    first = example(
        "The tea was hot, the scones didn't crumble.", ("tea", "hot"), ("scones", "didn't crumble")
    )
    units = varied([first], Variation(swap=0, noise=1, mask=0))
    assert {
        "THE TEA WAS HOT, THE SCONES DIDN'T CRUMBLE.",
        "The tea was hot the scones didn't crumble",
        "tea hot, the scones didn't crumble.",
    } < {unit.text for unit in units}
    assert any("didnt" in unit.text for unit in units) and any("scones" not in u.text.lower() for u in units)
    for unit in units:
        terms = [unit.words(term).lower() for term in unit.terms]
        assert [len(term.split()) for term in terms] == [1, 1, 1, 2]
        assert terms[:2] == ["tea", "hot"] and terms[2][0] + terms[3].split()[1][0] == "sc"


def test_a_sentence_without_labels_gets_noise_too():
    assert "it came today." in {u.text for u in varied([example("It came today.")], Variation(0, noise=1))}


def test_masking_takes_its_share_of_the_words_and_no_special_token():
    units = varied([example("Good tea today", ("tea", "Good"))], Variation(swap=0, mask=0.25))
    masked = (np.array([unit.segment.tokens for unit in units]) == TOKENIZER.token_to_id("<mask>")).mean(0)
    assert masked[0] == masked[-1] == 0
    assert masked[1:-1] == pytest.approx([0.25] * 3, abs=0.08)


def test_the_broad_categories():
    recipe = read_recipe(RECIPE, {})
    names = [
        "Food#Prices",
        "LAPTOP#GENERAL",
        "Shoes#Size",
        "Logistics#Speed",
        "food quality",
        "polarity positive",
    ]
    assert list(map(recipe.broad_category, names)) == ["price", "general", "size", "delivery", "quality", ""]


def test_a_broad_category_maps_to_itself():
    recipe = read_recipe(RECIPE, {})
    broad = [name for _, name in recipe.categories]
    assert list(map(recipe.broad_category, broad)) == broad


@pytest.mark.skipif("ASPECTRA_DATA_MIRROR" not in os.environ, reason="needs the real benchmarks")
def test_the_bundled_recipe_trains_on_no_test_sentence():
    recipe = read_recipe(RECIPE, {"sources": [{"data": "memd-laptop"}], "selection.dev": []})
    corpora = load_corpora(recipe)
    english = [b.id for b in BENCHMARKS.values() if "test" in b.splits and b.language == "en"]
    test = {text_key(text) for name in english for text in raw_texts(name, "test")} - {""}
    assert len(test & {text_key(e.text) for corpus in corpora.train for e in corpus.examples}) > 500
    assert not test & {text_key(unit.text) for unit in Dataset(recipe, corpora, SEGMENTER, 10).units}
