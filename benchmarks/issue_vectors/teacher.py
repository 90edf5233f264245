"""What the student is to say of each text: an English sentence encoder's reading, bare and tuned.

Tuning is a small network on top, which draws each labelled clause to the name of its issue. The space has one
more axis, for empty verdicts.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn import functional as F

TEACHER = "Xenova/all-MiniLM-L6-v2"
"""all-MiniLM-L6-v2 in int8."""
CLAUSE, NAME, LONE_WORD = range(3)
MOST_WORDS = 28
WIDTH = 256
_MOST_TOKENS = 32
_FIRST, _LAST = 101, 102  # The tokens that the teacher puts around a text.
_COMMON = 200  # So many of the commonest words are never swapped.
_SHORT = 11  # The most words of a text that swaps are made in.


@dataclass(frozen=True)
class Settings:
    swaps: int = 75_000
    """So many more texts are made, with a word or two swapped for any in the vocabulary."""
    unlabelled: float = 0.17
    """The share of the sets' unlabelled clauses that is read."""
    praise: float = 0.25
    """The same for labelled praise. The rest of it has only its name to go by."""
    steps: int = 500
    clause: float = 0.4
    """The weight of the encoder's reading of a clause, beside that of its issue's name."""
    usage: float = 1.0
    """The weight of an issue's mean clause in what its name stands for."""


