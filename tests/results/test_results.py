import csv
import json
from dataclasses import replace

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aspectra import Document, Explanation, InputError, Kind, Mention, Sentiment, Span, Status
from aspectra.results import xlsx as xlsx_results
from aspectra.results.reading import read_results
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.types import Meaning, Part

ENDINGS = [".jsonl", ".csv", ".tsv", ".xlsx", ".parquet"]
SCORES = {"positive": 0.01, "neutral": 0.02, "negative": 0.97}


def record(text, row=1, fields=None, identifier="007"):
    """A review with a mention of its last character, and an implicit one."""
    mentions = (
        Mention(Span.of(text, len(text) - 1, len(text)), None, "quality", Sentiment.NEGATIVE, 0.93, SCORES),
        Mention(None, Span.of(text, 0, 1), None, Sentiment.POSITIVE, 0.5, SCORES),
    )
    return Record(Document(text, mentions, identifier), "a.csv", row, "m", fields or {})


def saved(folder, ending, records):
    write_results(folder / f"out{ending}", lambda: records)
    return folder / f"out{ending}"


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("ending", ENDINGS)
def test_records_come_back_as_written(tmp_path, ending):
    fields = {
        "Text": "a",
        "input_text": "b",
        "input_x": "c",
        "zip": "01",
        "n": "4.50",
        "big": "1" * 17,
        "=x": "-5",
    }
    explained = Mention(None, None, None, Sentiment.NEUTRAL, 1.0, {}, Explanation((), (0.5,), {"depth": 1.0}))
    documents = [
        Document("", status=Status.EMPTY),
        Document("1,2", status=Status.ERROR, error="broken", warnings=("a", "b")),
        Document("5", (explained,)),
    ]
    records = [record("Dry scones", 1, fields)]
    records += [Record(document, "b.csv", row, "m", fields) for row, document in enumerate(documents, 1)]
    assert list(read_results(saved(tmp_path, ending, records))) == records


@pytest.mark.parametrize("ending", ENDINGS)
def test_kinds_quotes_languages_and_parts_come_back(tmp_path, ending):
    text = "Gut\n= mehr Tee, bitte"
    wish = Mention(
        Span.of(text, 11, 14), None, None, Sentiment.NEUTRAL, kind=Kind.REQUEST, quote=Span.of(text, 4, 14)
    )
    parts = (Part("Titel", 0, 3), Part("Wunsch", 4, 21, Meaning.WISHES))
    fields = {"language": "DE", "kind": "tea", "quote": "Q-1", "parts": "2"}
    records = [Record(Document(text, (wish,), language="de"), "a.csv", 1, "m", fields, parts)]
    assert list(read_results(saved(tmp_path, ending, records))) == records
    (row,) = csv_rows(saved(tmp_path, ".csv", records))
    shown = [row[name] for name in ("kind", "quote", "language", "input_language", "text_column", "schema")]
    assert shown == ["request", "'= mehr Tee", "de", "DE", "Wunsch", "2"]


PIECES = [
    *"='+-@\t\r\n \",;\\\x00\x1b\x85\ufeff\uffff\udfff\udc80😀a1",
    "_x000D_",
    "_x005F_",
    "\\u{1b}",
    "&amp;",
]


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join) | st.text(min_size=1), min_size=8))
@example(
    ["<r><t>x</t></r>", "'=1", "''=1", "'-5", "-5", "\\u{long cell 1}", "a\r\nb", " ", "{=1}", "0.00001"]
)
def test_any_text_comes_back_with_its_offsets(tmp_path_factory, ending, texts):
    records = [record(text, row, {"note": text}, text) for row, text in enumerate(texts, 1)]
    assert list(read_results(saved(tmp_path_factory.mktemp("out"), ending, records))) == records


def test_the_json_line_is_the_documented_one():
    mention = Mention(Span("scones", 4, 10), Span("Dry", 0, 3), "quality", Sentiment.NEGATIVE, 0.93, SCORES)
    line = Record(Document("Dry scones.", (mention,), "A-17"), "r.csv", 17, "m", {"rating": "2"}).to_line()
    assert line.startswith(
        b'{"schema": 2, "model": "m", "source": "r.csv", "row": 17, "id": "A-17", "fields": {"rating": "2"}, '
        b'"text": "Dry scones.", "status": "ok", "language": null, "warnings": [], "mentions": [{"aspect": '
    )


@pytest.mark.parametrize("ending", [".jsonl", ".csv"])
def test_text_files_hold_nothing_that_acts_on_a_terminal(tmp_path, ending):
    content = saved(tmp_path, ending, [record("\x1b[2J\x9b\u202e\x07é")]).read_text(encoding="utf-8")
    assert "é" in content
    assert not set(content) & set("\x1b\x9b\u202e\x07")


