"""Dropout that suits a CPU, where torch draws each value's lot apart and on one core."""

import torch
from torch import Tensor, nn

_LOTS = 2**16


class QuickDropout(nn.Dropout):
    """Cuts four lots from each random number of 64 bits, so `p` is rounded to a 65,536th."""

    def forward(self, input: Tensor) -> Tensor:
        losing = round(self.p * _LOTS)
        if not self.training or input.device.type != "cpu" or not 0 < losing < _LOTS:
            return super().forward(input)
        drawn = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = drawn.view(torch.int16)[: input.numel()].view(input.shape) >= losing - _LOTS // 2
        return input * kept.to(input.dtype).mul_(_LOTS / (_LOTS - losing))


def quicken_dropout(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                parent.register_module(name, QuickDropout(child.p).train(child.training))
