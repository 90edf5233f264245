"""Which files a run may replace."""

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
from aspectra.results.edits import check_unedited, is_preview
from aspectra.results.reading import read_results

_SCRAP_BYTES = 100
"""One line of up to this size is a placeholder. More may be an export that can be read only with flags."""


def check_preview(output: str | None, report: Sequence[str], preview: Sequence[Review]) -> None:
    """A preview may replace only results whose rows it has too, and another preview's `report` files."""
    rows = set() if output is None else _rows_in(output, len(preview) + 1)
    loses = rows is None or not rows <= {(review.source, review.row) for review in preview}
    taken = [output] * loses + [path for path in report if Path(path).exists() and not is_preview(path)]
    if taken:
        raise InputError(f"A --limit preview would replace {taken[0]}. Choose another name, or remove it.")
    if output is not None:
        check_unedited(output)


def check_piped(output: str) -> None:
    if _rows_in(output, 1) is None:
        raise InputError(
            f"{output} holds something other than results, and may be what is being piped in. "
            "Choose another name, or remove it."
        )
    check_unedited(output)


def check_replaceable(path: str | os.PathLike[str], *, results_too: bool) -> None:
    """A slip of the name must cost no export of reviews, and results only where `results_too` may go."""
    held = _held_in(Path(path)) if Path(path).exists() else None
    if held and not (results_too and held == "results"):
        raise InputError(f"Writing {path} would replace the {held} in it. Choose another name, or remove it.")
    check_unedited(path)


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


def _rows_in(path: str, most: int) -> set[tuple[str, int]] | None:
    """The source and row of the first results in `path`, or None when it holds something else."""
    if not Path(path).exists():
        return set()
    try:
        return {(record.source, record.row) for record in islice(read_results(path), most)}
    except InputError:
        return None
