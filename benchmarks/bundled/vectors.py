"""Train the table of issue vectors, in about ten minutes on one core.

    python -m bundled.vectors src/aspectra/models/issue-vectors

The space is that of an English sentence encoder, with one more axis for empty verdicts. An English word
starts where that encoder puts it, and any other piece among the English words that a multilingual encoder
finds nearest. Training then draws each labelled clause to its issue's name, and each translation to its
original. What a piece learns is shared with its neighbours, so it reaches words that no label shows.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.corpora.loading import load_feedback
from aspectra.model.folder import TOKENIZER
from aspectra.model.vectors import TABLE, VERDICT, words
from aspectra.text.quotes import with_quotes
from aspectra.text.words import WORD
from aspectra.train.leaks import HeldOut
from bundled.pieces import ENGLISH, MULTILINGUAL, START, tokenizer_of, vocabulary

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "zh")
PARALLEL = ("coursera", "food", "hotel", "laptop", "phone", "sight")
WIDTH = 192
LEVELS = 11
"""A row is rounded to this many steps on either side of zero, which deflates to four bits a number."""
EMPTY = "_"
SYNONYMS = {
    EMPTY: "general, overall, overall experience, in general, overall impression",
    "price": "prices, fare, fares, cost, costs, pricing, tariff",
    "driver": "drivers, courier, couriers, rider, riders",
    "staff": "personnel, crew, staff members",
    "customer service": "support, customer support, customer care, help desk",
    "delivery": "deliveries, shipping, shipment",
    "promo code": "voucher, vouchers, coupon, coupons, discount code",
    "ads": "adverts, advertising, commercials",
    "management": "manager, managers, boss, bosses, supervisor, leadership",
    "colleagues": "coworkers, co-workers, teammates",
    "salary": "wage, wages, salaries",
    "screen": "display, monitor",
    "sound": "audio",
    "interface": "ui, user interface",
    "instructions": "manual, user guide",
    "taste": "flavor, flavour",
    "fabric": "material, cloth",
    "atmosphere": "ambience, ambiance, vibe",
    "wifi": "wi-fi, wlan, internet",
}
"""Words that reviews use for one subject, and that the encoder keeps apart. This list is model-labelled."""


@dataclass(frozen=True)
class Settings:
    epochs: int = 3
    batch: int = 512
    rate: float = 0.3
    clause: float = 0.5
    """The weight of the encoder's reading of a clause, beside that of its issue's name."""
    contrast: float = 0.15
    dropout: float = 0.1
    trust: float = 8.0
    """A piece that is seen this often takes half of what its neighbours learned."""


class Item(NamedTuple):
    text: str
    language: str
    source: str
    english: str | None
    """The same words in English, if we have them."""
    issue: str | None = None
    sentiment: str | None = None


def labelled() -> list[Item]:
    items = []
    for language in LANGUAGES:
        for example, issues, source in load_feedback(f"feedback-{language}", "train"):
            if not example.mentions:
                continue
            starts, ends = zip(*(word.span() for word in WORD.finditer(example.text)), strict=True)
            for m, issue in zip(
                with_quotes(example.text, starts, ends, example.mentions), issues, strict=True
            ):
                text = " ".join(span.text for span in (m.quote, m.aspect, m.opinion) if span)
                english = m.quote.text if language == "en" else None
                items.append(Item(text, language, source, english, issue or EMPTY, m.sentiment))
    return items


def translations() -> list[Item]:
    held_out, items = HeldOut.test_splits(), []
    for domain in PARALLEL:
        originals = raw_texts(f"mabsa-{domain}-en", "train")
        fit = [len(text) < 160 and text not in held_out for text in originals]
        for language in LANGUAGES:
            if (name := f"mabsa-{domain}-{language}") in BENCHMARKS:
                rows = zip(raw_texts(name, "train"), originals, fit, strict=True)
                items += [Item(text, language, name, original) for text, original, kept in rows if kept]
    return items


@torch.inference_mode()
def encode(encoder: str, texts: Sequence[str]) -> Tensor:
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder).eval()
    distinct = list(dict.fromkeys(texts))
    ids = tokenizer(distinct, truncation=True, max_length=64)["input_ids"]
    found = {}
    for length in set(map(len, ids)):
        for rows in torch.tensor([at for at, own in enumerate(ids) if len(own) == length]).split(128):
            states = model(torch.tensor([ids[at] for at in rows])).last_hidden_state
            found.update(zip((distinct[at] for at in rows), states.mean(1), strict=True))
    return F.normalize(torch.stack([found[text] for text in texts]))


def centred(rows: Tensor) -> Tensor:
    return F.normalize(rows - rows.mean(0))


def main_axes(rows: Tensor, count: int) -> Tensor:
    return torch.linalg.eigh(rows.T @ rows).eigenvectors[:, -count:]


def nearest(rows: Tensor, among: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The cosines and places of each row's neighbours."""
    cosines, places = zip(*((part @ among.T).topk(count) for part in rows.split(1024)), strict=True)
    return torch.cat(cosines), torch.cat(places)


