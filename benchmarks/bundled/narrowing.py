"""Cut layers and feed-forward neurons out of a trained model, as the start of a faster student.

    python -m bundled.narrowing FOLDER NEW_FOLDER --drop 4 7 --width 768

Each layer keeps the neurons that move its output most. From the first layer up, their weights are fitted to
what the whole model had at that layer, which also makes up for some of what was cut below.
"""

import argparse
import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from aspectra.corpora.feedback import written_sentences
from aspectra.methods.spans.graphs import graphs
from aspectra.model.batches import same_length
from aspectra.model.folder import TOKENIZER, read_manifest, read_tokenizer
from aspectra.train.export import export
from aspectra.train.saving import replacing, write_manifest
from aspectra.train.weights import restore, trainable_files

_SENTENCES = 2000
_RIDGE = 1e-3


def flat(batches: Sequence[Tensor]) -> Tensor:
    return torch.cat([batch.flatten(0, 1) for batch in batches])


def narrow(layer: nn.Module, attended: Tensor, wanted: Tensor, width: int) -> None:
    """Keep `width` neurons, and fit them to give `wanted` [tokens, d] from what attention gave them."""
    first, second = layer.intermediate.dense, layer.output.dense
    activations = layer.intermediate(attended)
    kept = (activations.std(0) * second.weight.norm(dim=0)).topk(width).indices
    mean = activations[:, kept].mean(0)
    centred = (activations[:, kept] - mean).double()
    moments = centred.T @ centred
    ridge = _RIDGE * moments.diag().mean() * torch.eye(width)
    weight = torch.linalg.solve(moments + ridge, centred.T @ wanted.double()).T.float()
    second.weight, second.bias = (
        nn.Parameter(weight.contiguous()),
        nn.Parameter(wanted.mean(0) - weight @ mean),
    )
    first.weight, first.bias = nn.Parameter(first.weight[kept]), nn.Parameter(first.bias[kept])


@torch.no_grad()
def cut(backbone: nn.Module, batches: Sequence[Tensor], dropped: Collection[int], width: int) -> None:
    """`batches` hold the tokens of typical sentences, with no padding. Layers are numbered from 1."""
    whole = own = [backbone.embeddings(tokens) for tokens in batches]
    kept = nn.ModuleList()
    for number, layer in enumerate(backbone.encoder.layer, 1):
        attended = [layer.attention(states)[0] for states in whole]
        sums = [states + layer.output.dense(layer.intermediate(states)) for states in attended]
        whole = list(map(layer.output.LayerNorm, sums))
        if number not in dropped:
            attended = [layer.attention(states)[0] for states in own]
            narrow(layer, flat(attended), flat(sums) - flat(attended), width)
            own = [layer.output(layer.intermediate(states), states) for states in attended]
            kept.append(layer)
    backbone.encoder.layer = kept
    backbone.config.num_hidden_layers, backbone.config.intermediate_size = len(kept), width


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--drop", type=int, nargs="*", default=(), help="layers, numbered from 1")
    parser.add_argument("--width", type=int, required=True)
    asked = parser.parse_args()
    manifest, tokenizer = read_manifest(asked.folder), read_tokenizer(asked.folder)
    network, segmenter = restore(asked.folder), manifest.segmenter(tokenizer)
    examples = random.Random(0).sample(written_sentences(), _SENTENCES)
    segments = [segment for example in examples for segment in segmenter(example.text)]
    batches = [torch.tensor([segments[row].tokens for row in rows]) for rows in same_length(segments)]
    cut(network.backbone, batches, asked.drop, asked.width)
    files = trainable_files(network) | {TOKENIZER: tokenizer.to_str().encode()}
    with replacing(asked.output) as folder:
        for name, content in (files | dict(export(graphs(network), None))).items():
            (folder / name).write_bytes(content)
        write_manifest(folder, replace(manifest, name=f"a cut-down {manifest.name}"))


if __name__ == "__main__":
    main()
