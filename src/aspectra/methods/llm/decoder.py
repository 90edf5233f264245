"""From the sentences of one text to its mentions, by way of as few requests as its length allows."""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aspectra.methods.llm import prompt
from aspectra.methods.llm.answers import Answer, AnswerFile, Place, read_found, read_judged
from aspectra.methods.llm.endpoint import Endpoint, RowError
from aspectra.model.categories import Entries, Names
from aspectra.model.decoding import Ask, Batch, Decoder, Options
from aspectra.text.segments import Segment
from aspectra.types import Explanation, Mention, Span

PASSAGE_WORDS = 250
"""A longer text is asked about in passages of whole sentences, so that it fits a small model's context."""


class LlmDecoder(Decoder):
    """A request holds words of one text only, so nothing in one review can reach the answer for another."""

    def __init__(self, endpoint: Endpoint, examples: prompt.Examples, answers: AnswerFile | None) -> None:
        self._endpoint, self._examples, self._answers = endpoint, examples, answers
        self.categories = dict.fromkeys(examples.categories) or prompt.CATEGORIES

    def names(self, entries: Entries | None) -> Names:
        names = self.categories if entries is None else (name for name, _ in entries)
        return Names.own(tuple(names), np.empty(0))

    def batches(self, segments: Iterable[Segment]) -> Iterator[list[int]]:
        """The passages of one text."""
        rows: list[int] = []
        words = 0
        for row, segment in enumerate(segments):
            if rows and words + len(segment.owned) > PASSAGE_WORDS:
                yield rows
                rows, words = [], 0
            if segment.owned:
                rows.append(row)
                words += len(segment.owned)
        if rows:
            yield rows

    def encode(self, segments: Sequence[Segment]) -> Batch:
        return _Passage(self, segments)

    def label(
        self, segments: Sequence[Segment], asks: Sequence[Ask], options: Options
    ) -> tuple[list[list[Mention]], int]:
        """The mentions of each segment of a passage, and how many more were dropped."""
        found: list[list[Mention]] = [[] for _ in segments]
        given = [span for ask in asks for span, _ in ask.given or ()]
        if asks[0].given is not None and not given:
            return found, 0
        text, starts = asks[0].text, [segment.starts[segment.owned[0]] for segment in segments]
        start = min([starts[0], *(span.start for span in given)])
        end = max([segments[-1].ends[segments[-1].owned[-1]], *(span.end for span in given)])
        aspects = [Span(span.text, span.start - start, span.end - start) for span in given]
        answer = self._answer(text[start:end], text, [at - start for at in starts], aspects, options)

        def span(place: Place) -> Span | None:
            return Span.of(text, start + place[0], start + place[1]) if place else None

        explanation = Explanation((), (), {}) if options.explain else None
        for label in answer.labels:
            aspect, opinion = span(label.aspect), span(label.opinion)
            anchor = opinion or aspect
            found[bisect_right(starts, anchor.start, 1) - 1 if anchor else 0].append(
                Mention(
                    aspect, opinion, label.category, label.sentiment, explanation=explanation, kind=label.kind
                )
            )
        self._endpoint.usage.add(dropped=answer.dropped)
        return found, answer.dropped

    def _answer(
        self, text: str, whole: str, sentences: list[int], aspects: Sequence[Span], options: Options
    ) -> Answer:
        described = self.categories if options.descriptions is None else options.descriptions
        categories = {name: described.get(name) for name in options.names.names}
        examples = self._examples.near(text, aspects, whole)
        if aspects:
            return self._asked(
                prompt.to_judge(text, aspects, categories, examples),
                (text, aspects),
                lambda content: read_judged(content, aspects, categories),
            )
        termless = self._examples.have_termless
        return self._asked(
            prompt.to_find(text, categories, examples),
            (text, sentences),
            lambda content: read_found(content, text, sentences, categories, termless=termless),
        )

    def _asked(self, request: prompt.Request, about: object, read: Callable[[str], Answer]) -> Answer:
        endpoint, answers = self._endpoint, self._answers
        if answers is None:
            return read(endpoint.complete(*request))
        key = hashlib.sha256(ascii((endpoint.url, endpoint.model, request, about)).encode()).hexdigest()
        if (answer := answers.get(key)) is not None:
            endpoint.usage.add(reused=1)
            return answer
        try:
            answer = read(endpoint.complete(*request))
        except RowError:
            answers.put(key, None)
            raise
        answers.put(key, answer)
        return answer


@dataclass(frozen=True)
class _Passage:
    decoder: LlmDecoder
    segments: Sequence[Segment]

    def mentions(self, asks: Sequence[Ask], options: Options) -> list[list[Mention]]:
        return self.decoder.label(self.segments, asks, options)[0]