def mixed(rows: Tensor, places: Tensor, weights: Tensor) -> Tensor:
    return F.embedding_bag(places, rows, per_sample_weights=weights, mode="sum")


class Material:
    """What the encoders say of the pieces, the names and the items. This takes most of the time."""

    def __init__(self, items: Sequence[Item], scores: dict[str, float], english: Sequence[str]) -> None:
        self.tokenizer = tokenizer_of(scores)
        self.names = [EMPTY, *sorted({*SYNONYMS, *(item.issue for item in items)} - {None, EMPTY})]
        synonyms = [(word, name) for name, own in SYNONYMS.items() for word in own.split(", ")]
        self.items = [
            *items,
            *(Item(name, "en", "name", None, name) for name in self.names[1:]),
            *(Item(word, "en", "name", None, name) for word, name in synonyms * 10),
        ]
        place = {name: at for at, name in enumerate(self.names)}
        self.issues = torch.tensor([place.get(item.issue, -1) for item in self.items])
        told = [at for at, item in enumerate(self.items) if item.english]
        clauses = centred(encode(ENGLISH, [self.items[at].english for at in told]))
        names, own = centred(encode(ENGLISH, self.names)), centred(encode(ENGLISH, english))

        # Complaints and praise are grouped apart, so the direction from bad to good would only mislead.
        good, bad = (
            names[[place[item.issue] for item in items if item.sentiment == side and item.issue != EMPTY]]
            for side in ("positive", "negative")
        )
        polarity = F.normalize(good.mean(0) - bad.mean(0), dim=0)
        sample = torch.cat([names, names, clauses[::5], own[::2]])
        axes = F.pad(main_axes(sample - torch.outer(sample @ polarity, polarity), WIDTH - 1), (1, 0))
        self.name_vectors = F.normalize(names @ axes)
        self.name_vectors[0] = torch.eye(WIDTH)[VERDICT]
        self.clauses = torch.zeros(len(self.items), WIDTH)
        self.clauses[told] = F.normalize(clauses @ axes)

        pieces = ["<unk>", *scores]
        self.meanings = centred(encode(MULTILINGUAL, [piece.lstrip(START) for piece in pieces]))
        rows = [self.tokenizer.token_to_id(START + word) for word in english]
        self.prior = self._translated(self.meanings[rows], F.normalize(own @ axes))
        self.prior[rows] = F.normalize(own @ axes)

        tokens = cache(lambda word: self.tokenizer.encode(word).ids)
        self.tokens = [
            torch.tensor([token for word in words(item.text) for token in tokens(word)], dtype=torch.long)
            for item in self.items
        ]
        shapes = [(piece[0] == START, min(len(piece), 8) / 4, scores.get(piece, 0) / 5) for piece in pieces]
        self.meanings = F.normalize(self.meanings @ main_axes(self.meanings, 128))
        self.features = torch.cat([4 * self.prior, 4 * self.meanings, torch.tensor(shapes)], 1)

    def _translated(self, english: Tensor, vectors: Tensor) -> Tensor:
        """Every piece in the English space: by its nearest English words, and by a linear map."""
        cosines, places = nearest(self.meanings, english, 6)
        linear = torch.linalg.solve(english.T @ english + torch.eye(english.shape[1]), english.T @ vectors)
        near = mixed(vectors, places, (20 * cosines).softmax(1))
        return F.normalize(near + F.normalize(self.meanings @ linear))


class Table(nn.Module):
    """A row is its prior, weighed and moved by a network that all pieces share, plus a change of its own."""

    def __init__(self, material: Material, counts: Tensor) -> None:
        super().__init__()
        self.prior, self.features = material.prior, material.features
        self.shared = nn.Sequential(
            nn.Linear(self.features.shape[1], 128), nn.GELU(), nn.Linear(128, WIDTH + 1)
        )
        nn.init.zeros_(self.shared[2].weight)
        self.weights = 1 / (1 + counts / (2e-3 * counts.sum()))
        self.weights[0] = 0
        self.own, self.lent = torch.zeros_like(self.prior), torch.zeros_like(self.prior)

    def forward(self, tokens: Tensor, own: Tensor) -> Tensor:
        weight, move = self.shared(self.features[tokens]).split([1, WIDTH], 1)
        scale = self.weights[tokens, None] * 2 * weight.sigmoid()
        return scale * (self.prior[tokens] + move / 4 + self.lent[tokens] + own)


