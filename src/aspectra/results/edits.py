"""Telling whether a file is still as a run wrote it.

A run leaves each file's hash in a hidden file beside it. Most programs also record a save in the workbook
itself, which protects one that was copied or sent without its hash.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aspectra.atomic import atomic_path
from aspectra.errors import InputError
from aspectra.results.xlsx import saved_again

_WRITTEN, _PREVIEW = "sha256", "preview"


def check_unedited(path: str | os.PathLike[str]) -> None:
    file = Path(path)
    if not file.exists() or not file.stat().st_size:
        return
    if saved_again(file) or (_mark(file, _WRITTEN).exists() and not _matches(file, _WRITTEN)):
        raise InputError(
            f"{path} has been saved by another program, and writing it would replace any corrections in it. "
            "Rename or remove it, or choose another name."
        )


@contextmanager
def guarding_edits(path: str | os.PathLike[str]) -> Iterator[None]:
    """Write `path` in this block. It checks anew, as the old file may have been edited during a long run."""
    check_unedited(path)
    yield
    _write_mark(Path(path), _WRITTEN)


def mark_report(path: str, *, preview: bool) -> None:
    """A report itself does not say whether it is a preview."""
    if preview:
        _write_mark(Path(path), _PREVIEW)
    else:
        _mark(Path(path), _PREVIEW).unlink(missing_ok=True)


def is_preview(path: str) -> bool:
    return _mark(Path(path), _PREVIEW).exists() and _matches(Path(path), _PREVIEW)


def _mark(file: Path, kind: str) -> Path:
    target = Path(os.path.realpath(file))
    return target.with_name(f".{target.name[:200]}.{kind}")


def _write_mark(file: Path, kind: str) -> None:
    _mark(file, kind).unlink(missing_ok=True)  # If the disk is full, the old hash must not pass for an edit.
    with atomic_path(_mark(file, kind)) as temporary:
        temporary.write_bytes(_hash(file))


def _matches(file: Path, kind: str) -> bool:
    return _mark(file, kind).read_bytes() == _hash(file)


def _hash(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest().encode()
