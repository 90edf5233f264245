import os

import pytest
from hypothesis import HealthCheck, settings

import aspectra

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ["HF_HUB_OFFLINE"] = "1"  # No test downloads a model.


@pytest.fixture(scope="session")
def analyzer():
    """The bundled model."""
    return aspectra.load()


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """The folder of a random two-layer BERT that spells words out, but for a few."""
    import string

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = "the was and but soup bread waiter room price good great bad awful food service"
    letters = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.split(), *letters, *".,'-!"]
    vocabulary += [f"##{letter}" for letter in letters]
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab={token: index for index, token in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=200, hidden_size=128, num_hidden_layers=2, num_attention_heads=4, intermediate_size=128
    )
    BertModel(config).save_pretrained(folder)
    return folder
