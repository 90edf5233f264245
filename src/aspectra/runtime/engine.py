"""The two graphs of a model, behind an interface that torch can serve too."""

import os
from pathlib import Path
from typing import Protocol

from aspectra.runtime.batches import Arrays
from aspectra.runtime.folder import ENCODER, READER, damaged

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when ONNX Runtime is imported.

import onnxruntime

SUBSTRATE = ("states", "context", "keys", "levels", "weights", "words")
ENCODER_INPUTS = ("tokens", "mask", "edges")
ENCODER_OUTPUTS = (*SUBSTRATE, "spans", "name")
READER_INPUTS = (*SUBSTRATE, "terms", "pairs", "prior")
READER_OUTPUTS = ("mention", "sentiment", "topic", "gates", "depth", "fusion")


class Engine(Protocol):
    def encode(self, inputs: Arrays) -> Arrays:
        """`ENCODER_INPUTS` -> `ENCODER_OUTPUTS`."""

    def read(self, inputs: Arrays) -> Arrays:
        """`READER_INPUTS` -> `READER_OUTPUTS`."""


def session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """A session that computes in its caller's thread. A caller per core is faster than shared threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every batch shape.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEngine:
    def __init__(self, folder: Path) -> None:
        try:
            self._encoder, self._reader = session(folder / ENCODER), session(folder / READER)
        except Exception as error:  # ONNX Runtime's errors derive from Exception alone.
            raise damaged(
                folder, f"ONNX Runtime {onnxruntime.__version__} cannot load it ({error})"
            ) from error

    def encode(self, inputs: Arrays) -> Arrays:
        return dict(zip(ENCODER_OUTPUTS, self._encoder.run(ENCODER_OUTPUTS, inputs), strict=True))

    def read(self, inputs: Arrays) -> Arrays:
        return dict(zip(READER_OUTPUTS, self._reader.run(READER_OUTPUTS, inputs), strict=True))
