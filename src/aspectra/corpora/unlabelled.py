"""Readers for the sets that hold reviews and no labels."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineWorkbook

from aspectra.labels.formats import SEPARATOR, numbered_lines

_DELIMITERS = {"csv": ",", "tsv": "\t"}
_SUBJQA_MARK = " ANSWERNOTFOUND"
_CEBAB_SPLITS = ("train_inclusive.json", "dev.json", "test.json")


def read_reviews(path: Path, format: str) -> Iterator[str]:
    """Each text of a pinned file, blank and repeated ones included. A title is a text of its own."""
    columns = format.partition(":")[2] or "text"
    for row in read_rows(path, format):
        yield from (row[column].removesuffix(_SUBJQA_MARK) for column in columns.split("+"))


def read_rows(path: Path, format: str) -> Iterator[dict[str, str]]:
    """A format that is no table has the column `text`, and `rating` if it gives stars."""
    kind = format.partition(":")[0]
    if kind == "cebab-zip":
        yield from _cebab_originals(path)
    elif kind == "xlsx":
        header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
        yield from (dict(zip(map(str, header), map(str, row), strict=True)) for row in rows)
    else:
        content = path.read_bytes().decode("utf-8-sig")
        if kind in ("csv", "tsv"):
            yield from csv.DictReader(io.StringIO(content, newline=""), delimiter=_DELIMITERS[kind])
        elif kind == "rating-hash-text":
            fields = (line.partition(SEPARATOR) for _, line in numbered_lines(content))
            yield from ({"rating": rating.strip(), "text": text} for rating, _, text in fields)
        else:
            yield from ({"text": line} for _, line in numbered_lines(content))


def _cebab_originals(path: Path) -> Iterator[dict[str, str]]:
    """The reviews as their authors wrote them. The other records are edited variants."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.rpartition("/")[2] in _CEBAB_SPLITS:
                originals = (record for record in json.loads(archive.read(name)) if record["is_original"])
                yield from ({"text": r["description"], "rating": r["review_majority"]} for r in originals)
