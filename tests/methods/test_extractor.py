import pytest
import torch

from aspectra.methods.spans.candidates import best_terms, pair_up, reader_inputs
from aspectra.methods.spans.network import Places
from aspectra.methods.spans.pairs import Pairs, sentence_arrays
from aspectra.model.folder import BUNDLED, read_tokenizer
from aspectra.model.queries import Role
from aspectra.text.segments import Segmenter
from aspectra.types import Coverage


def test_places_count_tokens_from_the_edges_of_each_term():
    places = Places(2)
    places.table.data = torch.eye(2).unsqueeze(1) * (torch.arange(18.0) - 8).unsqueeze(1) / 4
    terms = torch.tensor([[0, 2, 3, Role.ASPECT], [0, 11, 11, Role.OPINION], [0, 0, 0, Role.IMPLICIT_ASPECT]])
    explicit, implicit = places(terms, torch.tensor([[0, 1], [2, 1]]), 13).mT.tolist()
    from_opinion = [-8, -8, -8, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1]
    assert explicit == [[-2, -1, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 8], from_opinion]
    assert implicit == [[9] * 13, from_opinion]


@pytest.mark.parametrize("columns", [2, 3])
def test_training_reads_the_pairs_that_inference_does(columns):
    segmenter = Segmenter(read_tokenizer(BUNDLED), 96, "en")
    texts = ["The unbreakable lid 😍 cracked, and nobody answered my calls", "Too salty!", "送餐太慢了"]
    segments = [segment for text in texts for segment in segmenter(text)]
    batch = {name: torch.from_numpy(array) for name, array in sentence_arrays(segments, 1, 4).items()}
    logits = torch.randn(*batch["allowed"].shape, columns, generator=torch.Generator().manual_seed(0))

    def read(inputs):
        terms, pairs, priors = (inputs[name].tolist() for name in ("terms", "pairs", "prior"))
        return {(*terms[a], *terms[o]): prior for (a, o), prior in zip(pairs, priors, strict=True)}

    candidates = best_terms(segments, logits.numpy(), 0.6)
    queries = [query for row, terms in enumerate(candidates) for query in pair_up(row, terms, Coverage())]
    pairs = Pairs(logits, batch, 0.6)
    pairs.chosen[:, pairs.implicit] = True
    wanted = read(reader_inputs(segments, queries))
    assert len(wanted) > 30
    assert read(pairs.reader_inputs(pairs.candidates())) == pytest.approx(wanted, abs=1e-5)
