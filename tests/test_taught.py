"""The teacher's labels come back from the form in which they are kept."""

import lzma
import os
import re

import pytest
import taught
from label import SENTENCES as SETS

from aspectra.train.leaks import HeldOut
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


@pytest.mark.skipif("ASPECTRA_DATA_MIRROR" not in os.environ, reason="needs the real benchmarks")
def test_the_kept_labels_fit_their_texts_and_hold_no_test_sentence():
    texts = []
    for name in SETS:
        packed = (taught.FOLDER / f"{name}{taught.SUFFIX}").read_bytes()
        texts += [r.document.text for r in taught.unpack(packed, name, "".join(taught.reviews(name)))]
    held_out = HeldOut.test_splits()
    assert len(texts) > 100_000
    assert [text for text in texts if text in held_out] == []
