"""The extractor as ONNX graphs with fused attention, in float or int8."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import nn
from torch.export import Dim

from aspectra.nn.attention import FUSED
from aspectra.nn.extractor import Extractor
from aspectra.runtime.batches import Arrays, encoder_inputs, same_length
from aspectra.runtime.engine import ENCODER_INPUTS, ENCODER_OUTPUTS, READER_INPUTS, READER_OUTPUTS, SUBSTRATE
from aspectra.runtime.folder import ENCODER, READER
from aspectra.runtime.queries import NO_OPINION, Query, best_terms, pair_up, reader_inputs
from aspectra.text.segments import Segment
from aspectra.training.graphs import EncoderGraph, ReaderGraph, TorchEngine
from aspectra.training.quantise import input_ranges, quantise
from aspectra.types import Coverage

_OPSET = 20  # The first with Gelu as one operator.


def export(extractor: Extractor, samples: Sequence[Segment] | None) -> dict[str, bytes]:
    """The graphs by file name. With `samples` they are int8, with activation scales fixed on those."""
    extractor.cpu().eval()
    ranges = None
    if samples is not None:
        with input_ranges(extractor) as ranges:
            for rows in same_length(samples):
                _run(extractor, [samples[row] for row in rows])

    # Sizes that all differ and are above 1, or the tracer would take them for equal or for constant.
    batch, length, queries = Dim.DYNAMIC, Dim.DYNAMIC, Dim.DYNAMIC
    mask = (torch.arange(9) < torch.tensor([[9], [7]])).long()
    encoder_example = (torch.full_like(mask, 5), mask, torch.arange(1, 6).repeat(2, 1))
    with torch.no_grad():
        substrate = EncoderGraph(extractor)(*encoder_example)[: len(SUBSTRATE)]
    terms, pairs = torch.zeros(7, 4, dtype=torch.long), torch.zeros(11, 2, dtype=torch.long)
    per_token, per_query = {0: batch, 1: length}, {0: queries}
    reader_shapes = [*[per_token] * 3, {0: batch}, *[per_token] * 2, *[per_query] * 3]

    with _fused_attention(extractor):
        encoder = _trace(
            EncoderGraph(extractor), encoder_example, [per_token] * 3, ENCODER_INPUTS, ENCODER_OUTPUTS
        )
    reader_example = ([*(part.clone() for part in substrate), terms, pairs, torch.zeros(11)],)
    reader = _trace(ReaderGraph(extractor), reader_example, [reader_shapes], READER_INPUTS, READER_OUTPUTS)
    graphs = {}
    for name, graph in ((ENCODER, encoder), (READER, reader)):
        if ranges is not None:
            quantise(graph, ranges, prefix="extractor.")
        graphs[name] = _tidied(graph).SerializeToString()
    return graphs


def _run(extractor: Extractor, segments: Sequence[Segment]) -> Arrays:
    """Pass a batch through both graphs, with every kind of query."""
    engine = TorchEngine(extractor)
    encoded = engine.encode(encoder_inputs(segments))
    queries = []
    for row, (aspects, opinions) in enumerate(best_terms(segments, encoded["spans"], 0.05, at_least=1)):
        queries += pair_up(row, aspects, opinions, Coverage())
        queries += (Query(row, aspect, NO_OPINION) for aspect in aspects)
    return engine.read({**encoded, **reader_inputs(segments, queries)})


@contextlib.contextmanager
def _fused_attention(extractor: Extractor) -> Iterator[None]:
    """A backbone that cannot swap its attention keeps its own, and exports unfused."""
    before = extractor.backbone.config._attn_implementation
    extractor.backbone.set_attn_implementation(FUSED)
    try:
        yield
    finally:
        extractor.backbone.set_attn_implementation(before)


def _trace(
    module: nn.Module,
    example: tuple[Any, ...],
    shapes: list[Any],
    inputs: Sequence[str],
    outputs: Sequence[str],
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            example,
            input_names=inputs,
            output_names=outputs,
            dynamic_shapes=shapes,
            opset_version=_OPSET,
            optimize=False,  # It would rename the weights, which `quantise` finds by name.
            verbose=False,
        )
    assert program is not None
    return program.model_proto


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
