"""DORA and ACBS against the paper's equations, written out literally for one sentence at a time."""

import math

import pytest
import torch
from torch import nn
from torch.nn import functional

from aspectra.methods.acbs import Acbs, Penalties, Read, regularisers, span_means
from aspectra.methods.dora import CoreConfig, Dora

WIDTH, HEADS, LEVELS, LENGTHS = 12, 3, 3, (7, 4)


@pytest.fixture
def parts():
    torch.manual_seed(0)
    config = CoreConfig(levels=LEVELS)
    dora, acbs = Dora(WIDTH, config).eval(), Acbs(WIDTH, HEADS, config).eval()
    for weight in (*dora.parameters(), *acbs.parameters()):
        nn.init.normal_(weight, std=0.4)
    layers = [torch.randn(2, max(LENGTHS), WIDTH) for _ in range(5)]  # The padding holds noise.
    mask = (torch.arange(max(LENGTHS)) < torch.tensor(LENGTHS).unsqueeze(1)).float()
    return dora, acbs, layers, mask


def literal_enhanced(local, last):
    """Equations 1 and 2."""
    branches = []
    for size, depthwise, pointwise in zip((1, 3, 5), local.depthwise, local.pointwise, strict=True):
        rows = []
        for t in range(len(last)):
            taps = [(j, t + j - size // 2) for j in range(size)]
            row = sum(depthwise.weight[:, 0, j] * last[at] for j, at in taps if 0 <= at < len(last))
            rows.append(pointwise(row + depthwise.bias))
        branches.append(torch.stack(rows))
    return local.norm(torch.cat(branches, -1) @ local.mix.weight.T + last)


def literal_levels(gru, layers):
    """Equations 3 to 6, with torch's own cell."""
    cell = nn.GRUCell(WIDTH, WIDTH)
    cell.weight_ih, cell.bias_ih = gru.from_layer.weight, gru.from_layer.bias
    cell.weight_hh, cell.bias_hh = gru.from_state.weight, gru.from_state.bias
    states = [layers[0]]
    for layer in layers[1:]:
        states.append(cell(layer, states[-1]))
    return [gru.norm(state + layer) for state, layer in zip(states, layers, strict=True)]


def literal_read(acbs, enhanced, levels, first, last):
    """Equations 7 to 9, with torch's own attention, whole levels, and the token selector in one piece."""
    own = acbs.attention
    attention = nn.MultiheadAttention(WIDTH, HEADS)
    attention.in_proj_weight.data = torch.cat([own.query.weight, own.key.weight, own.value.weight])
    attention.in_proj_bias.data = torch.cat([own.query.bias, own.key.bias, own.value.bias])
    attention.out_proj.load_state_dict(own.output.state_dict())
    context = attention(enhanced, enhanced, enhanced)[0]
    aspect = enhanced[first : last + 1].mean(0)

    first_layer = torch.cat([acbs.token_key.weight, acbs.token_query.weight], 1)
    hidden = [
        functional.gelu(first_layer @ torch.cat([row, aspect]) + acbs.token_query.bias) for row in context
    ]
    gates = torch.cat([torch.sigmoid(acbs.token_gate(row)) for row in hidden])
    evidence = sum(gate * row for gate, row in zip(gates, context, strict=True)) / (gates.sum() + 1e-6)
    depth = acbs.depth_selector(torch.cat([aspect, context.mean(0)])).softmax(0)
    summary = sum(depth[u] * levels[u][t] for u in range(LEVELS) for t in range(len(context))) / len(context)
    normed = [norm(x) for norm, x in zip(acbs.norms, (evidence, summary, aspect), strict=True)]
    fusion = acbs.fusion_gate(torch.cat(normed)).softmax(0)
    return Read(sum(g * x for g, x in zip(fusion, normed, strict=True)), gates, depth, fusion)


@torch.no_grad()
def test_a_padded_batch_of_shared_reads_equals_the_literal_equations(parts):
    dora, acbs, layers, mask = parts
    aspects = [(0, 1, 2), (1, 3, 3), (0, 4, 6), (1, 0, 1)]
    sentence, first, last = torch.tensor(aspects).unbind(1)
    substrate = acbs.prepare(*dora(layers, mask), mask)
    read = acbs(substrate, span_means(substrate.states, sentence, first, last), sentence)

    for query, (row, i, j) in enumerate(aspects):
        alone = [layer[row, : LENGTHS[row]] for layer in layers]
        enhanced = literal_enhanced(dora.local_context, alone[-1])
        expected = literal_read(acbs, enhanced, literal_levels(dora.depth_gru, alone[-LEVELS:]), i, j)
        expected = expected._replace(gates=functional.pad(expected.gates, (0, max(LENGTHS) - LENGTHS[row])))
        for got, wanted in zip(read, expected, strict=True):
            torch.testing.assert_close(got[query], wanted, atol=1e-4, rtol=1e-4)


def test_without_its_two_paths_dora_passes_the_layers_through(parts):
    _, _, layers, mask = parts
    states, levels = Dora(WIDTH, CoreConfig(levels=2, local_context=False, depth_gru=False))(layers, mask)
    assert torch.equal(states, layers[-1])
    torch.testing.assert_close(levels[1, 0], layers[-2][1, :4].mean(0))


def test_the_regularisers_of_equation_10():
    gates, fusion = torch.tensor([[0.5, 0.2, 0.8, 0.0]]), torch.tensor([[0.5, 0.25, 0.25]])
    aspects, mask = torch.tensor([[1, 0, 0]]), torch.tensor([[1, 1, 1, 1], [1, 1, 1, 0]])
    expected = 1e-3 * 1.5 / 3 + 1e-3 * math.log(2) / 3 + 1e-2 * -1.5 * math.log(2)
    read = Read(None, gates, None, fusion)
    assert regularisers(read, aspects, mask, Penalties()).item() == pytest.approx(expected)
    assert regularisers(read, aspects, mask, Penalties(1, 0, 0)).item() == pytest.approx(0.5)


@torch.no_grad()
def test_the_depth_gru_meets_the_layers_in_the_order_given(parts):
    dora, _, layers, mask = parts
    shuffled = Dora(WIDTH, CoreConfig(levels=LEVELS, layer_order=(2, 3, 1))).eval()
    shuffled.load_state_dict(dora.state_dict())
    second, third, first = literal_levels(dora.depth_gru, [layers[at][0] for at in (-2, -1, -3)])
    torch.testing.assert_close(shuffled(layers, mask)[1][0], torch.stack([first, second, third]).mean(1))


@torch.no_grad()
def test_without_its_three_selectors_acbs_takes_plain_means(parts):
    dora, _, layers, mask = parts
    config = CoreConfig(levels=LEVELS, token_selection=False, layer_selection=False, gated_fusion=False)
    acbs, query = Acbs(WIDTH, HEADS, config).eval(), torch.randn(1, WIDTH)
    substrate = acbs.prepare(*dora(layers, mask), mask)
    sources = substrate.context[1, :4].mean(0), substrate.levels[1].mean(0), query[0]
    expected = sum(functional.layer_norm(source, [WIDTH]) for source in sources) / 3
    torch.testing.assert_close(
        acbs(substrate, query, torch.tensor([1])).hidden[0], expected, atol=1e-4, rtol=0
    )
