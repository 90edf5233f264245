"""The `dabs` classifier: the paper's model, its ablations and its baselines, as one module."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from torch import Tensor, nn
from transformers import PreTrainedModel

from aspectra.methods.acbs import Acbs, Penalties, Read, Substrate, span_means
from aspectra.methods.dora import CoreConfig, Dora, masked_mean
from aspectra.settings import choose, not_negative, parse, require
from aspectra.train.weights import Network
from aspectra.types import SENTIMENTS

READOUTS = ("acbs", "dora", "sentence", "span", "pair")


@dataclass(frozen=True)
class ClassifierConfig(CoreConfig):
    readout: str = "acbs"
    """DABS is "acbs". The paper's baselines never see the aspect: "sentence" reads the first token, and
    "dora" the mean of the substrate. The fair ones do: "span" reads its mean state, and "pair" encodes the
    sentence again with it."""
    deep_head: bool = False
    """A hidden layer before the logits, in place of the paper's linear one."""
    head_dropout: float = 0.2
    focal_gamma: float = 0.0
    """0 is the paper's cross-entropy."""
    penalties: Penalties = field(default_factory=Penalties)

    def __post_init__(self) -> None:
        super().__post_init__()
        choose("readout", self.readout, READOUTS)
        not_negative("focal_gamma", self.focal_gamma)
        require(
            0 <= self.head_dropout < 1, f"head_dropout must be from 0 to below 1, not {self.head_dropout}."
        )


class Verdicts(NamedTuple):
    sentiment: Tensor  # z [q, 3]
    read: Read | None


class Classifier(Network):
    """`encode` runs once a sentence, and `answer` for any aspects. Each becomes one ONNX graph."""

    def __init__(self, backbone: PreTrainedModel, config: ClassifierConfig) -> None:
        super().__init__()
        width = backbone.config.hidden_size
        self.config = config = config.fitted(backbone.config.num_hidden_layers)
        self.backbone = backbone
        self.dora = Dora(width, config) if config.readout in ("acbs", "dora") else None
        self.acbs = (
            Acbs(width, backbone.config.num_attention_heads, config) if config.readout == "acbs" else None
        )
        hidden = (
            [nn.Linear(width, width // 2), nn.LayerNorm(width // 2), nn.ReLU()] if config.deep_head else []
        )
        self.head = nn.Sequential(
            nn.Dropout(config.head_dropout),
            *hidden,
            nn.Linear(width // 2 if hidden else width, len(SENTIMENTS)),
        )

    def encode(self, tokens: Tensor, mask: Tensor, second: Tensor | None = None) -> tuple[Tensor, ...]:
        """A `Substrate`, or for a baseline just its states. `second` marks the aspect's half of a pair."""
        typed = second is not None and getattr(self.backbone.config, "type_vocab_size", 0) > 1
        layers = self.backbone(
            input_ids=tokens,
            attention_mask=mask,
            output_hidden_states=True,
            **({"token_type_ids": second} if typed else {}),
        ).hidden_states
        if self.dora is None:
            return (layers[-1],)
        weights = mask.float()
        states, levels = self.dora(layers[1:], weights)
        if self.acbs is None:
            return (((masked_mean(states, weights) + levels.mean(1)) / 2).unsqueeze(1),)
        return self.acbs.prepare(states, levels, weights)

    def answer(self, shared: tuple[Tensor, ...], aspects: Tensor) -> Verdicts:
        """`aspects` [q, 3] is (sentence, first token, last token)."""
        sentence, first, last = aspects.unbind(1)
        if self.config.readout not in ("acbs", "span"):
            return Verdicts(self.head(shared[0][:, 0].index_select(0, sentence)), None)
        aspect = span_means(shared[0], sentence, first, last)
        if self.acbs is None:
            return Verdicts(self.head(aspect), None)
        read = self.acbs(Substrate(*shared), aspect, sentence)
        return Verdicts(self.head(read.hidden), read)

    @classmethod
    def empty(cls, backbone: PreTrainedModel, shape: dict[str, Any], weights: dict[str, Tensor]) -> Self:
        return cls(backbone, parse(ClassifierConfig, shape["classifier"]))
