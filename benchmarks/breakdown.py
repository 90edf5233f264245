"""Where the bundled model's time goes, from a CSV file to a results file. Run nothing else on the machine.

    python benchmarks/breakdown.py

Stages are timed on one thread, and ONNX Runtime's profiler divides the graphs' time among their operators.
The share of the int8 peak is that of `pipe` on all cores.
"""

import csv
import gc
import json
import math
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from record import cores, median_seconds, review_sentences, save

import aspectra
from aspectra import Analyzer
from aspectra.inputs.reviews import Reviews
from aspectra.inputs.rows import ReadOptions
from aspectra.model.batches import Arrays
from aspectra.model.engine import OnnxEngine, session
from aspectra.model.folder import BUNDLED, read_manifest, read_tokenizer
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.text.language import identify

_PRODUCT = "MatMulIntegerToFloat"
_GROUPS = {
    _PRODUCT: "int8 products",
    "MultiHeadAttention": "attention",
    "Gelu": "GELU",
    "LayerNormalization": "layer norms",
}
_REPEATS = 3


class TimedEngine(OnnxEngine):
    seconds = 0.0

    def run(self, graph: str, inputs: Arrays, fetch: object = None) -> Arrays:
        started = time.perf_counter()
        outputs = super().run(graph, inputs)
        self.seconds += time.perf_counter() - started
        return outputs


def stages(texts: Sequence[str], folder: Path) -> dict[str, float]:
    """Seconds for each."""
    source, manifest, tokenizer = folder / "reviews.csv", read_manifest(BUNDLED), read_tokenizer(BUNDLED)
    with source.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([text] for text in ("text", *texts))
    reviews, segmenter = Reviews([str(source)], ReadOptions()), manifest.segmenter(tokenizer)
    engine = TimedEngine(BUNDLED, manifest)
    analyzer = Analyzer(manifest, tokenizer, engine)
    documents = zip(reviews, analyzer.pipe(texts), strict=True)
    records = [Record.of(review, document, analyzer.name) for review, document in documents]

    engine.seconds, started = 0.0, time.perf_counter()
    list(analyzer.pipe(texts))
    in_python = time.perf_counter() - started - engine.seconds
    splitting = median_seconds(lambda: list(map(segmenter, texts)), _REPEATS)
    detecting = median_seconds(lambda: [identify(text, analyzer.languages) for text in texts], _REPEATS)
    return {
        "reading the file": median_seconds(lambda: list(reviews), _REPEATS),
        "detecting languages": detecting,
        "splitting and tokenising": splitting,
        "graphs": engine.seconds,
        "batching and decoding": in_python - splitting - detecting,
        "writing the file": median_seconds(
            lambda: write_results(folder / "out.jsonl", records.copy), _REPEATS
        ),
    }


def operators(texts: Sequence[str], folder: Path) -> Iterator[dict[str, Any]]:
    """The profiler's event for each node that runs."""
    plain, numbers = onnxruntime.SessionOptions, iter(range(9))

    def profiling() -> onnxruntime.SessionOptions:
        options = plain()
        options.enable_profiling, options.profile_file_prefix = True, str(folder / f"profile{next(numbers)}")
        return options

    with mock.patch.object(onnxruntime, "SessionOptions", profiling):
        list(aspectra.load(threads=1).pipe(texts))
    gc.collect()  # A session writes its profile when it is freed.
    for path in folder.glob("profile*.json"):
        yield from (event for event in json.loads(path.read_text()) if event["cat"] == "Node")


def operations(event: dict[str, Any]) -> int:
    """A multiplication and an addition count as two."""
    [inputs], [outputs] = (event["args"][f"{side}_type_shape"][0].values() for side in ("input", "output"))
    return 2 * inputs[-1] * math.prod(outputs)


def peak(size: int) -> float:
    """Operations a second in a product of square int8 matrices, with a caller on each core."""
    values = np.random.default_rng(0).integers(0, 63, (size, size))
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["a", "b"], ["c"])],
        "product",
        [helper.make_tensor_value_info("a", TensorProto.UINT8, [size, size])],
        [helper.make_tensor_value_info("c", TensorProto.INT32, [size, size])],
        [numpy_helper.from_array(values.astype(np.int8), "b")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    product, inputs = session(model.SerializeToString()), {"a": values.astype(np.uint8)}
    calls = cores() * 2**35 // size**3
    with ThreadPoolExecutor(cores()) as pool:
        seconds = median_seconds(
            lambda: list(pool.map(product.run, [None] * calls, [inputs] * calls)), _REPEATS
        )
    return calls * 2 * size**3 / seconds


def main() -> None:
    texts, analyzer = review_sentences(), aspectra.load()
    with tempfile.TemporaryDirectory() as folder:
        timed, events = stages(texts, Path(folder)), list(operators(texts, Path(folder)))
    profiled: Counter[str] = Counter()
    for event in events:
        profiled[_GROUPS.get(event["args"]["op_name"], "other operators")] += event["dur"]
    graphs = timed.pop("graphs")
    timed |= {name: graphs * spent / profiled.total() for name, spent in profiled.items()}
    work = sum(operations(event) for event in events if event["args"]["op_name"] == _PRODUCT)
    result = {
        "model": analyzer.name,
        "sentences": len(texts),
        "microseconds": {
            name: round(1e6 * spent / len(texts)) for name, spent in Counter(timed).most_common()
        },
        "gigaops": round(work / median_seconds(lambda: list(analyzer.pipe(texts)), _REPEATS) / 1e9),
        "peak_gigaops": round(max(map(peak, (512, 1024, 2048))) / 1e9),
    }
    save("breakdown", result)


if __name__ == "__main__":
    main()
