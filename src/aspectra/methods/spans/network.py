"""The `spans` extractor: score every span, then read each (aspect, opinion) pair as an ACBS query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from aspectra.methods.acbs import Acbs, Read, Substrate, mlp, span_means
from aspectra.methods.dora import CoreConfig, Dora, masked_mean
from aspectra.model.queries import Role
from aspectra.settings import parse, require
from aspectra.train.weights import Network
from aspectra.types import KINDS


class Naming(nn.Module):
    """Names and terms are both *phrases*: mean states [d], then their mean word embedding [e], of length 1.

    They share one map, so a term starts out close to any name that means the same.
    """

    def __init__(self, width: int, word_width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.judgement = mlp(2 * width, hidden, width, dropout)
        self.context = nn.Linear(width, width)
        nn.init.eye_(self.context.weight)
        # Word embeddings keep the meanings that fine-tuning wears off the states. This part learns in a new
        # network and from a teacher. Fine-tuning leaves it fixed, as a few labels would undo those lessons.
        self.lexical = nn.Linear(word_width, width, bias=False).requires_grad_(False)
        nn.init.zeros_(self.lexical.weight)

    @staticmethod
    def phrase(states: Tensor, words: Tensor) -> Tensor:
        return torch.cat([states, functional.normalize(words, dim=-1)], -1)

    def name(self, phrase: Tensor) -> Tensor:
        return functional.normalize(self._meaning(phrase).float(), dim=-1)

    def topic(self, subject: Tensor) -> Tensor:
        """`subject` [q, 2d + d + e] is what was read for a query, then the phrase of its terms."""
        read = 2 * self.context.in_features
        vectors = self.judgement(subject[:, :read]) + self._meaning(subject[:, read:])
        return functional.normalize(vectors.float(), dim=-1)

    def _meaning(self, phrase: Tensor) -> Tensor:
        width = self.context.in_features
        meaning: Tensor = self.context(phrase[:, :width]) + self.lexical(phrase[:, width:])
        return meaning


_FAR = 24
_NEAR = 8


@dataclass(frozen=True)
class ExtractorConfig(CoreConfig):
    max_span_words: int = 10
    span_width: int = 192
    """The hidden width of the span scorer and of the pool between a pair's terms."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            min(self.max_span_words, self.span_width) > 0, "max_span_words and span_width must be above 0."
        )


class Encoding(NamedTuple):
    substrate: Substrate
    words: Tensor  # [b, n, e]: the word embeddings
    spans: Tensor  # [b, w, max_span_words, 2 or 3]: logits of `Candidates`, by first word and extra words
    phrase: Tensor  # [b, d + e]: the sentence as the name of a category; see `Naming`

    def in_float(self) -> "Encoding":
        return Encoding(Substrate(*map(Tensor.float, self.substrate)), *map(Tensor.float, self[1:]))


class Answers(NamedTuple):
    mention: Tensor  # [q] logits
    sentiment: Tensor  # [q, 3] logits
    subject: Tensor  # what `topic` is made from
    topic: Tensor  # [q, d], of length 1: compared with names by cosine
    read: Read
    kind: Tensor | None  # [q, 3] logits


class Styled(nn.Module):
    """A last layer that each labelling style may shift and scale. `style` [rows, styles] mixes them."""

    def __init__(self, width: int, outputs: int, styles: int) -> None:
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(styles, width))
        self.scale = nn.Parameter(torch.zeros(styles, width))
        self.output = nn.Linear(width, outputs)

    def forward(self, hidden: Tensor, style: Tensor) -> Tensor:
        # The factor lets these few weights, which start at zero, move as far as they must in a short run.
        shift, scale = 4 * style @ self.shift, 4 * style @ self.scale
        logits: Tensor = self.output(functional.gelu(hidden + shift) * (1 + scale))
        return logits


