import torch

from aspectra.methods.spans.network import Places
from aspectra.model.queries import Role


def test_places_count_tokens_from_the_edges_of_each_term():
    places = Places(2)
    places.table.data = torch.eye(2).unsqueeze(1) * (torch.arange(18.0) - 8).unsqueeze(1) / 4
    terms = torch.tensor([[0, 2, 3, Role.ASPECT], [0, 11, 11, Role.OPINION], [0, 0, 0, Role.IMPLICIT_ASPECT]])
    explicit, implicit = places(terms, torch.tensor([[0, 1], [2, 1]]), 13).mT.tolist()
    from_opinion = [-8, -8, -8, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1]
    assert explicit == [[-2, -1, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 8], from_opinion]
    assert implicit == [[9] * 13, from_opinion]
