"""A T5-family model with added marker tokens, run over its own layers so that a cached step exports."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Packing:
    """Turns [b, t, d] into the [n, d] that `mask` marks, and back. With no mask it changes nothing."""

    def __init__(self, mask: Tensor | None = None) -> None:
        self._mask = mask
        self._kept = None if mask is None else mask.flatten().nonzero().squeeze(1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded if self._kept is None else padded.flatten(0, 1).index_select(0, self._kept)

    def pad(self, packed: Tensor) -> Tensor:
        if self._mask is None or self._kept is None:
            return packed
        padded = packed.new_zeros(self._mask.numel(), packed.shape[1]).index_copy_(0, self._kept, packed)
        return padded.view(*self._mask.shape, -1)


Cache = tuple[Tensor, Tensor]
"""One layer's keys and values, each [b, heads, tokens, size]."""


class Table(nn.Module):
    """Rows for the added tokens, which go on after those of a pretrained table.

    T5's embeddings are too large for a usual rate to move, so the new rows learn in units of `spread`.
    """

    seeds: Tensor
    spread: Tensor

    def __init__(self, pretrained: Tensor, seeds: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.register_buffer("seeds", torch.stack([pretrained.detach()[list(ids)].mean(0) for ids in seeds]))
        self.register_buffer("spread", self.seeds.std())
        self.change = nn.Parameter(torch.zeros_like(self.seeds))

    def added(self) -> Tensor:
        return self.seeds + self.spread * self.change

    def forward(self, pretrained: Tensor, tokens: Tensor) -> Tensor:
        extra = tokens - pretrained.shape[0]
        return torch.where(
            (extra >= 0).unsqueeze(-1),
            functional.embedding(extra.clamp(min=0), self.added()),
            functional.embedding(tokens.clamp(max=pretrained.shape[0] - 1), pretrained),
        )


class Writer(nn.Module):
    """`seeds` has, for each added token, the tokens whose mean embedding it starts from."""

    buckets: Tensor

    def __init__(self, backbone: Any, seeds: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.backbone: Any = backbone
        config = backbone.config
        self.inputs = Table(self.backbone.shared.weight, seeds)
        self.outputs = Table(self.backbone.lm_head.weight, seeds)
        self.scale = config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0
        self._far = config.relative_attention_max_distance
        self.register_buffer("buckets", _buckets(config.relative_attention_num_buckets, self._far), False)

    def encode(self, tokens: Tensor, mask: Tensor) -> list[Cache]:
        """What each decoder layer attends to."""
        stack, padding = self.backbone.encoder, _padding(mask)
        packing = Packing(mask if self.training else None)
        states = stack.dropout(packing.pack(self.inputs(self.backbone.shared.weight, tokens)))
        places = torch.arange(tokens.shape[1], device=tokens.device)
        buckets = self._bucket(0, places - places.unsqueeze(1))
        for block in stack.block:
            layer = block.layer[0]
            if layer.SelfAttention.has_relative_attention_bias:
                bias = layer.SelfAttention.relative_attention_bias(buckets).permute(2, 0, 1) + padding
            normed = layer.layer_norm(states)
            cache = self._cache(layer.SelfAttention, normed, packing)
            read = self._attend(layer.SelfAttention, normed, cache, bias, packing)
            states = block.layer[-1](states + layer.dropout(read))
        states = stack.dropout(stack.final_layer_norm(states))
        return [
            self._cache(block.layer[1].EncDecAttention, states, packing)
            for block in self.backbone.decoder.block
        ]

    def decode(
        self,
        tokens: Tensor,
        memory: Sequence[Cache],
        mask: Tensor,
        past: Sequence[Cache] = (),
        only: Tensor | None = None,
    ) -> tuple[Tensor, list[Cache]]:
        """The states [b, t, d] of `tokens`, which follow `past`, and the caches grown by them.

        If the mask `only` leaves out each row's padding, the states are [n, d], of the other tokens.
        """
        stack, padding, packing = self.backbone.decoder, _padding(mask), Packing(only)
        states = stack.dropout(packing.pack(self.inputs(self.backbone.shared.weight, tokens)))
        before = past[0][0].shape[2] if past else 0
        places = torch.arange(before + tokens.shape[1], device=tokens.device)
        offsets = places - (before + torch.arange(tokens.shape[1], device=tokens.device)).unsqueeze(1)
        present = []
        for index, block in enumerate(stack.block):
            own, cross = block.layer[0], block.layer[1]
            if own.SelfAttention.has_relative_attention_bias:
                bias = own.SelfAttention.relative_attention_bias(self._bucket(1, offsets)).permute(2, 0, 1)
                bias = bias - 1e9 * (offsets > 0)
            normed = own.layer_norm(states)
            keys, values = self._cache(own.SelfAttention, normed, packing)
            if past:
                keys, values = torch.cat([past[index][0], keys], 2), torch.cat([past[index][1], values], 2)
            present.append((keys, values))
            states = states + own.dropout(self._attend(own.SelfAttention, normed, present[-1], bias, packing))
            read = self._attend(
                cross.EncDecAttention, cross.layer_norm(states), memory[index], padding, packing
            )
            states = block.layer[-1](states + cross.dropout(read))
        return stack.dropout(stack.final_layer_norm(states)) * self.scale, present

    def among(self, states: Tensor, choices: Tensor) -> Tensor:
        """The logits [r, c] of `choices` [r, c] alone, for `states` [r, d]."""
        rows: Tensor = self.outputs(self.backbone.lm_head.weight, choices)
        return (rows @ states.unsqueeze(-1)).squeeze(-1)

    def logits(self, states: Tensor) -> Tensor:
        """Over the whole vocabulary, with the added tokens last."""
        return torch.cat([self.backbone.lm_head(states), states @ self.outputs.added().T], -1)

    def entropy(self, tokens: Tensor, mask: Tensor, texts: Tensor, counted: Tensor) -> Tensor:
        """[b, v]: the summed entropy of the predictions along each of `texts` [v, t], given each sentence."""
        views = texts.shape[0]
        sentence = (
            torch.arange(tokens.shape[0], device=tokens.device).unsqueeze(1).expand(-1, views).flatten()
        )
        text = torch.arange(views, device=tokens.device).repeat(tokens.shape[0])
        memory = [
            (keys.index_select(0, sentence), values.index_select(0, sentence))
            for keys, values in self.encode(tokens, mask)
        ]
        states, _ = self.decode(texts.index_select(0, text), memory, mask.index_select(0, sentence))
        odds = self.backbone.lm_head(states).float().log_softmax(-1)
        entropy: Tensor = -((odds.exp() * odds).sum(-1) * counted.index_select(0, text)).sum(-1)
        return entropy.view(-1, views)

    def _bucket(self, side: int, offsets: Tensor) -> Tensor:
        return self.buckets[side][offsets.clamp(-self._far, self._far) + self._far]

    def _heads(self, states: Tensor) -> Tensor:
        heads: Tensor = states.unflatten(-1, (self.backbone.config.num_heads, -1)).transpose(1, 2)
        return heads

    def _cache(self, attention: Any, states: Tensor, packing: Packing) -> Cache:
        return self._heads(packing.pad(attention.k(states))), self._heads(packing.pad(attention.v(states)))

    def _attend(self, attention: Any, states: Tensor, cache: Cache, bias: Tensor, packing: Packing) -> Tensor:
        queries = self._heads(packing.pad(attention.q(states)))
        weights = (queries @ cache[0].transpose(2, 3) + bias).softmax(-1)
        if self.training:
            weights = functional.dropout(weights, attention.dropout)
        read: Tensor = attention.o(packing.pack((weights @ cache[1]).transpose(1, 2).flatten(2)))
        return read


def _padding(mask: Tensor) -> Tensor:
    return ((mask - 1) * 1e9)[:, None, None, :]


def _buckets(count: int, far: int) -> Tensor:
    """T5's bucket for each offset from -`far` to `far`, in the encoder and in the decoder.

    A table, because a graph's own logarithm could round a distance into the next bucket.
    """

    def by_distance(distances: Tensor, size: int) -> Tensor:
        near = size // 2
        steps = (distances.clamp(min=near) / near).log() / math.log(far / near) * (size - near)
        return torch.where(distances < near, distances, (near + steps.long()).clamp(max=size - 1))

    offsets = torch.arange(-far, far + 1)
    both_ways = by_distance(offsets.abs(), count // 2) + (offsets > 0) * (count // 2)
    return torch.stack([both_ways, by_distance((-offsets).clamp(min=0), count)])
