"""The `spans` method at inference: pair up the best spans, read each pair, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from aspectra.errors import InputError
from aspectra.methods.spans.candidates import best_terms, log_sigmoid, pair_up, reader_inputs
from aspectra.model.batches import Array, Arrays, encoder_inputs
from aspectra.model.categories import SCALE, Entries, Names, wording
from aspectra.model.decoding import (
    DIGITS,
    Ask,
    Decoder,
    Options,
    calibrated,
    explanation,
    in_parts,
    sentiment_scores,
    softmax,
)
from aspectra.model.engine import Engine
from aspectra.model.manifest import ENCODER, READER, Calibration, Manifest, Settings
from aspectra.model.queries import NO_OPINION, Query, Role
from aspectra.text.segments import Segment, Segmenter
from aspectra.types import KINDS, SENTIMENTS, Kind, Mention, Sentiment, Span

_FAINTEST = 0.01
_SIDES = Sentiment.POSITIVE, Sentiment.NEGATIVE


@dataclass(frozen=True)
class SpansSettings(Settings):
    weighs_categories: bool = False
    """Whether a pair's score falls with the doubt about which of the model's categories it has."""
    pooled: bool = False
    """Whether a pair's score includes those of its rival readings. An event's spreads over many of them."""
    happy_doubt: float = 0.0
    """How far a complaint's logit falls when the rest of its text is all praise."""


def name_segments(segmenter: Segmenter, names: Sequence[str]) -> list[Segment]:
    segments = []
    for words in names:
        if (segment := segmenter.phrase(words)) is None:
            raise InputError(f"The category {words!r} has no word that the model can read.")
        segments.append(segment)
    return segments


class SpansDecoder(Decoder):
    def __init__(self, manifest: Manifest, segmenter: Segmenter, engine: Engine) -> None:
        super().__init__(manifest, segmenter, engine)
        self._name_vector = lru_cache(maxsize=4096)(lambda words: self._encode_names([words])[0])

    @property
    def assigns_by_meaning(self) -> bool:
        """An event's subject is often in none of its terms, which are all that the category head compares."""
        return self.manifest.coverage.kinds

    def encode(self, segments: Sequence[Segment]) -> "_Batch":
        return _Batch(self, segments)

    def in_context(self, found: Sequence[Sequence[Mention]]) -> Sequence[Sequence[Mention]]:
        """What sounds bad in a happy review is often story, such as the trouble that made its writer buy."""
        doubt = self.manifest.own.happy_doubt
        if not doubt or len(found) < 2:
            return found
        least = round(calibrated(self.manifest.thresholds.mention, self.manifest.calibration), DIGITS)
        weights = np.array(
            [[sum(m.confidence for m in own if m.sentiment == side) for side in _SIDES] for own in found]
        )
        weighed = []
        for own, (praise, complaints) in zip(found, (weights.sum(0) - weights).tolist(), strict=True):
            lower = Calibration(1.0, -doubt * (praise - complaints) / (praise + complaints + 1))
            doubted = (
                replace(m, confidence=round(calibrated(m.confidence, lower), DIGITS))
                if m.sentiment == Sentiment.NEGATIVE and praise > complaints
                else m
                for m in own
            )
            weighed.append([m for m in doubted if m.confidence >= least])
        return weighed

    def names(self, entries: Entries | None) -> Names:
        if entries is None:
            return self.own_names
        vectors = np.array([self._name_vector(words) for _, words in entries])
        return Names.given(entries, vectors, self.manifest.thresholds.category)

    @cached_property
    def own_names(self) -> Names:
        own = self.manifest.categories
        return Names.own(own, self._encode_names([wording(name) for name in own]))

    def _encode_names(self, names: Sequence[str]) -> Array:
        segments = name_segments(self.segmenter, names)
        vectors: dict[int, Array] = {}
        for rows in self.batches(segments):
            inputs = encoder_inputs([segments[row] for row in rows])
            vectors.update(zip(rows, self.engine.run(ENCODER, inputs, fetch=["name"])["name"], strict=True))
        return np.array([vectors[row] for row in range(len(names))])