class SpanScorer(nn.Module):
    """Scores a span from the token that opens it, the token that closes it, and its number of words."""

    def __init__(self, width: int, config: ExtractorConfig, styles: int) -> None:
        super().__init__()
        self.opening = nn.Linear(width, config.span_width)
        self.closing = nn.Linear(width, config.span_width, bias=False)
        self.length = nn.Parameter(torch.zeros(config.max_span_words, config.span_width))
        self.score = Styled(config.span_width, 2, styles)
        nn.init.constant_(self.score.output.bias, -4.0)  # Few spans are terms.

    def forward(self, states: Tensor, edges: Tensor, styles: Sequence[Tensor]) -> Tensor:
        """`edges` [b, w + 1] has each word's first token, then the token after the last word.

        The first of `styles` scores aspects and opinions. A second scores opinions again.
        """
        batch, length = states.shape[:2]
        rows = edges + length * torch.arange(batch, device=edges.device).unsqueeze(1)
        words = torch.arange(edges.shape[1] - 1, device=edges.device).unsqueeze(1)
        after = (words + 1 + torch.arange(len(self.length), device=edges.device)).clamp(
            max=edges.shape[1] - 1
        )
        opening = functional.embedding(rows[:, :-1], self.opening(states).flatten(0, 1))
        closing = functional.embedding(rows[:, after] - 1, self.closing(states).flatten(0, 1))
        hidden = opening.unsqueeze(2) + closing + 4 * self.length
        return torch.cat([self.score(hidden, s[:, None, None])[..., at:] for at, s in enumerate(styles)], -1)


class PairQuery(nn.Module):
    """A query vector from two terms, their distance, and a max-pool of the tokens between them."""

    def __init__(self, width: int, config: ExtractorConfig) -> None:
        super().__init__()
        self.term = nn.Linear(3 * width, width)
        self.role = nn.Embedding(len(Role), width)
        self.term_norm = nn.LayerNorm(width)
        self.between = nn.Linear(width, config.span_width)
        self.distance = nn.Embedding(2 * _FAR + 2, width)
        self.pair = nn.Linear(3 * width + config.span_width, width)
        self.norm = nn.LayerNorm(width)
        for table in (self.role, self.distance):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, states: Tensor, terms: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """The queries [q, d], and the mean states of their explicit terms [q, d]."""
        sentence, first, last, role = terms.unbind(1)
        explicit = role <= Role.OPINION.value
        means = span_means(states, sentence, first, last)
        ends = [states.flatten(0, 1).index_select(0, sentence * states.shape[1] + at) for at in (first, last)]
        vectors = self.term_norm(self.term(torch.cat([means, *ends], -1)) + self.role(role))

        a, o = pairs.unbind(1)
        both = explicit[a] & explicit[o]
        position = torch.arange(states.shape[1], device=states.device)
        low, high = torch.minimum(last[a], last[o]), torch.maximum(first[a], first[o])
        gap = (position > low.unsqueeze(1)) & (position < high.unsqueeze(1)) & both.unsqueeze(1)
        between = (self.between(states).relu().index_select(0, sentence[a]) * gap.unsqueeze(-1)).amax(1)
        distance = torch.where(first[a] < first[o], high - low, low - high).clamp(-_FAR, _FAR) + _FAR
        distance = torch.where(both, distance, 2 * _FAR + 1)

        aspect, opinion = vectors.index_select(0, a), vectors.index_select(0, o)
        features = torch.cat([aspect, opinion, aspect * opinion, between], -1)
        query = self.pair(features) + self.distance(distance)
        wording = means * explicit.unsqueeze(-1)
        return self.norm(query), wording.index_select(0, a) + wording.index_select(0, o)


