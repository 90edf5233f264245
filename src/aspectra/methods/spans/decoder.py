"""The `spans` method at inference: pair up the best spans, read each pair, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from aspectra.errors import InputError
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
from aspectra.model.manifest import ENCODER, READER, Manifest, Settings
from aspectra.model.queries import NO_OPINION, Query, best_terms, log_sigmoid, pair_up, reader_inputs
from aspectra.text.segments import Segment, Segmenter
from aspectra.types import SENTIMENTS, Mention, Span


@dataclass(frozen=True)
class SpansSettings(Settings):
    weighs_categories: bool = False
    """Whether a pair's score falls with the doubt about which of the model's categories it has."""


class SpansDecoder(Decoder):
    def __init__(self, manifest: Manifest, segmenter: Segmenter, engine: Engine) -> None:
        super().__init__(manifest, segmenter, engine)
        self._name_vector = lru_cache(maxsize=4096)(self._encode_name)

    def encode(self, segments: Sequence[Segment]) -> "_Batch":
        return _Batch(self, segments)

    def names(self, entries: Entries | None) -> Names:
        if entries is None:
            return self.own_names
        vectors = np.array([self._name_vector(words) for _, words in entries])
        return Names.given(entries, vectors, self.manifest.thresholds.category)

    @cached_property
    def own_names(self) -> Names:
        own = self.manifest.categories
        return Names.own(own, np.array([self._name_vector(wording(name)) for name in own]))

    def _encode_name(self, words: str) -> Array:
        segment = self.segmenter.phrase(words)
        if segment is None:
            raise InputError(f"The category {words!r} has no word that the model can read.")
        vector: Array = self.engine.run(ENCODER, encoder_inputs([segment]))["name"][0]
        return vector


class _Batch:
    def __init__(self, decoder: SpansDecoder, segments: Sequence[Segment]) -> None:
        self._engine, self._manifest, self._segments = decoder.engine, decoder.manifest, segments
        self._weighed = decoder.own_names.vectors if self._manifest.own.weighs_categories else None
        self._encoded = self._engine.run(ENCODER, encoder_inputs(segments))

    def mentions(self, asks: Sequence[Ask], options: Options) -> list[list[Mention]]:
        queries, given = self._queries(asks)
        found: list[list[Mention]] = [[] for _ in asks]
        if not queries:
            return found
        answers = in_parts(self._read, queries, len(self._segments[0].tokens))
        answers["sentiment"] = softmax(answers["sentiment"])
        sure = answers["sentiment"].max(1)
        scores = np.exp(log_sigmoid(answers["mention"])) * sure
        if self._weighed is not None:  # The model's own, so that a caller's names never change what is found.
            scores *= softmax(SCALE * answers["topic"] @ self._weighed.T).max(1)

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
            if round(confidence, DIGITS) >= options.min_confidence:
                row, aspect, opinion, _ = queries[index]
                text, segment = asks[row].text, self._segments[row]
                sentiment = answers["sentiment"][index]
                span = given.get(index) or aspect.span(text, segment)
                sentence = text[segment.starts[0] : segment.ends[-1]]
                found[row].append(
                    Mention(
                        span,
                        opinion.span(text, segment),
                        options.names.assign(answers["topic"][index], span.text if span else "", sentence),
                        SENTIMENTS[sentiment.argmax()],
                        round(confidence, DIGITS),
                        sentiment_scores(sentiment.tolist()),
                        explanation(text, segment, answers, index) if options.explain else None,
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
                queries += pair_up(row, candidates[row], self._manifest.coverage)
            for span, term in ask.given or ():
                given[len(queries)] = span
                queries.append(Query(row, term, NO_OPINION))
        return queries, given

    def _read(self, queries: Sequence[Query]) -> Arrays:
        return self._engine.run(READER, self._encoded | reader_inputs(self._segments, queries))

    def _owns(self, query: Query) -> bool:
        anchor = query.opinion if query.opinion.explicit else query.aspect
        return self._segments[query.row].reports(anchor.first if anchor.explicit else None)


def _rivals(one: Query, other: Query) -> bool:
    """Two readings of the same judgement: in both roles, the terms overlap or one of them has no words."""
    return all(
        not (a.explicit and b.explicit) or a.overlaps(b)
        for a, b in ((one.aspect, other.aspect), (one.opinion, other.opinion))
    )
