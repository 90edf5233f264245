"""Equation 10 of DABS. A sentence is encoded once for all of its aspects."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.classifier import Classifier
from aspectra.nn.reader import regularisers
from aspectra.runtime.batches import padded
from aspectra.runtime.dabs import aspect_inputs, pair_inputs
from aspectra.runtime.queries import NO_OPINION, Query
from aspectra.text.segments import Segmenter
from aspectra.training.graphs import tensors
from aspectra.training.units import Unit


class DabsObjective(nn.Module):
    def __init__(self, classifier: Classifier, segmenter: Segmenter) -> None:
        super().__init__()
        self.classifier, self._segmenter = classifier, segmenter

    def forward(self, units: Sequence[Unit], step: int) -> Tensor:
        """The loss per aspect of a batch."""
        classifier, config = self.classifier, self.classifier.config
        segments = [unit.segment for unit in units]
        queries = [
            Query(row, label.aspect, NO_OPINION) for row, unit in enumerate(units) for label in unit.labels
        ]
        if config.readout == "pair":
            arrays = pair_inputs(self._segmenter, segments, queries)
        else:
            arrays = padded([segment.tokens for segment in segments]) | aspect_inputs(segments, queries)
        inputs = tensors(arrays, classifier)
        aspects = inputs.pop("aspects")
        logits, read = classifier.answer(classifier.encode(**inputs), aspects)

        gold = torch.tensor(
            [label.sentiment for unit in units for label in unit.labels], device=logits.device
        )
        loss = classification_loss(logits.float(), gold, config.focal_gamma)
        return loss if read is None else loss + regularisers(read, aspects, inputs["mask"], config.penalties)


def classification_loss(logits: Tensor, gold: Tensor, gamma: float) -> Tensor:
    """Cross-entropy, weighted by (1 - p) ** `gamma` where p is the probability of the label."""
    each = functional.cross_entropy(logits, gold, reduction="none")
    return (each * (1 - (-each).exp()).clamp(min=1e-6) ** gamma).mean()
