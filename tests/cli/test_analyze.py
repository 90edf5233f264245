"""`aspectra analyze` around a stand-in analyzer. Run as a script, this file is that command."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import aspectra
from aspectra import Document, Mention, Sentiment, Span, Status
from aspectra.cli import main
from aspectra.results.reading import read_results


class Fake:
    """Finds "good X" and "bad X". The text "STOP" calls `stop`."""

    name, method, fingerprint, languages, block_size = "fake", "spans", "1", ("en",), 4

    def __init__(self):
        self.seen, self.options, self.stop = [], None, lambda: None

    def pipe(self, items, **options):
        self.options = options
        return map(self._document, items)

    def _document(self, text):
        if isinstance(text, aspectra.Input):
            return Document(text.text, (Mention(text.aspects[0], None, "place", Sentiment.NEUTRAL),))
        if text == "STOP":
            self.stop()
        self.seen.append(text)
        if not text:
            return Document("", status=Status.EMPTY)
        mentions = tuple(
            Mention(
                Span.of(text, *found.span(2)),
                Span.of(text, *found.span(1)),
                "quality",
                Sentiment.POSITIVE if found[1] == "good" else Sentiment.NEGATIVE,
                0.9,
            )
            for found in re.finditer(r"(good|bad) (\S+)", text)
        )
        if "Akku" in text:
            return Document(text, warnings=("language: German",), language="de")
        return Document(text, mentions)


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture
def fake(monkeypatch, tmp_path):
    fake = Fake()
    monkeypatch.setitem(vars(aspectra), "load", lambda *args, **options: fake)
    monkeypatch.chdir(tmp_path)
    return fake


@pytest.fixture
def long_file(fake):
    texts = [f"good tea{n}" for n in range(10)] + ["STOP", "bad mug"]
    Path("in.csv").write_text("id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts)))
    return texts


def analyze(*arguments, code=0, **options):
    result = CliRunner().invoke(main, ["analyze", *arguments], catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def files():
    return sorted(path.name for path in Path().iterdir())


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


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_an_interrupted_run_goes_on_from_a_blocks_edge(fake, long_file, out):
    Path(out).write_text("old")
    fake.stop = interrupt
    assert "8 rows are kept" in analyze("in.csv", "-o", out, code=130).stderr
    assert Path(out).read_text() == "old"

    fake.stop, fake.seen = lambda: None, []
    assert "12 rows: 12 analysed" in analyze("in.csv", "-o", out).stderr
    assert fake.seen == long_file[8:]
    assert [record.to_dict() for record in read_results(out)] == lines(analyze("in.csv"))
    assert files() == ["in.csv", out]


@pytest.mark.parametrize("changed", ["input", "model", "options"])
def test_a_change_starts_the_run_again(fake, long_file, changed):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    fake.stop, fake.seen = lambda: None, []
    if changed == "input":
        Path("in.csv").write_text(Path("in.csv").read_text().replace("tea1", "pot1"))
    if changed == "model":
        fake.fingerprint = "2"
    result = analyze("in.csv", "-o", "out.csv", *["--explain"] * (changed == "options"))
    assert f"the {changed} changed" in result.stderr
    assert len(fake.seen) == 12
    assert files() == ["in.csv", "out.csv"]


def test_a_preview_leaves_an_interrupted_run_alone(fake, long_file):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    assert "Stopped at --limit 2" in analyze("in.csv", "-o", "out.csv", "--limit", "2").stderr
    assert len(list(read_results("out.csv"))) == 2
    fake.stop = lambda: None
    assert "Resuming after 8 rows" in analyze("in.csv", "-o", "out.csv").stderr


def test_piped_input_is_never_resumed(fake):
    fake.stop = interrupt
    analyze("-o", "out.jsonl", input="a\n" * 5 + "STOP\n", code=130)
    analyze("-o", "out.jsonl", input="b\n" * 5)
    assert [record.document.text for record in read_results("out.jsonl")] == ["b"] * 5


def command(*arguments, **options):
    return subprocess.run([sys.executable, __file__, "analyze", *arguments], capture_output=True, **options)


@pytest.mark.parametrize("destination", [("-o", "link.csv"), ("--report", "page.html")])
def test_another_run_on_the_same_output_is_refused(fake, long_file, destination):
    Path("link.csv").symlink_to("out.csv")
    second = []
    fake.stop = lambda: second.append(command("--text", "bad tea", *destination))
    analyze("in.csv", "-o", "out.csv", "--report", "page.html")
    assert (second[0].returncode, b"Another run" in second[0].stderr) == (2, True)
    assert len(list(read_results("out.csv"))) == 12


def test_standard_input_is_never_replaced(fake, long_file):
    before = Path("in.csv").read_bytes()
    with Path("in.csv").open("rb") as redirected:
        assert b"would overwrite the input" in command("-o", "in.csv", stdin=redirected).stderr
    assert "being piped in" in analyze("-o", "in.csv", input=before, code=2).stderr
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize("destination", [("-o", "out.csv"), ("--report", "page.html")])
def test_a_preview_never_replaces_finished_work(fake, long_file, destination):
    analyze("in.csv", *destination, "--limit=2")
    analyze("in.csv", *destination)
    finished = Path(destination[1]).read_bytes()
    assert "preview would replace" in analyze("in.csv", *destination, "--limit=1", code=2).stderr
    assert Path(destination[1]).read_bytes() == finished
    analyze("in.csv", *destination, "--limit=99")


def test_a_preview_never_replaces_a_finished_table(fake, long_file):
    Path("table.csv").write_text("finished")
    flags = ("--report=page.html", "--table=table.csv", "--limit=1")
    assert "preview would replace table.csv" in analyze("in.csv", *flags, code=2).stderr


def test_a_preview_may_be_run_again_or_made_longer(fake, long_file):
    for limit in (2, 2, 3):
        analyze("in.csv", "-o", "out.csv", "--report", "page.html", f"--limit={limit}")
    assert len(list(read_results("out.csv"))) == 3


def test_unfinished_results_are_private(fake, long_file):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    assert [path.stat().st_mode & 0o777 for path in Path().glob("*.partial")] == [0o600]


def test_a_killed_run_ends_with_the_same_rows(fake, long_file):
    assert command("in.csv", "-o", "out.jsonl").returncode == -signal.SIGKILL
    assert "Resuming after 8 rows" in analyze("in.csv", "-o", "out.jsonl").stderr
    assert Path("out.jsonl").read_bytes() == analyze("in.csv").stdout_bytes


@pytest.mark.parametrize(("room", "resumed"), [(2200, 4), (5200, 12)], ids=["analysing", "writing"])
def test_a_full_disk_destroys_nothing(fake, long_file, room, resumed):
    Path("in.csv").write_text(Path("in.csv").read_text().replace("STOP", "Fine"))
    Path("out.xlsx").write_text("old")
    full = command(
        "in.csv", "-o", "out.xlsx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert full.returncode == 2
    assert b"are kept" in full.stderr
    assert b"Traceback" not in full.stderr
    assert Path("out.xlsx").read_text() == "old"
    assert f"Resuming after {resumed} rows" in analyze("in.csv", "-o", "out.xlsx").stderr
    assert len(list(read_results("out.xlsx"))) == 12
    assert files() == ["in.csv", "out.xlsx"]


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


@pytest.mark.parametrize("stand_in", ["NULL", "[deleted]", "No comment provided", "此用户没有填写评价。"])
def test_a_stand_in_for_a_review_is_not_read(fake, stand_in):
    found = lines(analyze("--text", stand_in, "--text", "Five stars"))
    assert ([line["text"] for line in found], fake.seen) == ([stand_in, "Five stars"], ["Five stars"])


@pytest.mark.parametrize(
    "slip",
    [
        ("-o", "other.csv"),
        ("--report", "page.html", "--table", "other.csv"),
        ("--report", "page.html", "--table", "out.csv"),
    ],
)
def test_a_slip_of_the_name_costs_no_reviews_or_results(fake, long_file, slip):
    Path("other.csv").write_text("id,text\n1,good tea\n")
    analyze("in.csv", "-o", "out.csv")
    before = Path(slip[-1]).read_bytes()
    assert "would replace" in analyze("in.csv", *slip, code=2).stderr
    assert Path(slip[-1]).read_bytes() == before


@pytest.mark.parametrize(
    "content",
    ["review\ngood tea\nbad mug\n", 'id,text\n1,"good tea\n' + "2,bad mug\n" * 200],
    ids=["narrow", "damaged"],
)
def test_an_export_is_kept_however_it_reads(fake, content):
    Path("other.csv").write_text(content)
    assert "would replace" in analyze("--text=a", "-o", "other.csv", code=2).stderr
    assert Path("other.csv").read_text() == content


def test_a_workbook_of_several_sheets_is_replaced_only_if_it_is_ours(fake):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet()):
        sheet["A1"], sheet["A2"] = "text", "good tea"
    book.save("export.xlsx")
    assert "would replace" in analyze("--text=a", "-o", "export.xlsx", code=2).stderr
    for _ in range(2):
        analyze("--text", "so long " * 5000, "-o", "out.xlsx")
    flags = ("--report=page.html", "--table=out.xlsx")
    assert "would replace the results" in analyze("--text=a", *flags, code=2).stderr


def test_a_reports_table_may_be_written_again_but_is_no_reviews(fake, long_file):
    for table in ("table.csv", "table.xlsx") * 2:
        analyze("in.csv", "-o", "out.csv", "--report", "page.html", "--table", table)
    assert "a report's table" in analyze("table.csv", code=2).stderr


@pytest.mark.parametrize("name", ["in.csv", "-"])
def test_results_are_never_added_to_the_input(fake, long_file, name):
    before = Path("in.csv").read_bytes()
    with Path("in.csv").open("rb") as source, Path("in.csv").open("ab") as out:
        run = subprocess.run([sys.executable, __file__, "analyze", name], stdin=source, stdout=out)
    assert (run.returncode, Path("in.csv").read_bytes()) == (2, before)


def test_a_preview_starts_no_themes_file_of_the_users(fake, long_file):
    analyze("in.csv", "--limit", "2", "--report", "page.html", "--themes", "own.toml", code=2)
    assert not Path("own.toml").exists()


def test_a_report_is_refused_while_another_run_writes_its_page(fake, long_file):
    analyze("in.csv", "-o", "out.csv")
    second = []
    fake.stop = lambda: second.append(CliRunner().invoke(main, ["report", "out.csv", "-o", "page.html"]))
    analyze("in.csv", "--report", "page.html")
    assert (second[0].exit_code, "Another run" in second[0].stderr) == (2, True)


if __name__ == "__main__":
    killed = Fake()
    killed.stop = lambda: os.kill(os.getpid(), signal.SIGKILL)
    aspectra.load = lambda *args, **options: killed
    sys.dont_write_bytecode = True
    main()
