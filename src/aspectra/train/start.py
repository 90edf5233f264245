"""What a run starts from: a pretrained backbone, or a trained model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar, cast

from tokenizers import Tokenizer
from transformers import PreTrainedModel

from aspectra.corpora import BENCHMARKS
from aspectra.errors import InputError
from aspectra.model import folder
from aspectra.model.manifest import Manifest
from aspectra.train.backbones import default_rates, freeze_embeddings, load_backbone
from aspectra.train.recipe import Recipe
from aspectra.train.weights import Network, restore
from aspectra.types import Coverage

N = TypeVar("N", bound=Network)
_FINE_TUNING = 0.4  # The share of the usual rates that suits a model which is already trained.


@dataclass(frozen=True)
class Start(Generic[N]):
    network: N
    tokenizer: Tokenizer
    manifest: Manifest
    """What the network can do so far."""
    rates: tuple[float, float]
    """The peak learning rates of the backbone and of the rest."""
    folder: Path | None = None
    """Where the trained model came from, if it is one."""


def start(recipe: Recipe, build: Callable[[PreTrainedModel, Tokenizer], N]) -> Start[N]:
    path = None
    if recipe.start_from:
        path = folder.find(recipe.start_from)
        manifest, tokenizer = folder.read_manifest(path), folder.read_tokenizer(path)
        if manifest.method != recipe.method:
            raise InputError(
                f"The model '{manifest.name}' uses the method '{manifest.method}', so it cannot be "
                f"fine-tuned as '{recipe.method}'. Leave out the method, or start from a backbone."
            )
        network = cast(N, restore(path))
    else:
        backbone, tokenizer = load_backbone(recipe.backbone, writes=recipe.WRITES)
        network = build(backbone, tokenizer)
        known = [BENCHMARKS[source.data].language for source in recipe.sources if source.data in BENCHMARKS]
        name = Path(recipe.backbone.name)
        manifest = Manifest(
            name=name.name if name.is_dir() else recipe.backbone.name,
            method=recipe.method,
            languages=tuple(dict.fromkeys(known)) or ("en",),
            max_tokens=recipe.max_tokens,
            respace=recipe.respace,
            coverage=Coverage(False, False, False, False),
        )
    freeze_embeddings(network, recipe.backbone.freeze_embeddings)
    rate, head_rate = ((_FINE_TUNING if path else 1.0) * usual for usual in default_rates(network.backbone))
    rates = recipe.schedule.learning_rate or rate, recipe.schedule.head_learning_rate or head_rate
    return Start(
        network, tokenizer, replace(manifest, languages=recipe.languages or manifest.languages), rates, path
    )
