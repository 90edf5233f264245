import codecs
import datetime
import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from aspectra import InputError
from aspectra.inputs.columns import find_column
from aspectra.inputs.opening import open_table
from aspectra.inputs.rows import ReadOptions

ROWS = [
    {"id": "007", "rating": "5", "text": 'Café was "superb", really; go.'},
    {"id": "008", "rating": "2", "text": "Dry scones.\nCold tea."},
    {"id": "009", "rating": "3", "text": "It’s fine"},
]
CSV = 'id,rating,text\n007,5,"Café was ""superb"", really; go."\n'
CSV += '008,2,"Dry scones.\nCold tea."\n009,3,It’s fine\n'
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


def separated(separator):
    lines = [ROWS[0].keys(), *(row.values() for row in ROWS)]
    return "".join(separator.join('"' + c.replace('"', '""') + '"' for c in line) + "\r\n" for line in lines)


@pytest.fixture
def read(tmp_path):
    def read(content, name="reviews.csv", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, ReadOptions(**options)) as table:
            return table, list(table)

    return read


def texts(rows, column="text"):
    return [row.cells.get(column) for row in rows]


SAVED = {
    "clean.csv": CSV,
    "semicolons.csv": separated(";"),
    "tabs.csv": separated("\t"),
    "pipes.csv": separated("|"),
    "spaced.csv": separated(", "),
    "commas.tsv": CSV,
    "sep-line.csv": "sep=~\n" + separated("~"),
    "mark.csv": codecs.BOM_UTF8 + CSV.encode(),
    "unicode-text.txt": separated("\t").encode("utf-16"),
    "unmarked-utf16.csv": CSV.encode("utf-16-be"),
    "utf32.csv": CSV.encode("utf-32"),
    "cp1252.csv": CSV.encode("cp1252"),
    "titled.csv": "Reviews\n\n" + CSV,
    "padded-title.csv": "Reviews of May,,\n,,\n" + CSV + ",,\n,,\n",
    "details.csv": "Report;Reviews\nExported;2025-01-01\n\n" + separated(";"),
    "trailing-separators.csv": separated(",").replace("\r\n", ",\r\n"),
    "trailing-in-rows.csv": "id,rating,text\n" + separated(",").replace("\r\n", ",\r\n").split("\r\n", 1)[1],
    "gaps.csv": CSV.replace("008", "\n  \n008") + "\n\n",
    "joined.csv": CSV.replace("009", "\ufeffid,rating,text\n009"),
    "PACKED.CSV.GZ": gzip.compress(CSV.encode()),
    "no-ending": CSV,
    "lines.jsonl": JSONL,
    "lines.json": JSONL,
    "pages.json": json.dumps([{"reviews": ROWS[:2]}, {"reviews": ROWS[2:]}]),
    "labels.json": json.dumps([{key: {"label": value} for key, value in row.items()} for row in ROWS]),
    "lines.jsonl.gz": gzip.compress(JSONL.encode()),
    "list.json": json.dumps(ROWS, indent=1),
    "one-line.jsonl": json.dumps(ROWS),
    "record-a-line.json": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
    "wrapped.json": json.dumps({"links": [{"to": "x"}], "data": {"reviews": ROWS}}, indent=1),
    "service.json": json.dumps({"message": "Reviews were fetched", "data": ROWS}),
    "service.jsonl": "".join(
        json.dumps({"message": "Reviews were fetched", "data": [r]}) + "\n" for r in ROWS
    ),
    "jq.json": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "columns.json": json.dumps({key: {i: row[key] for i, row in enumerate(ROWS)} for key in ROWS[0]}),
    "labelled.json": json.dumps({key: {f"r{i}": row[key] for i, row in enumerate(ROWS)} for key in ROWS[0]}),
    "lists.json": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "split.json": json.dumps({"columns": list(ROWS[0]), "data": [list(row.values()) for row in ROWS]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_clean_rows(read, name):
    table, rows = read(SAVED[name], name)
    assert table.columns == ("id", "rating", "text")
    assert [row.cells for row in rows] == ROWS
    assert [(row.number, row.warning, row.error) for row in rows] == [(n, None, None) for n in (1, 2, 3)]


def test_decisions_are_told(read):
    table, _ = read(("Our export\n" + CSV + "\n").encode("cp1252"))
    assert "1252" in table.log.notices[0]
    assert "header is on line 2" in table.log.notices[1]
    assert table.log.blank_rows == 1


def test_a_first_accent_at_the_end_of_the_sample_is_not_cut_in_two(read):
    _, rows = read(b"text\n" + b"The tea is fine\n" * 4095 + "A good café\n".encode())
    assert texts(rows[-1:]) == ["A good café"]


def test_a_late_windows_byte_is_read(read):
    _, rows = read(b"text\n" + b"The tea is fine\n" * 9000 + "The café’s crème is bad\n".encode("cp1252"))
    assert texts(rows[-1:]) == ["The café’s crème is bad"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ужасное качество, сломалось через день", "cp1251"),
        ("质量很差，一天就坏了", "gb18030"),
        ("味はとても良いですが、配達が遅かったです。", "shift_jis"),
        ("Paid £5 and the lid broke", "cp1252"),
    ],
)
def test_the_encoding_is_found(read, text, encoding):
    assert texts(read(f"id;text\n1;{text}\n".encode(encoding))[1]) == [text]


def test_flags_settle_what_cannot_be_told(read):
    content = "a:b\nx:y\n1:味が良い\n".encode("shift_jis")
    _, rows = read(content, encoding="shift_jis", separator=":", header_row=2)
    assert [row.cells for row in rows] == [{"x": "1", "y": "味が良い"}]


@pytest.mark.parametrize("header", ["review\n", "Meinung\n", "Export of May\n\ntext\n", ""])
def test_a_single_column_keeps_its_commas_and_its_empty_reviews(read, header):
    table, rows = read(header + 'Good tea, bad mug\n\nHot soup, cold bread\n"Nice, ""very"" nice"\n\n')
    (column,) = table.columns
    assert texts(rows, column) == ["Good tea, bad mug", "", "Hot soup, cold bread", 'Nice, "very" nice']


@pytest.mark.parametrize(
    "reviews",
    [["Good tea,bad mug", "Hot soup,cold bread"], ["Good tea, bad mug", "Paid 1,200 for it", "Hot, sweet"]],
)
def test_a_comma_in_every_review_makes_no_second_column(read, reviews):
    assert texts(read("\n".join(["text", *reviews]))[1]) == reviews


@pytest.mark.parametrize("title", ["", "Reviews\n"])
def test_names_in_another_language_are_a_header(read, title):
    _, rows = read(title + "Name;Meinung\nAnn;Guter Tee, schlechte Tasse\nBo;Heiß, süß\n")
    assert texts(rows, "Meinung") == ["Guter Tee, schlechte Tasse", "Heiß, süß"]


def test_a_table_without_a_header_loses_no_row(read):
    table, rows = read("1,5,Good tea\n2,1,Bad mug\n")
    assert texts(rows, "column_3") == ["Good tea", "Bad mug"]
    assert "no header" in table.log.notices[0]


def test_repeated_and_missing_names_keep_their_cells(read):
    _, (row,) = read(",note,note,note_2,text\n0,a,b,c,Good\n")
    assert row.cells == {"column_1": "0", "note": "a", "note_3": "b", "note_2": "c", "text": "Good"}


def test_plain_text_is_a_review_a_line(read):
    lines = ['"Good tea, bad mug', "", "Hot soup, cold\u2028bread", "[Edit] Fine, then", "Sorry, review"]
    _, rows = read("\r\n".join(lines) + "\n\n", "reviews.txt")
    assert texts(rows) == lines


@pytest.mark.parametrize(
    "content",
    [
        *(f'id,text\n1,"Bad lid, sadly\n2,Good\n3,{later}\n4,Last\n' for later in ("Fine", '"Fine, thanks"')),
        'id,text\n1,"Bad lid\n2,Good\n3,It is "big\n',
        'id,text,stars\n1,"Bad lid,1\n2,Good\n3,So big",3\n4,Fine,5\n5,Ok,4\n',
        'text,stars\n"Bad lid,\nGood,5\nSo big",3\nFine,4\n',
        'product,text\nMug,"Bad lid\nPot,Good\nMug,So big"\n',
        'text\n"Bad lid, they said\nGood\nIt is only 5"\nFine\n',
    ],
)
def test_a_quote_that_would_swallow_rows_stops_the_run(read, content):
    with pytest.raises(InputError, match=r"Line 2 of reviews\.csv opens a quote"):
        read(content)


@pytest.mark.parametrize(
    "cell",
    [
        "Hot,sweet\nand,strong",
        "Good\n1,200 miles on it",
        "Fine\nI give it 10/10",
        "It is really $1,300\nA shame",
        "Hello,\nmy parcel is lost",
        "Hello,\nmy parcel is lost.\nRegards,\nAnn",
        "Good pay,\nfair hours,\nnice team,",
    ],
)
@pytest.mark.parametrize(
    "layout",
    ["id,text\n1,{}\n2,Ok\n", "text,stars\n{},5\nOk,3\n", "text,product\n{},Mug\nOk,Pot\n", "text\n{}\nOk\n"],
)
def test_line_breaks_in_a_cell_are_no_stray_quote(read, cell, layout):
    assert texts(read(layout.format(f'"{cell}"'))[1]) == [cell, "Ok"]


def test_a_decimal_comma_before_a_line_break_is_no_row(read):
    cells = ["Bien\nMerci", "Une hausse de 9,2\nTrop cher"]
    assert texts(read("text,stars\n" + "".join(f'"{cell}",3\n' for cell in cells))[1]) == cells


@pytest.mark.parametrize("cell", ['"Great" product', '"A "great" product"', '"A \\"great\\" product"'])
def test_a_quote_that_was_not_doubled_fails_its_row(read, cell):
    _, rows = read(f"id\ttext\tstars\n1\t{cell}\t5\n2\tFine\t3\n", "reviews.tsv")
    assert (rows[0].raw, texts(rows[1:])) == (f"1\t{cell}\t5", ["Fine"])
    assert "line 2 has an unclosed or stray quote" in rows[0].error


@pytest.mark.parametrize(
    "row", ["1,Good tea, but cold,2,", "1,Good tea, but cold,2", "1,Good tea,but cold,2,"]
)
def test_a_comma_that_shifts_cells_into_an_empty_column_fails_its_row(read, row):
    _, rows = read(
        f"id,text,rating,reply\n{row}\n2,Slow,1,\n3, Fine,5,Thanks\n4,Ok,none,\n5,Ok,4,,\n6,Ok,4,\n"
    )
    assert [row.error is None for row in rows] == [False, *[True] * 5]


@pytest.mark.parametrize(
    "content",
    [
        "Kettle,the lid leaks and the handle is flimsy\nChair,the seat is too low\nMug,it came late\n",
        "Kettle,Leaks\nChair,the seat is hard and too low\nKettle,the box was torn\n",
        "The lid leaks.,negative\nGood tea,positive\nLate,negative\n",
        "Terrible\nThe handle is flimsy.\nDelivery was slow.\n",
        "Great content\nThe handle is flimsy.\nDelivery was slow.\n",
    ],
)
def test_a_first_review_is_no_header(read, content):
    assert len(read(content)[1]) == 3


@pytest.mark.parametrize(
    "content",
    [
        "What did you like most?\nContent\nPace\nSlides\n",
        "What did you like most?,What could we improve?\nPace,Room\nContent,Price\nSlides,Food\n",
        "name,type,description\nAnn,Bug,The lid leaks.\nBo,Feedback,Too slow\nCy,Bug,It came late.\n",
        "topic,text\nResponse,Nobody called back.\nPrice,Too dear\nFit,Too small\n",
    ],
)
def test_an_answer_that_sounds_like_a_columns_name_is_data(read, content):
    header, *lines = content.splitlines()
    table, rows = read(content)
    assert (",".join(table.columns), [",".join(row.cells.values()) for row in rows]) == (header, lines)


def test_a_statement_to_agree_with_is_a_header(read):
    table, rows = read("Timestamp,The staff were great.,Why\n2025-01-02,4,They were kind\n")
    assert (table.columns[1], len(rows)) == ("The staff were great.", 1)


@pytest.mark.parametrize("first", [",,Good tea", "x,N/A,Is it meant to leak?", ",,No answer from support"])
def test_a_first_row_with_gaps_is_no_second_header(read, first):
    assert len(read(f"id,rating,text\n{first}\n2,4,Fine\n3,1,Bad mug\n")[1]) == 3


def test_a_space_before_a_review_is_no_shift(read, tmp_path):
    plain = [["id", "text", "stars"], *([str(n), "Ok", "3"] for n in range(4))]
    start = "".join(",".join(row) + "\n" for row in plain)
    assert texts(read(start + 'WEB-5, Fine,5\n6," Good",none\n')[1][4:]) == [" Fine", " Good"]
    workbook(tmp_path / "a.xlsx", Data=[*plain, ["5", " Good", "none"]])
    assert texts(read(None, "a.xlsx")[1][4:]) == [" Good"]


def test_rows_of_the_wrong_length_are_marked(read):
    _, rows = read("id,text,stars\n1,Good, hot tea,5\n2,Fine\n3,Bad,1\n4,Ok,3\n")
    assert rows[0].raw == "1,Good, hot tea,5"
    assert "line 2 has 4 cells for 3 columns" in rows[0].error
    assert rows[1].warning == "line 3 has only 2 of 3 cells"
    assert texts(rows[1:]) == ["Fine", "Bad", "Ok"]


def test_a_cell_may_be_long_or_have_more_lines_than_the_sample(read):
    long = "A line, of text.\n" * 20_000
    _, rows = read(f'id,text\n1,"{long}"\n2,Fine\n')
    assert texts(rows) == [long, "Fine"]


def test_broken_json_lines_are_marked(read):
    _, rows = read('{"text": "cut\n{"text": "a", "n": NaN}\n\n[1]\n"b"\n{"text": "c"}\n', "reviews.jsonl")
    assert [row.error and row.error[:17] for row in rows] == [
        "line 1 is not val",
        None,
        "line 4 is neither",
        None,
        None,
    ]
    assert rows[1].cells == {"text": "a", "n": None}


def test_nested_json_stays_nested_unless_it_holds_the_text(read):
    assert read('{"text": "a", "by": {"n": 1}}', "a.json")[1][0].cells == {"text": "a", "by": {"n": 1}}
    assert read('{"id": 1, "item": {"body": "a"}}', "a.json")[1][0].cells == {"id": 1, "item.body": "a"}


@pytest.mark.parametrize("document", ['{{"comment": "Of May", {}}}', '[{{"sku": "A", {}}}]'])
def test_sheet_chooses_among_lists(read, document):
    content = document.format('"reviews": [{"text": "Leaks"}], "questions": [{"text": "Why?"}]')
    assert texts(read(content, "a.json")[1]) == ["Leaks"]
    assert texts(read(content, "a.json", sheet="Questions")[1]) == ["Why?"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_a_workbook_reads_as_its_csv_would(read, tmp_path):
    header = [None, "ID", "Stars", "Date", "Review"]
    data = [[], [None, "Reviews"], [], header, [None, "007", 5, datetime.datetime(2025, 3, 4), "Good tea"]]
    workbook(tmp_path / "a.xlsx", Cover=[["Made in May by the shop."]], Empty=[], Data=data)
    table, (row,) = read(None, "a.xlsx")
    assert row.cells == {"ID": "007", "Stars": "5", "Date": "2025-03-04", "Review": "Good tea"}
    assert row.place == "row 5"
    assert "'Data'" in table.log.notices[0]


def test_cells_are_read_as_the_sheet_shows_them(read, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["id", "product", "share", "text"],
        [7, "Kettle", 0.8, "Leaks"],
        [8, None, "#N/A", "=- too hot"],
    ):
        sheet.append(row)
    sheet["A2"].number_format, sheet["A3"].number_format, sheet["C2"].number_format = "000", "00\\-00", "0%"
    sheet.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    assert [list(row.cells.values()) for row in read(None, "a.xlsx")[1]] == [
        ["007", "Kettle", "80%", "Leaks"],
        ["00-08", "Kettle", "#N/A", "- too hot"],
    ]
    sheet["Z1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray cell as far out as row 1,048,576"):
        read(None, "a.xlsx")


@pytest.mark.parametrize(("share", "shown"), [(-0.05, "-5.000%"), (7e-05, "0.007%")])
def test_a_percentage_may_be_negative_or_stored_with_an_exponent(read, tmp_path, share, shown):
    book = openpyxl.Workbook()
    book.active.append(["text", "share"])
    book.active.append(["Leaks", share])
    book.active["B2"].number_format = "0.000%"
    book.save(tmp_path / "a.xlsx")
    assert texts(read(None, "a.xlsx")[1], "share") == [shown]


def test_two_sheets_of_reviews_need_a_choice(read, tmp_path):
    workbook(tmp_path / "a.xlsx", May=[["text"], ["Good tea"]], June=[["text"], ["Bad mug"]])
    with pytest.raises(InputError, match=r"May.*June.*--sheet"):
        read(None, "a.xlsx")
    assert texts(read(None, "a.xlsx", sheet="june")[1]) == ["Bad mug"]


def test_parquet_values_become_json_values(read, tmp_path):
    when = pyarrow.array([1_700_000_000_000_000_001], pyarrow.timestamp("ns"))
    columns = {"text": ["Good"], "n": [2**60], "score": [float("nan")], "when": when, "tags": [["a"]]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    _, (row,) = read(None, "a.parquet")
    assert row.cells == {
        "text": "Good",
        "n": 2**60,
        "score": None,
        "when": "2023-11-14 22:13:20",
        "tags": ["a"],
    }


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (None, "gone.csv", {}, "no file"),
        (None, "", {}, "is a folder"),
        (gzip.compress(CSV.encode() * 999)[:-20], "a.csv.gz", {}, "damaged gzip"),
        (b"PK\x03\x04cut", "a.xlsx", {}, "not a readable workbook"),
        (b"PAR1\x15cut", "a.parquet", {}, "not a readable Parquet"),
        (bytes(range(256)) * 4, "a.csv", {}, "not a text file"),
        ("<!DOCTYPE html><p>Sign in", "a.csv", {}, "web page"),
        ('[{"text": "a"},\n{"text": ', "a.json", {}, "not valid JSON.*line 2"),
        (CSV.encode("utf-16")[:-1], "a.csv", {}, "--encoding"),
        (CSV, "a.csv", {"encoding": "martian"}, "Unknown --encoding"),
        (CSV, "a.csv", {"separator": "ab"}, "one character"),
        (CSV, "a.csv", {"header_row": 9}, "ends before"),
        ("Leaks\nThe lid is flimsy.\n", "a.csv", {}, "'Leaks' on line 1.*--header-row 0"),
        ('"id,stars,text"\n"1,5,Good tea"\n', "a.csv", {}, "single cell that holds a whole row"),
        (gzip.compress(b"ab " * 7_000_000, 1), "a.txt.gz", {}, "Line 1.*limit of 20,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_unreadable_files_are_refused_with_the_cause(read, content, name, options, message):
    with pytest.raises(InputError, match=message):
        read(content, name, **options)


def test_columns_match_in_any_case_and_exact_spelling_wins():
    assert find_column(["Review Text"], "review_text", "a.csv") == "Review Text"
    assert find_column(["Text", "text"], "text", "a.csv") == "text"
    with pytest.raises(InputError, match="exact spelling"):
        find_column(["Text", "text"], "TEXT", "a.csv")
    with pytest.raises(InputError, match=r"a\.csv has no column 'body'.*'id', 'text'"):
        find_column(["id", "text"], "body", "a.csv")
