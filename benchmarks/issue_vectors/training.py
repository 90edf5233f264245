"""Train the issue vectors, in about ten minutes on one core.

    python -m issue_vectors.training material.npz FOLDER [--trial]

An English word starts where the teacher puts it, and any other piece among its nearest English words. What
those learn is passed on to it. A `--trial` leaves out delivery and employers, so that settings can be chosen
on trades that the vectors never saw.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aspectra.model.vectors import TABLE
from issue_vectors import teacher
from issue_vectors.teacher import LONE_WORD, WIDTH, Material, contrast, where

LEVELS = 6
"""A row is rounded to this many steps on either side of zero, which deflates to 3.5 bits a number."""
FILTERS, HIDDEN = 128, 512
_CODED = 160


@dataclass(frozen=True)
class Settings:
    steps: int = 1600
    batch: int = 1024
    rate: float = 3e-3
    own_rate: float = 0.25
    dropout: float = 0.07
    bare: float = 0.5
    """The weight of the loss on the bare sum of rows, by which a whole review is read."""
    tuned: float = 0.8
    """The share of the tuned meaning in what is saved. The rest is the general one."""
    codebook: float = 0.1
    """The weight of telling a written trade's issues apart by their descriptions."""


def mixed(rows: Tensor, places: Tensor, weights: Tensor) -> Tensor:
    return F.embedding_bag(places, rows, per_sample_weights=weights, mode="sum")


class Table(nn.Module):
    """A row is its prior, weighed and moved by a network that all pieces share, plus a change of its own."""

    def __init__(self, material: Material, targets: Tensor) -> None:
        super().__init__()
        english, cosines = material.word_pieces, material.cosines / 100
        self._english, self._neighbours, self._shares = (
            english,
            material.neighbours,
            (20 * cosines).softmax(1),
        )
        readings = F.normalize(targets[material.words].float().sum(1))
        blend = mixed(readings, self._neighbours, self._shares)
        blend[english], self._shares[english] = readings, 0
        self.prior = F.normalize(blend)
        self.weights = 1 / (1 + material.commonness / 3e-3)
        self.weights[0] = 0
        cues = [self.weights, self._shares.sum(1), blend.norm(dim=1), cosines[:, 0], *(material.shapes / 4).T]
        self.features = torch.cat([5 * self.prior, 2 * torch.stack(cues, 1) - 1], 1)
        self.shared = nn.Sequential(nn.Linear(WIDTH + len(cues), 128), nn.GELU(), nn.Linear(128, WIDTH + 1))
        nn.init.zeros_(self.shared[2].weight)
        nn.init.zeros_(self.shared[2].bias)
        self.own, self._lent = torch.zeros(2, len(blend), WIDTH + 1)

    def lend(self) -> None:
        self._lent = mixed(self.own[self._english], self._neighbours, self._shares)

    def forward(self, tokens: Tensor, own: Tensor) -> Tensor:
        weight, move = self.shared(self.features[tokens]).split([1, WIDTH], 1)
        own_weight, own_move = (own + self._lent[tokens]).split([1, WIDTH], 1)
        scale = self.weights[tokens, None] * 2 * (weight + 4 * own_weight).sigmoid()
        return scale * (self.prior[tokens] + move / 4 + own_move)


class Student(nn.Module):
    """The network of `aspectra.model.vectors`, with an output for each of the teacher's two meanings."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self.window = nn.Linear(WIDTH, 3 * FILTERS, bias=False)
        self.hidden = nn.Linear(WIDTH + FILTERS, HIDDEN)
        self.output = nn.Linear(HIDDEN, 2 * WIDTH)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, places: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each text's bare sum and two meanings. Its tokens' `places` in `rows` start and end with 0."""
        texts, columns = (places > 0).nonzero(as_tuple=True)
        windows = torch.stack([3 * places[texts, columns + side - 1] + side for side in range(3)], 1)
        each = F.embedding_bag(windows, self.window(rows).view(-1, FILTERS), mode="sum").relu()
        filtered = each.new_zeros(len(places), FILTERS).index_add(0, texts, each)
        filtered = F.normalize(filtered - filtered.mean(1, True), eps=1e-3)
        starts = torch.searchsorted(texts, torch.arange(len(places)))
        bare = F.normalize(F.embedding_bag(places[texts, columns], rows, starts, mode="sum"), eps=0.02)
        moves = self.output(self.hidden(4 * torch.cat([bare, filtered], 1)).relu()) / 8
        return bare, F.normalize(bare[:, None] + moves.unflatten(1, (2, WIDTH)), dim=2)


