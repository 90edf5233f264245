"""The trainable side of a model folder: the network's shape and its weights.

`weights.safetensors` may leave out any weight that the graphs hold in int8. It is then read from there.
"""

import json
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from safetensors.torch import load_file, save

from aspectra import settings
from aspectra.nn.extractor import Extractor, ExtractorConfig
from aspectra.runtime.batches import Arrays
from aspectra.runtime.folder import ENCODER, READER, RUNTIME_FILES, read_manifest
from aspectra.training.backbones import empty_backbone
from aspectra.training.quantise import dequantise

NETWORK, WEIGHTS = "network.json", "weights.safetensors"


def trainable_files(extractor: Extractor) -> dict[str, bytes]:
    backbone = {
        key: value for key, value in extractor.backbone.config.to_dict().items() if key != "_name_or_path"
    }
    network = {
        "backbone": backbone,
        "extractor": asdict(extractor.config),
        "styles": extractor.style.shape[1],
    }
    weights = {name: value.cpu().contiguous() for name, value in extractor.state_dict().items()}
    return {NETWORK: (json.dumps(network, indent=2) + "\n").encode(), WEIGHTS: save(weights)}


def compact_weights(folder: Path) -> bytes:
    """The folder's weights file, less all that its graphs hold."""
    held = _in_graphs(folder)
    return save({name: value for name, value in load_file(folder / WEIGHTS).items() if name not in held})


def restore(folder: Path) -> Extractor:
    read_manifest(folder, (*RUNTIME_FILES, NETWORK, WEIGHTS))
    network = json.loads((folder / NETWORK).read_text(encoding="utf-8"))
    config = settings.parse(ExtractorConfig, network["extractor"])
    extractor = Extractor(empty_backbone(network["backbone"]), config, network["styles"])
    weights = load_file(folder / WEIGHTS)
    if weights.keys() != extractor.state_dict().keys():
        weights = {**{name: torch.tensor(value) for name, value in _in_graphs(folder).items()}, **weights}
    extractor.load_state_dict(weights)
    return extractor.eval()


def _in_graphs(folder: Path) -> Arrays:
    return {
        name: value
        for graph in (ENCODER, READER)
        for name, value in dequantise(onnx.load(folder / graph)).items()
    }
