"""What a column's meaning makes of the model's reading, whichever that is."""

import pytest

from aspectra import Kind, Mention, Sentiment, Span
from aspectra.results.answers import answer_start, answered
from aspectra.types import Meaning


def read(text, meaning, *found):
    """`found` has the model's aspects, each with a sentiment or "request"."""
    mentions = [
        Mention(
            Span(aspect, text.index(aspect), text.index(aspect) + len(aspect)),
            None,
            None,
            Sentiment("neutral" if said == "request" else said),
            kind=Kind.REQUEST if said == "request" else Kind.OPINION,
        )
        for aspect, said in found
    ]
    kept, added = answered(text, mentions, Meaning(meaning))
    assert all(m.sentiment == "neutral" for m in kept + added if m.kind == "request")
    return [
        ((m.aspect or m.quote).text, "request" if m.kind == "request" else m.sentiment) for m in kept + added
    ]


@pytest.mark.parametrize(
    ("text", "meaning", "aspects", "said"),
    [
        (" Parking ", "cons", ["Parking"], "negative"),
        (
            "- The pay, work life balance and hours\n- Wifi",
            "cons",
            ["pay", "work life balance", "hours", "Wifi"],
            "negative",
        ),
        ("Nothing except the parking. Nothing else!", "cons", ["parking"], "negative"),
        ("No parking", "cons", ["No parking"], "negative"),
        ("Unfortunately, das Frühstück", "cons", ["Frühstück"], "negative"),
        ("停车，早餐", "cons", ["停车", "早餐"], "negative"),
        ("We had to wait for an hour.", "cons", ["We had to wait for an hour"], "negative"),
        ("I didn't like anything", "cons", ["I didn't like anything"], "negative"),
        ("Location", "pros", ["Location"], "positive"),
        ("Good pay", "pros", ["pay"], "positive"),
        ("No problems", "pros", ["No problems"], "positive"),
        ("Lower prices", "wishes", ["Lower prices"], "request"),
        ("All good", "cons", [], None),
        ("I love it here. We will come back.", "cons", [], None),
        ("Keep it up", "wishes", [], None),
    ],
)
def test_an_answer_in_which_the_model_finds_nothing(text, meaning, aspects, said):
    assert read(text, meaning) == [(aspect, said) for aspect in aspects]


@pytest.mark.parametrize(
    ("text", "meaning", "aspect", "model", "right"),
    [
        ("Long hours", "cons", "hours", "positive", "negative"),
        ("Breakfast", "cons", "Breakfast", "neutral", "negative"),
        ("Parking", "cons", "Parking", "request", "negative"),
        ("More parking please", "cons", "parking", "request", "request"),
        ("Great staff", "cons", "staff", "positive", "positive"),
        ("The staff were friendly", "cons", "staff", "positive", "positive"),
        ("Low price", "pros", "price", "negative", "positive"),
        ("Terrible food", "pros", "food", "negative", "negative"),
        ("Better support", "wishes", "support", "positive", "request"),
        ("Less noise", "wishes", "noise", "negative", "request"),
        ("It would be great to have a dark mode", "wishes", "dark mode", "positive", "request"),
        ("The app is slow", "wishes", "app", "negative", "negative"),
        ("The staff are friendly", "wishes", "staff", "positive", "positive"),
        ("Great job", "wishes", "job", "positive", "positive"),
    ],
)
def test_the_question_overrules_the_model_only_on_what_is_not_plain(text, meaning, aspect, model, right):
    assert read(text, meaning, (aspect, model)) == [(aspect, right)]


def test_a_bare_answer_is_the_aspect_of_a_mention_without_words():
    mention = Mention(None, None, "place", Sentiment.NEGATIVE, quote=Span("Parking", 0, 7))
    (kept,), added = answered("Parking", [mention], Meaning.CONS)
    assert (kept.aspect, kept.category, added) == (Span("Parking", 0, 7), "place", [])


def test_a_denial_that_runs_on_into_praise_is_no_complaint():
    text = "nothing really it was all great"
    mention = Mention(None, Span.of(text, 0, 14), None, Sentiment.NEGATIVE)
    assert answered(text, [mention], Meaning.CONS) == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        *(
            "No Negative",
            " nothing at all ",
            "Nothing to dislike",
            "None.",
            "I can’t think of any",
            "No, thanks",
        ),
        *("There was nothing I didn't like", "Nothing really. No complaints so far!", "Nichts zu meckern"),
        *(
            "Rien à signaler",
            "Nada",
            "Niente da segnalare",
            "Geen",
            "Nenhum",
            "Пока не обнаружено",
            "暂时没有",
        ),
    ],
)
def test_a_denial_leaves_nothing_to_read(text):
    assert answer_start(text, Meaning.CONS)[0] == len(text)


@pytest.mark.parametrize(
    ("text", "rest", "meaning"),
    [
        ("None, I love it here", " I love it here", None),
        ("No cons - friendly team", "friendly team", None),
        ("Nothing, apart from the parking", " apart from the parking", "cons"),
        ("Nothing worked", "Nothing worked", "cons"),
        ("No lift, no wifi", "No lift, no wifi", "cons"),
    ],
)
def test_what_follows_a_denial_is_read_as_it_stands(text, rest, meaning):
    start, found = answer_start(text, Meaning.CONS)
    assert (text[start:], found) == (rest, meaning)
