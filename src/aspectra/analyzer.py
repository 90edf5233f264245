"""`load`, and the `Analyzer` that it returns."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

from tokenizers import Tokenizer

from aspectra.errors import InputError, require_torch
from aspectra.model import folder
from aspectra.model.categories import Categories, requested
from aspectra.model.decoding import Ask, Batch, Options
from aspectra.model.engine import Engine, OnnxEngine, usable_cores
from aspectra.model.items import asks, checked_aspects, checked_text
from aspectra.model.manifest import Manifest
from aspectra.model.method import METHODS, find_method, find_served, find_torch_engine
from aspectra.model.runner import Job, Runner
from aspectra.text.language import LIKELY_LANGUAGES, identify, language_code
from aspectra.text.segments import Segment
from aspectra.types import FOREIGN, MAX_CHARACTERS, Aspect, Document, Input, Mention, Status

Aspects = Aspect | Iterable[Aspect]


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    device: str = "cpu",
    threads: int | None = None,
    max_characters: int = MAX_CHARACTERS,
    **settings: Any,
) -> "Analyzer":
    """Open the bundled model, a model folder, "owner/name" on the Hugging Face Hub, or "method:name".

    `device` is "cpu", or "cuda" or "cuda:N" for an NVIDIA GPU. `threads` defaults to the cores that this
    process may use, or with a GPU to one. A text over `max_characters` is refused.
    "method:name" is a model on a server, and only such a one takes `settings`.
    """
    for name, value in (("threads", 1 if threads is None else threads), ("max_characters", max_characters)):
        if not isinstance(value, int) or value < 1:
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    if not isinstance(device, str) or not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]*))?", device):
        raise InputError(f"A device is 'cpu', 'cuda' or such as 'cuda:1', not {device!r}.")
    if served := find_served(model):
        if device != "cpu":
            raise InputError(f"{model} runs on its server, so it takes no device.")
        return served(threads=threads, max_characters=max_characters, **settings)
    if settings:
        raise InputError(f"A model in a folder has no setting '{min(settings)}'.")
    path = folder.find(model)
    manifest = folder.read_manifest(path)
    tokenizer = folder.read_tokenizer(path)
    engine: Engine
    if device == "cpu":
        engine = OnnxEngine(path, manifest)
    else:
        require_torch(f"The device '{device}'")
        engine = find_torch_engine(manifest.method)(path, device)
    threads = threads or usual_threads(device)
    return Analyzer(manifest, tokenizer, engine, threads=threads, max_characters=max_characters)


def usual_threads(device: str) -> int:
    """With a GPU nearly all the time goes on Python, where more threads only wait for each other."""
    return usable_cores() if device == "cpu" else 1


class Analyzer:
    """Finds mentions in texts. Get one from `load`. Threads may share it."""

    block_size: int
    """`pipe` reads this many items at a time, and forms batches only among them."""

    def __init__(
        self,
        manifest: Manifest,
        tokenizer: Tokenizer,
        engine: Engine | Runner,
        *,
        threads: int = 1,
        max_characters: int = MAX_CHARACTERS,
    ) -> None:
        """`engine` runs a folder's graphs. A model on a server has none, and brings its own runner."""
        self._manifest, self._max_characters = manifest, max_characters
        self._segmenter = manifest.segmenter(tokenizer)
        if not isinstance(engine, Runner):
            decoder = find_method(manifest.method).decoder(manifest, self._segmenter, engine)
            engine = Runner(decoder, threads, engine.batching.texts)
        self._runner, self.block_size = engine, engine.block_size

    def __repr__(self) -> str:
        return f"<Analyzer {self.name}>"

    @property
    def name(self) -> str:
        return self._manifest.name

    @property
    def method(self) -> str:
        """The name of the model's method."""
        return self._manifest.method

    @property
    def languages(self) -> tuple[str, ...]:
        """Empty for a model that leaves none out."""
        return self._manifest.languages

    @property
    def categories(self) -> tuple[str, ...]:
        """The categories assigned when the caller names none."""
        return self._manifest.categories

    @property
    def fingerprint(self) -> str:
        """Changes whenever the model's files or thresholds do."""
        return hashlib.sha256(repr(self._manifest).encode()).hexdigest()[:16]

    def __call__(
        self,
        text: str,
        *,
        aspects: Aspects | None = None,
        categories: Categories | None = None,
        preset: str | None = None,
        explain: bool = False,
        min_confidence: float | None = None,
        language: str | None = None,
    ) -> Document:
        """Analyse one text.

        `aspects` asks for the sentiment towards these alone. `categories` (names, or names with descriptions)
        or a `preset` replaces the model's categories, and a mention that fits none of them gets None.
        `explain` adds what each prediction read. `min_confidence` leaves out mentions below it.
        `language` states the text's language, which is otherwise detected.
        """
        options = self._options(categories, preset, explain, min_confidence)
        job = self._job(text, checked_aspects(aspects), self._stated(language))
        return self._runner.finish([job], options)[0]

    def pipe(
        self,
        items: Iterable[str | Input | None],
        *,
        aspects: Aspects | None = None,
        categories: Categories | None = None,
        preset: str | None = None,
        explain: bool = False,
        min_confidence: float | None = None,
        language: str | None = None,
    ) -> Iterator[Document]:
        """Analyse a stream lazily: one document for each item, in order, with the options of a direct call.

        A bad item gets the status "error", and the rest go on. An `Input`'s own aspects win over `aspects`.
        """
        if (
            isinstance(items, str | bytes | Mapping)
            or hasattr(items, "columns")
            or not isinstance(items, Iterable)
        ):
            raise InputError(
                f"pipe takes a list, column or stream of texts, not one {type(items).__name__}. "
                "For one text, call analyzer(text)."
            )
        options = self._options(categories, preset, explain, min_confidence)
        prepare = partial(self._marked_job, aspects=checked_aspects(aspects), language=self._stated(language))
        return self._runner.stream(iter(items), prepare, self.block_size, options)

    def read(self, text: str, *, language: str | None = None) -> "Reading":
        """Encode `text` once, to query it later."""
        document, segments = self._opened(text, self._stated(language))
        batches = self._runner.per_batch(
            segments, lambda rows: self._runner.decoder.encode([segments[row] for row in rows])
        )
        return Reading(self, document, segments, batches)

    def _stated(self, language: object) -> str | None:
        return None if language is None else language_code(language, self.languages or LIKELY_LANGUAGES)

    def _marked_job(self, item: object, aspects: Sequence[Aspect] | None, language: str | None) -> Job:
        text, identifier, own = (
            (item.text, item.id, item.aspects) if isinstance(item, Input) else (item, None, None)
        )
        try:
            return self._job(text, aspects if own is None else checked_aspects(own), language, identifier)
        except InputError as error:
            kept = text if isinstance(text, str) else ""
            return Job(Document(kept, id=identifier, status=Status.ERROR, error=str(error)))

    def _job(
        self,
        item: object,
        aspects: Sequence[Aspect] | None,
        language: str | None,
        identifier: str | int | None = None,
    ) -> Job:
        document, segments = self._opened(item, language)
        return Job(replace(document, id=identifier), segments, self._asks(document, segments, aspects))

    def _opened(self, item: object, language: str | None) -> tuple[Document, list[Segment]]:
        """A document without mentions, and the segments to read: none in a language that the model lacks."""
        text = checked_text(item, self._max_characters)
        language = language or identify(text, self.languages or LIKELY_LANGUAGES)
        if language and self.languages and language not in self.languages and text.strip():
            warning = (
                f"{FOREIGN} the text is in '{language}', and the model reads {', '.join(self.languages)}"
            )
            return Document(text, warnings=(warning,), language=language), []
        segments = self._segmenter(text, language)
        return Document(text, status=Status.OK if segments else Status.EMPTY, language=language), segments

    def _options(
        self, categories: Categories | None, preset: str | None, explain: bool, min_confidence: float | None
    ) -> Options:
        if min_confidence is not None and not (
            isinstance(min_confidence, Real) and 0 <= float(min_confidence) <= 1
        ):
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence!r}.")
        entries = requested(categories, preset)
        if entries is not None and self._runner.decoder.assigns_by_meaning:
            return Options(self._runner.decoder.names(None), explain, float(min_confidence or 0), entries)
        if entries and not self._manifest.coverage.categories:
            raise InputError(
                f"The model '{self.name}' was trained without categories, so it cannot assign any."
            )
        written = None if entries is None else categories if isinstance(categories, Mapping) else {}
        names = self._runner.decoder.names(entries)
        return Options(names, explain, float(min_confidence or 0), descriptions=written)

    def _asks(
        self, document: Document, segments: Sequence[Segment], aspects: Sequence[Aspect] | None
    ) -> list[Ask]:
        if document.foreign or not document.text.strip():
            return []
        if segments:
            require_aspects(self, aspects)
        return asks(document.text, segments, aspects)


