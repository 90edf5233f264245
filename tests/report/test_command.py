"""`aspectra report`, and `aspectra analyze --report`."""

import csv
import json
import random
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner

from aspectra import Document, InputError
from aspectra.cli import main
from aspectra.report import page, write_report

EXAMPLE = Path(__file__).parents[2] / "examples" / "reviews.csv"
LONG = "The lid leaks water. It did so on the very first day."


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_saved_results_in_every_format_give_the_page_of_the_run(tmp_path):
    for ending in ("jsonl", "csv", "xlsx", "parquet"):
        results, direct, later = (tmp_path / f"{name}.{ending}" for name in ("out", "direct", "later"))
        direct, later = (Path(f"{path}.html") for path in (direct, later))
        assert run("analyze", EXAMPLE, "--limit", 20, "-o", results, "--report", direct).exit_code == 0
        said = run("report", results, "-o", later).stderr
        assert all(f"from column '{name}'" in said for name in ("date", "product", "rating"))
        assert direct.read_bytes() == later.read_bytes()
        assert "<b>20 reviews</b>" in later.read_text(encoding="utf-8")


def test_analyze_writes_the_table_and_groups_by_the_given_categories(tmp_path):
    table, texts = (
        tmp_path / "table.csv",
        ("--text", "The price is awful.", "--text", "The service is awful."),
    )
    assert "Add --report" in run("analyze", *texts, "--table", table).stderr
    run("analyze", *texts, "--categories", "price,service", "--report", tmp_path / "p.html", "--table", table)
    with table.open(encoding="utf-8-sig") as file:
        assert [row["issue"] for row in csv.DictReader(file)] == ["price", "service"]


def test_an_ambiguous_date_stops_the_run_before_the_model_loads(reported, tmp_path):
    (tmp_path / "in.csv").write_text("date,text\n03/04/2025,Good tea.\n05/04/2025,Bad mug.\n")
    result = run("analyze", tmp_path / "in.csv", "--report", tmp_path / "page.html", "--model", "nowhere")
    assert (result.exit_code, "--date-order" in result.stderr) == (2, True)
    report = reported([("bad mug.", {"date": "03/04/2025"})], tmp_path, date_order="dmy")
    assert report.rows[0]["date"] == "2025-04-03"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--group-by", "shop"), "--group-by"),
        (("--date-column", "product"), "holds no date"),
        (("--rating-column", "product"), "holds no rating"),
        (("-o", "page.pdf"), "must end in .html"),
        (("--table", "table.doc"), "End it in one of"),
        (("--table", "same.csv", "--themes", "same.csv"), "would overwrite"),
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_written(saved, shop, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    result = run("report", saved(shop[:9]), "-o", "page.html", *flags)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.iterdir())


def test_the_table_never_replaces_the_results(saved, tmp_path):
    results = saved(["bad lid."], ".csv")
    assert "would overwrite" in run("report", results, "-o", tmp_path / "p.html", "--table", results).stderr


def test_a_preview_does_not_replace_a_finished_table(tmp_path):
    (table := tmp_path / "table.csv").write_text("finished")
    result = run("analyze", EXAMPLE, "--limit", 1, "--report", tmp_path / "p.html", "--table", table)
    assert ("preview would replace" in result.stderr, table.read_text()) == (True, "finished")


def test_reviews_in_place_of_results_are_refused(tmp_path):
    result = run("report", EXAMPLE, "-o", tmp_path / "page.html")
    assert (result.exit_code, "aspectra analyze" in result.stderr) == (2, True)
    with pytest.raises(InputError, match=r"analyzer\.pipe"):
        write_report(["Good tea."], tmp_path / "page.html")


