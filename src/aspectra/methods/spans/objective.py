"""The loss of the `spans` method. A set supervises only what it labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.methods.acbs import Penalties, regularisers
from aspectra.methods.spans.category_loss import CategoryLoss
from aspectra.methods.spans.category_teacher import MeaningLoss
from aspectra.methods.spans.network import Encoding, Extractor
from aspectra.methods.spans.pairs import Pairs, sentence_arrays, term_number
from aspectra.model.batches import Arrays
from aspectra.model.queries import NO_OPINION, Role
from aspectra.train.graphs import Tensors, tensors
from aspectra.train.units import LIKELY, Label, Unit
from aspectra.types import KINDS, SENTIMENTS

_CANDIDATE = 0.03
_AT_LEAST = 2  # Whatever their scores, so that the pair head always meets negatives.
_GIVEN_WEIGHT = 0.5
_CATEGORY_WEIGHT = 0.4
_KIND_WEIGHT = 0.6
_CERTAIN = np.eye(len(SENTIMENTS)).tolist()
_NO_KIND = -1


class Batch(NamedTuple):
    arrays: Arrays
    aspects: list[str]
    """The words of each label's aspect, if their meanings are taught."""


class SpansObjective(nn.Module):
    """With `pairs_always`, a model that already finds opinions goes on doing so on a set that labels none.

    There, an aspect's label goes to the opinion that the model itself pairs best with it.
    """

    def __init__(
        self, extractor: Extractor, categories: CategoryLoss, meanings: MeaningLoss | None, pairs_always: bool
    ) -> None:
        super().__init__()
        self.meanings = meanings
        self.extractor, self.categories, self._pairs_always = extractor, categories, pairs_always
        self._padding = extractor.backbone.config.pad_token_id or 0

    def batch(self, units: Sequence[Unit]) -> Batch:
        """All that does not depend on the weights, so that another process can make it."""
        widths = self.extractor.config.max_span_words
        arrays = sentence_arrays([unit.segment for unit in units], self._padding, widths)
        words = arrays["allowed"].shape[1]
        places: list[tuple[int, ...]] = []
        weights: list[tuple[float, ...]] = []
        names: list[tuple[int, ...]] = []
        for row, unit in enumerate(units):
            answered = {label.aspect for label in unit.labels if not label.confidence}
            for label in unit.labels:
                asked = label.aspect.explicit and (label.opinion != NO_OPINION or self._pairs_always)
                given = not label.confidence if label.aspect in answered else label.confidence
                if label.confidence >= LIKELY:
                    names += (
                        (len(places), *to) for to in self.categories.targets(unit.source, label.category)
                    )
                terms = term_number(label.aspect, words, widths), term_number(label.opinion, words, widths)
                places.append((row, *terms, KINDS.index(label.kind) if unit.coverage.kinds else _NO_KIND))
                scores = label.scores or _CERTAIN[label.sentiment]
                weights.append((_chance(label), label.confidence, asked * given * _GIVEN_WEIGHT, *scores))
        arrays |= {
            "styles": np.array([unit.style for unit in units]),
            "covers": np.array([self._covers(unit) for unit in units]),
            "places": np.array(places, np.int64).reshape(-1, 4),
            "weights": np.array(weights, np.float32).reshape(-1, 3 + len(SENTIMENTS)),
            "names": np.array(names, np.int64).reshape(-1, 3),
        }
        aspects = (unit.words(label.aspect) for unit in units for label in unit.labels)
        return Batch(arrays, list(aspects) if self.meanings else [])

    def _covers(self, unit: Unit) -> tuple[bool, ...]:
        """Whether opinions are labelled, then whether to pair them, implicit aspects, implicit opinions."""
        own = unit.coverage
        # Where implicit aspects are labelled and still nothing was, no implicit opinion is there either.
        silent = not unit.labels and own.implicit_aspects
        unworded = own.implicit_opinions or silent if own.opinions else self._pairs_always
        return own.opinions, own.opinions or self._pairs_always, own.implicit_aspects, unworded

    def forward(self, batch: Batch, step: int) -> Tensor:
        """The loss per sentence of a batch."""
        self.categories.refresh(self.extractor, step)
        own = tensors(batch.arrays, self.extractor)
        style = functional.one_hot(own["styles"], self.extractor.style.shape[1]).float()
        encoding = self.extractor.encode(own["tokens"], own["mask"], own["edges"], style)
        # In bf16 a CPU compiles a kernel for each new shape, and the number of pairs is new at every step.
        with torch.autocast("cpu", enabled=False):
            return self._loss(encoding.in_float(), own, style, batch.aspects)

    def _loss(self, encoding: Encoding, own: Tensors, style: Tensor, wordings: list[str]) -> Tensor:
        pairs = _candidate_terms(encoding.spans, own)
        loss, sentences = _span_loss(encoding.spans, own), len(style)

        # The pairs that inference would form, then each label's own, then its aspect as given.
        rows, aspects, opinions, kinds = own["places"].unbind(1)
        chances, confidences, as_given = own["weights"][:, :3].unbind(1)
        parts = [
            pairs.candidates(),
            pairs.key(rows, aspects, opinions),
            pairs.key(rows, aspects, pairs.no_opinion),
        ]
        keys, places = torch.cat(parts).unique(return_inverse=True)
        if not len(keys):
            return loss / sentences
        formed, at, given = places.split(list(map(len, parts)))
        asked = pairs.reader_inputs(keys)
        answers = self.extractor.answer(encoding.substrate, encoding.words, **asked, style=style)
        if self.meanings:
            loss += sentences * self.meanings(self.extractor, answers.subject[given], wordings)

        mention = answers.mention.float()
        counted = torch.zeros_like(mention).index_fill_(0, formed, 1)
        placed = torch.ones_like(chances)
        if self._pairs_always:
            at, placed = _best_rivals(pairs, keys, mention.detach(), counted, at)
        counted.scatter_reduce_(0, at, placed * (confidences > 0), "amax")
        targets = torch.zeros_like(mention).scatter_reduce_(0, at, placed * chances, "amax")
        loss += functional.binary_cross_entropy_with_logits(mention, targets, counted, reduction="sum")

        confidences = placed * confidences
        for queries, weights in ((at, confidences), (given, as_given)):
            sentiments = answers.sentiment.float()[queries].log_softmax(1)
            loss -= (sentiments * own["weights"][:, 3:] * weights.unsqueeze(1)).sum()
        if answers.kind is not None:
            each = functional.cross_entropy(
                answers.kind.float()[at], kinds, ignore_index=_NO_KIND, reduction="none"
            )
            loss += _KIND_WEIGHT * (each * confidences).sum()
        if len(own["names"]):
            labels, groups, names = own["names"].unbind(1)
            for queries, weights in ((at, confidences), (given, as_given)):
                each = self.categories(self.extractor, answers.topic[queries[labels]], groups, names)
                loss += _CATEGORY_WEIGHT * (each * (weights[labels] > 0)).sum()

        terms = asked["terms"][asked["pairs"][:, 0], :3]
        return loss / sentences + regularisers(answers.read, terms, own["mask"], Penalties())


