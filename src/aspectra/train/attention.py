"""Attention that exports as ONNX Runtime's fused operator, for our layer and for the backbone's."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

FUSED = "aspectra_fused"
"""The name to give `set_attn_implementation` before a backbone is exported."""


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, scale: float) -> Tensor:
    """Three of [b, heads, n, size] -> [b, n, heads, size]. `bias` [b, 1, n, n] adds to the scores."""
    if not torch.onnx.is_in_onnx_export():
        bias = None if bias is None else bias.to(query.dtype)
        return functional.scaled_dot_product_attention(query, key, value, bias, scale=scale).transpose(1, 2)
    batch, heads, length, size = query.shape
    inputs = [part.transpose(1, 2).flatten(2) for part in (query, key, value)]
    fused = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        [*inputs, None, None, bias],
        {"num_heads": heads, "scale": scale},
        dtype=query.dtype,
        shape=inputs[0].shape,
        version=1,
    )
    return fused.view(batch, length, heads, size)


def _backbone_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, None]:
    return attend(query, key, value, attention_mask, options.get("scaling") or query.shape[-1] ** -0.5), None


AttentionInterface.register(FUSED, _backbone_attention)
AttentionMaskInterface.register(FUSED, eager_mask)