def test_one_document_makes_a_report(tmp_path):
    write_report(Document("We sat."), tmp_path / "page.html")
    assert "<b>1 review</b>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_several_results_files_make_one_report_and_their_overlap_counts_once(saved, shop, tmp_path):
    result = run("report", saved(shop[:200]), saved(shop[100:300], ".xlsx"), "-o", tmp_path / "page.html")
    assert "repeat an earlier one: 100." in result.stderr
    assert "<b>300 reviews</b>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_table_has_a_row_for_each_mention_in_every_format(saved, reported, shop, tmp_path):
    report = reported(shop[:200], tmp_path)
    assert len(report.rows) == 2 * (2 * 5 + 10 + 4 + 2 + 3 + 30)
    (lid,) = (row for row in report.rows if row["id"] == "r2-40")
    names = ("source", "row", "theme", "kind", "sentiment", "quote", "date", "product")
    expected = ["shop.csv", "141", "lid", "event", "negative", "The lid leaks water", "2025-02-15", "kettle"]
    assert [lid[name] for name in names] == expected
    assert {row["issue"] for row in report.rows if row["quote"] == "Worst ever"} == {""}
    issues = [row["issue"] for row in report.rows]
    for ending in ("parquet", "xlsx"):
        write_report(saved(shop[:200]), tmp_path / "page.html", table=tmp_path / f"table.{ending}")
    assert pyarrow.parquet.read_table(tmp_path / "table.parquet")["issue"].to_pylist() == issues
    assert [row[8] or "" for row in openpyxl.load_workbook(tmp_path / "table.xlsx")["mentions"].values][
        1:
    ] == issues


def test_a_workbook_counts_issues_by_period_and_product(saved, shop, tmp_path):
    formula = ("bad =1+1.", {"id": "=2+2"})
    write_report(saved([*shop, formula]), tmp_path / "page.html", table=tmp_path / "table.xlsx")
    book = openpyxl.load_workbook(tmp_path / "table.xlsx")
    top, lid = list(book["issues"].values)[1:3]
    # The 1,200 ratings add up to 4,608, and without the battery's 210 ones the mean is 4,398 / 990.
    assert (top[0], top[2], top[7:]) == ("complaints", 210, (1, round(4608 / 1200 - 4398 / 990, 3)))
    by_month = [row[2:5] for row in book["issues by period"].values if row[1] == top[1]]
    assert by_month == [(f"2025-{month:02}", 5 if month <= 6 else 30, 100) for month in range(1, 13)]
    by_product = [row[2:] for row in book["issues by product"].values if row[1] == lid[1]]
    assert by_product == [("kettle", 120, 600, 0.2, 0.1699, 0.2339)]
    assert {cell.data_type for cell in book["mentions"][book["mentions"].max_row]} == {"s", "n"}


def test_words_corrected_by_hand_are_found_in_the_text(saved, reported, tmp_path):
    results = saved(["The lid leaks water. A solid Handle broke, and so did the handle."], ".csv")
    written = results.read_bytes()
    results.write_bytes(written.replace(b",lid,leaks water,", b",handle ,,"))
    (row,) = reported(results, tmp_path).rows
    assert (row["aspect"], row["opinion"], row["quote"]) == ("Handle", "", "A solid Handle broke")
    results.write_bytes(written.replace(b",lid,", b",spout,"))
    with pytest.raises(InputError, match="'spout' is not in its text"):
        reported(results, tmp_path)


def test_a_sheet_corrected_by_hand_makes_a_report(saved, reported, tmp_path):
    results = saved(
        ["The lid leaks water.", "The delivery was late. Worst ever.", "bad cord. good price."], ".xlsx"
    )
    book = openpyxl.load_workbook(results)
    sheet = book.active
    column = {cell.value: cell.column for cell in sheet[1]}
    sheet.cell(2, column["sentiment"], "Positive ")
    for row in (5, 6):
        sheet.cell(row, column["kind"], "request")
    sheet.delete_rows(4)
    book.save(results)
    report = reported(results, tmp_path)
    assert [row["aspect"] for row in report.rows] == ["lid", "delivery", "cord", "price"]
    assert report.data["mentions"]["side"] == [2, 0, 1, 1]


@pytest.mark.parametrize(
    ("reviews", "counted"),
    [
        ([(LONG, {"id": number, "user": f"user{number}"}) for number in range(5)], 5),
        ([(LONG, {"user": f"user{number}"}) for number in range(5)], 5),
        ([LONG] * 5, 5),
        ([("bad lid.", {"rating": "1"})] * 2 + [(LONG, {"rating": "1"})], 3),
        ([("bad lid.", {"id": "a", "likes": likes}) for likes in "12"] + [("bad cord.", {"id": "a"})], 2),
        ([("bad lid.", {"user": user}) for user in "aabc"], 3),
    ],
)
def test_only_a_repeated_record_counts_once(reported, tmp_path, reviews, counted):
    assert reported(reviews, tmp_path).data["counted"] == counted


