"""A run that records its depth selector at every step, and may hold it back. It writes no checkpoint."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from runs import SEEDS, Bench, Spec, note
from torch import Tensor, nn

from aspectra.corpora import load_corpus
from aspectra.methods.dabs.training import DabsObjective, DabsRun
from aspectra.train.checkpoint import Checkpoint
from aspectra.train.loop import fit, new_accelerator
from aspectra.train.run import MAIN, rounded
from dabs import probes
from dabs.common import WINDOW
from dabs.questions import Questions


class Watched(DabsObjective):
    def __init__(self, run: "WatchedRun", held_steps: int) -> None:
        super().__init__(run.network, run.segmenter)
        self._held_steps = held_steps
        self._logits: list[Tensor] = []
        self._shared: list[Tensor] = []

    def forward(self, units: Sequence[Any], step: int) -> Tensor:
        seen = []

        def watch(_: nn.Module, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
            if step % WINDOW == 0:
                given = inputs[0].detach().float()
                self._shared.append(given.mean(0).square().sum() / given.square().sum(1).mean())
            seen.append(torch.zeros_like(logits) if step < self._held_steps else logits)
            return seen[0]

        with self.classifier.acbs.depth_selector.register_forward_hook(watch):
            loss = super().forward(units, step)
        self._logits.append(seen[0].detach())
        return loss

    def trace(self) -> dict[str, list[float]]:
        """For each `WINDOW` steps, on the training batches.

        The logits are split into what all aspects share and each aspect's own, as deviations over depths.
        `shared_input` is the share of the input's squared length that a batch's aspects have in common.
        """
        rows = []
        for start, shared in zip(range(0, len(self._logits), WINDOW), self._shared, strict=True):
            logits = torch.cat(self._logits[start : start + WINDOW]).float().cpu()
            depth, common = logits.softmax(-1), logits.mean(0)
            rows.append(
                {
                    "entropy": probes.evenness(depth).mean(),
                    "entropy_of_mean": probes.evenness(depth.mean(0)),
                    "top_depth": depth.mean(0).argmax() + 1,
                    "shared_logits": common.std(),
                    "own_logits": (logits - common).std(1).mean(),
                    "shared_input": shared,
                }
            )
        return {name: [round(row[name].item(), 3) for row in rows] for name in rows[0]}


class Unwritten(Checkpoint):
    def save(self, state: dict[str, Any]) -> None:
        """The run is quicker to repeat than a large model's gigabytes are to write."""


class WatchedRun(DabsRun):
    """For the share `held` of the steps, the selector gives equal depths and does not learn."""

    def __init__(self, spec: Spec, seed: int, held: float = 0.0) -> None:
        self._held = held
        console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        console.print(f"== {spec.name}, seed {seed}")
        super().__init__(spec.read(seed), "watched", console, spec.load or load_corpus)
        self.dev, self.test = Questions(self, self.corpora.dev[0]), Questions(self, self._watched[0])
        self.selects = self.network.acbs is not None and self.network.config.layer_selection

    def stages(self) -> Iterator[Any]:
        for stage, task, schedule in super().stages():
            if self.selects:
                held = round(self._held * schedule.steps(task.steps_an_epoch(1)))
                task = replace(task, objective=Watched(self, held))
            yield stage, task, schedule

    def validate(self) -> dict[str, float]:
        answers, name = self.test.answer(), self.test.corpus.name
        found = self.test.score(answers)
        scores = {
            "dev accuracy": self.dev.score(self.dev.answer()).accuracy,
            f"{name} accuracy": found.accuracy,
            f"{name} macro-F1": found.macro_f1,
        }
        return scores | ({"depth entropy": probes.usage(answers)["entropy"]} if self.selects else {})

    def measured(self) -> dict[str, Any]:
        """Train, and look into the weights of the chosen epoch."""
        # On a GPU, cuDNN makes a plan for each new shape of batch, which takes longer than the step.
        torch.backends.cuda.enable_cudnn_sdp(False)
        torch.backends.cudnn.enabled = False
        ((_, task, schedule),) = self.stages()
        accelerator, nowhere = new_accelerator(), Unwritten(Path("unwritten"), "")
        epochs = fit(task, schedule, self.recipe.seed, accelerator, nowhere, self.console)
        accelerator.free_memory()
        self.record["epochs"] = {MAIN: list(map(rounded, epochs))}
        if not self.selects:
            return {}
        answers = self.test.answer()
        found = {"selector": probes.usage(answers), "masking": probes.masking(self, self.test)}
        return found | {"negation": probes.negation(self.test, answers), "trace": task.objective.trace()}


def watch_all(bench: Bench, specs: Iterable[Spec], held: float = 0.0) -> None:
    """Train each, and look into it at once, as no weights are kept."""
    for spec, seed in bench.pending(specs, SEEDS[:1]):
        gc.collect()  # The run before refers to itself, and holds a GPU's memory until it is collected.
        run = WatchedRun(spec, seed, held)
        note(spec, run, **run.measured())