class _Batch:
    def __init__(self, decoder: SpansDecoder, segments: Sequence[Segment]) -> None:
        self._engine, self._manifest, self._segments = decoder.engine, decoder.manifest, segments
        self._weighed = decoder.own_names.vectors if self._manifest.own.weighs_categories else None
        self._encoded = self._engine.run(ENCODER, encoder_inputs(segments), fetch=["spans"])

    def mentions(self, asks: Sequence[Ask], options: Options) -> list[list[Mention]]:
        queries, given = self._queries(asks)
        found: list[list[Mention]] = [[] for _ in asks]
        if not queries:
            return found
        answers = in_parts(self._engine, self._read, queries, len(self._segments[0].tokens))
        answers["sentiment"] = softmax(answers["sentiment"])
        sure, sentiments = answers["sentiment"].max(1), answers["sentiment"].argmax(1).tolist()
        scores = np.exp(log_sigmoid(answers["mention"])) * sure
        if self._weighed is not None:  # The model's own, so that a caller's names never change what is found.
            scores *= softmax(SCALE * answers["topic"] @ self._weighed.T).max(1)
        scores[list(given)] = 0
        points = self._points(queries, scores, sentiments, asks)

        # Each is the query that gives the answer, the one that gives its opinion words, and the confidence.
        chosen: list[tuple[int, int, float]] = []
        worded = {(queries[at].row, queries[at].aspect, sentiments[at]): at for at, _ in reversed(points)}
        for index in given:
            own = worded.get((queries[index].row, queries[index].aspect, sentiments[index]), index)
            chosen.append((index, own, float(sure[index])))
        for index, score in points:
            if asks[queries[index].row].given is None and self._owns(queries[index]):
                chosen.append((index, index, calibrated(score, self._manifest.calibration)))

        for index, words, confidence in chosen:
            row, aspect, opinion, _ = queries[words]
            text, segment = asks[row].text, self._segments[row]
            span = given.get(index) or aspect.span(text, segment)
            sentence = text[segment.starts[0] : segment.ends[-1]]
            sentiment = SENTIMENTS[sentiments[index]]
            kinds = answers["kind"][words] if "kind" in answers and words not in given else None
            found[row].append(
                Mention(
                    span,
                    opinion.span(text, segment),
                    options.names.assign(answers["topic"][index], span.text if span else "", sentence),
                    sentiment,
                    round(confidence, DIGITS),
                    sentiment_scores(answers["sentiment"][index].tolist()),
                    explanation(text, segment, answers, index) if options.explain else None,
                    _kind(kinds, sentiment),
                )
            )
        return found

    def _points(
        self, queries: Sequence[Query], scores: Array, sentiments: Sequence[int], asks: Sequence[Ask]
    ) -> list[tuple[int, float]]:
        """The best reading of each point that passes the threshold, with its score, from the best down."""
        pooled, threshold = self._manifest.own.pooled, self._manifest.thresholds.mention
        heard = np.flatnonzero(scores >= (min(_FAINTEST, threshold) if pooled else threshold))
        leaders: list[list[int]] = [[] for _ in asks]
        doubts: dict[int, float] = {}
        for index in heard[np.argsort(-scores[heard], kind="stable")].tolist():
            query = queries[index]
            rivals = [at for at in leaders[query.row] if _rivals(query, queries[at], pooled)]
            if asks[query.row].given is not None:  # Each given aspect has a point of its own.
                rivals = [at for at in rivals if queries[at].aspect == query.aspect]
            agreeing = [at for at in rivals if sentiments[at] == sentiments[index]]
            if not rivals:
                leaders[query.row].append(index)
                doubts[index] = 1 - float(scores[index])
            elif pooled and agreeing:
                doubts[agreeing[0]] *= 1 - float(scores[index])
        return [(index, 1 - doubt) for index, doubt in doubts.items() if 1 - doubt >= threshold]

    def _queries(self, asks: Sequence[Ask]) -> tuple[list[Query], dict[int, Span]]:
        """The queries, and the caller's span for each one that is a given aspect by itself."""
        queries: list[Query] = []
        given: dict[int, Span] = {}
        coverage = self._manifest.coverage
        candidates = best_terms(self._segments, self._encoded["spans"], self._manifest.thresholds.span)
        for row, ask in enumerate(asks):
            if ask.given is None and self._segments[row].has_letters:
                queries += pair_up(row, candidates[row], coverage)
            for span, term in ask.given or ():
                given[len(queries)] = span
                queries.append(Query(row, term, NO_OPINION))
                opinions = candidates[row][Role.OPINION].items() if coverage.opinions else ()
                queries += (
                    Query(row, term, words, prior) for words, prior in opinions if not term.overlaps(words)
                )
        return queries, given

    def _read(self, queries: Sequence[Query]) -> Arrays:
        return self._engine.run(READER, self._encoded | reader_inputs(self._segments, queries))

    def _owns(self, query: Query) -> bool:
        anchor = query.opinion if query.opinion.explicit else query.aspect
        return self._segments[query.row].reports(anchor.first if anchor.explicit else None)


def _rivals(one: Query, other: Query, pooled: bool) -> bool:
    """Two readings of the same point: in both roles, the terms overlap or one of them has no words.

    In pooling, so are opinions that overlap without being equal, whatever their aspects.
    """
    if pooled and one.opinion != other.opinion and one.opinion.overlaps(other.opinion):
        return True
    return all(
        not (a.explicit and b.explicit) or a.overlaps(b)
        for a, b in ((one.aspect, other.aspect), (one.opinion, other.opinion))
    )


def _kind(logits: Array | None, sentiment: Sentiment) -> Kind:
    """The likelier of the two kinds that go with `sentiment`: a request is neutral, and an event is not."""
    other = Kind.REQUEST if sentiment == Sentiment.NEUTRAL else Kind.EVENT
    return other if logits is not None and logits[KINDS.index(other)] > logits[0] else Kind.OPINION
