"""New readings of the training sentences in each epoch, so that terms are learned from their context."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise

from tokenizers import Tokenizer

from aspectra.runtime.queries import Role, Term
from aspectra.text.segments import Segmenter
from aspectra.training.harmonise import moved
from aspectra.training.leaks import HeldOut
from aspectra.training.recipe import Variation
from aspectra.training.units import Unit, labels
from aspectra.types import Example


class Varier:
    """Swaps terms for others that are labelled alike in the same source, and then masks tokens."""

    def __init__(
        self,
        shares: Variation,
        units: Sequence[Unit],
        segmenter: Segmenter,
        tokenizer: Tokenizer,
        held_out: Sequence[HeldOut],
        max_span_words: int,
    ) -> None:
        self._shares, self._segmenter, self._held_out = shares, segmenter, held_out
        self._max_span_words = max_span_words
        masks = (tokenizer.token_to_id(name) for name in ("[MASK]", "<mask>", "[UNK]", "<unk>"))
        self._mask = next((token for token in masks if token is not None), None)
        self._alike: dict[Hashable, list[str]] = {}
        for unit in units:
            for term in unit.terms:
                self._alike.setdefault(_kind(unit, term), []).append(unit.words(term))

    def __call__(self, unit: Unit, rng: random.Random) -> Unit:
        return self._masked(self._swapped(unit, rng), rng)

    def _swapped(self, unit: Unit, rng: random.Random) -> Unit:
        chosen = [term for term in unit.terms if rng.random() < self._shares.swap]
        if not chosen or any(one.overlaps(other) for one, other in pairwise(unit.terms)):
            return unit
        example = Example(unit.text, tuple(unit.mentions))
        for term in reversed(chosen):
            start, end = unit.segment.starts[term.first], unit.segment.ends[term.last]
            example = _with_words(example, start, end, rng.choice(self._alike[_kind(unit, term)]))
        segments = self._segmenter(example.text)
        if len(segments) != 1 or any(example.text in held for held in self._held_out):
            return unit
        found = labels(example, segments[0], unit.coverage, self._max_span_words)
        return replace(unit, text=example.text, segment=segments[0], labels=found) if found else unit

    def _masked(self, unit: Unit, rng: random.Random) -> Unit:
        if self._mask is None:
            return unit
        tokens, edges = list(unit.segment.tokens), unit.segment.edges
        for at in range(edges[0], edges[-1]):
            if rng.random() < self._shares.mask:
                tokens[at] = self._mask
        return replace(unit, segment=replace(unit.segment, tokens=tuple(tokens)))


def _kind(unit: Unit, term: Term) -> Hashable:
    """Terms of one kind can stand in for each other without a change to any label."""
    uses = frozenset(
        (label.category, label.aspect.explicit, label.sentiment if term.role == Role.OPINION else None)
        for label in unit.labels
        if term in (label.aspect, label.opinion)
    )
    return unit.source, term.role, uses


def _with_words(example: Example, start: int, end: int, words: str) -> Example:
    text, growth = example.text[:start] + words + example.text[end:], len(words) - (end - start)
    return moved(example, text, lambda at: at + growth * (at >= end))
