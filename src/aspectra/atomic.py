"""Writing a file so that a crash, Ctrl-C or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aspectra.errors import InputError


def check_destination(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Raise `InputError` unless `path` can be written and is none of `inputs`, under any name or link.

    Call it before long work, so that the work is not done in vain.
    """
    target = Path(os.path.realpath(path))
    for source in map(Path, inputs):
        if target == Path(os.path.realpath(source)) or (
            target.exists() and source.exists() and target.samefile(source)
        ):
            raise InputError(f"Writing {path} would overwrite {source}. Choose another name.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}. Create it first.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` if the block ends well and is removed if not.

        with atomic_path("report.html") as temporary:
            temporary.write_text(page, encoding="utf-8")

    An `OSError`, such as that of a full disk, becomes an `InputError` that names `path`.
    """
    check_destination(path)
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file of that name is unchanged."
        ) from error
    finally:
        temporary.unlink(missing_ok=True)
