"""Checks against the published files. They run when ASPECTRA_DATA_MIRROR names a copy of them."""

import os
from collections import Counter

import pytest

from aspectra.corpora import BENCHMARKS, load_corpus, load_texts, raw_texts
from aspectra.scoring import score, score_given
from aspectra.types import SENTIMENTS

pytestmark = pytest.mark.skipif(not os.environ.get("ASPECTRA_DATA_MIRROR"), reason="needs the benchmarks")


@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [
        ("lap14-v1", "train", (994, 464, 870)),
        ("lap14", "test", (341, 169, 128)),
        ("rest14-v1", "train", (2164, 637, 807)),
        ("rest14", "test", (728, 196, 196)),
        ("rest15", "train", (963, 36, 280)),
        ("rest15", "test", (353, 37, 207)),
        ("rest16", "train", (1319, 72, 489)),
        ("rest16", "test", (483, 32, 135)),
        ("rest16-es", "train", (1368, 89, 479)),
        ("rest16-es", "test", (521, 34, 176)),
        ("rest16-fr", "train", (901, 116, 753)),
        ("rest16-fr", "test", (364, 69, 285)),
        ("rest16-ru", "train", (2453, 224, 481)),
        ("rest16-ru", "test", (670, 92, 207)),
    ],
)
def test_counts_equal_those_of_the_dabs_paper(name, split, expected):
    counts = Counter(m.sentiment for example in load_corpus(name, split).examples for m in example.mentions)
    assert tuple(counts[sentiment] for sentiment in SENTIMENTS) == expected


@pytest.mark.parametrize(
    ("name", "spans"), [("rest15", 542), ("rest16", 611), ("lap14", 638), ("rest14", 1120)]
)
def test_distinct_spans(name, spans):
    corpus = load_corpus(name, "test")
    assert score_given(corpus, [()] * len(corpus.examples), resamples=0, distinct=True).gold == spans


def test_occurrences_chosen_for_terms_mostly_agree_with_the_copy_that_has_offsets():
    chosen, true = load_corpus("acos-laptop", "test"), load_corpus("acos-laptop-tsv", "test")
    assert score(true, [example.mentions for example in chosen.examples], "triplet", resamples=0).f1 > 0.95


@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_set_loads_and_every_record_is_accounted_for(name):
    benchmark = BENCHMARKS[name]
    if benchmark.task == "unlabelled":
        assert len(load_texts(name)) > 500
        return
    split = benchmark.splits[-1]
    corpus = load_corpus(name, split)
    dropped = sum(count for reason, count in corpus.skipped.items() if reason.startswith("record:"))
    assert len(corpus.examples) + dropped == len(raw_texts(name, split))
    coverage = corpus.coverage
    for example in corpus.examples:
        for mention in example.mentions:
            for span in filter(None, (mention.aspect, mention.opinion)):
                assert example.text[span.start : span.end] == span.text
            assert mention.aspect or coverage.implicit_aspects
            assert mention.opinion or coverage.implicit_opinions or not coverage.opinions