def require_aspects(analyzer: Analyzer, aspects: object) -> None:
    """Refuse to go on without `aspects`, unless the model finds its own."""
    finds = analyzer.method not in METHODS or find_method(analyzer.method).decoder.finds_aspects
    if aspects is None and not finds:
        raise InputError(
            f"The model '{analyzer.name}' gives the sentiment of given aspects, and finds none itself. "
            "Name them, with aspects=[...] or --aspects A,B."
        )


class Reading:
    """An encoded text. Queries read what was kept; only `dot` and the pair baseline may encode again."""

    def __init__(
        self,
        analyzer: Analyzer,
        document: Document,
        segments: Sequence[Segment],
        batches: Sequence[tuple[list[int], Batch]],
    ) -> None:
        self._analyzer, self._document, self._segments, self._batches = analyzer, document, segments, batches

    @property
    def text(self) -> str:
        return self._document.text

    def query(
        self,
        aspects: Aspects | None = None,
        *,
        categories: Categories | None = None,
        preset: str | None = None,
        explain: bool = False,
        min_confidence: float | None = None,
    ) -> tuple[Mention, ...]:
        """The mentions for one aspect or several, or with none, all. The options are those of `Analyzer`."""
        options = self._analyzer._options(categories, preset, explain, min_confidence)
        wanted = self._analyzer._asks(self._document, self._segments, checked_aspects(aspects))
        found: dict[int, list[Mention]] = {}
        for rows, batch in self._batches:
            found.update(zip(rows, batch.mentions([wanted[row] for row in rows], options), strict=True))
        by_segment = [found[row] for row in range(len(self._segments))]
        return self._analyzer._runner.shown(Job(self._document, self._segments, wanted), by_segment, options)
