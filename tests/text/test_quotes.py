"""A quote is the clause that makes the point."""

import pytest

from aspectra import Mention, Sentiment, Span
from aspectra.text.quotes import with_quotes
from aspectra.text.words import WORD

RUN_ON = "so " + "then " * 20 + "it broke " + "again " * 20
WAITED = "等了两个小时之后骑手才打电话说找不到我们小区"
TEN = " ".join(["again"] * 10)


@pytest.mark.parametrize(
    ("text", "terms", "quotes"),
    [
        ("Nice app, but they charged me twice!", ["Nice", "charged"], ["Nice app", "they charged me twice"]),
        (
            "The room was dirty and the staff rude.",
            ["dirty", "rude"],
            ["The room was dirty", "the staff rude"],
        ),
        ("I ordered and paid and nothing came.", ["nothing came"], ["I ordered and paid and nothing came"]),
        ("Gut, aber viel zu teuer (leider)", ["zu teuer"], ["viel zu teuer"]),
        ("味道不错，但送餐太慢了。", ["太慢"], ["送餐太慢了"]),
        ("味道不错，但是送餐太慢了。", ["太慢"], ["送餐太慢了"]),
        ("质量很差而且物流很慢", ["很差", "很慢"], ["质量很差", "物流很慢"]),
        ("Note: it came cold at 10:30 pm.", ["cold"], ["it came cold at 10:30 pm"]),
        ("Well, Shop.com never paid.", ["never paid"], ["Shop.com never paid"]),
        ("The U.S. line never answers.", ["never answers"], ["The U.S. line never answers"]),
        ("It came at 3 a.m. instead of noon.", ["came"], ["It came at 3 a.m. instead of noon"]),
        ("Dr. Lee was rude.", ["rude"], ["Dr. Lee was rude"]),
        ("M. Dupont est impoli.", ["impoli"], ["M. Dupont est impoli"]),
        ("It took 40 mins. Never again.", ["took"], ["It took 40 mins"]),
        ("Cold food.never again", ["Cold"], ["Cold food"]),
        (f"{WAITED}。", ["找不到"], [WAITED]),
        ('"$5 fee went up 20%"', ["went up"], ["$5 fee went up 20%"]),
        ("Delivery 👎", ["Delivery"], ["Delivery 👎"]),
        ("Well, never again.", [None], ["Well, never again."]),
        (RUN_ON, ["broke"], ["then " * 11 + "it broke" + " again" * 12]),
        (f"Late {TEN} in the morning", ["Late"], [f"Late {TEN}"]),
        (f"Late {TEN} today because they were lost", ["Late"], [f"Late {TEN} today"]),
        (f"Spät {TEN} mit dem Paket", ["Spät"], [f"Spät {TEN}"]),
        (f"Retard {TEN} de l'hôtel", ["Retard"], [f"Retard {TEN}"]),
        (f"Late {TEN} paid for.", ["Late"], [f"Late {TEN} paid for"]),
        (f"Late and {TEN} more.", ["Late"], [f"Late and {TEN} more"]),
        ("Not " + "the " * 20, ["Not"], ["Not"]),
    ],
)
def test_quotes(text, terms, quotes):
    starts, ends = zip(*(word.span() for word in WORD.finditer(text)), strict=True)
    spans = [term and Span(term, text.index(term), text.index(term) + len(term)) for term in terms]
    mentions = [Mention(None, span, None, Sentiment.NEGATIVE) for span in spans]
    assert [m.quote.text for m in with_quotes(text, starts, ends, mentions)] == quotes


@pytest.mark.parametrize("gap", ["&ndash;", "&#44;", "&amp;", "&amp;amp;"])
def test_an_entity_counts_as_its_character(analyzer, gap):
    found = analyzer(f"&Uuml;brigens war das Essen kalt {gap} das Personal war nett").mentions
    assert [m.quote.text for m in found] == ["&Uuml;brigens war das Essen kalt", "das Personal war nett"]


@pytest.mark.parametrize(
    ("text", "language", "quote"),
    [
        ("En aucun cas fiable", "fr", "En aucun cas fiable"),
        ("Ma commande est fiable", "fr", "Ma commande est fiable"),
        ("En niet fiable", "nl", "niet fiable"),
    ],
)
def test_a_joiner_of_one_language_is_a_word_of_another(text, language, quote):
    starts, ends = zip(*(word.span() for word in WORD.finditer(text)), strict=True)
    mention = Mention(None, Span.of(text, starts[-1], ends[-1]), None, Sentiment.NEGATIVE)
    assert with_quotes(text, starts, ends, [mention], language)[0].quote.text == quote
