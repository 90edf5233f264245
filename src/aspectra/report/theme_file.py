"""The themes file: TOML that an analyst may edit, and that is never overwritten once they have."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aspectra.atomic import atomic_path, check_destination
from aspectra.errors import InputError
from aspectra.report.reviews import SIDES
from aspectra.report.themes import Key, key_of

VERSION = 2

Lists = Mapping[str, Sequence[str]]

_HEAD = f"""\
# The issues and themes of an Aspectra report. Edit this file and make the report again: your edits are kept.
#
#   rename   change the name on the left
#   merge    move the phrases of one list into another, and delete the empty line
#   add      write a line with a name and a few phrases, as reviewers would put it
#   hide     put the name of an issue, a theme or a term into `ignore`
#
# An issue lists example phrases. A theme lists aspect terms, in any case, singular or plural.
version = {VERSION}
ignore = []

# Whether a large issue that this file does not list is marked as new.
mark_new = true

# Which reviews it was made from. On those, renaming and merging move no review.
"""
_SEAL = "# Until this file is edited, each report writes it afresh. Checksum: "
_EXAMPLE = 'A line is written as: "battery" = ["battery", "battery life"]'
_SECTIONS = (*SIDES, "themes")


@dataclass(frozen=True, slots=True)
class Choices:
    """What a themes file says. `issues` has the example phrases of each side's issues."""

    themes: Lists = field(default_factory=dict)
    issues: Mapping[str, Lists] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    mark_new: bool = False
    made_from: str = ""
    """The fingerprint of the reviews that a report wrote the file for."""


class ThemeFile:
    """The file that the user `named`, or else the one beside `page`."""

    def __init__(self, page: Path, named: str | os.PathLike[str] | None) -> None:
        self._named = named is not None
        self.path = page.with_suffix(".themes.toml") if named is None else Path(named)

    def check(self, inputs: Sequence[str | os.PathLike[str]]) -> None:
        if self.read() is None:
            check_destination(self.path, inputs)

    def read(self) -> Choices | None:
        """None if there is no file, or only an unedited one that an earlier report left beside the page."""
        text = self._kept_text()
        if text is None:
            return None
        try:
            return _choices(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            hint = _EXAMPLE
            if re.search(r"(?m)(^|[=,\[] *)“", text):
                hint = f"Its quotation marks must be straight ones. {_EXAMPLE}"
            elif "Cannot overwrite" in str(error):
                hint = "Two lines have one name. To merge them, put their phrases in one list."
            raise InputError(f"Cannot read the themes in {self.path}: {error}. {hint}") from None
        except InputError as error:
            raise InputError(f"Cannot use the themes in {self.path}: {error}") from None

    def save(self, found: Choices) -> str:
        """Write what a report `found`, unless the file is the user's, and return a notice."""
        if self._kept_text() is not None:
            return f"Grouped the issues and themes as in {self.path}."
        text = f'{_HEAD}made_from = "{found.made_from}"\n'
        for title, lists in {**found.issues, "themes": found.themes}.items():
            text += f"\n[{title}]\n" + "".join(f"{line(name, own)}\n" for name, own in lists.items())
        with atomic_path(self.path) as temporary:
            temporary.write_text(text if self._named else _sealed(text), encoding="utf-8")
        return f"Wrote {self.path}. To rename, merge, hide or add issues, edit it and make the report again."

    def _kept_text(self) -> str | None:
        try:
            data = self.path.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read the themes in {self.path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"Cannot read the themes in {self.path}. Save it as UTF-8 text.") from None
        text = text.replace("\r\n", "\n")
        unedited = text == _sealed(re.sub(rf"\n{re.escape(_SEAL)}\w+\n\Z", "", text))
        return None if unedited and not self._named else text


def _sealed(text: str) -> str:
    return f"{text}\n{_SEAL}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n"


def line(name: str, phrases: Sequence[str]) -> str:
    """JSON's strings and lists are TOML's too."""
    return " = ".join(json.dumps(part, ensure_ascii=False) for part in (name, list(phrases)))


def _choices(data: dict[str, Any]) -> Choices:
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(f"its version is {version}, and this one reads up to {VERSION}. Upgrade Aspectra.")
    if version not in (1, VERSION):
        raise InputError(f"it must start with the line: version = {VERSION}")
    sections = ", ".join(f"[{title}]" for title in _SECTIONS)
    if unknown := sorted(data.keys() - {"version", "ignore", "mark_new", "made_from", *_SECTIONS}):
        raise InputError(f"{unknown[0]!r} is no setting. Put an issue or a theme under one of {sections}.")
    if not isinstance(mark_new := data.get("mark_new", False), bool):
        raise InputError("mark_new must be true or false.")
    _check_list("ignore", data.get("ignore", []))
    for title in _SECTIONS:
        if not isinstance(data.setdefault(title, {}), dict):
            raise InputError(f"the {title} must follow the line [{title}]. {_EXAMPLE}")
        for name, phrases in data[title].items():
            _check_list(name, phrases)
            if version == VERSION and name == "ignore" and name not in phrases:
                raise InputError(
                    f"the line `ignore` is under [{title}]. Move it to the top, below `version`."
                )
    homes: dict[Key, str] = {}
    for name, terms in data["themes"].items():
        for term in terms:
            # Version 1 told "glass" from "glasses".
            if (other := homes.setdefault(key_of(term), name)) != name and version == VERSION:
                raise InputError(f"{term!r} is in both {other!r} and {name!r}. Keep it in one.")
    issues = {side: data[side] for side in SIDES}
    return Choices(data["themes"], issues, data.get("ignore", []), mark_new, str(data.get("made_from", "")))


def _check_list(name: str, phrases: object) -> None:
    if not name.strip() or not isinstance(phrases, list) or not all(isinstance(p, str) for p in phrases):
        raise InputError(f"{name!r} must be a name with a list of phrases in quotes. {_EXAMPLE}")
