"""A user's file of labels: telling its format, reading it, and working out what it covers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from aspectra.errors import InputError
from aspectra.inputs.decoding import decode_lines
from aspectra.inputs.opening import INPUT_FORMATS, open_bytes, open_table
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, cell_text
from aspectra.labels import label_table, regions
from aspectra.labels.drafts import Entry, Placer, check_confidences, sentiment_values, unify_categories
from aspectra.labels.formats import READERS, SEPARATOR, WITHOUT_POSITIONS
from aspectra.labels.records import ReadCorpus, Record, assemble, coverage_of
from aspectra.results.escaping import unescape_csv
from aspectra.results.reading import open_result_rows
from aspectra.types import Mention

# What marks each benchmark format in a file's first lines. The first match decides.
_MARKS = {
    "semeval16-xml": r"\A\s*<(\?xml|sentences|Reviews|!--)",
    "memd-json": r'\A\s*\[\s*\{[^{]*"(raw_words|quadruples)"',
    "dmaste": r"####\s*\[.*\]\s*####[^#\n]*$",
    "hash-aste": r"####\s*\[\s*[(\[]\s*\[\s*-?\d",
    "phone-quad": r"""####\s*\[\s*[(\[].*['"]-?\d+,-?\d+['"],\s*['"]-?\d+,-?\d+['"]""",
    "hash-quad": r"####\s*\[.*\]\s*$",
    "acos-tsv": r"\t-?\d+,-?\d+ \S+ [012] -?\d+,-?\d+",
    "three-line": r"\A.*\$T\$.*\n.+\n\s*-?[01]\s*$",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelOptions:
    """Settles what a file of labels leaves open. Whatever is not given is worked out from the file.

    `columns` maps a role, such as "aspect", to the column that plays it. `sentiment_values` maps the file's
    own labels to sentiments, as in `{"1": "negative", "5": "positive"}`.
    """

    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    sentiment_values: Mapping[str, str] = field(default_factory=dict, hash=False)
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None


@dataclass(slots=True)
class Contents:
    """`positions` is False when a reader had to choose between a term's occurrences."""

    records: list[Record] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    positions: bool = True


def load_file(path: Path, options: LabelOptions) -> ReadCorpus:
    contents = read_file(path, options)
    mentions = [mention for record in contents.records for mention in record.mentions]
    coverage = coverage_of(mentions, contents.positions, any(record.kinds for record in contents.records))
    corpus = assemble(path.name, contents.records, coverage)
    if not any(example.mentions for example in corpus.examples):
        causes = "".join(f"\n  {problem}" for problem in corpus.problems[:10])
        raise InputError(
            f"{path.name} has no usable label.{causes or ' A label is an aspect and a sentiment.'}"
        )
    return replace(corpus, notices=(*contents.notices, *_meaning_of_gaps(mentions)))


def read_file(path: Path, options: LabelOptions, *, predictions: bool = False) -> Contents:
    if options.format not in (None, *INPUT_FORMATS, *READERS):
        known = ", ".join((*INPUT_FORMATS, *READERS))
        raise InputError(f"No format is called {options.format!r}. Choose from: {known}.")
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, and labels are read more than once. Save them to a file.")
    if (benchmark := _read_as_benchmark(path, options)) is not None:
        return benchmark
    contents = Contents()
    entries = _read_as_table(path, options, contents.notices, predictions)
    values = sentiment_values(
        path.name, entries, options.sentiment_values, contents.notices, predictions=predictions
    )
    if predictions:
        check_confidences(entries, contents.notices)
    unify_categories(entries, contents.notices)
    for entry in entries:
        placer = Placer(entry.record.text, values, predictions=predictions)
        for draft in entry.drafts:
            entry.record.add([draft], placer, draft.place)
        contents.records.append(entry.record)
        contents.positions &= not placer.guessed
    return contents


def models_behind(path: str | Path) -> list[str]:
    """The models whose results a file of labels holds, whatever its corrections did to other cells."""
    try:
        with open_result_rows(path) as (_, rows):
            models = {cell_text(row.cells.get("model")) for row in rows if "schema" in row.cells}
    except InputError:  # It is no results file.
        return []
    return sorted(models - {"", label_table.WITH_KINDS, label_table.WITHOUT_KINDS})


def _read_as_benchmark(path: Path, options: LabelOptions) -> Contents | None:
    log = Log()
    with open_bytes(path) as opened:
        if opened.format or options.format in INPUT_FORMATS:
            return None
        lines = decode_lines(opened.stream, opened.start, path.name, options.encoding, log)
        head = list(islice(lines, SAMPLE_ROWS))
        format = options.format or _benchmark_format(head)
        if format is None:
            return None
        content = "".join([*head, *lines])
    if "\n" not in content:
        content = content.replace("\r", "\n")
    try:
        records = list(READERS[format](content.lstrip() if format.endswith("xml") else content))
    except (SyntaxError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path.name} is not valid {format} ({cause}). Mend it there, or give --benchmark-format."
        ) from None
    return Contents(records, log.notices, format not in WITHOUT_POSITIONS)


def _benchmark_format(head: Sequence[str]) -> str | None:
    lines = [line.rstrip("\r\n") for line in head if line.strip()]
    marked = [line for line in lines if SEPARATOR in line]
    if 2 * len(marked) <= len(lines):  # Then the mark is only part of some texts.
        lines = [line for line in lines if SEPARATOR not in line]
    start = "\n".join(lines)
    return next((name for name, mark in _MARKS.items() if re.search(mark, start, re.MULTILINE)), None)


def _read_as_table(path: Path, options: LabelOptions, notices: list[str], predictions: bool) -> list[Entry]:
    reading = ReadOptions(
        format=options.format,
        encoding=options.encoding,
        separator=options.separator,
        header_row=options.header_row,
        sheet=options.sheet,
        text_column=options.columns.get("text"),
    )
    with open_table(path, reading) as table:
        rows = list(table)
    notices += table.log.notices
    if not rows:
        raise InputError(f"{path.name} has no rows. It needs the columns text, aspect and sentiment.")
    if label_table.is_our_output(table.columns):
        rows = _unescaped(path, rows)
    elif regions.is_export(rows):
        return regions.read_entries(path.name, rows, options.columns)
    return label_table.read_entries(path.name, rows, options.columns, notices, predictions=predictions)


def _unescaped(path: Path, rows: list[Row]) -> list[Row]:
    """Our own output's rows. A workbook is read again, as its long cells go on in another sheet."""
    with open_bytes(path) as opened:
        binary = opened.format is not None
    if binary:
        with open_result_rows(path) as (_, again):
            return list(again)
    return [
        replace(row, cells={k: unescape_csv(v) if isinstance(v, str) else v for k, v in row.cells.items()})
        for row in rows
    ]


def _meaning_of_gaps(mentions: Sequence[Mention]) -> Iterator[str]:
    """An empty cell in a column that is in use is a label too, which its author may not have meant."""
    meanings = {"aspect": "an implicit one", "opinion": "an implicit one", "category": "that none fits"}
    for part, meaning in meanings.items():
        gaps = sum(getattr(mention, part) is None for mention in mentions)
        if 0 < gaps < len(mentions):
            yield f"no {part} in {gaps} of {len(mentions)} mentions, which is taken to mean {meaning}."