def _chance(label: Label) -> float:
    """That its terms are a mention. A confidence includes the doubt about the sentiment."""
    return min(1.0, label.confidence / max(*label.scores, 1 / 3)) if label.scores else label.confidence


def _span_loss(logits: Tensor, batch: Tensors) -> Tensor:
    rows, *terms, _ = batch["places"].unbind(1)
    logits = logits.flatten(1, 2)
    targets = logits.new_zeros(2, len(logits), logits.shape[1] + 2)
    for own, numbers in zip(targets, terms, strict=True):
        own.index_put_((rows, numbers), batch["weights"][:, 0], accumulate=True)
    allowed = batch["allowed"].flatten(1)
    counted = torch.stack([allowed, allowed & batch["covers"][:, :1]], -1).float()
    targets = targets[..., :-2].permute(1, 2, 0).clamp(max=1)
    return functional.binary_cross_entropy_with_logits(logits, targets, counted, reduction="sum")


def _candidate_terms(logits: Tensor, batch: Tensors) -> Pairs:
    """The model's own, the labelled ones, and those without words that the sentence's set would label."""
    pairs = Pairs(logits, batch, _CANDIDATE, _AT_LEAST)
    rows, *terms, _ = batch["places"].unbind(1)
    aspects, opinions = pairs.chosen[..., Role.ASPECT], pairs.chosen[..., Role.OPINION]
    aspects[rows, terms[0]] = opinions[rows, terms[1]] = True
    _, paired, aspects[:, pairs.implicit], opinions[:, pairs.implicit] = batch["covers"].unbind(1)
    opinions &= paired.unsqueeze(1)
    opinions[:, pairs.no_opinion] = ~paired
    return pairs


def _best_rivals(
    pairs: Pairs, keys: Tensor, scores: Tensor, counted: Tensor, at: Tensor
) -> tuple[Tensor, Tensor]:
    """Move each label that has no opinion to its aspect's best pair, and leave the others uncounted.

    Returns the labels' new places, and 0 for one whose aspect is in no pair.
    """
    rows, aspects, opinions = pairs.parts(keys)
    loose, subjects = opinions[at] == pairs.no_opinion, pairs.key(rows, aspects, 0)
    rivals = (subjects == subjects[at].unsqueeze(1)) & (counted > 0) & loose.unsqueeze(1)
    counted.masked_fill_(rivals.any(0), 0)
    best = scores.expand_as(rivals).masked_fill(~rivals, -torch.inf).argmax(1)
    return torch.where(loose, best, at), (~loose | rivals.any(1)).float()
