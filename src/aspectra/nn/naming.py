"""The space in which a mention's topic is compared with the names of categories."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.reader import mlp


class Naming(nn.Module):
    """Names and terms are both *phrases*: mean states [d], then their mean word embedding [e], of length 1.

    They share one map, so a term starts out close to any name that means the same.
    """

    def __init__(self, width: int, word_width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.judgement = mlp(2 * width, hidden, width, dropout)
        self.context = nn.Linear(width, width)
        nn.init.eye_(self.context.weight)
        # Word embeddings keep the meanings that fine-tuning wears off the states. This part learns in a new
        # network and from a teacher. Fine-tuning leaves it fixed, as a few labels would undo those lessons.
        self.lexical = nn.Linear(word_width, width, bias=False).requires_grad_(False)
        nn.init.zeros_(self.lexical.weight)

    @staticmethod
    def phrase(states: Tensor, words: Tensor) -> Tensor:
        return torch.cat([states, functional.normalize(words, dim=-1)], -1)

    def name(self, phrase: Tensor) -> Tensor:
        return functional.normalize(self._meaning(phrase).float(), dim=-1)

    def topic(self, subject: Tensor) -> Tensor:
        """`subject` [q, 2d + d + e] is what was read for a query, then the phrase of its terms."""
        read = 2 * self.context.in_features
        vectors = self.judgement(subject[:, :read]) + self._meaning(subject[:, read:])
        return functional.normalize(vectors.float(), dim=-1)

    def _meaning(self, phrase: Tensor) -> Tensor:
        width = self.context.in_features
        meaning: Tensor = self.context(phrase[:, :width]) + self.lexical(phrase[:, width:])
        return meaning
