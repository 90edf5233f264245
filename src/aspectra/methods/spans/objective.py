"""The loss of the `spans` method. A set supervises only what it labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.methods.acbs import Penalties, regularisers
from aspectra.methods.spans.category_loss import CategoryLoss
from aspectra.methods.spans.category_teacher import MeaningLoss
from aspectra.methods.spans.network import Extractor
from aspectra.model.batches import Array, encoder_inputs
from aspectra.model.queries import (
    NO_OPINION,
    Query,
    Role,
    Term,
    allowed_spans,
    best_terms,
    log_sigmoid,
    pair_up,
    reader_inputs,
)
from aspectra.train.graphs import tensors
from aspectra.train.units import LIKELY, Label, Unit
from aspectra.types import KINDS, SENTIMENTS

_CANDIDATE = 0.03  # Lower than at inference, so that the pair head meets harder negatives.
_AT_LEAST = 2
_GIVEN_WEIGHT = 0.5
_CATEGORY_WEIGHT = 0.4
_KIND_WEIGHT = 0.6
_CERTAIN = np.eye(len(SENTIMENTS)).tolist()

Key = tuple[int, Term, Term]


class _Taught(NamedTuple):
    query: int
    weight: float
    label: Label
    unit: Unit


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

    def forward(self, units: Sequence[Unit], step: int) -> Tensor:
        """The loss per sentence of a batch."""
        self.categories.refresh(self.extractor, step)
        segments = [unit.segment for unit in units]
        style = functional.one_hot(
            self._tensor([u.style for u in units]), self.extractor.style.shape[1]
        ).float()
        inputs = tensors(encoder_inputs(segments, self._padding), self.extractor)
        encoding = self.extractor.encode(**inputs, style=style)
        logits = encoding.spans.float()
        loss = self._span_loss(units, logits)

        # The pairs that inference would form and the gold ones come first, then the aspects as given.
        pairs = _candidate_pairs(units, logits.detach().cpu().numpy(), self._pairs_always)
        if not pairs:
            return loss / len(units)
        index = {query[:3]: at for at, query in enumerate(pairs)}
        gold = [(row, label) for row, unit in enumerate(units) for label in unit.labels]
        taught = [
            _Taught(
                index.setdefault((row, label.aspect, NO_OPINION), len(index)),
                _GIVEN_WEIGHT * (label.confidence or 1.0),
                label,
                units[row],
            )
            for row, label in gold
            if label.aspect.explicit and (label.opinion != NO_OPINION or self._pairs_always)
        ]
        queries = [*pairs, *(Query(*key) for key in list(index)[len(pairs) :])]
        asked = tensors(reader_inputs(segments, queries), self.extractor)
        answers = self.extractor.answer(encoding.substrate, encoding.words, **asked, style=style)
        if self.meanings:
            given = answers.subject[[t.query for t in taught]]
            aspects = [t.unit.words(t.label.aspect) for t in taught]
            loss += len(units) * self.meanings(self.extractor, given, aspects)

        mention = answers.mention[: len(pairs)].float()
        scores, is_mention, counted = mention.tolist(), [0.0] * len(pairs), [1.0] * len(pairs)
        for row, label in gold:
            if label.opinion == NO_OPINION and self._pairs_always:
                rivals = [i for i, query in enumerate(pairs) if query[:2] == (row, label.aspect)]
                if not rivals:  # A pronoun that became an implicit aspect, in a set that has no others.
                    continue
                at = max(rivals, key=scores.__getitem__)
                for rival in rivals:
                    counted[rival] = float(rival == at)
            else:
                at = index[row, label.aspect, label.opinion]
            is_mention[at] = max(is_mention[at], _chance(label))
            taught.append(_Taught(at, label.confidence, label, units[row]))
        loss += functional.binary_cross_entropy_with_logits(
            mention, self._tensor(is_mention), self._tensor(counted), reduction="sum"
        )
        if taught:
            sentiment = answers.sentiment.float()[self._tensor([t.query for t in taught])]
            right = self._tensor([t.label.scores or _CERTAIN[t.label.sentiment] for t in taught])
            each = functional.cross_entropy(sentiment, right, reduction="none")
            loss += each @ self._tensor([t.weight for t in taught])
        kinded = [
            (t.query, KINDS.index(t.label.kind))
            for t in taught
            if t.unit.coverage.kinds and t.query < len(pairs)
        ]
        if kinded and answers.kind is not None:
            rows, kinds = self._tensor(kinded).unbind(1)
            loss += _KIND_WEIGHT * functional.cross_entropy(
                answers.kind.float()[rows], kinds, reduction="sum"
            )
        named = [
            (at, *target)
            for at, _, label, unit in taught
            if label.confidence >= LIKELY
            for target in self.categories.targets(unit.source, label.category)
        ]
        if named:
            rows, groups, names = self._tensor(named).unbind(1)
            loss += _CATEGORY_WEIGHT * self.categories(self.extractor, answers.topic[rows], groups, names)

        places = asked["terms"][asked["pairs"][:, 0], :3]
        return loss / len(units) + regularisers(answers.read, places, inputs["mask"], Penalties())

    def _span_loss(self, units: Sequence[Unit], logits: Tensor) -> Tensor:
        targets = np.zeros(logits.shape, np.float32)
        counted = np.repeat(allowed_spans([unit.segment for unit in units], logits.shape)[..., None], 2, -1)
        for row, unit in enumerate(units):
            counted[row, ..., Role.OPINION] &= unit.coverage.opinions
            for label in unit.labels:
                for term in (label.aspect, label.opinion):
                    if term.explicit:
                        targets[row, term.first, term.last - term.first, term.role] += _chance(label)
        return functional.binary_cross_entropy_with_logits(
            logits, self._tensor(targets.clip(max=1)), self._tensor(counted).float(), reduction="sum"
        )

    def _tensor(self, values: Array | Sequence[object]) -> Tensor:
        return torch.as_tensor(values, device=self.extractor.style.device)


def _chance(label: Label) -> float:
    """That its terms are a mention. A confidence includes the doubt about the sentiment."""
    return min(1.0, label.confidence / max(*label.scores, 1 / 3)) if label.scores else label.confidence


def _candidate_pairs(units: Sequence[Unit], logits: Array, pairs_always: bool) -> list[Query]:
    pairs: dict[Key, Query] = {}
    candidates = best_terms([unit.segment for unit in units], logits, _CANDIDATE, _AT_LEAST)
    for row, (unit, terms) in enumerate(zip(units, candidates, strict=True)):
        for term in unit.terms:
            terms[term.role][term] = float(
                log_sigmoid(logits[row, term.first, term.last - term.first, term.role])
            )
        coverage = unit.coverage
        if not unit.labels and coverage.opinions and coverage.implicit_aspects:
            # Where implicit aspects are labelled and still nothing was, no implicit opinion is there either.
            coverage = replace(coverage, implicit_opinions=True)
        labelled = [Query(row, label.aspect, label.opinion) for label in unit.labels]
        if pairs_always and not coverage.opinions:
            coverage, labelled = replace(coverage, opinions=True, implicit_opinions=True), []
        for query in (*pair_up(row, terms, coverage), *labelled):
            pairs.setdefault((row, query.aspect, query.opinion), query)
    return list(pairs.values())
