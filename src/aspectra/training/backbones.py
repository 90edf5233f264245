"""Loading a pretrained encoder from a folder or the Hugging Face Hub."""

from typing import Any

import transformers
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig, PreTrainedModel

from aspectra.errors import InputError, ModelError
from aspectra.training.recipe import Backbone


def load_backbone(backbone: Backbone) -> tuple[PreTrainedModel, Tokenizer]:
    transformers.logging.set_verbosity_error()  # It would list every layer and head that is left behind.
    transformers.logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(backbone.name)
        tokenizer = AutoTokenizer.from_pretrained(backbone.name).backend_tokenizer
        _shape(config, backbone)
        model = AutoModel.from_pretrained(backbone.name, config=config, dtype="float32")
    except InputError:
        raise
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(
            f"The backbone '{backbone.name}' cannot be loaded: {str(error).splitlines()[0]} "
            "Give an encoder with a fast tokenizer, as a folder or as a name on the Hugging Face Hub."
        ) from error
    return _without_pooler(model), tokenizer


def empty_backbone(config: dict[str, Any]) -> PreTrainedModel:
    """The architecture that `config` describes, to load saved weights into."""
    return _without_pooler(AutoModel.from_config(AutoConfig.for_model(**config)))


def default_learning_rate(model: PreTrainedModel) -> float:
    width = model.config.hidden_size
    return 1.5e-4 if width <= 512 else 4e-5 if width <= 768 else 2e-5


def _shape(config: PreTrainedConfig, backbone: Backbone) -> None:
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(
            f"The backbone '{backbone.name}' is an encoder-decoder. This method needs an encoder."
        )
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
