"""Loading a pretrained backbone from a folder or the Hugging Face Hub."""

import re
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer
from torch import nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
)

from aspectra.errors import InputError, ModelError
from aspectra.model.folder import hub_name
from aspectra.train.recipe import Backbone

_T5 = ("t5", "mt5", "umt5")


def load_backbone(backbone: Backbone, writes: bool = False) -> tuple[PreTrainedModel, Tokenizer]:
    """An encoder, or with `writes` a model of the T5 family."""
    transformers.logging.set_verbosity_error()  # It would list every layer and head that is left behind.
    transformers.logging.disable_progress_bar()
    name, revision = (backbone.name, "main") if Path(backbone.name).is_dir() else hub_name(backbone.name)
    try:
        config = AutoConfig.from_pretrained(name, revision=revision)
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision).backend_tokenizer
        _check_kind(config, backbone.name, writes)
        _shape(config, backbone)
        model = _family(config).from_pretrained(name, revision=revision, config=config, dtype="float32")
    except InputError:
        raise
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(
            f"The backbone '{backbone.name}' cannot be loaded: {str(error).splitlines()[0]} "
            "Give a model with a fast tokenizer, as a folder or as a name on the Hugging Face Hub."
        ) from error
    return _without_pooler(model), tokenizer


def empty_backbone(saved: dict[str, Any], own_outputs: bool) -> PreTrainedModel:
    """The architecture that `saved` describes, to load weights into.

    With `own_outputs`, a T5's output layer is not its embedding table. Its configuration does not say.
    """
    config = AutoConfig.for_model(**saved)
    if "scale_decoder_outputs" in saved:
        config.scale_decoder_outputs = saved["scale_decoder_outputs"]
    model = _family(config).from_config(config)
    if own_outputs:
        model.lm_head.weight = nn.Parameter(model.lm_head.weight.detach().clone())
    return _without_pooler(model)


def default_rates(model: PreTrainedModel) -> tuple[float, float]:
    """The peak learning rates of a backbone of this kind and width, and of the layers added to it."""
    size = (model.config.hidden_size > 512) + (model.config.hidden_size > 768)
    if model.config.model_type in _T5:
        return (1e-3, 4e-4, 1e-4)[size], 2e-3
    return (1.5e-4, 4e-5, 2e-5)[size], 5e-4


def freeze_embeddings(network: nn.Module, frozen: bool) -> None:
    """For every backbone in `network`, the embeddings of tokens, and any that it writes with."""
    for model in network.modules():
        if isinstance(model, PreTrainedModel):
            for table in filter(None, (model.get_input_embeddings(), model.get_output_embeddings())):
                table.requires_grad_(not frozen)


def freeze_layers(encoder: PreTrainedModel, count: int) -> None:
    """The first `count` layers, and all that lies under them, so that no gradient need pass through them."""
    for name, weight in encoder.named_parameters() if count else ():
        layer = re.search(r"\blayers?\.(\d+)\.", name)
        if name.startswith("embeddings.") or (layer and int(layer[1]) < count):
            weight.requires_grad_(False)


def _family(config: PreTrainedConfig) -> Any:
    return AutoModelForSeq2SeqLM if config.model_type in _T5 else AutoModel


def _check_kind(config: PreTrainedConfig, name: str, writes: bool) -> None:
    if writes and config.model_type not in _T5:
        raise InputError(
            f"The backbone '{name}' is no T5. The method 'dot' needs one, such as google-t5/t5-small."
        )
    if not writes and getattr(config, "is_encoder_decoder", False):
        raise InputError(
            f"The backbone '{name}' is an encoder-decoder. Give an encoder, or the method 'dot'."
        )


def _shape(config: PreTrainedConfig, backbone: Backbone) -> None:
    if not 0 <= backbone.layers <= config.num_hidden_layers:
        raise InputError(
            f"layers is {backbone.layers}, but '{backbone.name}' has {config.num_hidden_layers}."
        )
    if backbone.layers:
        config.num_hidden_layers = backbone.layers
        if kinds := getattr(config, "layer_types", None):
            config.layer_types = kinds[: backbone.layers]
    if backbone.dropout is not None:
        for name, value in config.to_dict().items():
            if "dropout" in name and isinstance(value, float):
                setattr(config, name, backbone.dropout)


def _without_pooler(model: PreTrainedModel) -> PreTrainedModel:
    if hasattr(model, "pooler"):
        model.register_module("pooler", None)
    return model
