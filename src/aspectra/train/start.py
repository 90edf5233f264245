"""What a run starts from: a pretrained backbone, or a trained model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar, cast

from tokenizers import Tokenizer
from transformers import PreTrainedModel

from aspectra.corpora import BENCHMARKS
from aspectra.errors import InputError
from aspectra.model import folder
from aspectra.model.manifest import Manifest
from aspectra.text.language import identify
from aspectra.train.backbones import default_rates, freeze_embeddings, freeze_layers, load_backbone
from aspectra.train.recipe import Recipe
from aspectra.train.weights import Network, restore
from aspectra.types import Corpus, Coverage

N = TypeVar("N", bound=Network)
_SAMPLED, _SHARE = 500, 0.05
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


def start(
    recipe: Recipe, corpora: Sequence[Corpus], build: Callable[[PreTrainedModel, Tokenizer], N]
) -> Start[N]:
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
        name = Path(recipe.backbone.name)
        manifest = Manifest(
            name=name.name if name.is_dir() else recipe.backbone.name,
            method=recipe.method,
            languages=(),
            max_tokens=recipe.max_tokens,
            respace=recipe.respace,
            coverage=Coverage(False, False, False, False),
        )
    freeze_embeddings(network, recipe.backbone.freeze_embeddings)
    freeze_layers(network.backbone, recipe.backbone.freeze_layers)
    rate, head_rate = ((_FINE_TUNING if path else 1.0) * usual for usual in default_rates(network.backbone))
    rates = recipe.schedule.learning_rate or rate, recipe.schedule.head_learning_rate or head_rate
    languages = recipe.languages or tuple(dict.fromkeys([*manifest.languages, *_languages(recipe, corpora)]))
    return Start(network, tokenizer, replace(manifest, languages=languages or ("en",)), rates, path)


def _languages(recipe: Recipe, corpora: Sequence[Corpus]) -> Iterator[str]:
    """Those of the training text. A model leaves out text in any other."""
    for source, corpus in zip(recipe.sources, corpora, strict=True):
        if source.data in BENCHMARKS:
            yield BENCHMARKS[source.data].language
        else:
            sample = corpus.examples[:: 1 + len(corpus.examples) // _SAMPLED]
            told = Counter(filter(None, (identify(example.text, ["en"]) for example in sample)))
            yield from (name for name, count in told.most_common() if count >= _SHARE * told.total())
