"""What `aspectra analyze` reads, and what it shows."""

import json
import re
import sys
from pathlib import Path

import pytest
from stand_in import analyze, files, lines


def test_a_table_becomes_json_lines_and_a_summary(fake):
    Path("in.csv").write_text("ID,Zip,Review\n007,01,good tea\n008,02,\n\n009,3,a,b\n010,4,Der Akku\n011,5\n")
    result = analyze("in.csv")
    first, *rest = lines(result)
    assert (first["source"], first["row"], first["id"], first["fields"]) == (
        "in.csv",
        1,
        "007",
        {"Zip": "01"},
    )
    assert first["mentions"][0]["aspect"] == {"text": "tea", "start": 5, "end": 8}
    assert [line["status"] for line in rest] == ["empty", "error", "ok", "empty"]
    assert rest[1]["text"] == "009,3,a,b"
    for told in (
        "column 'Review'",
        "5 rows: 1 analysed, 1 in other languages, 2 empty, 1 error. 1 mention.",
        "1 blank line",
        "Left out 1 row in a language other than the model's (en): de 1.",
        "row 3: line 5 has 4 cells",
        "row 5: line 7 has only 2 of 3",
    ):
        assert result.stderr.count(told) == 1


@pytest.mark.parametrize(
    "piped",
    [
        "good tea\n\nbad mug, alas\n",
        'n,text\n1,good tea\n2,\n3,"bad mug, alas"\n',
        '{"text": "good tea"}\n{"text": null}\n{"Text": "bad mug, alas"}\n',
    ],
)
def test_standard_input(fake, piped):
    assert [line["text"] for line in lines(analyze(input=piped))] == ["good tea", "", "bad mug, alas"]


def test_the_summary_names_five_errors_and_counts_the_rest(fake):
    Path("in.csv").write_text("id,text\n" + "1,good tea\n" * 20 + "2,a,b\n" * 7)
    said = analyze("in.csv").stderr
    assert (said.count("in.csv, row"), "and 2 more" in said) == (5, True)


def test_several_files_keep_their_names_rows_and_ids(fake):
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "in.jsonl").write_text('{"Key": 7, "body": "good tea", "tags": [1]}\n')
    Path("c.csv").write_text("body,key\nbad mug,07\n")
    result = analyze("a/in.jsonl", "b/in.jsonl", "c.csv", "--id-column", "KEY", "--text-column", "BODY")
    assert [(line["source"], line["row"], line["id"], line["fields"]) for line in lines(result)] == [
        ("a/in.jsonl", 1, 7, {"Key": 7, "tags": [1]}),
        ("b/in.jsonl", 1, 7, {"Key": 7, "tags": [1]}),
        ("c.csv", 1, "07", {"key": "07"}),
    ]


def test_a_terminal_gets_a_table_that_text_cannot_act_on(fake, monkeypatch):
    monkeypatch.setattr("aspectra.cli.run.stdout_is_terminal", lambda: True)
    shown = analyze("--text", "bad \x1b]0;x\x07[red]mug\udc80", "--text", "Monday", color=True).stdout
    assert re.search(r"\\x1b\]0;x\\x07\[red\]mug\\udc80 +bad +negative +opinion +0.90 +quality", shown)
    assert "(no mentions)" in shown
    assert "\x1b]" not in shown


def test_flags_reach_the_analyzer(fake):
    Path("c.txt").write_text("price: cost\nfit\n")
    analyze(
        "--text=a",
        "--aspects=lid, battery life",
        "--categories-file=c.txt",
        "--explain",
        "--min-confidence=.4",
    )
    assert fake.options == {
        "aspects": ["lid", "battery life"],
        "categories": {"price": "cost", "fit": None},
        "preset": None,
        "language": None,
        "explain": True,
        "min_confidence": 0.4,
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.csv gone.csv", "no file gone.csv"),
        ("in.csv --text-column body", "no column 'body'. Its columns are: 'id', 'text'"),
        ("in.csv --id-column key", "no column 'key'"),
        ("in.csv -o ./in.csv", "would overwrite"),
        ("in.csv -o out.pdf", ".jsonl"),
        ("in.csv -o gone/out.csv", "no folder gone"),
        ("in.csv ./in.csv", "named twice"),
        ("in.csv --text a", "not both"),
        ("in.csv --preset hotel --categories a", "only one of"),
        ("in.csv --aspects ,", "--aspects needs names"),
        ("-o out.csv", "no rows"),
    ],
)
def test_bad_input_is_refused_before_any_work(fake, long_file, arguments, message):
    assert message in analyze(*arguments.split(), code=2).stderr
    assert fake.seen == []
    assert files() == ["in.csv"]


