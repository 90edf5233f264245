"""A recipe's sources as training units and dev sets, and the batches of each epoch."""

import copy
import hashlib
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from aspectra.corpora import BENCHMARKS, load_corpus
from aspectra.errors import InputError
from aspectra.labels.records import coverage_of
from aspectra.results.reading import read_results
from aspectra.text.segments import Segmenter
from aspectra.train.augment.splicing import splice
from aspectra.train.harmonise import harmonise
from aspectra.train.leaks import HeldOut, text_key
from aspectra.train.recipe import Recipe
from aspectra.train.units import Unit, labels, sentences
from aspectra.types import SENTIMENTS, Corpus, Document, Example, Mention, Status


@dataclass(frozen=True, slots=True)
class SoftCorpus(Corpus):
    """It is named after the files or sets that the texts came from."""

    teacher: str = ""


def load_soft(path: str) -> SoftCorpus:
    rows = list(read_results(path))
    records = [record for record in rows if _was_read(record.document)]
    for record in records:
        if not all(map(_has_probabilities, record.document.mentions)):
            raise InputError(
                f"Row {record.row} of {Path(path).name} has a confidence or a score that is no probability. "
                "A soft source must be as `aspectra analyze` wrote it."
            )
    mentions = [m for record in records for m in record.document.mentions if m.confidence]
    return SoftCorpus(
        ", ".join(dict.fromkeys(Path(record.source).name for record in records)) or Path(path).name,
        tuple(Example(record.document.text, record.document.mentions) for record in records),
        coverage_of(mentions),
        {"texts that the teacher may not have read": len(rows) - len(records)},
        teacher=", ".join(dict.fromkeys(record.model for record in records)),
    )


def _was_read(document: Document) -> bool:
    """A text that has a warning and no mention, as one in another language does, must not teach silence."""
    return document.status == Status.OK and bool(document.mentions or not document.warnings)


def _has_probabilities(mention: Mention) -> bool:
    values = (mention.confidence, *map(mention.scores.get, SENTIMENTS))
    return all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)


Loader = Callable[[str, str], Corpus]
_POOL = 50


@dataclass(frozen=True)
class Corpora:
    """One training corpus for each source of the recipe, and the dev sets.

    `dev` is in the convention that is trained. `published` is the same texts with their labels untouched.
    """

    train: tuple[Corpus, ...]
    dev: tuple[Corpus, ...]
    published: tuple[Corpus, ...]
    held_out: tuple[HeldOut, ...]


def load_corpora(recipe: Recipe, load: Loader = load_corpus) -> Corpora:
    if not recipe.sources:
        raise InputError("There is nothing to train on. Give DATA, or a recipe with [[sources]].")
    train = [load_soft(s.data) if s.soft else load(s.data, "train") for s in recipe.sources]
    dev = [load(name, "dev") for name in recipe.selection.dev]
    for index, source in enumerate(() if dev else recipe.sources):
        if source.data in BENCHMARKS and "dev" in BENCHMARKS[source.data].splits:
            dev.append(load(source.data, "dev"))
        elif not source.soft:
            train[index], split = _split_off_dev(train[index], recipe.seed)
            dev.append(split)
    if not dev:
        raise InputError("Soft labels are no dev data. Add a source of true labels, or set selection.dev.")
    held_out = [HeldOut.test_splits()] if recipe.exclude_test_sentences else []
    for index, corpus in enumerate(dev):
        examples = [e for e in corpus.examples if not any(e.text in held for held in held_out)]
        if recipe.selection.dev_limit and len(examples) > recipe.selection.dev_limit:
            examples = random.Random(0).sample(examples, recipe.selection.dev_limit)
        dev[index] = replace(corpus, examples=tuple(examples))
    published = tuple(dev)
    if recipe.harmonise:
        dev = [replace(corpus, examples=tuple(map(harmonise, corpus.examples))) for corpus in dev]
    if recipe.exclude_test_sentences:
        held_out.append(HeldOut(example.text for corpus in dev for example in corpus.examples))
    return Corpora(tuple(train), tuple(dev), published, tuple(held_out))


