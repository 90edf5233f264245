import base64
import csv
import gzip
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from aspectra import Document, Mention, Sentiment, Span
from aspectra.report import write_report
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.types import Kind

# Each sentence with its aspect, opinion, sentiment, kind and category.
SENTENCES = {
    "The battery dies quickly": ("battery", "dies quickly", "negative", "event", "performance"),
    "The battery dies too quickly": ("battery", "dies too quickly", "negative", "event", "performance"),
    "The lid leaks water": ("lid", "leaks water", "negative", "event", "quality"),
    "The delivery was late": ("delivery", "late", "negative", "event", "delivery"),
    "I never got my refund": ("refund", "never got", "negative", "event", "billing"),
    "Worst ever": (None, "Worst ever", "negative", "opinion", "general"),
    "Please add a dark mode": ("dark mode", "Please add", "neutral", "request", "design"),
    "The sound is clear": ("sound", "clear", "positive", "opinion", "quality"),
}


def _mentions(text):
    """One for each of `SENTENCES`, and for each "good X." and "bad X.", which have no quote."""
    for found in re.finditer("|".join(SENTENCES), text):
        *terms, sentiment, kind, category = SENTENCES[found[0]]
        starts = [term and text.index(term, found.start()) for term in terms]
        aspect, opinion = (t and Span(t, at, at + len(t)) for t, at in zip(terms, starts, strict=True))
        quote = Span.of(text, *found.span())
        yield Mention(aspect, opinion, category, Sentiment(sentiment), 0.9, kind=Kind(kind), quote=quote)
    for found in re.finditer(r"(good|bad) (.+?)\.(?: |$)", text):
        sentiment = Sentiment.POSITIVE if found[1] == "good" else Sentiment.NEGATIVE
        yield Mention(Span.of(text, *found.span(2)), Span.of(text, *found.span(1)), "quality", sentiment, 0.9)


def _record(row, text, id=None, language="en", warnings=(), category=None, source="shop.csv", **fields):
    mentions = tuple(replace(m, category=category(m)) if category else m for m in _mentions(text))
    document = Document(text, mentions, id, warnings=warnings, language=language)
    return Record(document, source, row, "fake", fields)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Saves texts, or (text, fields) pairs, as a results file."""

    def save(reviews, ending=".jsonl"):
        path = tmp_path_factory.mktemp("results") / f"results{ending}"
        pairs = [(review, {}) if isinstance(review, str) else review for review in reviews]
        records = [_record(row, text, **fields) for row, (text, fields) in enumerate(pairs, 1)]
        write_results(path, lambda: records)
        return path

    return save


@pytest.fixture(scope="session")
def reported(saved):
    """Makes a report in a folder, and gives its notices, its table's rows and the page's unpacked data."""

    def report(reviews, folder, **options):
        page, table = folder / "page.html", folder / "table.csv"
        notices = write_report(
            saved(reviews) if isinstance(reviews, list) else reviews, page, table=table, **options
        )
        html = page.read_text(encoding="utf-8")
        packed = re.search(r'<script id="data"[^>]*>([^<]*)', html)[1]
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))

        def counts(column):
            """The number of reviews for each of a column's values."""
            pairs = {(row[column], row["source"], row["row"]) for row in rows if row[column]}
            return {name: sum(pair[0] == name for pair in pairs) for name, *_ in pairs}

        return SimpleNamespace(
            said="\n".join(notices),
            rows=rows,
            html=html,
            data=json.loads(gzip.decompress(base64.b64decode(packed))),
            address=page.as_uri(),
            themes_file=folder / "page.themes.toml",
            counts=counts,
            issue_of=lambda aspect: next(row["issue"] for row in rows if row["aspect"] == aspect),
        )

    return report


@pytest.fixture(scope="session")
def shop():
    """100 reviews a month, half for each product, and one in five in German. Each month has:

    the battery in 5 until June and 30 after, rated 1; the lid in 10, all for the kettle, rated 2; a late
    delivery in 4, rated 3; a bare verdict in 2, rated 1; a request in 3; praise in 30. The rest are rated 5.
    """
    reviews = []
    for month in range(1, 13):
        for number in range(100):
            text, stars = "We sat down", 5
            if number < (5 if month <= 6 else 30):
                text, stars = f"The battery dies {'too ' * (number % 2)}quickly. The battery dies quickly", 1
            elif 40 <= number < 60 and number % 2 == 0:
                text, stars = "The lid leaks water", 2
            elif 60 <= number < 64:
                text, stars = "The delivery was late", 3
            elif 64 <= number < 66:
                text, stars = "Worst ever", 1
            elif 66 <= number < 69:
                text = "Please add a dark mode"
            elif number >= 70:
                text = "The sound is clear"
            fields = {
                "id": f"r{month}-{number}",
                "language": "de" if number % 5 == 0 else "en",
                "Date": f"2025-{month:02}-15",
                "product": ("kettle", "radio")[number % 2],
                "stars": str(stars),
            }
            reviews.append((f"😍 {text}.{' Café!' * (number == 99)}", fields))
    return reviews
