"""Loading an LLM, and running it: several texts are under way at once, and each can fail by itself."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from multiprocessing.pool import AsyncResult, ThreadPool
from numbers import Real
from typing import NamedTuple

from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from aspectra.analyzer import Analyzer
from aspectra.corpora import load_corpus
from aspectra.errors import InputError, ModelError, require_extra
from aspectra.methods.llm.answers import AnswerFile
from aspectra.methods.llm.decoder import PASSAGE_WORDS, LlmDecoder
from aspectra.methods.llm.endpoint import Endpoint, RowError
from aspectra.methods.llm.prompt import WORDING, Examples
from aspectra.model.decoding import Options
from aspectra.model.manifest import Manifest
from aspectra.model.runner import Job, Runner, assembled
from aspectra.settings import require
from aspectra.text.messages import counted
from aspectra.types import MAX_CHARACTERS, Corpus, Document, Mention, Status

_AT_ONCE = 4
_AHEAD = 4  # Texts in a block for each thread, so that one slow answer does not idle the others.
_MOST_FAILURES = 20


class _Outcome(NamedTuple):
    document: Document
    asked: bool
    error: RowError | None = None


def load(
    name: str,
    *,
    threads: int | None = None,
    max_characters: int = MAX_CHARACTERS,
    llm_url: str | None = None,
    llm_examples: str | os.PathLike[str] | Corpus | None = None,
    llm_shots: int = 5,
    llm_timeout: float = 120,
    llm_retries: int = 4,
    llm_answers: str | os.PathLike[str] | None = None,
) -> "LlmAnalyzer":
    """The model `name` of the server at `llm_url`, with `threads` requests under way at once.

    Each request shows `llm_shots` texts of `llm_examples`: a file of labels, or a benchmark's training split.
    `llm_answers` is a file that keeps the answers, so that no request in it is sent again.
    """
    require(bool(name.strip()), "Name the model as its server does, as in llm:llama3.1:8b.")
    if not isinstance(llm_url, str):
        raise InputError(
            f"llm:{name} needs its server's address, and there is no default. Give it as llm_url, or as "
            "--llm-url to analyze or evaluate."
        )
    require(isinstance(llm_timeout, Real) and 0 < llm_timeout < 1e6, "The time-out must be seconds above 0.")
    for setting, count in (("llm_shots", llm_shots), ("llm_retries", llm_retries)):
        require(isinstance(count, int) and count >= 0, f"{setting} must be a whole number, not {count!r}.")
    require_extra("llm", "Using an LLM", "openai")
    endpoint = Endpoint(llm_url, name, timeout=llm_timeout, retries=llm_retries)
    if llm_examples is not None and not isinstance(llm_examples, Corpus):
        llm_examples = load_corpus(llm_examples, "train")
    examples = Examples(llm_examples.examples if llm_examples else (), llm_shots)
    require(not llm_examples or bool(examples.all), "Every example is too long to show. Use shorter texts.")
    answers = None if llm_answers is None else AnswerFile(llm_answers)
    return LlmAnalyzer(endpoint, examples, answers, threads or _AT_ONCE, max_characters)


class LlmAnalyzer(Analyzer):
    """`usage` counts its requests and tokens."""

    def __init__(
        self,
        endpoint: Endpoint,
        examples: Examples,
        answers: AnswerFile | None,
        threads: int,
        max_characters: int,
    ) -> None:
        self.usage, self.answers = endpoint.usage, answers
        decoder = LlmDecoder(endpoint, examples, answers)
        asked = ascii((endpoint.url, WORDING, examples.shots, examples.all))
        manifest = Manifest(
            name=f"llm:{endpoint.model}",
            method="llm",
            languages=(),
            categories=tuple(decoder.categories),
            max_tokens=PASSAGE_WORDS,
            own=hashlib.sha256(asked.encode()).hexdigest(),
        )
        words = Tokenizer(WordLevel({"?": 0}, "?"))  # Only the server knows the real tokens.
        super().__init__(manifest, words, LlmRunner(decoder, threads), max_characters=max_characters)


class LlmRunner(Runner):
    decoder: LlmDecoder

    def __init__(self, decoder: LlmDecoder, threads: int) -> None:
        super().__init__(decoder, threads, _AHEAD * max(threads, _AT_ONCE))
        self._failures, self._has_answered = 0, False

    def finish(self, jobs: Iterable[Job], options: Options) -> list[Document]:
        return [self._labelled(job, options, []) for job in jobs]

    def _labelled(self, job: Job, options: Options, stopped: Sequence[ModelError]) -> Document:
        found: list[list[Mention]] = [[] for _ in job.segments]
        dropped = 0
        for rows in self.decoder.batches(job.segments):
            if stopped:
                raise stopped[0]
            segments, asks = [job.segments[row] for row in rows], [job.asks[row] for row in rows]
            mentions, lost = self.decoder.label(segments, asks, options)
            dropped += lost
            for row, own in zip(rows, mentions, strict=True):
                found[row] = own
        warning = f"dropped: {counted(dropped, 'mention')} that the LLM did not take from the text"
        return replace(
            job.document,
            mentions=assembled(job, found),
            warnings=(warning,) if dropped else (),
        )

    def stream(
        self, items: Iterator[object], prepare: Callable[[object], Job], block_size: int, options: Options
    ) -> Iterator[Document]:
        """Stops when the server is down, or has never given a usable answer. The count outlasts a stream."""
        for document, asked, error in self._outcomes(map(prepare, items), block_size, options):
            if error and (error.outage or not self._has_answered):
                self._failures += 1
                if self._failures >= _MOST_FAILURES:
                    self._failures = 0
                    raise ModelError(f"Stopped, as {_MOST_FAILURES} texts in a row failed. {error}")
            elif asked:
                self._failures, self._has_answered = 0, True
            yield document

    def _outcomes(self, jobs: Iterable[Job], block_size: int, options: Options) -> Iterator[_Outcome]:
        stopped: list[ModelError] = []

        def work(job: Job) -> _Outcome:
            asked = any(ask.given is None or ask.given for ask in job.asks)
            try:
                return _Outcome(self._labelled(job, options, stopped), asked)
            except RowError as error:
                return _Outcome(replace(job.document, status=Status.ERROR, error=str(error)), asked, error)
            except ModelError as error:
                stopped.append(error)
                raise

        waiting: deque[AsyncResult[_Outcome]] = deque()
        # Unlike an executor's, this pool's threads do not keep an interrupted program waiting for a server.
        with ThreadPool(self.threads) as pool:
            try:
                for job in jobs:
                    waiting.append(pool.apply_async(work, (job,)))
                    # The first text goes alone, so that a wrong key costs one request.
                    if len(waiting) >= block_size or not (self._has_answered or self._failures):
                        yield waiting.popleft().get()
                while waiting:
                    yield waiting.popleft().get()
            finally:
                stopped.append(ModelError("The run has ended."))
