"""A network as the runtime's graphs: to export, or to run in torch as they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from aspectra.model.batches import Arrays

Tensors = dict[str, Tensor]
SUBSTRATE = {"states": (0, 1), "context": (0, 1), "keys": (0, 1), "levels": (0,), "weights": (0, 1)}
"""The graphs' names for the parts of a `Substrate`, with the axes that may vary."""


@dataclass(frozen=True)
class Graph:
    module: nn.Module
    """Holds every weight that `compute` uses."""
    compute: Callable[[Tensors], Tensors]
    axes: Mapping[str, tuple[int, ...]]
    """Each input's name, with the axes whose size may vary."""
    example: Callable[[], Tensors]
    """Inputs to trace. Sizes that may vary differ and are above 1, or they would be taken for constants."""


Graphs = dict[str, Graph]
"""By file name."""


def example_tokens() -> Tensors:
    mask = (torch.arange(9) < torch.tensor([[9], [7]])).long()
    return {"tokens": torch.full_like(mask, 5), "mask": mask}


def tensors(arrays: Arrays, module: nn.Module) -> Tensors:
    """`arrays` on the device of `module`."""
    device = next(module.parameters()).device
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


class TorchEngine:
    """Serves an `Analyzer` from float weights, so that dev scores come from the code that users run."""

    def __init__(self, graphs: Graphs) -> None:
        self._graphs = graphs

    @torch.inference_mode()
    def run(self, graph: str, inputs: Arrays) -> Arrays:
        chosen = self._graphs[graph]
        outputs = chosen.compute(tensors({name: inputs[name] for name in chosen.axes}, chosen.module))
        return {name: output.float().cpu().numpy() for name, output in outputs.items()}
