"""DORA: one encoder pass becomes a substrate that any number of queries can read (DABS, section 3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn

from aspectra.settings import not_negative, require


@dataclass(frozen=True)
class CoreConfig:
    """DORA and ACBS. The defaults are the paper's."""

    levels: int = 0
    """K: how many of the encoder's last layers the depth read sees. 0 is six, or all if there are fewer."""
    local_context: bool = True
    """Equations 1 and 2. Without them, E is the last layer."""
    depth_gru: bool = True
    """Equations 3 to 6. Without them, the levels are the raw layers."""
    layer_order: tuple[int, ...] = ()
    """The order in which the DepthGRU meets the K layers, with 1 the shallowest. By default, upwards."""
    token_selection: bool = True
    """Equation 7. Without it, every gate is 1."""
    layer_selection: bool = True
    """Equation 8. Without it, the levels weigh the same."""
    gated_fusion: bool = True
    """Equation 9. Without it, each source gets a third."""
    selector_width: int = 0
    """The hidden width of the three selectors; 0 is the encoder's width."""
    dropout: float = 0.1

    def __post_init__(self) -> None:
        require(0 <= self.dropout < 1, f"dropout must be from 0 to below 1, not {self.dropout}.")
        not_negative("selector_width", self.selector_width)

    def fitted(self, depth: int) -> Self:
        """With K settled for a backbone of `depth` layers."""
        levels = self.levels or min(6, depth)
        require(
            1 <= levels <= depth, f"levels is {levels}, but must be from 1 to the backbone's {depth} layers."
        )
        require(
            sorted(self.layer_order) in ([], list(range(1, levels + 1))),
            f"layer_order must hold each of 1 to {levels} once, not {list(self.layer_order)}.",
        )
        return replace(self, levels=levels)


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """[b, n, d] -> [b, d], over the tokens where `mask` [b, n] is 1."""
    return (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)


class LocalContext(nn.Module):
    """Equations 1 and 2: depthwise-separable filters of sizes 1, 3 and 5 over the last layer."""

    KERNELS = (1, 3, 5)

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        branch = width // len(self.KERNELS)
        self.depthwise = nn.ModuleList(
            nn.Conv1d(width, width, k, padding=k // 2, groups=width) for k in self.KERNELS
        )
        self.pointwise = nn.ModuleList(nn.Linear(width, branch) for _ in self.KERNELS)
        self.mix = nn.Linear(branch * len(self.KERNELS), width, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, last: Tensor, mask: Tensor) -> Tensor:
        channels = (last * mask.unsqueeze(-1)).transpose(1, 2)  # Padding must look like the sentence's edge.
        branches = [
            pointwise(depthwise(channels).transpose(1, 2))
            for depthwise, pointwise in zip(self.depthwise, self.pointwise, strict=True)
        ]
        enhanced: Tensor = self.norm(self.dropout(self.mix(torch.cat(branches, -1))) + last)
        return enhanced


class DepthGRU(nn.Module):
    """Equations 3 to 6: a GRU cell runs up through the layers of each token, with beta = 1.

    The cell is written out, with the gate order of `nn.GRUCell`, so that its products export as int8.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.from_layer = nn.Linear(width, 3 * width)
        self.from_state = nn.Linear(width, 3 * width)
        self.norm = nn.LayerNorm(width)

    def forward(self, layers: Sequence[Tensor]) -> list[Tensor]:
        state = layers[0]
        levels = [self.norm(state + layers[0])]
        for layer in layers[1:]:
            reset_x, update_x, new_x = self.from_layer(layer).chunk(3, -1)
            reset_s, update_s, new_s = self.from_state(state).chunk(3, -1)
            update = torch.sigmoid(update_x + update_s)
            new = torch.tanh(new_x + torch.sigmoid(reset_x + reset_s) * new_s)
            state = (1 - update) * new + update * state
            levels.append(self.norm(state + layer))
        return levels


class Dora(nn.Module):
    """The encoder's layers -> the enhanced states E [b, n, d] and each level's token mean [b, k, d].

    The depth summary of equation 8 is linear in those means, so the levels themselves are not kept.
    """

    def __init__(self, width: int, config: CoreConfig) -> None:
        super().__init__()
        self.levels = config.levels
        self._order = [level - 1 for level in config.layer_order] or list(range(config.levels))
        self.local_context = LocalContext(width, config.dropout) if config.local_context else None
        self.depth_gru = DepthGRU(width) if config.depth_gru else None

    def forward(self, layers: Sequence[Tensor], mask: Tensor) -> tuple[Tensor, Tensor]:
        states = layers[-1] if self.local_context is None else self.local_context(layers[-1], mask)
        levels = layers[-self.levels :]
        if self.depth_gru is not None:
            met = self.depth_gru([levels[at] for at in self._order])
            levels = [met[self._order.index(at)] for at in range(self.levels)]
        return states, torch.stack([masked_mean(level, mask) for level in levels], 1)
