"""Which files a run may replace."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
import stand_in
from click.testing import CliRunner
from stand_in import analyze, command

from aspectra.cli import main
from aspectra.results.reading import read_results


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
        run = subprocess.run([sys.executable, stand_in.__file__, "analyze", name], stdin=source, stdout=out)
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


@pytest.mark.parametrize(
    ("name", "content"), [("own.csv", "year,sold\n2025,17\n"), ("own.jsonl", "[17]\n[18]\n")]
)
def test_even_a_tiny_file_of_the_users_is_kept(long_file, name, content):
    Path(name).write_text(content)
    assert "would replace" in analyze("in.csv", "-o", name, code=2).stderr
    assert Path(name).read_text() == content


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
def test_an_empty_file_is_replaced(long_file, name):
    Path(name).touch()
    analyze("in.csv", "-o", name)
    assert len(list(read_results(name))) == 12