def test_foreign_texts_are_counted_apart(reported, tmp_path):
    foreign = {"language": "hi", "warnings": ("language: the text is in 'hi'",)}
    report = reported([("good बहुत खराब.", foreign)] * 2 + ["bad lid."], tmp_path)
    assert "<b>1 review</b> · 2 texts left out for their language" in report.html
    assert [row["aspect"] for row in report.rows] == ["lid"]


def test_personal_data_reaches_no_part_of_a_report_unless_asked_for(saved, reported, tmp_path):
    text = "Call 555-0100. bad ann@example.com. Card 4111 1111 1111 1111. The lid leaks water."
    reviews = [(text, {"id": f"user{number}@example.com"}) for number in range(3)]
    report = reported(reviews, tmp_path)
    written = json.dumps([report.data, report.rows, report.said, report.themes_file.read_text(), report.html])
    assert not any(personal in written for personal in ("555-0100", "@example", "4111 1111"))
    assert report.data["texts"]["text"][0] == "Call [phone]. bad [e-mail]. Card [card]. The lid leaks water."
    assert [row["aspect"] for row in report.rows[:2]] == ["lid", "[e-mail]"]
    run(
        "report", saved(reviews), "-o", tmp_path / "page.html", "--table", tmp_path / "table.csv", "--no-mask"
    )
    assert "user0@example.com" in (tmp_path / "table.csv").read_text(encoding="utf-8")


def test_a_review_is_what_the_reader_saw(reported, tmp_path):
    report = reported(["Fish &amp; chips, 1 < 2.<br />We had bad peas. Never again."], tmp_path)
    assert report.data["texts"]["text"] == ["Fish & chips, 1 < 2.\nWe had bad peas. Never again."]
    assert [report.rows[0][name] for name in ("aspect", "quote")] == ["peas", "We had bad peas"]


def test_past_its_size_a_page_samples_the_texts_and_counts_every_review(reported, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_BYTES", 300_000)
    rng = random.Random(0)
    texts = [f"The lid leaks water. {''.join(rng.choices('abcdefgh ', k=900))}" for _ in range(600)]
    report = reported([*texts, *["The delivery was late."] * 2], tmp_path)
    kept = [text for text in report.data["texts"]["text"] if text]
    assert len(report.html.encode()) <= 300_000
    assert 100 < len(kept) < 600 and kept.count("The delivery was late.") == 2
    assert (report.data["counted"], len(report.data["mentions"]["issue"])) == (602, 602)
    assert f"no room for the text of {602 - len(kept)}." in report.said


@pytest.mark.parametrize(
    ("ratings", "read", "notice"),
    [
        (["4/5", "4/5", "6/10", "20 out of 100"], [4, 4, 3, 1], "all out of 5"),
        (["4"] * 9 + ["99"], [4] * 9 + [None], "no rating in 1 of its cells, such as '99'"),
        (["4/5", "10/5", "3/5"], [4, None, 3], "no rating in 1 of its cells, such as '10/5'"),
        (["4", "", "2"], [4, None, 2], "Column 'rating' is empty in 1 row"),
        (["5", "95", "80"], [5, 95, 80], "takes ratings"),
    ],
)
def test_ratings_are_brought_to_one_scale(reported, tmp_path, ratings, read, notice):
    report = reported([("good tea.", {"id": at, "rating": own}) for at, own in enumerate(ratings)], tmp_path)
    assert (report.data["reviews"]["rating"], notice in report.said) == (read, True)


def test_files_with_one_column_name_keep_their_own_scales_if_they_are_large_enough_to_tell(
    reported, tmp_path
):
    files = {"tens.csv": [2, 10] * 20, "stars.csv": [1, 5] * 15, "few.csv": [2, 4]}
    reviews = [("We sat.", {"source": name, "rating": own}) for name in files for own in files[name]]
    assert reported(reviews, tmp_path).data["reviews"]["rating"] == [2, 10] * 35 + [2, 4]


def test_equal_complaints_with_only_a_rating_all_count(reported, tmp_path):
    reviews = [("The app keeps crashing every time I open it.", {"rating": "1"})] * 5
    assert reported(reviews, tmp_path).data["counted"] == 5
