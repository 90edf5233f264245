import torch

from aspectra.methods.spans.category_teacher import embedded
from aspectra.train.backbones import load_backbone
from aspectra.train.recipe import Backbone


def test_each_text_keeps_its_own_embedding_among_texts_of_other_lengths(tiny_backbone):
    teacher = load_backbone(Backbone(str(tiny_backbone)))
    texts = ["the food was good " * (1 + 7 * number % 5) for number in range(70)]
    with torch.no_grad():
        alone = torch.cat([embedded(teacher, [text]) for text in texts])
        assert not torch.allclose(alone[0], alone[1], atol=1e-4)
        assert torch.allclose(embedded(teacher, texts), alone, atol=1e-5)