def loss_of(material: Material, rows: Tensor, vectors: Tensor, settings: Settings) -> Tensor:
    """The cosine to each item's target, and a softmax over the batch's names with soft targets."""
    issues = material.issues[rows]
    named = issues >= 0
    names = material.name_vectors[issues] * named[:, None]
    loss = 1 - (vectors * F.normalize(names + settings.clause * material.clauses[rows])).sum(1)
    rivals = material.name_vectors[issues[named].unique()].T
    contrast = F.cross_entropy(12 * vectors[named] @ rivals, (12 * names[named] @ rivals).softmax(1))
    return loss.mean() + settings.contrast * contrast


def train(material: Material, chances: Tensor, settings: Settings) -> Tensor:
    """The table. An item is drawn about `chances` times in an epoch."""
    torch.manual_seed(0)
    drawn = [tokens for tokens, chance in zip(material.tokens, chances, strict=True) if chance]
    counts = torch.cat(drawn).bincount(minlength=len(material.prior)).float()
    table = Table(material, counts)
    seen = (counts >= settings.trust).nonzero()[:, 0]
    cosines, places = nearest(material.meanings, material.meanings[seen], 6)
    cosines[seen[places] == torch.arange(len(counts))[:, None]] = 0
    # A piece with no close neighbour borrows next to nothing.
    shares = F.pad(15 * cosines, (0, 1), value=15 * 0.7).softmax(1)[:, :-1]
    shares *= (settings.trust / (settings.trust + counts))[:, None]

    optimiser = torch.optim.AdamW(table.shared.parameters(), 3e-3)
    squares = torch.zeros(len(counts))
    for _ in range(settings.epochs):
        for rows in chances.multinomial(int(chances.sum()), replacement=True).split(settings.batch):
            bags = [material.tokens[at] for at in rows.tolist()]
            tokens, inverse = torch.cat(bags).unique(return_inverse=True)
            offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
            own = table.own[tokens].requires_grad_()
            kept = (torch.rand(len(inverse)) > settings.dropout).float()
            sums = F.embedding_bag(inverse, table(tokens, own), offsets, mode="sum", per_sample_weights=kept)
            optimiser.zero_grad()
            loss_of(material, rows, F.normalize(sums, eps=0.05), settings).backward()
            optimiser.step()
            squares[tokens] += own.grad.square().sum(1)  # Adagrad, with one rate for a row.
            table.own[tokens] -= settings.rate * own.grad / (squares[tokens, None] + 1e-5).sqrt()
        table.lent = mixed(table.own, seen[places], shares)
        optimiser.param_groups[0]["lr"] *= 0.6
    with torch.no_grad():
        return table(torch.arange(len(counts)), table.own)


def chances_of(items: Sequence[Item]) -> Tensor:
    """Common names, praise and translations are drawn less, so that they do not crowd out the rest."""
    counts = Counter(item.issue for item in items)

    def chance(item: Item) -> float:
        if item.issue is None:
            return 0.4
        if item.source == "name" and item.issue in SYNONYMS:
            return 4
        common = 0.7 if item.issue == EMPTY else min(1, (40 / counts[item.issue]) ** 0.5)
        return common * (0.7 if item.sentiment == "positive" else 1.3)

    return torch.tensor([chance(item) for item in items])


def save(folder: Path, material: Material, table: Tensor) -> None:
    scales = table[:, 1:].abs().amax(1).maximum(table[:, 0].abs() * LEVELS / 127).clamp(min=1e-4) / LEVELS
    steps = (table / scales[:, None]).round().to(torch.int8)
    folder.mkdir(parents=True, exist_ok=True)
    uses = Counter(word for name in material.names for word in words(name))
    subjects = sorted(word for word, count in uses.items() if count > 1)
    np.savez_compressed(folder / TABLE, table=steps.numpy(), scales=scales.half().numpy(), subjects=subjects)
    material.tokenizer.save(str(folder / TOKENIZER), pretty=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    items = [*labelled(), *translations()]
    texts = [(item.language, item.text) for item in items] + [("en", item.issue or "") for item in items]
    material = Material(items, *vocabulary(texts))
    save(folder, material, train(material, chances_of(material.items), Settings()))


if __name__ == "__main__":
    main()