class Places(nn.Module):
    """Where each token stands from a pair's aspect and its opinion, up to `_NEAR` tokens to either side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(2, 2 * _NEAR + 2, width))

    def forward(self, terms: Tensor, pairs: Tensor, tokens: int) -> Tensor:
        _, first, last, role = terms.unsqueeze(-1).unbind(1)
        position = torch.arange(tokens, device=terms.device)
        offset = ((position - last).clamp(min=0) + (position - first).clamp(max=0)).clamp(-_NEAR, _NEAR)
        rows = torch.where(role <= Role.OPINION.value, offset + _NEAR, 2 * _NEAR + 1)
        aspect, opinion = (
            functional.embedding(rows.index_select(0, pairs[:, half]), 4 * self.table[half])
            for half in (0, 1)
        )
        return aspect + opinion


class Extractor(Network):
    """`encode` runs once a sentence, and `answer` for any queries. Each becomes one ONNX graph.

    Datasets disagree on what to label, so only the span and mention scores depend on a labelling style.
    `self.style` is the mix of styles for use after training. A second row is for mentions with no aspect.
    """

    config: ExtractorConfig
    style: Tensor

    def __init__(self, backbone: PreTrainedModel, config: ExtractorConfig, styles: int = 1) -> None:
        super().__init__()
        width = backbone.config.hidden_size
        self.config = config = config.fitted(backbone.config.num_hidden_layers)
        self.backbone = backbone
        self.dora = Dora(width, config)
        self.acbs = Acbs(width, backbone.config.num_attention_heads, config)
        self.spans = SpanScorer(width, config, styles)
        self.query = PairQuery(width, config)
        self.places = Places(config.selector_width or width)
        self.dropout = nn.Dropout(config.dropout)
        self.mention_hidden = nn.Linear(2 * width, width)
        self.mention = Styled(width, 1, styles)
        self.prior_weight = nn.Parameter(torch.tensor([0.5]))
        self.sentiment = nn.Linear(2 * width, 3)
        self.kind: nn.Linear | None = None
        word_width = backbone.get_input_embeddings().get_parameter("weight").shape[1]
        self.naming = Naming(width, word_width, config.span_width, config.dropout)
        self.register_buffer("style", torch.full((1, styles), 1 / styles))

    @classmethod
    def empty(cls, backbone: PreTrainedModel, shape: dict[str, Any], weights: dict[str, Tensor]) -> Self:
        extractor = cls(backbone, parse(ExtractorConfig, shape["extractor"]), shape["styles"])
        extractor.style = weights.get("style", extractor.style)  # It has one row or two.
        if "kind.bias" in weights:
            extractor.add_kinds()
        return extractor

    def add_kinds(self) -> None:
        """A head for opinion, event or request, if there is none yet."""
        self.kind = self.kind or nn.Linear(self.sentiment.in_features, len(KINDS))

    def shape(self) -> dict[str, Any]:
        return super().shape() | {"styles": self.style.shape[1]}

    def substrate(self, tokens: Tensor, mask: Tensor) -> Substrate:
        layers = self.backbone(input_ids=tokens, attention_mask=mask, output_hidden_states=True).hidden_states
        weights = mask.float()
        states, levels = self.dora(layers[1:], weights)
        return self.acbs.prepare(states, levels, weights)

    def encode(self, tokens: Tensor, mask: Tensor, edges: Tensor, style: Tensor | None = None) -> Encoding:
        substrate = self.substrate(tokens, mask)
        spans = self.spans(substrate.states, edges, self.style.split(1) if style is None else [style])
        words = self.backbone.get_input_embeddings()(tokens).detach()
        inner = span_means(
            words, torch.arange(tokens.shape[0], device=tokens.device), edges[:, 0], edges[:, -1] - 1
        )
        return Encoding(
            substrate, words, spans, Naming.phrase(masked_mean(substrate.states, substrate.mask), inner)
        )

    def answer(
        self,
        substrate: Substrate,
        words: Tensor,
        terms: Tensor,
        pairs: Tensor,
        prior: Tensor,
        style: Tensor | None = None,
    ) -> Answers:
        """`terms` [t, 4] is (sentence, first token, last token, role), and `pairs` [q, 2] indexes it.

        `prior` [q] is the log-probability that the span scorer gave to the pair's terms.
        """
        sentence = terms[:, 0][pairs[:, 0]]
        query, wording = self.query(substrate.states, terms, pairs)
        read = self.acbs(substrate, query, sentence, self.places(terms, pairs, substrate.mask.shape[1]))
        features = self.dropout(torch.cat([read.hidden, query], -1))
        if style is not None:
            style = style[sentence]
        elif len(style := self.style) > 1:
            style = style[(terms[:, 3][pairs[:, 0]] == Role.IMPLICIT_ASPECT.value).long()]
        mention = self.mention(self.mention_hidden(features), style)
        subject = torch.cat([features, Naming.phrase(wording, _leading_words(words, terms, pairs))], -1)
        logits = mention.squeeze(-1) + self.prior_weight * prior
        kind = self.kind(features) if self.kind else None
        return Answers(logits, self.sentiment(features), subject, self.naming.topic(subject), read, kind)


def _leading_words(words: Tensor, terms: Tensor, pairs: Tensor) -> Tensor:
    """The mean embedding [q, e] of each pair's aspect, or else of its opinion, or else zero."""
    sentence, first, last, role = terms.unbind(1)
    explicit = role <= Role.OPINION.value
    means = span_means(words, sentence, first, last) * explicit.unsqueeze(-1)
    aspect, opinion = pairs.unbind(1)
    return means.index_select(0, torch.where(explicit[aspect], aspect, opinion))