def where(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


class Material:
    """The arrays that `material.py` saved, with the teacher's `readings` of the items that it was `told`.

    Item `i` is the name of issue `i`.
    """

    def __init__(self, file: Path, settings: Settings) -> None:
        with np.load(file) as stored:
            arrays = dict(stored)
        self.tokenizer, self.subjects = arrays.pop("tokenizer").tobytes(), arrays.pop("subjects")
        for name, array in arrays.items():
            kind = {"i": np.int64, "f": np.float32, "b": bool}[array.dtype.kind]
            setattr(self, name, torch.from_numpy(array.astype(kind)))
        filled = torch.arange(MOST_WORDS) < self.lengths[:, None]
        self.texts = torch.zeros_like(filled, dtype=torch.long).masked_scatter(filled, self.texts)
        self.originals = torch.arange(len(filled)) - self.back
        self.words = where(self.kinds == LONE_WORD)

        shares = torch.where((self.signs > 0) & (self.trades < 0), settings.praise, 1)
        shares[(self.kinds == CLAUSE) & (self.issues < 0) & (self.chances < 1)] = settings.unlabelled
        shares[self.originals[self.back > 0]] = 1
        self.told = self.english & (self.lengths > 0) & (torch.rand(len(shares)) < shares)
        meanings = self._read(self.words)
        self._add_swaps(settings.swaps, F.normalize(meanings - meanings.mean(0)))
        self.readings = torch.zeros(len(self.told), meanings.shape[1], dtype=torch.half)
        rest = where(self.told & (self.kinds != LONE_WORD))
        self.readings[self.words], self.readings[rest] = meanings.half(), self._read(rest).half()

    def tokens(self, rows: Tensor, spellings: Tensor) -> Tensor:
        """A row of tokens for each of these items, filled up with zeros."""
        parts = []
        for texts in self.texts[rows].split(20_000):
            spread = spellings[texts].flatten(1)
            places = ((spread > 0).cumsum(1) * (spread > 0)).clamp(max=_MOST_TOKENS + 1)
            parts.append(spread.new_zeros(len(spread), _MOST_TOKENS + 2).scatter(1, places, spread)[:, 1:-1])
        return torch.cat(parts)

    def _add_swaps(self, count: int, meanings: Tensor) -> None:
        """So every word is read in complaints, alone or beside a word of its own field, as in a new trade."""
        fit = (
            self.english
            & (self.kinds != LONE_WORD)
            & (self.texts > _COMMON).any(1)
            & (self.lengths <= _SHORT)
        )
        weights = fit * self.chances * (1 + 2 * (self.signs < 0) + 5 * (self.kinds == NAME))
        sources = weights.multinomial(count, replacement=True)
        texts, ranks = self.texts[sources], torch.arange(len(self.words))
        first = ((ranks > _COMMON) / (ranks + 4000)).multinomial(count, replacement=True)
        kin = torch.cat([(part @ meanings.T).topk(40).indices for part in meanings.split(2048)])
        second = kin[first, torch.randint(5, 40, (count,))]
        for new, share in ((second, 0.5), (first, 1)):
            old = texts.gather(1, (torch.rand(texts.shape) * (texts > _COMMON)).argmax(1)[:, None])
            swapped = (texts == old) & (torch.rand(count, 1) < share)
            texts = torch.where(swapped, self.texts[self.words[new], :1], texts)
        start = len(self.texts)
        for name in ("texts", "english", "kinds", "issues", "signs", "chances", "tuning", "told"):
            setattr(self, name, torch.cat([getattr(self, name), getattr(self, name)[sources]]))
        self.texts[start:], self.issues[start:], self.chances[start:], self.told[start:] = (
            texts,
            -1,
            0.7,
            True,
        )
        self.originals = torch.cat([self.originals, torch.arange(start, start + count)])
        self.trades, self.describes = (
            F.pad(self.trades, (0, count), value=-1),
            F.pad(self.describes, (0, count)),
        )

    def _read(self, rows: Tensor) -> Tensor:
        """A batch's texts are equally long, so nothing is padded."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(hf_hub_download(TEACHER, "onnx/model_quantized.onnx"), options)
        tokens, inverse = self.tokens(rows, self.teacher).unique(dim=0, return_inverse=True)
        lengths, found = (tokens > 0).sum(1), torch.zeros(len(tokens), 384)
        for length in lengths.unique().tolist():
            for part in where(lengths == length).split(400 // (length + 2)):
                ids = F.pad(F.pad(tokens[part, :length], (1, 0), value=_FIRST), (0, 1), value=_LAST).numpy()
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                found[part] = torch.from_numpy(session.run(None, inputs)[0].mean(1))
            print(f"Read {int((lengths <= length).sum()):,} of {len(lengths):,} texts.", flush=True)
        return F.normalize(found)[inverse]


def main_axes(material: Material, readings: Tensor, used: Tensor) -> Tensor:
    """Complaints and praise are grouped apart, so the direction from bad to good would only mislead."""
    named = used & (material.issues > 0)
    good, bad = (readings[material.issues[named & (material.signs == sign)]].mean(0) for sign in (1, -1))
    polarity = F.normalize(good - bad, dim=0)
    moment = 0
    for kind in (CLAUSE, NAME, LONE_WORD):
        rows = readings[where(used & material.told & (material.kinds == kind))[::3]]
        rows = rows - torch.outer(rows @ polarity, polarity)
        moment += rows.T @ rows / len(rows)
    return F.pad(torch.linalg.eigh(moment).eigenvectors[:, 1 - WIDTH :], (1, 0))


def contrast(vectors: Tensor, targets: Tensor, rivals: Tensor) -> Tensor:
    """A softmax over `rivals`, with soft targets by their likeness to the right answer."""
    return F.cross_entropy(14 * vectors @ rivals.T, (14 * targets @ rivals.T).softmax(1))


def tuned(readings: Tensor, general: Tensor, goals: Tensor, chances: Tensor, steps: int) -> Tensor:
    """`general`, as a network moves it that learned from the `goals` of the items that have `chances`."""
    head = nn.Sequential(nn.Dropout(0.1), nn.Linear(readings.shape[1], 512), nn.GELU(), nn.Linear(512, WIDTH))
    nn.init.zeros_(head[3].weight)
    optimiser = torch.optim.AdamW(head.parameters(), 3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for rows in chances.multinomial(512 * steps, replacement=True).split(512):
        vectors, own = F.normalize(general[rows] + head(10 * readings[rows]) / 5), goals[rows]
        optimiser.zero_grad()
        (0.15 * contrast(vectors, own, own) - (vectors * own).sum(1).mean()).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return F.normalize(general + torch.cat([head.eval()(10 * part) / 5 for part in readings.split(8192)]))


def targets(material: Material, trial: bool, settings: Settings) -> tuple[Tensor, Tensor]:
    """The items to train on, and (items, 2, WIDTH): each one's general and tuned meaning."""
    named = material.issues >= 0
    used = (material.told[material.originals] | named) & ~(material.tuning & trial)
    told = where(material.told)
    readings = material.readings.float()
    for kind in (CLAUSE, NAME, LONE_WORD):
        own = material.told & (material.kinds == kind)
        readings[own] = F.normalize(readings[own] - readings[own & used].mean(0))
    general = F.normalize(readings @ main_axes(material, readings, used))
    general[0] = torch.eye(WIDTH)[0]
    said = where(used & material.told & (material.kinds == CLAUSE) & (material.issues > 0))
    issues = general[: int(material.issues.max()) + 1]
    sums = torch.zeros_like(issues).index_add(0, material.issues[said], general[said])
    counts = torch.bincount(material.issues[said], minlength=len(issues))[:, None]
    names = F.normalize(issues + settings.usage * sums / (counts + 1))[material.issues] * named[:, None]
    weights = torch.where((material.kinds == CLAUSE) & (material.issues != 0), settings.clause, 0.05)
    # Names and lone words are kept where they were, which holds on to what the labels do not show.
    goals = F.normalize(names + weights[:, None] * general)
    chances = material.chances * used * (named | (material.kinds == LONE_WORD))
    moved = torch.zeros_like(general)
    moved[told] = tuned(readings[told], general[told], goals[told], chances[told], settings.steps)
    moved = F.normalize(moved + 1.5 * names)
    verdict = moved[:, :1]
    general = torch.cat([verdict, general[:, 1:] * (1 - verdict.square()).clamp(min=0).sqrt()], 1)
    # A synonym has only its name to go by, and so has a labelled clause in another language.
    by_name = named & (~material.told | (material.kinds == NAME))
    general[by_name] = moved[by_name]
    return used, torch.stack([general.half(), moved.half()], 1)[material.originals]
