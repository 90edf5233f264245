"""Writing a file so that a crash, Ctrl-C, a full disk or a second run leaves the old one whole."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from aspectra.errors import InputError


def check_destination(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Raise `InputError` unless `path` can be written and is none of `inputs`, under any name or link.

    Among `inputs`, "-" is whichever file standard input comes from. Call it before long work, so that the
    work is not done in vain.
    """
    target = Path(os.path.realpath(path))
    for source in map(Path, inputs):
        if str(source) == "-" and _is_one_file(sys.stdin, target):
            raise InputError(f"Writing {path} would overwrite the input. Choose another name.")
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


def check_standard_output(inputs: Iterable[str]) -> None:
    """With `>>`, a run would add to its own input and read that too, until the disk is full."""
    for source in inputs:
        if _is_one_file(sys.stdout, sys.stdin if source == "-" else Path(source)):
            name = "the file on standard input" if source == "-" else f"{source}, which is an input"
            raise InputError(f"The results would go into {name}. Choose another name.")


def _is_one_file(*ends: TextIO | Path) -> bool:
    try:
        one, other = (end.stat() if isinstance(end, Path) else os.fstat(end.fileno()) for end in ends)
    except (AttributeError, OSError, ValueError):  # No such file, or no such stream.
        return False
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)


@contextmanager
def claimed(path: str | os.PathLike[str]) -> Iterator[None]:
    """Hold `path` against other runs, or raise `InputError` if one has it. A kill ends the claim too."""
    from filelock import FileLock, Timeout

    target = Path(os.path.realpath(path))
    marker = target.with_name(f".{target.name[:100]}.lock")
    try:
        held = FileLock(marker).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing {path} now. Wait for it, or stop it.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows lets only the lock's own release remove it.
                marker.unlink()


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
        mode = target.stat().st_mode & 0o777 if target.exists() else None
        temporary.touch(0o666 if mode is None else mode, exist_ok=False)
        if mode is not None:
            temporary.chmod(mode)  # The umask may have narrowed it.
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
