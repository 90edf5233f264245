"""Which files a run may replace."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aspectra.errors import InputError
from aspectra.inputs.columns import find_text_columns
from aspectra.inputs.opening import open_table
from aspectra.inputs.reviews import Review, is_issue_table, is_results
from aspectra.inputs.rows import ReadOptions
from aspectra.results.reading import read_results
from aspectra.results.xlsx import saved_again

_SCRAP_BYTES = 100
"""One line of up to this size is a placeholder. More may be an export that can be read only with flags."""


def check_preview(output: str | None, report: Sequence[str], preview: Sequence[Review]) -> None:
    """A preview may replace only results whose rows it has too, and another preview's `report` files."""
    rows = set() if output is None else _rows_in(output, len(preview) + 1)
    loses = rows is None or not rows <= {(review.source, review.row) for review in preview}
    taken = [output] * loses + [path for path in report if Path(path).exists() and not _is_preview(path)]
    if taken:
        raise InputError(f"A --limit preview would replace {taken[0]}. Choose another name, or remove it.")
    if output is not None:
        _check_uncorrected(Path(output))


def check_piped(output: str) -> None:
    if _rows_in(output, 1) is None:
        raise InputError(
            f"{output} holds something other than results, and may be what is being piped in. "
            "Choose another name, or remove it."
        )
    _check_uncorrected(Path(output))


def check_replaceable(path: str | os.PathLike[str], *, results_too: bool) -> None:
    """A slip of the name must cost no export of reviews, and results only where `results_too` may go."""
    held = _held_in(Path(path)) if Path(path).exists() else None
    if held and not (results_too and held == "results"):
        raise InputError(f"Writing {path} would replace the {held} in it. Choose another name, or remove it.")
    _check_uncorrected(Path(path))


def _check_uncorrected(path: Path) -> None:
    if path.exists() and saved_again(path):
        raise InputError(
            f"{path} was saved in a spreadsheet, and writing it would replace any corrections in it. "
            "Choose another name, or remove it."
        )


def _held_in(path: Path) -> str | None:
    """What would be lost with `path`. A report's table can be made again from the results."""
    for sheet in ("results", "mentions", None):  # Our own workbooks have several.
        with suppress(InputError), open_table(path, ReadOptions(sheet=sheet)) as table:
            if is_results(table.columns) or {"schema", "mentions"} <= set(table.columns):
                return "results"
            if is_issue_table(table.columns):
                return None
            if len(table.head) * len(table.columns) > 1 and find_text_columns(table):
                return "reviews"
    scrap = path.stat().st_size <= _SCRAP_BYTES and len(path.read_bytes().splitlines()) <= 1
    return None if scrap else "data"


def mark_report(path: str, *, preview: bool) -> None:
    """Keep a preview's hash in a hidden file beside it, as a report itself does not say what it is."""
    if preview:
        _mark(path).write_bytes(_hash(path))
    else:
        _mark(path).unlink(missing_ok=True)


def _is_preview(path: str) -> bool:
    return _mark(path).is_file() and _mark(path).read_bytes() == _hash(path)


def _mark(path: str) -> Path:
    return Path(path).with_name(f".{Path(path).name[:100]}.preview")


def _hash(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest().encode()


def _rows_in(path: str, most: int) -> set[tuple[str, int]] | None:
    """The source and row of the first results in `path`, or None when it holds something else."""
    if not Path(path).exists():
        return set()
    try:
        return {(record.source, record.row) for record in islice(read_results(path), most)}
    except InputError:
        return None
