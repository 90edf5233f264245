"""ACBS: each query chooses which tokens and which depths of the substrate to read (DABS, section 3.4)."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.methods.dora import CoreConfig, masked_mean
from aspectra.settings import not_negative
from aspectra.train.attention import attend

_EPSILON = 1e-6


class Substrate(NamedTuple):
    """All that is computed once a sentence."""

    states: Tensor  # E [b, n, d]
    context: Tensor  # C [b, n, d]
    keys: Tensor  # the token selector's first layer, applied to C [b, n, selector width]
    levels: Tensor  # [b, k, d]
    mask: Tensor  # [b, n], 0.0 on padding


SUBSTRATE = {"states": (0, 1), "context": (0, 1), "keys": (0, 1), "levels": (0,), "weights": (0, 1)}
"""The graphs' names for the parts of a `Substrate`, with the axes that may vary."""


class Read(NamedTuple):
    hidden: Tensor  # h [q, d]
    gates: Tensor  # w [q, n]
    depth: Tensor  # alpha [q, k]
    fusion: Tensor  # g [q, 3]: context, depth, aspect

    def weights(self) -> dict[str, Tensor]:
        """What an explanation shows."""
        return {"gates": self.gates, "depth": self.depth, "fusion": self.fusion}


def mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


def span_means(states: Tensor, sentence: Tensor, first: Tensor, last: Tensor) -> Tensor:
    """The aspect vector a [q, d]: the mean of `states` from token `first` to token `last` of `sentence`."""
    sums = functional.pad(states.float().cumsum(1), (0, 0, 1, 0))
    rows, start = sums.flatten(0, 1), sentence * sums.shape[1]
    total = rows.index_select(0, start + last + 1) - rows.index_select(0, start + first)
    return total / (last - first + 1).unsqueeze(-1)


class SelfAttention(nn.Module):
    """C = MHA(E, E, E), blind to padding.

    Each token starts out attending mostly to itself. From random weights, all rows of C are nearly one mean,
    so the token gates have nothing to choose between, and never learn to.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        for layer, gain in ((self.query, 1.3), (self.key, 1.3), (self.value, 1.0), (self.output, 1.0)):
            layer.weight.data = gain * torch.eye(width)
            nn.init.zeros_(layer.bias)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            project(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        bias = ((mask - 1) * 1e9)[:, None, None, :].expand(-1, 1, mask.shape[1], -1)
        context: Tensor = self.output(attend(query, key, value, bias, query.shape[-1] ** -0.5).flatten(2))
        return context


class Acbs(nn.Module):
    """Equations 7 to 9, with both temperatures at the paper's 1."""

    def __init__(self, width: int, heads: int, config: CoreConfig) -> None:
        super().__init__()
        self._config, hidden = config, config.selector_width or width
        self.attention = SelfAttention(width, heads)
        # MLP([C_t; a]) of equation 7. Its first layer is split, so that the half on C runs once a sentence.
        self.token_key = nn.Linear(width, hidden, bias=False)
        self.token_query = nn.Linear(width, hidden)
        self.token_gate = nn.Linear(hidden, 1)
        self.depth_selector = mlp(2 * width, hidden, config.levels, config.dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.fusion_gate = mlp(3 * width, hidden, 3, config.dropout)

    def prepare(self, states: Tensor, levels: Tensor, mask: Tensor) -> Substrate:
        context = self.attention(states, mask)
        return Substrate(states, context, self.token_key(context), levels, mask)

    def forward(
        self, substrate: Substrate, query: Tensor, sentence: Tensor, places: Tensor | None = None
    ) -> Read:
        """Read for each `query` [q, d] from its `sentence` [q] of the batch.

        `places` [q, n, selector width] tells the token gates where each token stands. The paper has none.
        """
        context, keys, levels, mask, pooled = (
            part.index_select(0, sentence)
            for part in (*substrate[1:], masked_mean(substrate.context, substrate.mask))
        )
        gates = mask
        if self._config.token_selection:
            keys = keys if places is None else keys + places
            scores = self.token_gate(functional.gelu(keys + self.token_query(query).unsqueeze(1)))
            # A sigmoid. ONNX Runtime's own rounds off tiny gates, which matter once divided by their sum.
            gates = torch.exp(-functional.softplus(-scores.squeeze(-1))) * mask
        evidence = (gates.unsqueeze(1) @ context).squeeze(1) / (gates.sum(1, keepdim=True) + _EPSILON)

        if self._config.layer_selection:
            depth = self.depth_selector(torch.cat([query, pooled], -1)).softmax(-1)
        else:
            depth = _uniform(query, self._config.levels)
        summary = (depth.unsqueeze(1) @ levels).squeeze(1)

        sources = [norm(source) for norm, source in zip(self.norms, (evidence, summary, query), strict=True)]
        if self._config.gated_fusion:
            fusion = self.fusion_gate(torch.cat(sources, -1)).softmax(-1)
        else:
            fusion = _uniform(query, len(sources))
        return Read((fusion.unsqueeze(-1) * torch.stack(sources, 1)).sum(1), gates, depth, fusion)


def _uniform(query: Tensor, size: int) -> Tensor:
    return query.new_full((query.shape[0], size), 1 / size)


@dataclass(frozen=True)
class Penalties:
    """The weights of equation 10. The defaults are the paper's."""

    sparsity: float = 1e-3
    span_masking: float = 1e-3
    gate_entropy: float = 1e-2

    def __post_init__(self) -> None:
        for name, weight in asdict(self).items():
            not_negative(f"penalties.{name}", weight)


def regularisers(read: Read, aspects: Tensor, mask: Tensor, weights: Penalties) -> Tensor:
    """The three penalties of equation 10, averaged over queries.

    `aspects` [q, 3] is each query's (sentence, first token, last token), and `mask` [b, n] the batch's.
    """
    sentence, first, last = aspects.unsqueeze(-1).unbind(1)
    position = torch.arange(mask.shape[1], device=mask.device)
    inside, length = (position >= first) & (position <= last), mask.sum(1)[sentence[:, 0]]
    gates, fusion = read.gates.float(), read.fusion.float()
    sparsity = gates.sum(1) / length
    span_masking = -torch.log((1 - gates * inside).clamp(min=_EPSILON)).sum(1) / length
    negative_entropy = (fusion * fusion.clamp(min=_EPSILON).log()).sum(1)
    return (
        weights.sparsity * sparsity
        + weights.span_masking * span_masking
        + weights.gate_entropy * negative_entropy
    ).mean()
