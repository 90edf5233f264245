"""From prepared texts to documents: how the work is batched, and shared among threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from aspectra.model.categories import categorised
from aspectra.model.decoding import Ask, Decoder, Options
from aspectra.model.engine import shared_out
from aspectra.text.quotes import with_quotes
from aspectra.text.segments import Segment
from aspectra.types import Document, Mention

T = TypeVar("T")
_WAVE_SEGMENTS = 8192

before_batch: ContextVar[Callable[[], None]] = ContextVar("before_batch", default=lambda: None)
"""Called before each batch of this context's work. It may raise, to give up a text that takes minutes."""


@dataclass(frozen=True)
class Job:
    """A document that lacks only its mentions."""

    document: Document
    segments: Sequence[Segment] = ()
    asks: Sequence[Ask] = ()


class Runner:
    """Batches the segments of many texts. A model on a server has a `stream` and a `finish` of its own."""

    def __init__(self, decoder: Decoder, threads: int, block_size: int) -> None:
        self.decoder, self.threads, self.block_size = decoder, threads, block_size

    def stream(
        self, items: Iterator[object], prepare: Callable[[object], Job], block_size: int, options: Options
    ) -> Iterator[Document]:
        """A document for each item, with at most `block_size` items read ahead."""

        def wave(block: deque[object]) -> Iterator[Job]:
            """All of `block`, unless its texts are so long that memory calls for several waves."""
            waiting = 0
            while block and waiting < _WAVE_SEGMENTS:
                job = prepare(block.popleft())
                waiting += len(job.segments)
                yield job

        while block := deque(islice(items, block_size)):
            while block:
                yield from self.finish(wave(block), options)

    def finish(self, jobs: Iterable[Job], options: Options) -> list[Document]:
        """Other threads start on the first batches while this one still makes `jobs`."""
        found: list[tuple[Job, list[list[Mention]]]] = []
        work: list[tuple[Segment, Ask, list[Mention]]] = []

        def segments() -> Iterator[Segment]:
            for job in jobs:
                found.append((job, [[] for _ in job.segments]))
                for segment, ask, mentions in zip(job.segments, job.asks, found[-1][1], strict=True):
                    if ask.given is None or ask.given:  # One with none of the given aspects is not encoded.
                        work.append((segment, ask, mentions))
                        yield segment

        def analyse(rows: list[int]) -> None:
            batch, wanted, places = zip(*(work[row] for row in rows), strict=True)
            answers = self.decoder.encode(batch).mentions(wanted, options)
            for place, mentions in zip(places, answers, strict=True):
                place.extend(mentions)

        self.per_batch(segments(), analyse)
        return [replace(job.document, mentions=self.shown(job, mentions, options)) for job, mentions in found]

    def shown(self, job: Job, found: Sequence[Sequence[Mention]], options: Options) -> tuple[Mention, ...]:
        """Quotes are cut before any mention is left out, so that `min_confidence` changes none."""
        if all(ask.given is None for ask in job.asks):
            found = self.decoder.in_context(found)
        text = job.document.text
        kept = [m for m in assembled(job, found) if m.confidence >= options.min_confidence]
        return tuple(kept if options.by_meaning is None else categorised(kept, options.by_meaning, text))

    def per_batch(
        self, segments: Iterable[Segment], work: Callable[[list[int]], T]
    ) -> list[tuple[list[int], T]]:
        """Each batch's rows with what `work` made of them."""
        check = before_batch.get()

        def checked(rows: list[int]) -> tuple[list[int], T]:
            check()
            return rows, work(rows)

        return shared_out(checked, self.decoder.batches(segments), self.threads)


def assembled(job: Job, found: Sequence[Sequence[Mention]]) -> tuple[Mention, ...]:
    """All the mentions with quotes, by aspect and then opinion. One with neither stands at its segment."""
    text, language = job.document.text, job.document.language
    placed = []
    for segment, mentions in zip(job.segments, found, strict=True):
        for mention in with_quotes(text, segment.starts, segment.ends, mentions, language):
            spans = [(span.start, span.end) for span in (mention.aspect, mention.opinion) if span]
            placed.append((spans or [(segment.starts[0], 0)], mention))
    return tuple(mention for _, mention in sorted(placed, key=lambda entry: entry[0]))
