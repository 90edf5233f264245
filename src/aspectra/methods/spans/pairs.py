"""The pairs worth reading, as `candidates.py` finds them, but in tensors, so that a GPU need not wait."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aspectra.methods.spans.candidates import LOWEST_PRIOR, allowed_spans, most_terms
from aspectra.model.batches import Arrays, encoder_inputs
from aspectra.model.queries import Role, Term
from aspectra.text.segments import Segment

_MOST_PAIRS = 96


def sentence_arrays(segments: Sequence[Segment], padding: int, widths: int) -> Arrays:
    """The encoder's inputs, and what `Pairs` needs."""
    inputs = encoder_inputs(segments, padding)
    shape = (len(segments), inputs["edges"].shape[1] - 1, widths)
    most = torch.tensor([most_terms(len(segment.kinds)) for segment in segments]).numpy()
    return inputs | {"allowed": allowed_spans(segments, shape), "most": most}


def term_number(term: Term, words: int, widths: int) -> int:
    """Its place among a sentence's spans. After those come the implicit term, and then `NO_OPINION`."""
    if term.explicit:
        return term.first * widths + term.last - term.first
    return words * widths + (term.role == Role.NO_OPINION)


class Pairs:
    """A batch's terms by `term_number`. A pair is one integer, its *key*.

    `chosen` [b, terms, 2 or 3] marks the candidates, laid out as the span scorer's `logits` are. It starts
    with the spans whose probability is above `threshold`.
    """

    def __init__(self, logits: Tensor, batch: dict[str, Tensor], threshold: float, at_least: int = 0) -> None:
        _, words, self._widths, _ = logits.shape
        self.implicit = words * self._widths
        self.no_opinion, self._count = self.implicit + 1, self.implicit + 2
        self._edges = batch["edges"]
        scores = functional.logsigmoid(logits.detach().float()).flatten(1, 2)
        possible = scores.masked_fill(~batch["allowed"].flatten(1).unsqueeze(-1), -math.inf)
        best, numbers = possible.topk(min(self.implicit, most_terms(words)), 1)
        rank = torch.arange(best.shape[1], device=best.device).unsqueeze(-1)
        likely = torch.where(rank < at_least, best.isfinite(), best > math.log(threshold))
        self.scores = functional.pad(scores, (0, 0, 0, 2))
        self.chosen = torch.zeros_like(self.scores, dtype=torch.bool)
        self.chosen.scatter_(1, numbers, likely & (rank < batch["most"][:, None, None]))

    def key(self, row: Tensor, aspect: Tensor, opinion: Tensor | int) -> Tensor:
        return (row * self._count + aspect) * self._count + opinion

    def parts(self, keys: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The row, aspect and opinion of each key."""
        return keys // self._count**2, keys // self._count % self._count, keys % self._count

    def words(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """The first and last word of each term. Of one without words, the last is before the first."""
        first = numbers // self._widths
        return first, torch.where(numbers < self.implicit, first + numbers % self._widths, -1)

    def candidates(self) -> Tensor:
        """The keys of the chosen terms' pairings: of a long sentence, only the likeliest."""
        roles = torch.stack([self.chosen[..., 0], self.chosen[..., 1:].any(-1)])
        aspects, opinions = (
            own.half().topk(most).indices
            for own, most in zip(roles, roles.sum(2).amax(1).tolist(), strict=True)
        )
        rows = torch.arange(len(aspects), device=aspects.device)[:, None, None]
        aspects, opinions = aspects.unsqueeze(2), opinions.unsqueeze(1)
        (a_first, a_last), (o_first, o_last) = self.words(aspects), self.words(opinions)
        fit = self.chosen[rows, aspects, 0] & self.chosen[rows, opinions, self._column(aspects)]
        fit &= (a_last < o_first) | (o_last < a_first)
        priors = self._prior(rows, aspects, opinions).masked_fill(~fit, -math.inf).flatten(1)
        best, at = priors.topk(min(_MOST_PAIRS, priors.shape[1]))
        return self.key(rows, aspects, opinions).flatten(1).gather(1, at)[best.isfinite()]

    def reader_inputs(self, keys: Tensor) -> dict[str, Tensor]:
        rows, aspects, opinions = self.parts(keys)
        halves = torch.stack(
            [self.key(rows, aspects, Role.ASPECT), self.key(rows, opinions, Role.OPINION)], 1
        )
        distinct, pairs = halves.unique(return_inverse=True)
        row, number, half = self.parts(distinct)
        explicit = number < self.implicit
        first, last = (word * explicit for word in self.words(number))
        unworded = torch.where(number == self.implicit, half + Role.IMPLICIT_ASPECT, Role.NO_OPINION)
        tokens = self._edges[row, first] * explicit, (self._edges[row, last + 1] - 1) * explicit
        return {
            "terms": torch.stack([row, *tokens, torch.where(explicit, half, unworded)], 1),
            "pairs": pairs,
            "prior": self._prior(rows, aspects, opinions).clamp(min=LOWEST_PRIOR),
        }

    def _column(self, aspects: Tensor) -> Tensor:
        """Where the scores of the opinions that go with `aspects` stand."""
        return torch.where(aspects < self.implicit, 1, self.scores.shape[2] - 1)

    def _prior(self, rows: Tensor, aspects: Tensor, opinions: Tensor) -> Tensor:
        return self.scores[rows, aspects, 0] + self.scores[rows, opinions, self._column(aspects)]
