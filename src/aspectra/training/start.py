"""What a run starts from: a pretrained backbone, or a trained model."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from tokenizers import Tokenizer

from aspectra.corpora import BENCHMARKS
from aspectra.nn.extractor import Extractor, Styled
from aspectra.runtime import folder
from aspectra.runtime.manifest import Manifest
from aspectra.training.backbones import default_learning_rate, load_backbone
from aspectra.training.recipe import Recipe
from aspectra.training.weights import restore
from aspectra.types import Coverage

_HEAD_RATE = 5e-4
_FINE_TUNING = 0.4  # The share of the usual rates that suits a model which is already trained.


@dataclass(frozen=True)
class Start:
    extractor: Extractor
    tokenizer: Tokenizer
    manifest: Manifest
    """What the network can do so far."""
    learning_rate: float
    head_learning_rate: float
    folder: Path | None = None
    """Where the trained model came from, if it is one."""


def start(recipe: Recipe) -> Start:
    path = None
    if recipe.start_from:
        path = folder.find(recipe.start_from)
        extractor, manifest = _restyled(restore(path), len(recipe.styles)), folder.read_manifest(path)
        tokenizer = folder.read_tokenizer(path)
    else:
        backbone, tokenizer = load_backbone(recipe.backbone)
        extractor = Extractor(backbone, recipe.model, len(recipe.styles))
        known = [BENCHMARKS[source.data].language for source in recipe.sources if source.data in BENCHMARKS]
        manifest = Manifest(
            name=Path(recipe.backbone.name).name
            if Path(recipe.backbone.name).is_dir()
            else recipe.backbone.name,
            languages=tuple(dict.fromkeys(known)) or ("en",),
            max_tokens=recipe.max_tokens,
            coverage=Coverage(False, False, False, False),
        )
    extractor.backbone.get_input_embeddings().requires_grad_(not recipe.backbone.freeze_embeddings)
    share = _FINE_TUNING if path else 1.0
    return Start(
        extractor,
        tokenizer,
        replace(manifest, languages=recipe.languages or manifest.languages),
        recipe.schedule.learning_rate or share * default_learning_rate(extractor.backbone),
        recipe.schedule.head_learning_rate or share * _HEAD_RATE,
        path,
    )


@torch.no_grad()
def _restyled(extractor: Extractor, styles: int) -> Extractor:
    """Give the network `styles` new styles, each equal to the mix that it used."""
    for module in extractor.modules():
        if isinstance(module, Styled):
            for name in ("shift", "scale"):
                setattr(
                    module,
                    name,
                    torch.nn.Parameter((extractor.style @ getattr(module, name)).repeat(styles, 1)),
                )
    extractor.style = torch.full((1, styles), 1 / styles)
    return extractor