def _split_off_dev(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """A tenth of the distinct texts, so that no text is on both sides."""
    keys = [text_key(example.text) for example in corpus.examples]
    distinct = sorted(set(keys))
    if len(distinct) < 2:
        raise InputError(
            f"{corpus.name} has {len(distinct)} distinct usable texts. Training needs at least 2."
        )
    chosen = set(random.Random(seed).sample(distinct, max(1, len(distinct) // 10)))
    train, dev = (
        tuple(
            example for example, key in zip(corpus.examples, keys, strict=True) if (key in chosen) is wanted
        )
        for wanted in (False, True)
    )
    return replace(corpus, examples=train), Corpus(f"{corpus.name} (a tenth, held out)", dev, corpus.coverage)


def source_units(
    recipe: Recipe, index: int, corpora: Corpora, segmenter: Segmenter, max_span_words: int
) -> tuple[list[Unit], dict[str, int]]:
    """The units of one source, and how much was left out for each reason."""
    source, corpus = recipe.sources[index], corpora.train[index]
    skipped = Counter(corpus.skipped)
    rng = random.Random(f"{recipe.seed} {index}")
    whole = map(harmonise, corpus.examples) if recipe.harmonise and not source.soft else corpus.examples
    split = [sentence for example in whole for sentence in sentences(example, segmenter, skipped)]
    clean = [e for e in split if not any(e.text in held for held in corpora.held_out)]
    skipped["sentences that are also in a test or dev split"] += len(split) - len(clean)
    made = splice(clean, round(source.spliced * len(clean)), rng)
    units = []
    for example in clean + [e for e in made if not any(e.text in held for held in corpora.held_out)]:
        segments = segmenter(example.text)
        found = labels(example, segments[0], corpus.coverage, max_span_words) if len(segments) == 1 else None
        if found is None:
            skipped[f"sentences with a term that is not 1 to {max_span_words} words of one sentence"] += 1
        elif segments[0].has_letters:
            lent = source.silence_style and not found and rng.random() < 0.5
            style = recipe.styles.index(source.silence_style if lent else source.style)
            units.append(Unit(example.text, segments[0], found, corpus.coverage, index, style))
    return units, dict(+skipped)


class Dataset:
    """The units of all sources. `summary` says for each how many there are and what was left out."""

    def __init__(self, recipe: Recipe, corpora: Corpora, segmenter: Segmenter, max_span_words: int) -> None:
        self._recipe = recipe
        self._units: list[list[Unit]] = []
        self.summary: list[dict[str, Any]] = []
        for index, corpus in enumerate(corpora.train):
            units, skipped = source_units(recipe, index, corpora, segmenter, max_span_words)
            if not any(unit.labels for unit in units):
                raise InputError(f"{corpus.name} has no usable label to train on. Left out: {skipped}.")
            self._units.append(units)
            self.summary.append({"data": corpus.name, "sentences": len(units), "left_out": skipped})

    @property
    def units(self) -> list[Unit]:
        return [unit for units in self._units for unit in units]

    def labelled(self) -> Self:
        """The same without the sentences that have no label."""
        kept = copy.copy(self)
        kept._units = [[unit for unit in units if unit.labels] for units in self._units]
        kept.summary = [
            entry | {"sentences": len(own)} for entry, own in zip(self.summary, kept._units, strict=True)
        ]
        return kept

    def sample(self, most: int) -> list[Unit]:
        units = self.units
        return random.Random(0).sample(units, min(len(units), most))

    def fingerprint(self) -> str:
        content = [(unit.segment.tokens, unit.labels, unit.style) for unit in self.units]
        return hashlib.sha256(repr((self._recipe, content)).encode()).hexdigest()

    def batches(self, epoch: int) -> list[Sequence[Unit]]:
        """Shuffled batches of like length. A source of weight under 1 goes on where it stopped."""
        drawn: list[Unit] = []
        for index, (source, units) in enumerate(zip(self._recipe.sources, self._units, strict=True)):
            order = random.Random(f"{self._recipe.seed} order {index}").sample(units, len(units))
            count = max(1, round(source.weight * len(order)))
            drawn += (order[at % len(order)] for at in range(epoch * count, (epoch + 1) * count))
        rng = random.Random(f"{self._recipe.seed} epoch {epoch}")
        rng.shuffle(drawn)
        size = self._recipe.schedule.batch_size
        batches: list[Sequence[Unit]] = []
        for start in range(0, len(drawn), _POOL * size):
            pool = sorted(drawn[start : start + _POOL * size], key=lambda unit: len(unit.segment.tokens))
            batches += (pool[at : at + size] for at in range(0, len(pool), size))
        rng.shuffle(batches)
        return batches
