"""Opening any user's file: unpacking it, telling its format, and handing it to that format's reader."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from aspectra.errors import InputError
from aspectra.inputs.decoding import decode_lines
from aspectra.inputs.delimited import looks_delimited, read_delimited
from aspectra.inputs.json_rows import looks_like_json, read_json, unnested
from aspectra.inputs.parquet import read_parquet
from aspectra.inputs.rows import SAMPLE_ROWS, Log, ReadOptions, Row, Table

INPUT_FORMATS = ("csv", "tsv", "json", "jsonl", "text", "xlsx", "parquet")
STDIN = "-"

_SAMPLE_BYTES = 65_536
_MAX_UNPACKED = 2**30
_ENDINGS = {".csv": "csv", ".tsv": "csv", ".tab": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1\x15": "parquet"}
_UNREADABLE = re.compile(rb"%PDF-|\{\\rtf|(\xef\xbb\xbf)?\s*<(\?xml|!doctype html|html)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Opened:
    """A file's unpacked bytes. `format` is set for binary formats, whose stream can always seek.

    `start` is the first of them and, if those are all ASCII, the first that are not: they tell the encoding.
    """

    stream: BinaryIO
    start: bytes
    format: str | None


@contextmanager
def open_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Iterator[Table]:
    """Open a user's file, or standard input for "-", as a stream of rows.

        with open_table("reviews.csv") as table:
            column = find_column(table.columns, "Review Text", table.name)
            for row in table:
                print(row.number, row.error or cell_text(row.cells.get(column)))
            print(table.log.notices)

    It reads CSV and TSV, Excel and OpenDocument workbooks, JSON, JSON Lines, Parquet and plain text (as one
    column, "text"), gzipped or not. A fault in one row comes as that row's `error` or `warning`, which the
    caller should report. A file that cannot be read at all raises `InputError`.
    """
    options = options or ReadOptions()
    name, log = source_name(path), Log()
    with open_bytes(path) as opened:
        match opened.format or options.format:
            case "xlsx":
                from aspectra.inputs.workbook import read_workbook

                yield read_workbook(name, opened.stream, options, log)
            case "parquet":
                table = read_parquet(name, opened.stream, log)
                yield unnested(name, table.columns, iter(table), options, log)
            case _:
                if options.format is None and _UNREADABLE.match(opened.start):
                    raise InputError(
                        f"{name} is a document or web page, not a table. Save it as CSV or XLSX."
                    )
                lines = decode_lines(opened.stream, opened.start, name, options.encoding, log)
                ending = Path(name.lower().removesuffix(".gz")).suffix
                yield _read_lines(name, lines, _ENDINGS.get(ending), options, log)


def source_name(path: str | os.PathLike[str]) -> str:
    return "stdin" if os.fspath(path) == STDIN else Path(path).name


@contextmanager
def open_bytes(path: str | os.PathLike[str]) -> Iterator[Opened]:
    with ExitStack() as stack:
        try:
            stream: BinaryIO = (
                sys.stdin.buffer if os.fspath(path) == STDIN else stack.enter_context(Path(path).open("rb"))
            )
        except FileNotFoundError:
            raise InputError(f"There is no file {os.fspath(path)}. Check the path.") from None
        except IsADirectoryError:
            raise InputError(
                f"{path} is a folder. Name the files in it, as in {Path(path, '*.csv')}"
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        start, stream = _peek(stream, source_name(path))
        if start.startswith(b"\x1f\x8b"):
            start, stream = _peek(stack.enter_context(gzip.GzipFile(fileobj=stream)), source_name(path))
        binary = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
        if binary and not stream.seekable():
            stream = io.BytesIO(stream.read(_MAX_UNPACKED))
            if len(stream.getbuffer()) == _MAX_UNPACKED:
                raise InputError(
                    f"{source_name(path)} is over the limit of 1 GB. Save it unpacked, as a file."
                )
        yield Opened(stream, start, binary)


class _Replay(io.RawIOBase):
    """A stream that cannot seek, with the bytes that were looked at put back in front."""

    def __init__(self, stream: io.BufferedIOBase | BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name
        self.start = self._take(_SAMPLE_BYTES)
        self._pending = self.start

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending or self._take(len(buffer))
        data, self._pending = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)

    def _take(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self._name} is a damaged gzip file ({error}). Copy it again.") from None


def _peek(stream: BinaryIO | gzip.GzipFile, name: str) -> tuple[bytes, BinaryIO]:
    if not isinstance(stream, gzip.GzipFile) and stream.seekable():
        # Each ends with its line, so that no character is cut in two.
        chunks = iter(lambda: stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES), b"")
        origin, start = stream.tell(), next(chunks, b"")
        if start.isascii():
            start += next((chunk for chunk in chunks if not chunk.isascii()), b"")
        stream.seek(origin)
        return start, stream
    replay = _Replay(stream, name)
    return replay.start, io.BufferedReader(replay)


def _read_lines(
    name: str, lines: Iterator[str], by_ending: str | None, options: ReadOptions, log: Log
) -> Table:
    head = list(islice(lines, SAMPLE_ROWS))
    lines = chain(head, lines)
    kind = _ENDINGS.get(f".{options.format}", options.format) or by_ending
    if kind is None:
        asked = options.separator or options.header_row is not None or options.text_column
        kind = (
            "json" if looks_like_json(head) else "csv" if asked or looks_delimited(head, options) else "text"
        )
    if kind == "json":
        return read_json(name, lines, options, log)
    if kind == "csv":
        return read_delimited(name, lines, options, log)
    return Table(name, ("text",), _text_rows(lines, log), log)


def _text_rows(lines: Iterator[str], log: Log) -> Iterator[Row]:
    """A review a line. Blank lines between reviews stay, so that a row's number is its line's."""
    blanks: list[Row] = []
    for number, line in enumerate(lines, 1):
        blanks.append(Row(number, f"line {number}", {"text": line.rstrip("\r\n")}))
        if line.strip():
            yield from blanks
            blanks.clear()
    log.blank_rows += len(blanks)
