"""How to read a user's file of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelOptions:
    """Settles what a file of labels leaves open. Whatever is not given is worked out from the file.

    `columns` maps a role, such as "aspect", to the column that plays it. `sentiment_values` maps the file's
    own labels to sentiments, as in `{"1": "negative", "5": "positive"}`.
    """

    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    sentiment_values: Mapping[str, str] = field(default_factory=dict, hash=False)
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None
