import re

import pytest

from aspectra import Document, Mention, Sentiment, Span
from aspectra.results.records import Record
from aspectra.results.writing import write_results


def _record(row, text, **fields):
    """A result with a mention for each "good X." and "bad X."."""
    mentions = tuple(
        Mention(
            Span.of(text, *found.span(2)),
            Span.of(text, *found.span(1)),
            "quality",
            Sentiment.POSITIVE if found[1] == "good" else Sentiment.NEGATIVE,
            0.9,
        )
        for found in re.finditer(r"(good|bad) ([^.]+)\.", text)
    )
    return Record(Document(text, mentions), "shop.csv", row, "fake", fields)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Saves (text, fields) pairs as a results file."""

    def save(reviews, ending=".jsonl"):
        path = tmp_path_factory.mktemp("results") / f"results{ending}"
        records = [_record(row, text, **fields) for row, (text, fields) in enumerate(reviews, 1)]
        write_results(path, lambda: records)
        return path

    return save


@pytest.fixture(scope="session")
def shop():
    """100 reviews a month, half for each product. Per month, there are complaints about:

    the battery, in 5 reviews until June and 30 after; the lid, in 10, all for the kettle; the cable, in 4.
    """
    reviews = []
    for month in range(1, 13):
        for number in range(100):
            battery = number < (5 if month <= 6 else 30)
            text = f"bad {('battery', 'Batteries', 'battery life')[number % 3]}. bad battery. " * battery
            text += "bad lid. " * (40 <= number < 60 and number % 2 == 0)
            text += "bad cable. " * (60 <= number < 64) + "good sound. " * (number >= 50)
            fields = {
                "Date": f"2025-{month:02}-15",
                "product": ("kettle", "radio")[number % 2],
                "stars": "1" if battery else "5",
            }
            reviews.append((f"{text}No. {month}-{number}", fields))
    return reviews
