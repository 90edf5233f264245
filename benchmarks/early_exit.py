"""A trial of early exit: what the bundled model saves and loses if easy sentences stop at a shallow layer.

    python benchmarks/early_exit.py

The model stays frozen. A light head predicts the last layers' states from those at the exit, and the model's
own heads read them. A gate predicts, from the states at the exit, how many mentions stopping would change.
Both are fitted on training text, without labels. The dev sentences that the gate trusts most stop first.
The work saved counts the products of the encoder's layers, less those of the head.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from record import cores, found_in, save
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn

from aspectra import Analyzer
from aspectra.corpora import Corpus, load_corpus
from aspectra.methods.spans.graphs import graphs
from aspectra.model import folder
from aspectra.model.batches import same_length
from aspectra.scoring import score
from aspectra.scoring.matching import count
from aspectra.scoring.tasks import OVERLAP, Rules
from aspectra.train.graphs import TorchEngine
from aspectra.train.weights import restore

DATA = "feedback-en"
SHARES = (0.1, 0.25, 0.5, 1.0)
FOR_HEAD, FOR_GATE, STEPS = 3000, 1500, 2000
_TOKENS_A_STEP = 512


class Head(nn.Module):
    """A token's state at the exit -> its states in the `layers` last layers [..., layers, d]."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.hidden, self.last = nn.Linear(width, width), nn.Linear(2 * width, width)
        # The layers before the last are read only as means over a sentence, so a blend will do for them.
        self.blend = nn.Parameter(torch.linspace(0, 1, layers + 1)[1:, None].repeat(1, width))
        nn.init.zeros_(self.last.weight)

    def forward(self, states: Tensor) -> Tensor:
        change = self.last(torch.cat([states, self.hidden(states).relu()], -1))
        return states.unsqueeze(-2) + self.blend * change.unsqueeze(-2)


class Trial:
    def __init__(self) -> None:
        path = folder.BUNDLED
        manifest, tokenizer = folder.read_manifest(path), folder.read_tokenizer(path)
        self.network, self.segmenter = restore(path), manifest.segmenter(tokenizer)
        self.analyzer = Analyzer(manifest, tokenizer, TorchEngine(graphs(self.network)))
        self.layers = self.network.backbone.config.num_hidden_layers

    @torch.no_grad()
    def states(self, corpus: Corpus) -> list[Tensor]:
        """[tokens, layers + 1, d] for each text."""
        owned = [
            (row, s) for row, example in enumerate(corpus.examples) for s in self.segmenter(example.text)
        ]
        found: list[list[Tensor]] = [[] for _ in corpus.examples]
        for batch in same_length(segment for _, segment in owned):
            tokens = torch.tensor([owned[at][1].tokens for at in batch])
            layers = self.network.backbone(input_ids=tokens, output_hidden_states=True).hidden_states
            for at, states in zip(batch, torch.stack(layers, 2).half(), strict=True):
                found[owned[at][0]].append(states)
        return [torch.cat(own) for own in found]

    def fitted_head(self, tokens: Tensor, depth: int) -> Head:
        layers = min(self.network.config.levels, self.layers - depth)
        head = Head(tokens.shape[-1], layers)
        optimizer = torch.optim.AdamW(head.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=STEPS)
        for _ in range(STEPS):
            batch = tokens[torch.randint(len(tokens), (_TOKENS_A_STEP,))].float()
            errors = (head(batch[:, depth]) - batch[:, -layers:]).square().mean((0, 2))
            (errors[-1] + 0.1 * errors.mean()).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        return head

    def stopped(self, corpus: Corpus, head: Head, depth: int) -> list[Any]:
        """The mentions if every sentence stops at `depth`. The later layers still run, and are not read."""

        def predicted(module: nn.Module, inputs: object, output: Any) -> None:
            last = head(output.hidden_states[depth]).unbind(-2)
            output.hidden_states = (*output.hidden_states[: -len(last)], *last)

        with self.network.backbone.register_forward_hook(predicted):
            return found_in(self.analyzer, corpus)

    def saved(self, head: Head, depth: int) -> float:
        """The share of the layers' products that a token is spared."""
        whole = _products(self.network.backbone)
        return 1 - depth / self.layers - _products(head) / whole


def _products(module: nn.Module) -> int:
    return sum(layer.weight.numel() for layer in module.modules() if isinstance(layer, nn.Linear))


def features(states: Sequence[Tensor], depth: int) -> np.ndarray:
    means = torch.stack([own[:, depth].float().mean(0) for own in states]).numpy()
    return np.column_stack([means, 5 * np.log([len(own) for own in states])])


def changes(corpus: Corpus, full: Sequence[Any], stopped: Sequence[Any]) -> np.ndarray:
    """For each text, the mentions that only one of the two has."""
    examples = (replace(e, mentions=own) for e, own in zip(corpus.examples, full, strict=True))
    as_labels = replace(corpus, examples=tuple(examples))
    right, predicted, gold = count(as_labels, stopped, Rules.of(as_labels, stopped, OVERLAP)).T
    return predicted + gold - 2 * right


def f1_stopping(corpus: Corpus, full: Sequence[Any], stopped: Sequence[Any], rows: np.ndarray) -> float:
    chosen = set(rows.tolist())
    found = [(stopped if row in chosen else full)[row] for row in range(len(full))]
    return 100 * score(corpus, found, OVERLAP, resamples=0).f1


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(cores())
    trial = Trial()
    train, dev = load_corpus(DATA, "train"), load_corpus(DATA, "dev")
    drawn = [
        e for e in random.Random(0).sample(train.examples, FOR_HEAD + FOR_GATE) if trial.segmenter(e.text)
    ]
    for_head, for_gate = (
        replace(train, examples=tuple(part)) for part in (drawn[:FOR_HEAD], drawn[FOR_HEAD:])
    )
    dev = replace(dev, examples=tuple(e for e in dev.examples if trial.segmenter(e.text)))

    tokens, gate_states, states = torch.cat(trial.states(for_head)), trial.states(for_gate), trial.states(dev)
    gate_full, full = found_in(trial.analyzer, for_gate), found_in(trial.analyzer, dev)
    gate_lengths, lengths = (np.array(list(map(len, own))) for own in (gate_states, states))
    whole, runs = f1_stopping(dev, full, full, np.empty(0)), []
    result = {"model": trial.analyzer.name, "layers": trial.layers, "dev_sentences": len(full)}
    result |= {"fitted_sentences": FOR_HEAD, "steps": STEPS, "overlap_f1": round(whole, 2), "runs": runs}
    for depth in sorted({trial.layers // 2, 2 * trial.layers // 3}):
        head = trial.fitted_head(tokens, depth)
        harm = changes(for_gate, gate_full, trial.stopped(for_gate, head, depth)) / gate_lengths
        gate = RidgeCV(np.logspace(0, 5, 11)).fit(features(gate_states, depth), harm, gate_lengths)
        orders = {
            "f1_lost": np.argsort(gate.predict(features(states, depth))),
            "f1_lost_shortest_first": np.argsort(lengths),
        }
        stopped = trial.stopped(dev, head, depth)
        for share in SHARES:
            run = {"depth": depth, "tokens_stopped": share}
            run["layer_work_saved"] = round(share * trial.saved(head, depth), 3)
            for name, order in orders.items():
                rows = order[lengths[order].cumsum() <= share * lengths.sum()]
                run[name] = round(whole - f1_stopping(dev, full, stopped, rows), 2)
            runs.append(run)
        save("early_exit", result, "torch")


if __name__ == "__main__":
    main()
