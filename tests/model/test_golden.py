"""The bundled model answers as it did when it was bundled. `benchmarks/bundle.py` writes the file."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from aspectra import Document

LINES = Path(__file__).with_name("golden.jsonl").read_text("utf-8").splitlines()
GOLDEN = [Document.from_dict(json.loads(line)) for line in LINES]


def without_numbers(document):
    return replace(document, mentions=tuple(replace(m, confidence=1, scores={}) for m in document.mentions))


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: golden.language)
def test_answers_are_the_golden_ones(analyzer, golden):
    found = analyzer(golden.text)
    assert without_numbers(found) == without_numbers(golden)
    # CPUs differ in how they round.
    confidences = [m.confidence for m in golden.mentions]
    assert [m.confidence for m in found.mentions] == pytest.approx(confidences, abs=0.05)


def test_every_language_of_the_model_has_a_complaint_among_them(analyzer):
    complaining = {d.language for d in GOLDEN if any(m.sentiment == "negative" for m in d.mentions)}
    assert complaining == set(analyzer.languages)
