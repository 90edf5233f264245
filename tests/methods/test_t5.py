"""Our T5 forward pass against that of transformers."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM

from aspectra.methods.dot.t5 import Writer

SHAPE = {"vocab_size": 50, "d_model": 16, "d_kv": 6, "num_heads": 2, "d_ff": 24, "num_layers": 2}
KINDS = {
    "t5": ("t5", {}),
    "flan-t5": ("t5", {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
    "mt5": ("mt5", {"num_decoder_layers": 3}),
    "umt5": ("umt5", {}),
}


@pytest.fixture(params=KINDS)
def model(request):
    kind, options = KINDS[request.param]
    torch.manual_seed(0)
    return AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(kind, **SHAPE, **options)).eval()


@torch.no_grad()
def test_logits_are_the_same_whole_and_step_by_step(model):
    """The sequences reach past the last bucket of distances."""
    tokens, target = torch.randint(2, 50, (2, 150)), torch.randint(2, 50, (2, 140))
    mask = (torch.arange(150) < torch.tensor([[150], [31]])).long()
    expected = model(tokens, mask, decoder_input_ids=target).logits
    writer = Writer(model, [[3], [4, 5]]).eval()
    memory = writer.encode(tokens, mask)
    states, cache = writer.decode(target[:, :-1], memory, mask)
    torch.testing.assert_close(writer.logits(states)[..., :50], expected[:, :-1], atol=2e-3, rtol=1e-3)

    last, _ = writer.decode(target[:, -1:], memory, mask, cache)
    found = writer.among(last[:, 0], torch.tensor([[7, 50, 51]] * 2))
    plain = expected[:, -1]
    wanted = torch.stack([plain[:, 7], plain[:, 3], plain[:, 4:6].mean(1)], 1)
    torch.testing.assert_close(found, wanted, atol=2e-3, rtol=1e-3)


@torch.no_grad()
def test_entropy_sums_over_each_views_own_tokens(model):
    tokens, texts = torch.randint(2, 50, (2, 6)), torch.randint(2, 50, (3, 4))
    counted = (torch.arange(4) < torch.tensor([[4], [2], [3]])).long()
    found = Writer(model, [[3], [4]]).eval().entropy(tokens, torch.ones_like(tokens), texts, counted)
    logits = model(tokens[1:], decoder_input_ids=texts[2:, :3]).logits
    expected = torch.distributions.Categorical(logits=logits).entropy().sum()
    torch.testing.assert_close(found[1, 2], expected, atol=1e-4, rtol=1e-3)


def test_leaving_out_the_padding_changes_no_state_and_no_gradient(model):
    """Training does so. Dropout is off here, so that the two ways can be compared."""
    model = AutoModelForSeq2SeqLM.from_config(
        type(model.config)(**model.config.to_dict() | {"dropout_rate": 0.0})
    )
    writer = Writer(model, [[3], [4, 5]]).double()
    tokens, target = torch.randint(2, 52, (3, 9)), torch.randint(2, 52, (3, 7))
    mask = (torch.arange(9) < torch.tensor([[4], [9], [1]])).long()
    only = (torch.arange(7) < torch.tensor([[7], [2], [5]])).long()
    padded = writer.eval().decode(target, writer.encode(tokens, mask), mask)[0][only > 0]
    packed = writer.train().decode(target, writer.encode(tokens, mask), mask, only=only)[0]
    torch.testing.assert_close(packed, padded)
    slopes = (torch.autograd.grad(states.sin().sum(), model.shared.weight) for states in (packed, padded))
    torch.testing.assert_close(*slopes)
