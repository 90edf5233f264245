"""Corrections made in an output file outlast a second run."""

import shutil
import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from openpyxl.writer.excel import ExcelWriter
from stand_in import analyze

from aspectra.cli import main
from aspectra.results.reading import read_results

REVIEWS = "review\ngood tea\n"


@pytest.fixture(autouse=True)
def reviews(fake):
    Path("in.csv").write_text(REVIEWS)


def correct(name):
    path = Path(name)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(name)
        sheet = book.active
        sheet.cell(2, [cell.value for cell in sheet[1]].index("sentiment") + 1, "negative")
        book.save(name)
    elif path.suffix == ".parquet":
        table = pyarrow.parquet.read_table(name)
        column = table.column_names.index("sentiment")
        pyarrow.parquet.write_table(table.set_column(column, "sentiment", [["negative"]]), name)
    else:
        assert b"positive" in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(b"positive", b"negative", 1))
    return path.read_bytes()


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        *((("in.csv", "-o"), f"out.{ending}") for ending in ("xlsx", "csv", "tsv", "jsonl", "parquet")),
        *(
            (flags, name)
            for flags in [("in.csv", "--limit=1", "-o"), ("-o",), ("in.csv", "--report=page.html", "--table")]
            for name in ("out.xlsx", "out.csv")
        ),
    ],
)
def test_an_output_is_replaced_until_someone_corrects_it(fake, flags, name):
    for _ in range(2):
        analyze(*flags, name, input=REVIEWS)
    corrected, fake.seen = correct(name), []
    assert "corrections" in analyze(*flags, name, input=REVIEWS, code=2).stderr
    assert (Path(name).read_bytes(), fake.seen) == (corrected, [])
    Path(name).unlink()
    for _ in range(2):
        analyze(*flags, name, input=REVIEWS)


@pytest.mark.parametrize("name", ["labels.csv", "labels.json", "labels.xml"])
def test_converted_labels_are_replaced_until_someone_corrects_them(name):
    def convert():
        return CliRunner().invoke(main, ["data", "convert", "own.csv", "-o", name])

    Path("own.csv").write_text("text,aspect,sentiment\ngood tea,tea,positive\n")
    assert [convert().exit_code for _ in range(2)] == [0, 0]
    corrected = correct(name)
    assert "corrections" in convert().stderr
    assert Path(name).read_bytes() == corrected


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_correction_made_during_a_run_is_kept_and_so_is_the_run(fake, long_file, name):
    analyze("in.csv", "-o", name)
    corrected = []
    fake.stop = lambda: corrected.append(correct(name))
    assert "corrections" in analyze("in.csv", "-o", name, code=2).stderr
    assert [Path(name).read_bytes()] == corrected
    Path(name).rename(f"mine-{name}")
    assert "Resuming after 12 rows" in analyze("in.csv", "-o", name).stderr


def test_a_link_and_its_file_are_one_output():
    Path("link.csv").symlink_to("out.csv")
    analyze("in.csv", "-o", "out.csv")
    analyze("--text", "good mug", "-o", "link.csv")
    analyze("in.csv", "-o", "out.csv")
    correct("out.csv")
    assert "corrections" in analyze("in.csv", "-o", "link.csv", code=2).stderr


def test_results_without_a_record_are_replaced():
    analyze("in.csv", "-o", "out.csv")
    shutil.copy("out.csv", "copy.csv")
    analyze("--text", "bad mug", "-o", "copy.csv")
    assert [record.document.text for record in read_results("copy.csv")] == ["bad mug"]


@pytest.mark.parametrize(("name", "minutes"), [("out.xlsx", 0), ("copy.xlsx", 5)])
def test_a_workbook_is_kept_if_its_hash_or_its_dates_show_a_save(name, minutes):
    analyze("in.csv", "-o", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.properties.modified = book.properties.created + timedelta(minutes=minutes)
    ExcelWriter(book, zipfile.ZipFile(name, "w")).save()  # `book.save` would set the date.
    assert "corrections" in analyze("in.csv", "-o", name, code=2).stderr


def test_a_workbook_saved_without_properties_counts_as_corrected():
    analyze("in.csv", "-o", "out.xlsx")
    with zipfile.ZipFile("out.xlsx") as ours, zipfile.ZipFile("saved.xlsx", "w") as saved:
        for name in ours.namelist():
            if not name.startswith("docProps/"):
                saved.writestr(name, ours.read(name))
    assert "corrections" in analyze("in.csv", "-o", "saved.xlsx", code=2).stderr
