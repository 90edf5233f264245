"""The bundled model answers as it did when it was bundled. `benchmarks/bundle.py` writes the file."""

import json
from pathlib import Path

import pytest

from aspectra import Document

LINES = Path(__file__).with_name("golden.jsonl").read_text("utf-8").splitlines()
GOLDEN = [Document.from_dict(json.loads(line)) for line in LINES]


def steady(document):
    """CPUs round differently, which can move a faint mention over the threshold, or an unsure term's edge."""
    return [m for m in document.mentions if m.confidence >= 0.47]


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: golden.language)
def test_answers_are_the_golden_ones(analyzer, golden):
    found = analyzer(golden.text)
    assert (found.language, found.warnings) == (golden.language, golden.warnings)
    for one, wanted in zip(steady(found), steady(golden), strict=True):
        assert one.confidence == pytest.approx(wanted.confidence, abs=0.08)
        sure = ("aspect", "opinion") if wanted.confidence > 0.95 else ()
        for name in ("kind", "sentiment", "category", "quote", *sure):
            assert getattr(one, name) == getattr(wanted, name)


def test_every_language_of_the_model_has_a_complaint_among_them(analyzer):
    complaining = {d.language for d in GOLDEN if any(m.sentiment == "negative" for m in d.mentions)}
    assert complaining == set(analyzer.languages)
