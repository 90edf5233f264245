"""Reading columns of ratings onto one scale."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aspectra.text.messages import counted

_RATING = re.compile(
    r"(?:rated )?(?P<value>\d{1,3}(?:[.,]\d+)?)(?P<percent> ?%)?"
    r"(?: ?(?:/|of|out of|von|sur|de|su|van|из) ?(?P<top>\d{1,4})(?:[.,]0)?)?(?![.,]?\d)\D*"
    r"|(?P<stars>[★⭐]+)☆*"
)
_WORDS = {word: str(number) for number, word in enumerate(("one", "two", "three", "four", "five"), 1)}
_THUMBS = {"true": 1, "yes": 1, "recommended": 1, "false": 0, "no": 0, "not recommended": 0}
_STEPS = tuple(
    map(
        re.compile,
        (
            r"(very|extremely) ((dis|un)satisfied|unlikely|unhappy|poor|bad)|not at all \w+|terrible",
            r"(somewhat )?((dis|un)satisfied|unlikely|unhappy)|poor|bad",
            r"neither \w+ nor \w+|neutral|average|fair|ok(ay)?",
            r"(somewhat )?(satisfied|likely|happy)|good",
            r"(very|extremely) (satisfied|likely|happy|good)|excellent",
        ),
    )
)
_STARS, _LIKERT, _SMALL_SCALE = 5, 7, 10
_MOST = 0.8
_TELLING = 30


def step(cell: str) -> int:
    """From 1 for "Very dissatisfied" to 5 for "Very satisfied", or 0 if `cell` is no step of such a scale."""
    return next((number for number, words in enumerate(_STEPS, 1) if words.fullmatch(cell.lower())), 0)


def rating(cell: str) -> tuple[float, int]:
    """Its value or NaN, and what that is out of, or 0 if the cell does not say. A thumb is 1 or 0 of 1."""
    cell = cell.lower().replace("\ufe0f", "")
    if cell in _THUMBS:
        return _THUMBS[cell], 1
    if (word := re.fullmatch(r"([a-z]+)(?:[ _]stars?)?", cell)) and word[1] in _WORDS:
        cell = _WORDS[word[1]]
    if worded := step(cell):
        return worded, len(_STEPS)
    found = _RATING.fullmatch(cell)
    if found is None:
        return np.nan, 0
    value = float(found["value"].replace(",", ".")) if found["value"] else len(found["stars"])
    top = 100 if found["percent"] else int(found["top"] or 0)
    return (np.nan, 0) if 0 < top < value else (value, top)


def read_ratings(
    cells: Sequence[str], columns: Sequence[str], files: NDArray[np.int64], notices: list[str]
) -> tuple[NDArray[np.float64], tuple[float, float] | None]:
    """The rating in each cell, or NaN, and the ends of their scale.

    `columns` and `files` say where each cell is from. A file with too few ratings to show their scale has
    that of all columns of its name. Among ratings of up to 10, a rare 99 is a code for no answer.
    """
    parsed = {cell: rating(cell) for cell in set(cells)}
    if {cell.lower() for cell, (value, _) in parsed.items() if value >= 0} <= {"good", "bad"}:
        parsed |= {cell: (float(cell.lower() == "good"), 1) for cell in parsed if parsed[cell][0] >= 0}
    ratings, tops = np.array([parsed[cell] for cell in cells], np.float64).reshape(-1, 2).T
    for column in dict.fromkeys(columns):
        own = np.array([name == column for name in columns]) & np.isfinite(ratings)
        bare, stated = own & (tops == 0), own & (tops > 0)
        if (ratings[own] <= _SMALL_SCALE).sum() >= _MOST * own.sum():
            ratings[bare & (ratings > _SMALL_SCALE)] = np.nan
        zeros = bare & (ratings == 0)
        if zeros.any() and np.nanmax(ratings[bare]) == _STARS:
            ratings[zeros] = np.nan
            notices.append(
                f"A rating of 0 among stars counts as no rating: {counted(int(zeros.sum()), 'row')}."
            )
        bare &= np.isfinite(ratings)
        for file in np.unique(files[bare]):
            part = bare & (files == file)
            seen = ratings[part if part.sum() >= _TELLING else bare]
            highest = seen.max()
            likert = len(seen) >= _TELLING and seen.min() == 1 and highest == _LIKERT
            middle = _LIKERT if likert else _SMALL_SCALE
            usual = (*[1] * bool(ratings[bare].min() < 1), *np.unique(tops[stated]), _STARS, middle, 100)
            tops[part] = next((top for top in usual if highest <= top), highest)
    given = np.isfinite(ratings)
    scales = Counter(tops[given].tolist())
    if not scales:
        return np.array(ratings), None
    top = max(scales, key=lambda scale: (scales[scale], -scale))
    if len(scales) > 1:
        ratings[given] = ratings[given] * top / tops[given]
        notices.append(f"The ratings have {len(scales)} scales. The report gives them all out of {top:g}.")
    return np.array(ratings), (float(1 < top <= _SMALL_SCALE and ratings[given].min() >= 1), top)
