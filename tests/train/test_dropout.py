import pytest
import torch
from torch import nn

from aspectra.train.loop import QuickDropout, quicken_dropout


@pytest.mark.parametrize("p", [0, 0.1, 0.5, 0.9, 1])
def test_each_place_is_dropped_at_the_rate_and_the_mean_stays(p):
    torch.manual_seed(0)
    values = torch.ones(99_999, 4, requires_grad=True)
    left = QuickDropout(p)(values)
    assert (left == 0).float().mean(0).tolist() == pytest.approx([p] * 4, abs=0.01)
    assert left.mean().item() == pytest.approx(float(p < 1), abs=0.02)
    torch.testing.assert_close(torch.autograd.grad(left.sum(), values)[0], left)


def test_neighbours_are_dropped_independently():
    torch.manual_seed(0)
    left = QuickDropout(0.5)(torch.ones(99_999, 4))
    torch.testing.assert_close(left.T.corrcoef(), torch.eye(4), atol=0.02, rtol=0)


def test_nested_layers_are_replaced_and_keep_their_rate_and_mode():
    network = nn.Sequential(nn.Sequential(nn.Dropout(0.3))).eval()
    quicken_dropout(network)
    values = torch.ones(7, dtype=torch.bfloat16)
    assert (type(network[0][0]), network[0][0].p) == (QuickDropout, 0.3)
    assert network(values).equal(values)
    assert network.train()(values).dtype == torch.bfloat16
