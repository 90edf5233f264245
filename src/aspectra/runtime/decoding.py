"""From an encoded batch to mentions, in NumPy. The same code serves torch and ONNX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aspectra.runtime.batches import Arrays, encoder_inputs
from aspectra.runtime.categories import Names
from aspectra.runtime.engine import SUBSTRATE, Engine
from aspectra.runtime.manifest import Calibration, Manifest
from aspectra.runtime.queries import NO_OPINION, Query, Term, best_terms, log_sigmoid, pair_up, reader_inputs
from aspectra.text.segments import Segment
from aspectra.types import SENTIMENTS, Explanation, Mention, Span

_READ_TOKENS = 8192  # Queries times tokens in one call of the reader, which bounds its memory.
_DIGITS = 4
_LABELS = tuple(sentiment.value for sentiment in SENTIMENTS)


@dataclass(frozen=True)
class Options:
    names: Names
    explain: bool = False
    min_confidence: float = 0.0


class Ask(NamedTuple):
    """What is wanted of one segment of `text`: its `given` aspects, or if None, all its mentions."""

    text: str
    given: Sequence[tuple[Span, Term]] | None


class Batch:
    """Segments that were encoded together, and can be asked any number of times."""

    def __init__(self, engine: Engine, manifest: Manifest, segments: Sequence[Segment]) -> None:
        self._engine, self._manifest, self._segments = engine, manifest, segments
        self._encoded = engine.encode(encoder_inputs(segments))

    def mentions(self, asks: Sequence[Ask], options: Options) -> list[list[Mention]]:
        """The mentions of each segment."""
        queries, given = self._queries(asks)
        found: list[list[Mention]] = [[] for _ in asks]
        if not queries:
            return found
        answers = self._read(queries)
        exponents = np.exp(answers["sentiment"] - answers["sentiment"].max(1, keepdims=True))
        answers["sentiment"] = exponents / exponents.sum(1, keepdims=True)
        sure = answers["sentiment"].max(1)
        scores = np.exp(log_sigmoid(answers["mention"])) * sure

        chosen = [(index, float(sure[index])) for index in given]
        scores[list(given)] = -1
        kept: list[list[Query]] = [[] for _ in asks]
        passing = np.flatnonzero(scores >= self._manifest.thresholds.mention)
        for index in passing[np.argsort(-scores[passing], kind="stable")].tolist():
            query = queries[index]
            if not any(_rivals(query, other) for other in kept[query.row]):
                kept[query.row].append(query)
                if self._owns(query):
                    chosen.append((index, calibrated(float(scores[index]), self._manifest.calibration)))

        for index, confidence in chosen:
            if round(confidence, _DIGITS) >= options.min_confidence:
                row, aspect, opinion, _ = queries[index]
                text, segment = asks[row].text, self._segments[row]
                sentiment = answers["sentiment"][index]
                span = given.get(index) or _span(text, segment, aspect)
                sentence = text[segment.starts[0] : segment.ends[-1]]
                found[row].append(
                    Mention(
                        span,
                        _span(text, segment, opinion),
                        options.names.assign(answers["topic"][index], span.text if span else "", sentence),
                        SENTIMENTS[sentiment.argmax()],
                        round(confidence, _DIGITS),
                        dict(zip(_LABELS, _rounded(sentiment.tolist()), strict=True)),
                        _explanation(text, segment, answers, index) if options.explain else None,
                    )
                )
        return found

    def _queries(self, asks: Sequence[Ask]) -> tuple[list[Query], dict[int, Span]]:
        """The queries, and the caller's span for each one that is a given aspect."""
        queries: list[Query] = []
        given: dict[int, Span] = {}
        candidates = best_terms(self._segments, self._encoded["spans"], self._manifest.thresholds.span)
        for row, ask in enumerate(asks):
            if ask.given is None and self._segments[row].has_letters:
                queries += pair_up(row, *candidates[row], self._manifest.coverage)
            for span, term in ask.given or ():
                given[len(queries)] = span
                queries.append(Query(row, term, NO_OPINION))
        return queries, given

    def _read(self, queries: Sequence[Query]) -> Arrays:
        substrate = {name: self._encoded[name] for name in SUBSTRATE}
        step = max(1, _READ_TOKENS // substrate["states"].shape[1])
        parts = [
            self._engine.read({**substrate, **reader_inputs(self._segments, queries[start : start + step])})
            for start in range(0, len(queries), step)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _owns(self, query: Query) -> bool:
        """Whether this window, of those that overlap, is the one to report the pair."""
        owned = self._segments[query.row].owned
        anchor = query.opinion if query.opinion.explicit else query.aspect
        return anchor.first in owned if anchor.explicit else owned.start == 0


def calibrated(score: float, calibration: Calibration) -> float:
    score = min(max(score, 1e-6), 1 - 1e-6)
    return 1 / (1 + math.exp(-calibration.slope * math.log(score / (1 - score)) - calibration.intercept))


def _rivals(one: Query, other: Query) -> bool:
    """Two readings of the same judgement: in both roles, the terms overlap or one of them has no words."""
    return all(
        not (a.explicit and b.explicit) or a.overlaps(b)
        for a, b in ((one.aspect, other.aspect), (one.opinion, other.opinion))
    )


def _span(text: str, segment: Segment, term: Term) -> Span | None:
    return segment.span(text, term.first, term.last) if term.explicit else None


def _rounded(values: Sequence[float]) -> list[float]:
    """Round shares of a whole so that they still add up to 1."""
    rounded = [round(value, _DIGITS) for value in values]
    largest = rounded.index(max(rounded))
    rounded[largest] = round(rounded[largest] + 1 - sum(rounded), _DIGITS)
    return rounded


def _explanation(text: str, segment: Segment, answers: Arrays, index: int) -> Explanation:
    gates = np.maximum.reduceat(answers["gates"][index][: segment.edges[-1]], segment.edges[:-1]).tolist()
    return Explanation(
        tuple((segment.span(text, word, word), round(gate, _DIGITS)) for word, gate in enumerate(gates)),
        tuple(_rounded(answers["depth"][index].tolist())),
        dict(zip(("context", "depth", "aspect"), _rounded(answers["fusion"][index].tolist()), strict=True)),
    )
