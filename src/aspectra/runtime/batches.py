"""Segments as the arrays that an encoder takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aspectra.text.segments import Segment

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]

_BATCH_TOKENS = 384


def same_length(segments: Sequence[Segment]) -> Iterator[list[int]]:
    """Batches of indices into `segments`, longest first, each of one length.

    With no padding, no work is wasted, and a sentence meets the same arithmetic alone as in any batch.
    """
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for index, segment in enumerate(segments):
        groups[len(segment.tokens)].append(index)
    for length, group in sorted(groups.items(), reverse=True):
        count = -(-len(group) * length // _BATCH_TOKENS)
        yield from (group[start::count] for start in range(min(count, len(group))))


def encoder_inputs(segments: Sequence[Segment], padding: int = 0) -> Arrays:
    """`tokens` and `mask` [b, n], and `edges` [b, w + 1], whose rows repeat their last value."""
    tokens = np.full((len(segments), max(len(s.tokens) for s in segments)), padding, np.int64)
    mask = np.zeros_like(tokens)
    edges = np.empty((len(segments), max(len(s.edges) for s in segments)), np.int64)
    for row, segment in enumerate(segments):
        tokens[row, : len(segment.tokens)] = segment.tokens
        mask[row, : len(segment.tokens)] = 1
        edges[row] = segment.edges[-1]
        edges[row, : len(segment.edges)] = segment.edges
    return {"tokens": tokens, "mask": mask, "edges": edges}
