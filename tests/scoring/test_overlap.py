"""Overlap matching, and the scores of each kind."""

import pytest

from aspectra import Kind, Mention, Sentiment, Span
from aspectra.corpora import Corpus, Coverage, Example
from aspectra.scoring import score, score_kinds

TEXT = "The courier left it outside, the box is lovely, please add tracking"


def mention(aspect, opinion, sentiment="negative", kind="event", confidence=1.0):
    spans = (
        term and Span(term, TEXT.index(term), TEXT.index(term) + len(term)) for term in (aspect, opinion)
    )
    return Mention(*spans, None, Sentiment(sentiment), confidence, kind=Kind(kind))


LEFT = mention("courier", "left it outside")
LOVELY = mention("box", "lovely", "positive", "opinion")
WISH = mention("tracking", "please add", "neutral", "request")


def corpus(*labels):
    return Corpus("made up", (Example(TEXT, labels),), Coverage(categories=False, kinds=True))


@pytest.mark.parametrize(
    ("predicted", "right"),
    [
        (mention(None, "outside"), 1),
        (mention("box", "The courier"), 1),
        (mention("courier", None), 1),
        (mention(None, "left", kind="opinion"), 1),
        (mention("courier", "the box"), 0),
        (mention("courier", "left it outside", "positive"), 0),
        (mention(None, None), 0),
    ],
)
def test_a_match_needs_the_sentiment_and_words_that_touch_the_label(predicted, right):
    assert score(corpus(LEFT), [[predicted]], "overlap", resamples=0).right == right


def test_a_label_is_matched_once():
    found = score(corpus(LEFT), [[mention(None, "left"), mention(None, "outside")]], "overlap", resamples=0)
    assert (found.precision, found.recall) == (0.5, 1)


def test_a_wide_prediction_gives_way_to_one_that_fits_only_its_label():
    labels = corpus(mention(None, "left"), mention(None, "outside"))
    predicted = [mention(None, "left it outside", confidence=0.9), mention(None, "left it", confidence=0.5)]
    assert score(labels, [predicted], "overlap", resamples=0).right == 2


def test_each_kind_has_its_own_precision_and_recall():
    predicted = [mention(None, "outside", kind="opinion"), mention(None, "lovely", kind="opinion"), WISH]
    found = score_kinds(corpus(LEFT, LOVELY, WISH), [predicted])
    assert {kind: (s.precision, s.recall, s.predicted, s.gold) for kind, s in found.items()} == {
        "opinion": (0.5, 0, 2, 1),
        "event": (0, 1, 0, 1),
        "request": (1, 1, 1, 1),
    }
