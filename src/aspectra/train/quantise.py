"""Int8 weights for a traced graph, and the way back to float.

- Activation scales are fixed at export. Dynamic ones would make a result depend on its batch mates.
- Weights use 7 bits, so that unsigned-by-signed products cannot saturate on AVX2 without VNNI.
- An encoder has a few channels far larger than the rest. Each input channel is divided by a power of its
  range, and the weights take up the factor (Xiao et al. 2023, SmoothQuant). Each layer gets the power that
  leaves it the least rounding error: the usual square root is far too little after a GELU.
"""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

from aspectra.model.batches import Array, Arrays

_SMALLEST = 16_384  # Smaller weights stay in float: they cost no time, and the final scores are among them.
_HEADROOM = 1.1
_POWERS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_WEIGHT_LIMIT = 63


class Range(NamedTuple):
    """The lowest and highest value and the sum of squares in each input channel of a layer, over `rows`."""

    low: Array
    high: Array
    squares: Array
    rows: int


@contextlib.contextmanager
def input_ranges(module: nn.Module) -> Iterator[dict[str, Range]]:
    """Record the inputs of every linear layer while the block runs, by the name of its weight."""
    ranges: dict[str, Range] = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        values = inputs[0].flatten(0, -2).numpy()
        zeros = np.zeros_like(values[0])
        low, high, squares, rows = ranges.get(name, Range(zeros, zeros, zeros, 0))
        ranges[name] = Range(
            np.minimum(low, values.min(0)),
            np.maximum(high, values.max(0)),
            squares + np.square(values).sum(0),
            rows + len(values),
        )

    linear = ((name, layer) for name, layer in module.named_modules() if isinstance(layer, nn.Linear))
    hooks = [layer.register_forward_pre_hook(partial(record, f"{name}.weight")) for name, layer in linear]
    try:
        yield ranges
    finally:
        for hook in hooks:
            hook.remove()


def quantise(model: onnx.ModelProto, ranges: dict[str, Range], prefix: str) -> None:
    """Replace large linear layers and embedding tables. The graph's weight names start with `prefix`."""
    graph = model.graph
    large = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in graph.initializer
        if len(tensor.dims) == 2 and np.prod(tensor.dims) >= _SMALLEST
    }
    transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    biases = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 1}
    added = {node.input[0]: node for node in graph.node if node.op_type == "Add" and node.input[1] in biases}

    linear: dict[str, str] = {}  # the node's output -> its weight
    sharing: dict[str, list[str]] = {}  # an input -> the weights that it meets
    for node in graph.node:
        if node.op_type in ("MatMul", "Gemm"):
            weight = transposed.get(node.input[1], node.input[1])
            if weight in large and weight.removeprefix(prefix) in ranges:
                linear[node.output[0]] = weight
                sharing.setdefault(node.input[0], []).append(weight)

    builder = _Builder(large, prefix)
    absorbed = set()
    for node in graph.node:
        source, output = node.input[0] if node.input else "", node.output[0]
        if output in linear:
            bias = node.input[2] if node.op_type == "Gemm" and len(node.input) > 2 else ""
            if node.op_type == "MatMul" and output in added:
                bias, output = added[output].input[1], added[output].output[0]
                absorbed.add(output)
            weight = linear[node.output[0]]
            builder.linear(source, weight, bias, output, sharing[source], ranges[weight.removeprefix(prefix)])
        elif node.op_type == "Gather" and source in large:
            builder.embedding(source, node.input[1], output, tied=source in linear.values())
        elif output not in absorbed:
            builder.nodes.append(node)

    nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in builder.nodes]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in builder.constants.items()
    )
    if all(entry.domain != "com.microsoft" for entry in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


class _Builder:
    def __init__(self, weights: Arrays, prefix: str) -> None:
        self._weights, self._prefix = weights, prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: Arrays = {}
        self._inputs: dict[str, tuple[list[str], Array]] = {}

    def _constant(self, weight: str, part: str, value: Array) -> str:
        name = f"{weight.removeprefix(self._prefix)}:{part}"
        self.constants[name] = value
        return name

    def _node(self, kind: str, inputs: list[str], output: str, **options: str | int) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [output], **options))  # type: ignore[arg-type]
        return output

    def linear(
        self, source: str, weight: str, bias: str, output: str, sharing: list[str], seen: Range
    ) -> None:
        if source not in self._inputs:
            self._inputs[source] = self._quantised_input(source, sharing, seen)
        (values, step, zero), shrink = self._inputs[source]
        integers, scales = _rounded(self._weights[weight] / shrink, _WEIGHT_LIMIT)
        stored = (
            self._constant(weight, "int8", integers.T.copy()),
            self._constant(weight, "scale", scales[:, 0]),
        )
        inputs = [values, stored[0], step, stored[1], zero, "", bias]
        self._node("MatMulIntegerToFloat", inputs, output, domain="com.microsoft")

    def _quantised_input(self, source: str, weights: list[str], seen: Range) -> tuple[list[str], Array]:
        shrink = _best_shrink(np.concatenate([self._weights[weight] for weight in weights]), seen)
        low, size = _grid(seen, shrink)
        shrunk = self._node("Mul", [source, self._constant(weights[0], "shrink", shrink)], f"{source}:shrunk")
        step = self._constant(weights[0], "step", np.array(size, np.float32))
        zero = self._constant(weights[0], "zero", np.array(round(-low / size), np.uint8))
        return [self._node("QuantizeLinear", [shrunk, step, zero], f"{source}:uint8"), step, zero], shrink

    def embedding(self, table: str, indices: str, output: str, *, tied: bool) -> None:
        integers, scales = _rounded(self._weights[table], 127)
        table += ":table" * tied  # A linear layer with the same weights stores its own, transposed.
        rows = self._node("Gather", [self._constant(table, "int8", integers), indices], f"{output}:int8")
        factors = self._node("Gather", [self._constant(table, "scale", scales), indices], f"{output}:scale")
        self._node(
            "Mul", [self._node("Cast", [rows], f"{output}:float", to=onnx.TensorProto.FLOAT), factors], output
        )


