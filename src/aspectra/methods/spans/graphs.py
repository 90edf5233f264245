"""The extractor's two graphs."""

from functools import partial

import torch

from aspectra.methods.acbs import SUBSTRATE, Substrate
from aspectra.methods.spans.network import Extractor
from aspectra.model.manifest import ENCODER, READER
from aspectra.train.graphs import Graph, Graphs, Tensors, example_tokens
from aspectra.train.weights import restored_engine


def graphs(extractor: Extractor) -> Graphs:
    def encode(inputs: Tensors) -> Tensors:
        substrate, words, spans, phrase = extractor.encode(**inputs)
        shared = dict(zip(SUBSTRATE, substrate, strict=True))
        return shared | {"words": words, "spans": spans, "name": extractor.naming.name(phrase)}

    def read(inputs: Tensors) -> Tensors:
        substrate = Substrate(*(inputs[name] for name in SUBSTRATE))
        answers = extractor.answer(
            substrate, *(inputs[name] for name in ("words", "terms", "pairs", "prior"))
        )
        scores = {"mention": answers.mention, "sentiment": answers.sentiment, "topic": answers.topic}
        return scores | answers.read.weights() | ({} if answers.kind is None else {"kind": answers.kind})

    def sentences() -> Tensors:
        return example_tokens() | {"edges": torch.arange(1, 6).repeat(2, 1)}

    def queries() -> Tensors:
        terms, pairs = torch.zeros(7, 4, dtype=torch.long), torch.zeros(11, 2, dtype=torch.long)
        return encode(sentences()) | {"terms": terms, "pairs": pairs, "prior": torch.zeros(11)}

    asked = {"words": (0, 1), "terms": (0,), "pairs": (0,), "prior": (0,)}
    return {
        ENCODER: Graph(extractor, encode, dict.fromkeys(("tokens", "mask", "edges"), (0, 1)), sentences),
        READER: Graph(extractor, read, SUBSTRATE | asked, queries),
    }


ENGINE = partial(restored_engine, graphs)
