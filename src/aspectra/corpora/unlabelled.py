"""Readers for the sets that hold reviews and no labels."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from aspectra.corpora.formats import SEPARATOR, numbered_lines

_SUBJQA_MARK = " ANSWERNOTFOUND"
_CEBAB_SPLITS = ("train_inclusive.json", "dev.json", "test.json")


def read_reviews(path: Path, format: str) -> Iterator[str]:
    """Each review of a pinned file, blank and repeated ones included."""
    if format == "cebab-zip":
        yield from _cebab_originals(path)
        return
    content = path.read_bytes().decode("utf-8-sig")
    kind, _, column = format.partition(":")
    if column:
        rows = csv.DictReader(io.StringIO(content, newline=""), delimiter="\t" if kind == "tsv" else ",")
        yield from (row[column].removesuffix(_SUBJQA_MARK) for row in rows)
    elif kind == "rating-hash-text":
        yield from (line.partition(SEPARATOR)[2] for _, line in numbered_lines(content))
    else:
        yield from (line for _, line in numbered_lines(content))


def _cebab_originals(path: Path) -> Iterator[str]:
    """The reviews as their authors wrote them. The other records are edited variants."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.rpartition("/")[2] in _CEBAB_SPLITS:
                yield from (r["description"] for r in json.loads(archive.read(name)) if r["is_original"])
