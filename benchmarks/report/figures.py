"""The tables of docs/issues.md."""

from collections.abc import Sequence

from markdown_tables import table
from record import load


def _table(header: Sequence[str], keys: Sequence[str]) -> str:
    result = load("report/discovery")
    rows = (
        (name, use, *(own[key] for key in keys))
        for use in ("test", "tuning")
        for name, own in result.get(use, {}).items()
        if keys[-1] in own
    )
    return table(("set", "used for", *header), rows)


def found() -> str:
    return _table(("texts", "Aspectra", "sentence encoder and k-means"), ("texts", "discovery", "k_means"))


def codebooks() -> str:
    header = ("as pinned issues", "as categories", "sentence encoder, nearest description")
    return _table(header, ("pinned", "categories", "nearest"))
