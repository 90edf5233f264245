"""Groups of vectors of length 1. Nothing here is random."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aspectra.model.vectors import Rows, unit

Labels = NDArray[np.intp]
"""Each row's group, or `NONE`."""

NONE = -1
_CHUNK = 4096


def nearest(rows: Rows, centres: Rows) -> tuple[Labels, Rows]:
    """Each row's nearest centre, and its cosine."""
    labels, cosines = np.full(len(rows), NONE), np.full(len(rows), -1, np.float32)
    for start in range(0, len(rows) if len(centres) else 0, _CHUNK):
        part = slice(start, start + _CHUNK)
        scores = rows[part] @ centres.T
        labels[part], cosines[part] = scores.argmax(1), scores.max(1)
    return labels, cosines


def members(labels: Labels) -> list[Labels]:
    """The rows of each group that has any, in the order of the labels."""
    order = np.argsort(labels, kind="stable")
    order = order[labels[order] != NONE]
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def centres_of(rows: Rows, groups: list[Labels]) -> Rows:
    sums = np.array([rows[group].sum(0) for group in groups], np.float32)
    return unit(sums.reshape(len(groups), rows.shape[1]))


def linked(rows: Rows, floor: float, counts: Sequence[int] | None = None) -> Labels:
    """Average linkage: groups join while the mean cosine between their rows is at least `floor`.

    A row may stand for `counts` equal ones. The nearest-neighbour chain takes quadratic time and memory.
    """
    cosines, labels = rows @ rows.T, np.arange(len(rows))
    sizes = list(counts or [1] * len(rows))
    np.fill_diagonal(cosines, -np.inf)
    closed = np.zeros(len(rows), np.float32)
    for seed in range(len(rows)):
        chain = [seed]
        while not closed[seed]:
            last = chain[-1]
            own = cosines[last] + closed
            best = int(own.argmax())
            if own[best] < floor:
                closed[chain.pop()] = -np.inf
            elif len(chain) > 1 and own[chain[-2]] >= own[best] - 1e-6:
                kept, gone = sorted((chain.pop(), chain.pop()))
                share = sizes[gone] / (sizes[kept] + sizes[gone])
                cosines[kept] = cosines[:, kept] = (1 - share) * cosines[kept] + share * cosines[gone]
                sizes[kept] += sizes[gone]
                labels[labels == gone], closed[gone] = kept, -np.inf
                chain = chain or [seed]
            else:
                chain.append(best)
    return labels
