"""Which files a preview, or a run that reads a pipe, may replace."""

import hashlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from aspectra.errors import InputError
from aspectra.inputs.reviews import Review
from aspectra.results.reading import read_results


def check_preview(output: str | None, page: str | None, preview: Sequence[Review]) -> None:
    """A preview may replace only results whose rows it has too, and the page of another preview."""
    rows = set() if output is None else _rows_in(output, len(preview) + 1)
    if rows is None or not rows <= {(review.source, review.row) for review in preview}:
        taken = output
    elif page is not None and Path(page).exists() and not _is_preview(page):
        taken = page
    else:
        return
    raise InputError(f"A --limit preview would replace {taken}. Choose another name, or remove that file.")


def check_piped(output: str) -> None:
    if _rows_in(output, 1) is None:
        raise InputError(
            f"{output} holds something other than results, and may be what is being piped in. "
            "Choose another name, or remove it."
        )


def mark_page(page: str, *, preview: bool) -> None:
    """Keep a preview's hash in a hidden file beside it, as the page itself does not say what it is."""
    if preview:
        _mark(page).write_bytes(_hash(page))
    else:
        _mark(page).unlink(missing_ok=True)


def _is_preview(page: str) -> bool:
    return _mark(page).is_file() and _mark(page).read_bytes() == _hash(page)


def _mark(page: str) -> Path:
    return Path(page).with_name(f".{Path(page).name[:100]}.preview")


def _hash(page: str) -> bytes:
    return hashlib.sha256(Path(page).read_bytes()).hexdigest().encode()


def _rows_in(path: str, most: int) -> set[tuple[str, int]] | None:
    """The source and row of the first results in `path`, or None when it holds something else."""
    if not Path(path).exists():
        return set()
    try:
        return {(record.source, record.row) for record in islice(read_results(path), most)}
    except InputError:
        return None
