"""`aspectra report`, and `aspectra analyze --report`."""

import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from aspectra import Document, InputError, Mention, Sentiment, Span
from aspectra.cli import main
from aspectra.report import write_report
from aspectra.report.quotes import excerpt

EXAMPLE = Path(__file__).parents[2] / "examples" / "reviews.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_saved_results_in_every_format_give_the_page_of_the_run(tmp_path):
    for ending in ("jsonl", "csv", "xlsx", "parquet"):
        results, direct, later = (tmp_path / name for name in (f"out.{ending}", "direct.html", "later.html"))
        assert run("analyze", EXAMPLE, "--limit", 40, "-o", results, "--report", direct).exit_code == 0
        said = run("report", results, "-o", later).stderr
        assert all(f"from column '{name}'" in said for name in ("date", "product", "rating"))
        assert direct.read_text() == later.read_text()
        assert "<b>40 reviews</b> in reviews.csv" in later.read_text()


def test_an_ambiguous_date_stops_the_run_before_the_model_loads(tmp_path):
    (tmp_path / "in.csv").write_text("date,text\n03/04/2025,Good tea.\n05/04/2025,Bad mug.\n")
    command = ("analyze", tmp_path / "in.csv", "--report", tmp_path / "page.html")
    result = run(*command, "--model", "nowhere")
    assert (result.exit_code, "--date-order" in result.stderr) == (2, True)
    assert run(*command, "--date-order", "dmy").exit_code == 0
    assert "3 Apr 2025 to 5 Apr 2025" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--group-by", "shop"), "--group-by"),
        (("--date-column", "product"), "holds no date"),
        (("--rating-column", "product"), "holds no rating"),
        (("-o", "page.pdf"), "must end in .html"),
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_written(saved, shop, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    result = run("report", saved(shop[:9]), "-o", "page.html", *flags)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.iterdir())


def test_reviews_in_place_of_results_are_refused(tmp_path):
    result = run("report", EXAMPLE, "-o", tmp_path / "page.html")
    assert (result.exit_code, "aspectra analyze" in result.stderr) == (2, True)
    with pytest.raises(InputError, match="not a str"):
        write_report(["Good tea."], tmp_path / "page.html")


def test_results_that_have_lost_their_offsets_are_refused_and_not_misread(saved, tmp_path):
    results = saved([("bad lid.", {})], ".csv")
    results.write_bytes(results.read_bytes().replace(b"aspect_start", b"from"))
    with pytest.raises(InputError, match="keep the columns aspect_start and aspect_end"):
        write_report(results, tmp_path / "page.html")


def test_only_a_long_review_that_repeats_in_every_way_is_left_out(saved, tmp_path):
    long = "bad lid. It came off on the very first day"
    reviews = [(long, {"rating": rating}) for rating in "112"] + [("bad lid.", {"rating": "1"})] * 2
    notices = write_report(saved(reviews), tmp_path / "page.html")
    assert "The report leaves out repeats of an earlier review: 1." in notices
    assert "<b>4 reviews</b>" in (tmp_path / "page.html").read_text()


def test_a_quote_is_what_the_reader_saw():
    text = "Fish &amp; chips, 1 < 2, had cold peas.<br />Never again."
    mention = Mention(Span.of(text, 34, 38), Span.of(text, 29, 33), None, Sentiment.NEGATIVE)
    assert excerpt(text, mention) == (
        'Fish &amp; chips, 1 &lt; 2, had <mark class="opinion">cold</mark> <mark class="aspect">peas</mark>. '
        "Never again."
    )


def test_a_long_review_is_not_quoted_for_a_mention_without_words(tmp_path):
    wordless = (Mention(None, None, "price", Sentiment.NEGATIVE),)
    write_report(
        [Document("Never again.", wordless), Document("We came. " * 40, wordless)], tmp_path / "p.html"
    )
    html = (tmp_path / "p.html").read_text()
    assert ("Never again." in html, "We came." in html, 'data-count="2"' in html) == (True, False, True)


def test_the_page_of_fifty_thousand_varied_reviews_is_under_five_megabytes(saved, tmp_path):
    rng = random.Random(0)
    reviews = [
        (
            f"{rng.choice(('good', 'bad'))} part{rng.randrange(600)}. {'很好' * 140} {number}",
            {"date": f"{rng.choice((2024, 2025))}-{rng.randint(1, 12):02}-09", "product": f"p{number % 40}"},
        )
        for number in range(50_000)
    ]
    write_report(saved(reviews), tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 5_000_000
    assert "<blockquote" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("ratings", "mean", "notice"),
    [
        (["4/5", "4/5", "6/10", "20 out of 100"], "3.0", "all out of 5"),
        (["4"] * 9 + ["99"], "4.0", "no rating in 1 of its cells, such as '99'"),
        (["5", "95", "80"], "60.0", "takes ratings"),
    ],
)
def test_ratings_are_brought_to_one_scale(saved, tmp_path, ratings, mean, notice):
    page = tmp_path / "page.html"
    notices = write_report(saved([("good tea.", {"rating": rating}) for rating in ratings]), page)
    assert f"mean rating {mean}" in page.read_text()
    assert any(notice in line for line in notices)


def test_a_file_without_the_chosen_column_is_named(tmp_path):
    (tmp_path / "jan.csv").write_text("date,text\n2025-01-20,Good tea.\n")
    (tmp_path / "feb.csv").write_text("Created At,text\n2025-02-20,Bad mug.\n")
    said = run(
        "analyze", tmp_path / "jan.csv", tmp_path / "feb.csv", "--report", tmp_path / "page.html"
    ).stderr
    assert "No date for the 1 row of feb.csv" in said
    assert "of jan.csv" not in said


def test_one_document_makes_a_report(tmp_path):
    write_report(Document("We sat."), tmp_path / "page.html")
    assert "<b>1 review</b>" in (tmp_path / "page.html").read_text()