def test_formulas_stay_text(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    records = [record(text, row, {"=name": text, "change": "-5"}) for row, text in enumerate(formulas, 1)]
    rows = csv_rows(saved(tmp_path, ".csv", records))[::2]
    assert [row["text"] for row in rows] == [row["'=name"] for row in rows] == ["'" + f for f in formulas]
    assert rows[0]["change"] == "-5"
    cells = [cell for row in openpyxl.load_workbook(saved(tmp_path, ".xlsx", records)).active for cell in row]
    assert set(formulas) <= {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_a_table_has_a_row_a_mention_and_renames_clashing_columns(tmp_path):
    silent = Record(Document("Ordered on Monday"), "a.csv", 2, "m", {"late": "x"})
    rows = csv_rows(saved(tmp_path, ".csv", [record("Dry tea", 1, {"Category": "drinks"}), silent]))
    assert [(r["row"], r["sentiment"], r["category"], r["input_Category"], r["late"]) for r in rows] == [
        ("1", "negative", "quality", "drinks", ""),
        ("1", "positive", "", "drinks", ""),
        ("2", "", "", "", "x"),
    ]


def test_parquet_keeps_the_type_of_a_uniform_column(tmp_path):
    records = [record("a", 1, {"n": 1, "mixed": 1, "tags": ["x"]}, 7), record("b", 2, {"mixed": "x"}, 8)]
    table = pyarrow.parquet.read_table(saved(tmp_path, ".parquet", records)).to_pydict()
    assert [table[name][::2] for name in ("id", "n", "mixed", "tags")] == [
        [7, 8],
        [1, None],
        ["1", "x"],
        ['["x"]', None],
    ]


def test_past_excels_limits_nothing_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx_results, "MAX_ROWS", 30)
    long = ["😀" * 16_384, "ab" * 16_384, "a" * 32_767]
    records = [record(text, row) for row, text in enumerate([*long, *"abcdefghijklmnopq"], 1)]
    notices = write_results(tmp_path / "out.xlsx", lambda: records)
    assert "fill 2 sheets" in notices[0]
    assert "Longer values (2)" in notices[1]
    assert list(read_results(tmp_path / "out.xlsx")) == records


def test_results_that_were_sorted_and_saved_by_a_spreadsheet_still_read(tmp_path):
    records = [record("Dry tea", 1), record("Wet mug", 2)]
    rows = sorted(csv_rows(saved(tmp_path, ".csv", records)), key=lambda row: row["sentiment"])
    with (tmp_path / "sorted.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        rows[0]["row"] += ".0"
        writer.writerows({**row, "confidence": row["confidence"].replace(".", ",")} for row in rows)
    assert list(read_results(tmp_path / "sorted.csv")) == records


@pytest.mark.parametrize(
    ("ending", "damage", "message"),
    [
        (".jsonl", lambda text: text[:-9], "damaged: line 2"),
        (".jsonl", lambda text: text.replace('"schema": 2', '"schema": 3'), "upgrade"),
        (".jsonl", lambda text: text.replace("0.93", "null"), "line 1.*confidence cannot be null"),
        (".jsonl", lambda text: text.replace('"quality"', "[]"), "category cannot be"),
        (".jsonl", lambda text: text.replace('"start": 6', '"start": "6"'), "start cannot be"),
        (".jsonl", lambda text: text.replace("Dry tea", "So dry a tea"), "not at its offsets"),
        (".jsonl", lambda text: text.replace('"negative",', '"sad",'), "line 1"),
        (".jsonl", lambda text: json.dumps({"text": "a"}), "aspectra analyze"),
        (".jsonl", lambda text: f"// saved\n{text}", "damaged: line 1"),
        (".csv", lambda text: "Leaks\nDry tea\n", "aspectra analyze"),
        (".csv", lambda text: "id,text\n1,Good tea\n", "aspectra analyze"),
        (".csv", lambda text: text.replace("Dry tea", "Dry mug"), "is not in its text"),
        (".csv", lambda text: text.replace(",ok,", ",,"), "'status' is empty. To add a mention"),
    ],
)
def test_damaged_results_are_refused(tmp_path, ending, damage, message):
    path = saved(tmp_path, ending, [record("Dry tea"), replace(record("Wet mug"), row=2)])
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        list(read_results(path))


def test_a_title_above_a_sheet_of_results_is_passed_over(tmp_path):
    path = tmp_path / "results.xlsx"
    write_results(path, lambda: [Record(Document("Good tea."), "a.csv", 1, "m")])
    book = openpyxl.load_workbook(path)
    book.active.insert_rows(1)
    book.active["A1"] = "Checked in March"
    book.save(path)
    assert [record.document.text for record in read_results(path)] == ["Good tea."]
