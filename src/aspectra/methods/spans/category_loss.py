"""Teaching the extractor to score categories by their names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.methods.spans.decoder import name_segments
from aspectra.methods.spans.network import Extractor, Naming
from aspectra.methods.spans.recipe import SpansRecipe
from aspectra.model.batches import encoder_inputs
from aspectra.model.categories import SCALE, wording
from aspectra.text.segments import Segmenter
from aspectra.train.graphs import tensors
from aspectra.train.units import Unit

_REFRESH_STEPS = 50
_SHOWN = 0.6


class CategoryLoss(nn.Module):
    """A label must beat the other names of its own set, and its broad category the other broad ones.

    Among a random part of the names, a missing label must lose to the cosine `none`.
    The names' states take no gradient and are encoded again only now and then, which keeps a step cheap.
    """

    phrases: Tensor
    members: Tensor

    def __init__(
        self, recipe: SpansRecipe, units: Sequence[Unit], segmenter: Segmenter, naming: Naming, none: float
    ) -> None:
        super().__init__()
        self._none = none
        used = sorted({(u.source, label.category) for u in units for label in u.labels if label.category})
        broad = {name: recipe.broad_category(name) for _, name in used}
        broad_group = len(recipe.sources)
        choices = {
            (source, name): [(source, name), *([(broad_group, broad[name])] if broad[name] else [])]
            for source, name in used
        }
        self.defaults = tuple(sorted(set(filter(None, broad.values())) if recipe.categories else broad))
        self.wordings = wordings = sorted({wording(name) for pairs in choices.values() for _, name in pairs})
        index = {words: at for at, words in enumerate(wordings)}
        self._targets = {
            key: [(group, index[wording(name)]) for group, name in pairs] for key, pairs in choices.items()
        }
        self._segments = name_segments(segmenter, wordings)
        members = torch.zeros(broad_group + 1, len(wordings), dtype=torch.bool)
        for targets in self._targets.values():
            for group, at in targets:
                members[group, at] = True
        self.register_buffer("members", members)
        width = naming.context.in_features + naming.lexical.in_features
        self.register_buffer("phrases", torch.zeros(len(wordings), width))

    def targets(self, source: int, category: str | None) -> list[tuple[int, int]]:
        """(group of rival names, the right name) for each choice that this label teaches."""
        return self._targets[source, category] if category else []

    @torch.no_grad()
    def refresh(self, extractor: Extractor, step: int) -> None:
        if self._segments and step % _REFRESH_STEPS == 0:
            inputs = tensors(encoder_inputs(self._segments), extractor)
            self.phrases.copy_(extractor.eval().encode(**inputs).phrase)
            extractor.train()

    def logits(self, topics: Tensor, vectors: Tensor, groups: Tensor) -> Tensor:
        """Each of `topics` against the `vectors` of all names, of which only its group's can win."""
        return (SCALE * topics @ vectors.T).float().masked_fill(~self.members[groups], -1e4)

    def forward(self, extractor: Extractor, topics: Tensor, groups: Tensor, names: Tensor) -> Tensor:
        """The loss of each of `topics` [r, d], whose right `names` [r] compete within `groups` [r]."""
        logits = self.logits(topics, extractor.naming.name(self.phrases), groups)
        shown = torch.rand_like(logits) < _SHOWN
        with_none = functional.pad(logits.masked_fill(~shown, -1e4), (0, 1), value=SCALE * self._none)
        or_none = torch.where(shown.gather(1, names.unsqueeze(1)).squeeze(1), names, logits.shape[1])
        return functional.cross_entropy(logits, names, reduction="none") + 0.5 * functional.cross_entropy(
            with_none, or_none, reduction="none"
        )