def test_parquet_without_its_extra_names_the_install_command(long_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert '".[parquet]"' in analyze("in.csv", "-o", "out.parquet", code=2).stderr


def test_a_repeated_flag_loses_no_value(fake):
    analyze("--text=a", "--aspects=lid", "--aspects=mug,tea", "--categories=fit", "--categories=price")
    assert (fake.options["aspects"], fake.options["categories"]) == (["lid", "mug", "tea"], ["fit", "price"])


def points(line):
    return [(m["aspect"]["text"], m["aspect"]["start"], m["sentiment"], m["kind"]) for m in line["mentions"]]


def test_several_columns_are_one_review_that_is_read_part_by_part(fake):
    Path("in.csv").write_text("pros,stars,cons,title\ngood tea,3,parking,Not good\n,1,No Negative,\n,2,,\n")
    both, denied, blank = lines(analyze("in.csv"))
    assert (both["text"], both["fields"]) == ("Not good\ngood tea\nparking", {"stars": "3"})
    assert [tuple(part.values()) for part in both["parts"]] == [
        ("title", 0, 8, None),
        ("pros", 9, 17, "pros"),
        ("cons", 18, 25, "cons"),
    ]
    assert points(both) == [("tea", 14, "positive", "opinion"), ("parking", 18, "negative", "opinion")]
    assert both["mentions"][1]["category"] == "place"
    assert [(line["status"], line["mentions"]) for line in (denied, blank)] == [("ok", []), ("empty", [])]


def test_flags_choose_the_columns_and_their_meanings(fake):
    Path("in.csv").write_text("a,b,cons,text\nbad mug,Parking,Wifi,good tea\n")
    flags = (
        "--text-column=a",
        "--text-column=cons",
        "--column-meaning=cons=none",
        "--column-meaning=B=wishes",
    )
    (line,) = lines(analyze("in.csv", *flags))
    assert (line["text"], line["fields"]) == ("bad mug\nWifi\nParking", {"text": "good tea"})
    assert points(line) == [("mug", 4, "negative", "opinion"), ("Parking", 13, "neutral", "request")]
    assert lines(analyze("in.csv", "--text-column=cons", "--aspects=mug"))[0]["mentions"] == []
    assert "COLUMN=pros" in analyze("in.csv", "--column-meaning=a=bad", code=2).stderr


@pytest.mark.parametrize(
    "row",
    [
        {"title": "Bad mug and…", "body": "bad mug and more"},
        {"title": "bad mug", "body": "bad mug"},
        {"text": "(Translated by Google) bad mug \n\n(Original)\nbad kopp"},
        {"text": "bad kopp\n\n(Übersetzt von Google)\nbad mug"},
    ],
)
def test_what_is_there_twice_is_read_once(fake, row):
    (line,) = lines(analyze(input=json.dumps(row)))
    assert line["text"] == "\n".join(row.values())
    assert [point[0] for point in points(line)] == ["mug"]
    assert len(fake.seen) == 1


def test_a_foreign_body_leaves_its_whole_row_out(fake):
    (line,) = lines(analyze(input='{"title": "good tea", "body": "Der Akku ist leer", "cons": "Preis"}'))
    assert (line["language"], line["mentions"], line["warnings"]) == ("de", [], ["language: German"])


def test_results_are_no_reviews(fake, long_file):
    analyze("in.csv", "-o", "out.csv")
    assert "aspectra report out.csv" in analyze("out.csv", code=2).stderr


@pytest.mark.parametrize(
    ("format", "content"), [("tsv", "id\ttext\n7\tgood tea\n"), ("jsonl", '{"id": "7", "text": "good tea"}')]
)
def test_a_format_goes_by_its_ending_and_ids_can_be_declined(fake, format, content):
    (line,) = lines(analyze("--input-format", format, "--id-column=none", input=content))
    assert (line["text"], line["id"], line["fields"]) == ("good tea", None, {"id": "7"})


@pytest.mark.parametrize("text", ["NULL", "[deleted]", "No comment provided", "此用户没有填写评价。"])
def test_a_stand_in_for_a_review_is_not_read(fake, text):
    found = lines(analyze("--text", text, "--text", "Five stars"))
    assert ([line["text"] for line in found], fake.seen) == ([text, "Five stars"], ["Five stars"])
