"""From span scores to the (aspect, opinion) pairs worth reading."""

from collections.abc import Sequence

import numpy as np

from aspectra.model.batches import Array, Arrays
from aspectra.model.queries import IMPLICIT_ASPECT, IMPLICIT_OPINION, NO_OPINION, Query, Role, Term
from aspectra.text.segments import EMOJI, LETTERS, Segment
from aspectra.types import Coverage

LOWEST_PRIOR = -6.0

Candidates = list[dict[Term, float]]
"""Log-probabilities of aspects, of opinions, and if scored apart, of opinions that have no aspect."""


def allowed_spans(segments: Sequence[Segment], shape: Sequence[int]) -> Array:
    """[b, w, widths]: whether a span starts and ends on a word of letters and holds no emoji."""
    words, widths = shape[1:3]
    kinds = np.full((len(segments), words + widths), EMOJI, np.int8)
    for row, segment in enumerate(segments):
        kinds[row, : len(segment.kinds)] = segment.kinds
    windows = kinds[:, np.arange(words)[:, None] + np.arange(widths)]
    letters = windows == LETTERS
    allowed: Array = letters & letters[:, :, :1] & np.logical_and.accumulate(windows != EMOJI, axis=2)
    return allowed


def log_sigmoid(logits: Array) -> Array:
    result: Array = -np.logaddexp(0, -logits)
    return result


def best_terms(
    segments: Sequence[Segment], logits: Array, threshold: float, at_least: int = 0
) -> list[Candidates]:
    """Each segment's terms whose probability is above `threshold`. A longer segment may have more of them."""
    widths, kinds = logits.shape[2:]
    masked = np.where(allowed_spans(segments, logits.shape)[..., None], logits, -np.inf)
    flat = masked.reshape(len(segments), -1, kinds).transpose(0, 2, 1)
    order = np.argsort(-flat, axis=2, kind="stable")[:, :, : most_terms(logits.shape[1])]
    scores = log_sigmoid(np.take_along_axis(flat, order, 2))
    keep = scores > np.log(threshold)
    keep[:, :, :at_least] = np.isfinite(scores[:, :, :at_least])
    found: list[Candidates] = [[{} for _ in range(kinds)] for _ in segments]
    for (row, kind, _), at, score in zip(
        np.argwhere(keep).tolist(), order[keep].tolist(), scores[keep].tolist(), strict=True
    ):
        if len(found[row][kind]) < most_terms(len(segments[row].kinds)):
            first, extra = divmod(at, widths)
            found[row][kind][Term(Role.OPINION if kind else Role.ASPECT, first, first + extra)] = score
    return found


def most_terms(words: int) -> int:
    return 4 + words // 3


def pair_up(row: int, candidates: Candidates, coverage: Coverage) -> list[Query]:
    """Every pairing of the candidates, and of the implicit terms that `coverage` has."""
    aspects, opinions, lone = candidates[0], candidates[1], candidates[-1]
    if coverage.implicit_aspects:
        aspects = {**aspects, IMPLICIT_ASPECT: 0.0}
    if not coverage.opinions:
        opinions = lone = {NO_OPINION: 0.0}
    elif coverage.implicit_opinions:
        opinions, lone = ({**terms, IMPLICIT_OPINION: 0.0} for terms in (opinions, lone))
    return [
        Query(row, aspect, opinion, a + o)
        for aspect, a in aspects.items()
        for opinion, o in (opinions if aspect.explicit else lone).items()
        if not aspect.overlaps(opinion)
    ]


def reader_inputs(segments: Sequence[Segment], queries: Sequence[Query]) -> Arrays:
    """`terms` [t, 4], `pairs` [q, 2] and `prior` [q]. A term without words points at the opening token."""
    index: dict[tuple[int, Term], int] = {}
    pairs = [[index.setdefault((q.row, term), len(index)) for term in (q.aspect, q.opinion)] for q in queries]
    terms = [
        (row, segments[row].edges[term.first], segments[row].edges[term.last + 1] - 1, term.role)
        if term.explicit
        else (row, 0, 0, term.role)
        for row, term in index
    ]
    return {
        "terms": np.array(terms, np.int64),
        "pairs": np.array(pairs, np.int64),
        "prior": np.array([max(query.prior, LOWEST_PRIOR) for query in queries], np.float32),
    }
