"""Files that hold a user's own work outlast a second run."""

import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from aspectra.cli import main

REVIEWS = "review\nThe soup was cold.\n"


@pytest.fixture(autouse=True)
def reviews(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(REVIEWS)


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", "--language=en", *arguments], REVIEWS, catch_exceptions=False)


def correct(name):
    book = openpyxl.load_workbook(name)
    sheet = book.active
    sheet.cell(2, [cell.value for cell in sheet[1]].index("sentiment") + 1, "neutral")
    book.properties.created -= timedelta(minutes=5)  # The time that a person takes.
    book.save(name)
    return Path(name).read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ("in.csv", "-o", "out.xlsx"),
        ("in.csv", "--limit=1", "-o", "out.xlsx"),
        ("-o", "out.xlsx"),
        ("in.csv", "--report=page.html", "--table", "out.xlsx"),
    ],
    ids=["file", "preview", "pipe", "table"],
)
def test_a_workbook_is_replaced_until_someone_corrects_it(arguments):
    assert [analyze(*arguments).exit_code for _ in range(2)] == [0, 0]
    corrected = correct("out.xlsx")
    refused = analyze(*arguments)
    assert (refused.exit_code, "corrections" in refused.stderr) == (2, True)
    assert Path("out.xlsx").read_bytes() == corrected


def test_a_workbook_saved_without_properties_counts_as_corrected():
    analyze("in.csv", "-o", "out.xlsx")
    with zipfile.ZipFile("out.xlsx") as ours, zipfile.ZipFile("saved.xlsx", "w") as saved:
        for name in ours.namelist():
            if not name.startswith("docProps/"):
                saved.writestr(name, ours.read(name))
    assert "corrections" in analyze("in.csv", "-o", "saved.xlsx").stderr


@pytest.mark.parametrize(
    ("name", "content"), [("own.csv", "year,sold\n2025,17\n"), ("own.jsonl", "[17]\n[18]\n")]
)
def test_even_a_tiny_file_of_the_users_is_kept(name, content):
    Path(name).write_text(content)
    assert "would replace" in analyze("in.csv", "-o", name).stderr
    assert Path(name).read_text() == content


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
def test_an_empty_file_is_replaced(name):
    Path(name).touch()
    assert analyze("in.csv", "-o", name).exit_code == 0
