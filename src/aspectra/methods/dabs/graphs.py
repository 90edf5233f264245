"""The classifier's two graphs."""

from functools import partial

import torch

from aspectra.methods.acbs import SUBSTRATE
from aspectra.methods.dabs.network import Classifier
from aspectra.model.manifest import ENCODER, READER
from aspectra.train.graphs import Graph, Graphs, Tensors, example_tokens
from aspectra.train.weights import restored_engine


def graphs(classifier: Classifier) -> Graphs:
    readout = classifier.config.readout
    taken = ("tokens", "mask", *["second"] * (readout == "pair"))
    shared = SUBSTRATE if readout == "acbs" else {"states": (0,) if readout == "dora" else (0, 1)}

    def encode(inputs: Tensors) -> Tensors:
        return dict(zip(shared, classifier.encode(*(inputs[name] for name in taken)), strict=True))

    def read(inputs: Tensors) -> Tensors:
        sentiment, read = classifier.answer(tuple(inputs[name] for name in shared), inputs["aspects"])
        return {"sentiment": sentiment} | ({} if read is None else read.weights())

    def sentences() -> Tensors:
        return example_tokens() | {"second": example_tokens()["mask"]}

    def aspects() -> Tensors:
        return encode(sentences()) | {"aspects": torch.zeros(11, 3, dtype=torch.long)}

    return {
        ENCODER: Graph(classifier, encode, dict.fromkeys(taken, (0, 1)), sentences),
        READER: Graph(classifier, read, {**shared, "aspects": (0,)}, aspects),
    }


ENGINE = partial(restored_engine, graphs)
