"""A network's graphs as ONNX files, in float or int8."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn
from torch.export import Dim

from aspectra.model.engine import Engine
from aspectra.train.attention import FUSED
from aspectra.train.graphs import Graph, Graphs, TorchEngine
from aspectra.train.quantise import input_ranges, quantise

_OPSET = 20  # The first with Gelu as one operator.


def export(graphs: Graphs, exercise: Callable[[Engine], object] | None) -> Iterator[tuple[str, bytes]]:
    """Each graph's file name and content.

    With `exercise` they are int8, with activation scales fixed on what it passes through the engine.
    """
    for library in ("torch.onnx", "onnxscript"):  # A user can do nothing about their warnings.
        logging.getLogger(library).setLevel(logging.ERROR)
    modules = {graph.module.cpu().eval() for graph in graphs.values()}
    with contextlib.ExitStack() as stack:
        ranges = {module: stack.enter_context(input_ranges(module)) for module in modules}
        if exercise is not None:
            exercise(TorchEngine(graphs))
    for name, graph in graphs.items():
        model = _trace(graph)
        if exercise is not None:
            quantise(model, ranges[graph.module], prefix="network.")
        yield name, _tidied(model).SerializeToString()


class _Positional(nn.Module):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.network, self._graph = graph.module, graph

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self._graph.compute(dict(zip(self._graph.axes, inputs, strict=True))).values())


@torch.no_grad()
def _trace(graph: Graph) -> onnx.ModelProto:
    example = graph.example()
    inputs = {name: example[name].clone(memory_format=torch.contiguous_format) for name in graph.axes}
    outputs = list(graph.compute(inputs))
    with warnings.catch_warnings(action="ignore"), _fused_attention(graph.module):
        program = torch.onnx.export(
            _Positional(graph).eval(),
            (list(inputs.values()),),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=[[dict.fromkeys(axes, Dim.DYNAMIC) for axes in graph.axes.values()]],
            opset_version=_OPSET,
            optimize=False,  # It would rename the weights, which `quantise` finds by name.
            verbose=False,
        )
    assert program is not None
    return program.model_proto


@contextlib.contextmanager
def _fused_attention(module: Any) -> Iterator[None]:
    """A backbone that cannot swap its attention keeps its own, and exports unfused."""
    before = module.backbone.config._attn_implementation
    module.backbone.set_attn_implementation(FUSED)
    try:
        yield
    finally:
        module.backbone.set_attn_implementation(before)


def _tidied(model: onnx.ModelProto) -> onnx.ModelProto:
    """Fold constants, and drop the stack traces, which hold paths of the machine that exported."""
    model = onnxscript.optimizer.optimize(model)
    graph = model.graph
    values = (*graph.input, *graph.output, *graph.initializer, *graph.value_info)
    parts: list[Any] = [model, graph, *graph.node, *values]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model
