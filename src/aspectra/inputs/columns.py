"""Finding columns: by name in any case, and the one that holds the reviews."""

import re
import unicodedata
from collections.abc import Iterable
from statistics import fmean

from aspectra.errors import InputError
from aspectra.inputs.rows import Table, cell_text

_TEXT_WORD = re.compile(
    r"(text|review|comment|feedback|body|content|message|opinion|sentence|verbatim|tweet|remark)s?"
)
_ABOUT_TEXT = re.compile(
    r"id|no|number|title|headline|summary|date|time|count|length|url|link|name|author|type|status|source"
    r"|language|rating|score|stars|reply|response"
)
_SUBJECTS = ("product", "item", "variation", "category", "address")
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]\S*")  # Chinese and Japanese have no spaces to count.


def match_column(columns: Iterable[str], name: str) -> str | None:
    """The column called `name`, or None. Case, spaces, hyphens and underscores count only to break a tie."""
    matches = [column for column in columns if _fold(column) == _fold(name)]
    if name in matches:
        return name
    if len(matches) > 1:
        raise InputError(f"{name!r} could mean the columns {_listed(matches)}. Give the exact spelling.")
    return matches[0] if matches else None


def find_column(columns: Iterable[str], name: str, source: str) -> str:
    """As `match_column`, but raises an `InputError` that lists the columns of the file `source`."""
    columns = tuple(columns)
    found = match_column(columns, name)
    if found is None:
        raise InputError(f"{source} has no column {name!r}. Its columns are: {_listed(columns)}.")
    return found


def names_text(name: str, expected: str | None = None) -> bool:
    """Whether `name` is the `expected` column or, without one, is a usual name for a column of reviews."""
    if expected is not None:
        return _fold(name) == _fold(expected)
    words = _words(name)
    return (
        len(words) <= 3
        and not name.rstrip().endswith((".", "!", ":"))
        and any(_TEXT_WORD.fullmatch(word) for word in words)
        and not any(_ABOUT_TEXT.fullmatch(word) for word in words)
    )


def is_text_name(name: str, expected: str | None = None) -> bool:
    """Stricter than `names_text`: "Review Text" passes, but "Great content" could be a review itself."""
    if expected is not None:
        return names_text(name, expected)
    words = _words(name)
    plain = " " not in name.strip() or all(_TEXT_WORD.fullmatch(word) for word in words)
    return plain and names_text(name)


def detect_text_column(table: Table) -> str:
    """The column that plainly holds the reviews, going by names and by the first rows."""
    if len(table.columns) == 1:
        return table.columns[0]
    words = {column: _mean_words(table, column) for column in table.columns}
    prose = sorted((c for c in words if (words[c] or 0) >= 3), key=lambda c: -(words[c] or 0))
    named = [column for column in words if names_text(column) and words[column] != 0]
    exact = [column for column in named if _fold(column) in ("text", "reviewtext")]
    named_prose = [column for column in named if column in prose]
    for group in (exact, named_prose, [] if prose else named):
        if len(group) == 1:
            return group[0]
    if prose and not named:
        longest, *others = (words[column] or 0 for column in prose)
        label = any(_ABOUT_TEXT.fullmatch(word) or word in _SUBJECTS for word in _words(prose[0]))
        if not label and longest >= 3 * max(others, default=0):
            return prose[0]
    likely = list(dict.fromkeys([*named, *prose]))
    raise InputError(
        f"It is not plain which column of {table.name} holds the reviews. Name it with --text-column. "
        + (f"Likely: {_listed(likely)}. " if likely else "")
        + f"Its columns are: {_listed(table.columns)}."
    )


def _mean_words(table: Table, column: str) -> float | None:
    """Words in the average filled cell, or None when none is filled."""
    values = (row.cells.get(column) for row in table.head)
    filled = (value for value in values if cell_text(value).strip())
    counts = [len(_WORD.findall(value[:300])) if isinstance(value, str) else 0 for value in filled]
    return fmean(counts) if counts else None


def _words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORDS.findall(name[:60])]


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _listed(columns: Iterable[str]) -> str:
    names = [repr(column[:60]) for column in columns]
    return ", ".join(names[:40]) + (f" and {len(names) - 40} more" if len(names) > 40 else "") or "none"
