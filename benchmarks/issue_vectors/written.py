"""The issues that were written for many trades. trades/README.md has the format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("trades")
_SENTIMENTS = {"-": "negative", "?": "neutral", "+": "positive"}
_HEAD = re.compile(r"([-?+]) (.+?) \| (.+)")
_LINE = re.compile(r"(?:(de|es|fr|it|pt|nl|ru|zh): )?(.+)")


class Issue(NamedTuple):
    trade: str
    sentiment: str
    name: str
    description: str
    clauses: list[tuple[str, str]]
    """Each is a language, and what a customer might say in it."""


def written_issues() -> Iterator[Issue]:
    for file in sorted(FOLDER.glob("*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            head, *lines = block.splitlines()
            sign, name, description = _HEAD.fullmatch(head).groups()
            clauses = [_LINE.fullmatch(line).groups("en") for line in lines]
            yield Issue(file.stem, _SENTIMENTS[sign], name, description, clauses)
