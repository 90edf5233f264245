"""The teacher's labels come back from the form in which they are kept."""

import lzma
import re

import pytest
import taught

from aspectra.types import Mention, Sentiment, Span

WHOLE = "Skipped. The crème was “superb”.We came at noon. Never again!"
SENTENCES = [
    taught.Sentence(WHOLE.index(text), text)
    for text in ("The crème was “superb”.", "We came at noon.", "Never again!")
]
PRAISE = Mention(
    Span("crème", 4, 9),
    Span("superb", 15, 21),
    "quality",
    Sentiment.POSITIVE,
    0.86,
    {"negative": 0.02, "neutral": 0.08, "positive": 0.9},
)
BLAME = Mention(
    None,
    Span("Never again", 0, 11),
    None,
    Sentiment.NEGATIVE,
    0.0,
    {"negative": 1.0, "neutral": 0.0, "positive": 0.0},
)
PACKED = taught.pack("big", SENTENCES, [[PRAISE], [], [BLAME]])


def test_labels_come_back_on_their_texts():
    records = list(taught.unpack(PACKED, "shop", WHOLE))
    assert [record.document.text for record in records] == [text for _, text in SENTENCES]
    assert [record.document.mentions for record in records] == [(PRAISE,), (), (BLAME,)]
    assert {(record.source, record.model) for record in records} == {("shop", "big")}


def test_no_text_is_kept():
    assert not {b"superb", b"noon", b"Never"} & set(re.findall(rb"\w+", lzma.decompress(PACKED)))


def test_other_texts_are_refused():
    with pytest.raises(SystemExit, match="shop are not those that were labelled"):
        list(taught.unpack(PACKED, "shop", WHOLE.replace("noon", "dusk")))
