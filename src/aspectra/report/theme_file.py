"""The themes file: TOML that an analyst may edit, and that is never overwritten once they have."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path, check_destination
from aspectra.errors import InputError
from aspectra.report.terms import Key, key_of
from aspectra.report.themes import Grouping

VERSION = 1

_HEAD = f"""\
# The themes of an Aspectra report. Edit this file and make the report again: your edits are kept.
# Rename a theme on the left. Move terms between lists to merge or split themes, or into `ignore`.
# Case and plurals do not matter. A term that is in no list is grouped automatically.
version = {VERSION}
ignore = []

[themes]
"""
_SEAL = "# Until this file is edited, each report writes it afresh. Checksum: "
_EXAMPLE = 'A theme is written as: "battery" = ["battery", "battery life"]'


class ThemeFile:
    """The file that the user `named`, or else the one beside `page`."""

    def __init__(self, page: Path, named: str | os.PathLike[str] | None) -> None:
        self._named = named is not None
        self._path = page.with_suffix(".themes.toml") if named is None else Path(named)

    def check(self, inputs: Sequence[str | os.PathLike[str]]) -> None:
        if self.read() is None:
            check_destination(self._path, inputs)

    def read(self) -> Grouping | None:
        """None if there is no file, or only an unedited one that an earlier report left beside the page."""
        text = self._kept_text()
        if text is None:
            return None
        try:
            return _grouping(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"Cannot read the themes in {self._path}: {error}. {_EXAMPLE}") from None
        except InputError as error:
            raise InputError(f"Cannot use the themes in {self._path}: {error}") from None

    def save(self, grouping: Grouping) -> list[str]:
        """Write `grouping` unless the file is the user's, and return a notice."""
        if self._kept_text() is not None:
            return [f"Grouped the themes as in {self._path}."]
        lines = (f"{_quoted(name)} = {_quoted(list(terms))}\n" for name, terms in grouping.themes.items())
        text = _HEAD + "".join(lines)
        with atomic_path(self._path) as temporary:
            temporary.write_text(text if self._named else _sealed(text), encoding="utf-8")
        return [f"Wrote {self._path}. To merge, rename or drop themes, edit it and make the report again."]

    def _kept_text(self) -> str | None:
        try:
            data = self._path.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read the themes in {self._path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"Cannot read the themes in {self._path}. Save it as UTF-8 text.") from None
        text = text.replace("\r\n", "\n")
        unedited = text == _sealed(re.sub(rf"\n{re.escape(_SEAL)}\w+\n\Z", "", text))
        return None if unedited and not self._named else text


def _sealed(text: str) -> str:
    return f"{text}\n{_SEAL}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n"


def _quoted(value: str | list[str]) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _grouping(data: dict[str, Any]) -> Grouping:
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(f"its version is {version}, and this one reads up to {VERSION}. Upgrade Aspectra.")
    if version != VERSION:
        raise InputError(f"it must start with the line: version = {VERSION}")
    if unknown := sorted(data.keys() - {"version", "ignore", "themes"}):
        raise InputError(f"{unknown[0]!r} is no setting. If it is a theme, put it under the line [themes].")
    themes, ignore = data.get("themes", {}), data.get("ignore", [])
    if not isinstance(themes, dict):
        raise InputError(f"the themes must follow the line [themes]. {_EXAMPLE}")
    for name, terms in [("ignore", ignore), *themes.items()]:
        if not name.strip() or not isinstance(terms, list) or not all(isinstance(t, str) for t in terms):
            raise InputError(f"{name!r} must be a name with a list of terms in quotes. {_EXAMPLE}")
    homes: dict[Key, str] = {}
    for name, terms in themes.items():
        for term in terms:
            if (other := homes.setdefault(key_of(term), name)) != name:
                raise InputError(f"{term!r} is in both {other!r} and {name!r}. Keep it in one.")
    return Grouping(themes, ignore)
