"""The results of a run so far, kept beside its output so that the same command can go on from them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from aspectra.results.records import Record


class Journal:
    """A JSON Lines file named after `destination` and a hash of each thing in `depends_on`.

    A run with another input, model or options therefore gets a journal of its own: it never reuses rows
    that are wrong for it, and a quick preview never overwrites a long run that was interrupted. Only its
    owner can read it. The caller must have `claimed` the destination.
    """

    def __init__(self, destination: str | os.PathLike[str], depends_on: Mapping[str, object]) -> None:
        self._hashes = {
            name: hashlib.sha256(ascii(value).encode()).hexdigest()[:10] for name, value in depends_on.items()
        }
        self._prefix = Path(destination).name[:100]
        self.path = Path(destination).with_name(f"{self._prefix}.{'-'.join(self._hashes.values())}.partial")
        self.count = 0

    def __enter__(self) -> Self:
        self.path.touch(0o600)
        self._file = self.path.open("a+b", buffering=0)
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()
        if self.path.exists() and self.path.stat().st_size == 0:
            self.path.unlink()

    def resume(self, block_size: int, total: int | None) -> None:
        """Keep the whole blocks that an earlier run wrote, or none when there is no `total` to go by."""
        kept = size = 0
        if total is not None:
            with self.path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    if number > total or not _is_whole(line):
                        break
                    size += len(line)
                    if number % block_size == 0 or number == total:
                        self.count, kept = number, size
        self._file.truncate(kept)

    def append(self, record: Record) -> None:
        line = memoryview(record.to_line())
        while line:  # An almost full disk takes part of a line, and fails only on the rest.
            line = line[self._file.write(line) :]
        self.count += 1

    def records(self) -> Iterator[Record]:
        with self.path.open("rb") as lines:
            for line in lines:
                yield Record.from_dict(json.loads(line))

    def changes(self) -> list[str]:
        """The names in `depends_on` that differ from the latest other unfinished run, if there is one."""
        others = self._others()
        if not others:
            return []
        theirs = others[max(others, key=lambda path: path.stat().st_mtime)]
        return [name for (name, ours), old in zip(self._hashes.items(), theirs, strict=True) if ours != old]

    def remove(self, *, others: bool) -> None:
        """Delete this journal once the output is safe and, with `others`, those that it has superseded."""
        self._file.close()
        self.path.unlink(missing_ok=True)
        for path in self._others() if others else ():
            with suppress(OSError):
                path.unlink()

    def _others(self) -> dict[Path, tuple[str, ...]]:
        hashes = "-".join(["([0-9a-f]{10})"] * len(self._hashes))
        name = re.compile(rf"{re.escape(self._prefix)}\.{hashes}\.partial")
        found = ((path, name.fullmatch(path.name)) for path in self.path.parent.glob("*.partial"))
        return {path: match.groups() for path, match in found if match and path.name != self.path.name}


def _is_whole(line: bytes) -> bool:
    try:
        Record.from_dict(json.loads(line))
    except (KeyError, TypeError, ValueError):
        return False
    return line.endswith(b"\n")
