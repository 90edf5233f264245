"""Reading a column of ratings onto one scale."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_RATING = re.compile(
    r"(?:rated )?(\d{1,3}(?:[.,]\d+)?) ?(?:(?:/|of|out of) ?(\d{1,4}))?[ -]?(?:stars?|★|\*)?|([★⭐]+)☆*"
)
_SMALL_SCALE = 10
_MOST = 0.8


def mostly_ratings(cells: Sequence[str]) -> bool:
    return 2 * sum(_rating(cell)[0] <= 100 for cell in cells) > len(cells)


def read_ratings(cells: Sequence[str], notices: list[str]) -> NDArray[np.float64]:
    """NaN for a cell without a rating. Among ratings of up to 10, a rare 99 is a code for no answer."""
    parsed = {cell: _rating(cell) for cell in set(cells)}
    ratings, tops = np.array([parsed[cell] for cell in cells], np.float64).reshape(-1, 2).T
    scales = Counter(tops[tops > 0].tolist())
    if len(scales) > 1:
        top = max(scales, key=lambda scale: (scales[scale], -scale))
        ratings[tops > 0] *= top / tops[tops > 0]
        notices.append(f"The ratings have {len(scales)} scales. The report gives them all out of {top:g}.")
    if (ratings <= _SMALL_SCALE).sum() >= _MOST * np.isfinite(ratings).sum():
        ratings[(ratings > _SMALL_SCALE) & (tops == 0)] = np.nan
    return np.array(ratings)


def scale_of(ratings: NDArray[np.float64]) -> tuple[float, float] | None:
    """The smallest usual scale that holds `ratings`."""
    given = ratings[np.isfinite(ratings)]
    if not given.size:
        return None
    top = next((top for top in (5, 10, 100) if given.max() <= top), given.max())
    return float(given.min() >= 1 and top <= _SMALL_SCALE), float(top)


def _rating(cell: str) -> tuple[float, int]:
    """Its value, and what that is out of, or 0 if the cell does not say."""
    found = _RATING.fullmatch(cell.lower().replace("\ufe0f", ""))
    if found is None:
        return np.nan, 0
    return float(found[1].replace(",", ".")) if found[1] else len(found[3]), int(found[2] or 0)