def _best_shrink(weights: Array, seen: Range) -> Array:
    """The factor for each input channel that gives the least expected squared error in the outputs."""
    largest = np.maximum(np.abs(weights).max(0), 1e-4)
    extent = np.maximum(seen.high, -seen.low)
    extent = np.maximum(extent, np.median(extent) + 1e-4)  # Other text may use what the samples hardly did.

    def error(shrink: Array) -> float:
        grown = weights / shrink
        from_inputs = _grid(seen, shrink)[1] ** 2 * np.square(grown).sum()
        steps = _rounded(grown, _WEIGHT_LIMIT)[1]
        return float(from_inputs + np.square(steps).sum() * (seen.squares / seen.rows * shrink**2).sum())

    choices: list[Array] = [largest ** (1 - power) / extent**power for power in _POWERS]
    return min(choices, key=error)


def _grid(seen: Range, shrink: Array) -> tuple[float, float]:
    """The lowest value that a uint8 input stands for, and the step from one to the next."""
    low, high = _HEADROOM * (seen.low * shrink).min(), _HEADROOM * (seen.high * shrink).max()
    return float(low), float(max(high - low, 1e-6) / 255)


def _rounded(matrix: Array, largest: int) -> tuple[Array, Array]:
    """Integers from -`largest` to `largest`, and the scale [rows, 1] of each row."""
    scales = (np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-8) / largest).astype(np.float32)
    return np.round(matrix / scales).astype(np.int8), scales


def dequantise(model: onnx.ModelProto) -> Arrays:
    """The float weights behind a graph's int8 ones, by their names in torch."""
    graph = model.graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    weights = {}
    for node in graph.node:
        if node.op_type == "MatMulIntegerToFloat":
            shrink = stored[makers[makers[node.input[0]].input[0]].input[1]]
            weights[node.input[1]] = (stored[node.input[1]] * stored[node.input[3]]).T * shrink
        elif node.op_type == "Gather" and node.input[0].endswith(":int8"):
            weights[node.input[0]] = stored[node.input[0]] * stored[node.input[0].replace(":int8", ":scale")]
    return {name.removesuffix(":int8").removesuffix(":table"): weight for name, weight in weights.items()}