def codebooks(material: Material, used: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """A trade's descriptions, some of its clauses, and the place of each one's description, without end."""
    trades = []
    for trade in material.trades[used & material.describes].unique():
        own = used & (material.trades == trade)
        described, said = where(own & material.describes), where(own & ~material.describes)
        right = material.issues[said, None] == material.issues[described]
        trades.append((described, said[right.any(1)], right[right.any(1)].float().argmax(1)))
    while True:
        described, said, right = trades[torch.randint(len(trades), ())]
        drawn = torch.randperm(len(said))[:_CODED]
        yield described, said[drawn], right[drawn]


def train(material: Material, used: Tensor, targets: Tensor, settings: Settings) -> Student:
    student = Student(table := Table(material, targets))
    more = 1 + (material.issues >= 0) + (material.kinds == LONE_WORD)
    drawn = (material.chances * more * used).multinomial(settings.steps * settings.batch, replacement=True)
    optimiser = torch.optim.AdamW(student.parameters(), settings.rate, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / 20, 1 - at / settings.steps)
    )
    squares = torch.zeros(len(table.own))
    for step, (rows, coded) in enumerate(
        zip(drawn.split(settings.batch), codebooks(material, used), strict=False), 1
    ):
        described, said, right = coded
        texts, goals = (
            material.tokens(torch.cat([rows, described, said]), material.student),
            targets[rows].float(),
        )
        dropped = (torch.rand(texts.shape) < settings.dropout) & (texts[:, 3:4] > 0)
        tokens, places = F.pad(texts * ~dropped, (1, 1)).unique(return_inverse=True)
        own = table.own[tokens].requires_grad_()
        bare, meanings = student(places, table(tokens, own))
        meanings, trade = meanings[: len(rows)], F.normalize(meanings[len(rows) :].sum(1))
        codes, points = F.normalize(trade - trade.mean(0) / 2).split([len(described), len(said)])
        both, bare = F.normalize(goals.sum(1)), bare[: len(rows)]
        fits = (meanings * goals).sum(2).mean(), (bare * both).sum(1).mean()
        loss = (
            0.15 * contrast(F.normalize(meanings.sum(1)), both, both[:384])
            - fits[0]
            - settings.bare * fits[1]
            + settings.codebook * F.cross_entropy(12 * points @ codes.T, right)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        squares[tokens] += own.grad.square().sum(1)  # Adagrad, with one rate for a row.
        table.own[tokens] -= settings.own_rate * own.grad / (squares[tokens, None] + 4e-6).sqrt()
        if step % 100 == 0:
            table.lend()
            print(f"Step {step}: cosine {fits[0]:.3f}, of the bare sum {fits[1]:.3f}", flush=True)
    return student


@torch.no_grad()
def save(folder: Path, material: Material, student: Student, tuned: float) -> None:
    table = student.table(torch.arange(len(material.commonness)), student.table.own)
    scales = table[:, 1:].abs().amax(1).maximum(table[:, 0].abs() * LEVELS / 127).clamp(min=1e-4) / LEVELS
    layers = {
        "window": torch.cat([block.T for block in student.window.weight.chunk(3)]),
        "hidden": 4 * student.hidden.weight.T,
        "hidden_bias": student.hidden.bias,
        "output": torch.lerp(*student.output.weight.chunk(2), tuned).T / 8,
        "output_bias": torch.lerp(*student.output.bias.chunk(2), tuned) / 8,
        "scales": scales,
    }
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(
        folder / TABLE,
        table=(table / scales[:, None]).round().to(torch.int8).numpy(),
        subjects=material.subjects,
        tokenizer=np.frombuffer(material.tokenizer, np.uint8),
        **{name: values.half().numpy() for name, values in layers.items()},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("material", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trial", action="store_true")
    arguments, teaching, settings = parser.parse_args(), teacher.Settings(), Settings()
    torch.manual_seed(0)
    material = Material(arguments.material, teaching)
    torch.manual_seed(0)
    student = train(material, *teacher.targets(material, arguments.trial, teaching), settings)
    save(arguments.folder, material, student, settings.tuned)


if __name__ == "__main__":
    main()
