"""Reading the file of --categories-file: names, each with an optional description."""

import json
import re
from pathlib import Path

from aspectra.errors import InputError
from aspectra.inputs.decoding import decode_lines
from aspectra.inputs.opening import open_bytes, open_table
from aspectra.inputs.rows import Log, ReadOptions, cell_text

_HEADINGS = ("name", "category", "categories")


def read_categories(path: str) -> dict[str, str | None]:
    """From lines of `name: description`, a table of two columns, or a JSON list or object."""
    with open_bytes(path) as opened:
        tabular = opened.format or Path(path).suffix.lower() in (".csv", ".tsv")
        lines = [] if tabular else list(decode_lines(opened.stream, opened.start, path, None, Log()))
    if tabular:
        entries = _from_table(path)
    elif "".join(lines).lstrip().startswith(("[", "{")):
        entries = _from_json("".join(lines), path)
    else:
        kept = (line.strip().removeprefix("- ") for line in lines if not line.lstrip().startswith("#"))
        entries = [re.split(r"[:\t]", line, maxsplit=1) for line in kept if line]
        if len(entries) == len(entries[0] if entries else ()) == 1:
            entries = _one_line(entries[0])
        elif entries and all(len(entry) == 1 and re.search(r"[,;]\S", entry[0]) for entry in entries):
            raise InputError(
                f"In {path}, {entries[0][0]!r} could be several names, or a name and its description. "
                "Write one a line, as in 'price: what it costs', or end the name of a table in .csv."
            )
    categories = {name.strip(): " ".join(rest).strip() or None for name, *rest in entries if name.strip()}
    if not categories:
        raise InputError(f"{path} names no category. Write one a line, as in 'price: what it costs'.")
    return categories


def _from_table(path: str) -> list[list[str]]:
    with open_table(path, ReadOptions(header_row=0)) as table:
        rows = list(table)
    if len(rows) == 1:
        return _one_line([cell_text(cell) for cell in rows[0].cells.values()])
    # A description is optional, so rows may well differ in length.
    entries = [
        re.split("[,;\t]", row.raw, maxsplit=1) if row.error else list(map(cell_text, row.cells.values()))
        for row in rows
    ]
    entries = [
        re.split("[,;\t]", entry[0], maxsplit=1) if len(entry) == 1 else entry for entry in entries if entry
    ]
    entries = [[cell.strip(' "') for cell in entry] for entry in entries]
    return entries[1:] if entries and entries[0][0].lower() in _HEADINGS else entries


def _one_line(cells: list[str]) -> list[list[str]]:
    return [[name.strip(' "')] for name in re.split("[,;]", ",".join(cells))]


def _from_json(text: str, path: str) -> list[list[str]]:
    try:
        data = json.loads(text)
    except RecursionError:
        data = [None]
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    pairs = list(data.items()) if isinstance(data, dict) else [(name, None) for name in data]
    if not all(isinstance(name, str) and isinstance(about, str | None) for name, about in pairs):
        raise InputError(f'{path} must hold a list of names, or an object like {{"price": "what it costs"}}.')
    return [[name, about or ""] for name, about in pairs]
