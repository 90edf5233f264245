"""The extractor as the runtime's two graphs: to export, or to run in torch as they are."""

import torch
from torch import Tensor, nn

from aspectra.nn.extractor import Extractor
from aspectra.nn.reader import Substrate
from aspectra.runtime.batches import Arrays
from aspectra.runtime.engine import ENCODER_INPUTS, ENCODER_OUTPUTS, READER_INPUTS, READER_OUTPUTS


class EncoderGraph(nn.Module):
    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        self.extractor = extractor

    def forward(self, tokens: Tensor, mask: Tensor, edges: Tensor) -> tuple[Tensor, ...]:
        substrate, words, spans, phrase = self.extractor.encode(tokens, mask, edges)
        return (*substrate, words, spans, self.extractor.naming.name(phrase))


class ReaderGraph(nn.Module):
    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        self.extractor = extractor

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        *substrate, words, terms, pairs, prior = inputs
        mention, sentiment, _, topic, read = self.extractor.answer(
            Substrate(*substrate), words, terms, pairs, prior
        )
        return mention, sentiment, topic, read.gates, read.depth, read.fusion


class TorchEngine:
    """Serves an `Analyzer` from float weights, so that dev scores come from the code that users run."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    @torch.inference_mode()
    def encode(self, inputs: Arrays) -> Arrays:
        outputs = EncoderGraph(self._extractor)(*self._tensors(inputs, ENCODER_INPUTS))
        return _arrays(outputs, ENCODER_OUTPUTS)

    @torch.inference_mode()
    def read(self, inputs: Arrays) -> Arrays:
        return _arrays(ReaderGraph(self._extractor)(self._tensors(inputs, READER_INPUTS)), READER_OUTPUTS)

    def _tensors(self, inputs: Arrays, names: tuple[str, ...]) -> list[Tensor]:
        return [torch.as_tensor(inputs[name], device=self._extractor.style.device) for name in names]


def _arrays(outputs: tuple[Tensor, ...], names: tuple[str, ...]) -> Arrays:
    return {name: output.float().cpu().numpy() for name, output in zip(names, outputs, strict=True)}
