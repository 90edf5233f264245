"""A network as the runtime's graphs: to export, or to run in torch as they are."""

import threading
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from aspectra.model.batches import LARGE, SMALL, Arrays, Batching

Tensors = dict[str, Tensor]
# cuDNN's attention builds a plan for each new shape, and hardly two batches have the same.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_KERNEL_CHOICE = threading.Lock()  # That choice holds for the whole process.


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
    """Serves an `Analyzer` from a network, on its device: for a GPU, and for dev scores during training.

    With `half`, products are in bf16, which has the range that a T5 needs.
    """

    def __init__(self, graphs: Graphs, batching: Batching | None = None, *, half: bool = False) -> None:
        self._graphs, self._half = graphs, half
        self._device = next(next(iter(graphs.values())).module.parameters()).device.type
        self.batching = batching or (SMALL if self._device == "cpu" else LARGE)

    @torch.inference_mode()
    def run(self, graph: str, inputs: Arrays, fetch: Container[str] | None = None) -> Arrays:
        chosen = self._graphs[graph]
        with (
            _KERNEL_CHOICE,
            sdpa_kernel(ATTENTION_KERNELS),
            torch.autocast(self._device, torch.bfloat16, self._half),
        ):
            outputs: dict[str, Any] = chosen.compute(
                tensors({name: inputs[name] for name in chosen.axes}, chosen.module)
            )
        return {
            name: output.float().cpu().numpy() if fetch is None or name in fetch else output
            for name, output in outputs.items()
        }
