"""The feedback corpus's files, which are checked without the reviews that they point into."""

import csv

import pytest

from aspectra.corpora import BENCHMARKS
from aspectra.corpora.feedback import WRITTEN, fingerprint, label_files, read_sentences


def rows(language):
    lines = (file.read_text("utf-8").splitlines() for file in label_files(language))
    return [row for own in lines for row in csv.DictReader(own, delimiter="\t")]


def test_a_row_becomes_a_sentence_with_its_mentions(tmp_path):
    review = " Ordered on Monday. The courier lost it.\n"
    file = tmp_path / "en-made-up.tsv"
    file.write_text(
        "split\tsource\treview\tstart\tend\ttext\tmentions\n"
        f"test\tshop\t{fingerprint(review)}\t19\t39\t\te- 4:11 12:19 delivery lost box|o= _ 0:3 general _\n"
        "train\twritten\t\t\t\tHello\t\n"
    )
    [(example, issues, _)] = read_sentences([file], "test", lambda _: [review])
    event, other = example.mentions
    assert (example.text, issues) == ("The courier lost it.", ("lost box", None))
    assert (event.aspect.text, event.opinion.text, event.kind) == ("courier", "lost it", "event")
    assert (event.sentiment, other.sentiment, other.aspect) == ("negative", "neutral", None)


@pytest.mark.parametrize("name", [name for name in BENCHMARKS if name.startswith("feedback-")])
def test_the_registry_fits_the_files_which_hold_no_reviews_text(name):
    benchmark, found = BENCHMARKS[name], rows(BENCHMARKS[name].language)
    assert {row["split"] for row in found} == set(benchmark.splits)
    assert all(bool(row["text"]) == (row["source"] == WRITTEN) for row in found)
    for source in {row["source"] for row in found} - {WRITTEN}:
        assert not BENCHMARKS[source].restricted
        assert BENCHMARKS[source]._files[0] in benchmark._files


def test_the_held_out_trades_and_reviews_are_never_trained_on():
    found = rows("")
    trained = [row for row in found if row["split"] == "train"]
    assert not any(word in row["source"] for row in trained for word in ("insurance", "grocery", "meal"))
    held = {(row["source"], row["review"]) for row in found if row["split"] == "test"}
    assert not held & {(row["source"], row["review"]) for row in trained}
