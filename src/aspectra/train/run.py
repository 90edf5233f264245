"""What a training run does for every method: from a recipe, through the loop, to a model folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import torch
from accelerate import Accelerator
from rich.console import Console
from tokenizers import Tokenizer
from torch import nn
from transformers import PreTrainedModel

from aspectra.analyzer import Analyzer
from aspectra.corpora import BENCHMARKS, load_corpus
from aspectra.labels.files import models_behind
from aspectra.model.engine import Engine, OnnxEngine
from aspectra.model.folder import TOKENIZER
from aspectra.model.manifest import FORMAT, GRAPHS, Manifest
from aspectra.text.messages import counted, printable
from aspectra.train.checkpoint import Checkpoint
from aspectra.train.dataset import Dataset, Loader, SoftCorpus, load_corpora
from aspectra.train.export import export
from aspectra.train.graphs import Graphs, TorchEngine
from aspectra.train.loop import Scores, Task, fit, new_accelerator
from aspectra.train.recipe import Recipe, Schedule, find_run
from aspectra.train.saving import check_destination, copy_beside, replacing, write_manifest
from aspectra.train.selection import DevRun, large_enough
from aspectra.train.start import start
from aspectra.train.weights import Network, trainable_files
from aspectra.types import Corpus, Coverage

R = TypeVar("R", bound=Recipe)
N = TypeVar("N", bound=Network)
MAIN = "main"


class Run(ABC, Generic[R, N]):
    """A method supplies its network, its stages, its graphs and its way to be judged."""

    RECIPE: ClassVar[type[Recipe]]
    NETWORK: ClassVar[type[Network]]
    MEASURE: ClassVar[str] = "F1"

    def __init__(self, recipe: R, name: str, console: Console, load: Loader = load_corpus) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.console = recipe, console
        self.corpora = load_corpora(recipe, lambda data, split: self.narrowed(load(data, split)))
        self._watched = [load(data, "test") for data in recipe.selection.watch]
        self.start = start(recipe, self.corpora.train, self.build)
        self.network: N = self.start.network
        coverages = (self.start.manifest.coverage, *(corpus.coverage for corpus in self.corpora.train))
        coverage = Coverage(*map(any, zip(*map(astuple, coverages), strict=True)))
        self.manifest = self.described(
            replace(
                self.start.manifest, format=FORMAT, graphs=GRAPHS, name=recipe.name or name, coverage=coverage
            )
        )
        self.segmenter = self.manifest.segmenter(self.start.tokenizer)
        self.dataset = self.prepared()
        for entry in self.dataset.summary:
            console.print(printable(f"{entry['data']}: {counted(entry['sentences'], 'sentence')}"))
            for reason, count in entry["left_out"].items():
                console.print(f"  {count:,} left out: {reason}")
        self.chooses = large_enough(self.corpora.dev)
        if not self.chooses:
            console.print(
                "The dev data is too small to choose on, so the last epoch and the usual settings stay."
            )
        self.record: dict[str, Any] = {}
        """What the manifest will say of the training."""
        self._checkpoints: list[Checkpoint] = []

    def narrowed(self, corpus: Corpus) -> Corpus:
        """The part of a corpus's labels that the method learns."""
        return corpus

    @abstractmethod
    def build(self, backbone: PreTrainedModel, tokenizer: Tokenizer) -> N:
        """A new network on a pretrained backbone."""

    def described(self, manifest: Manifest) -> Manifest:
        """`manifest`, with what the method knows before it has seen the data."""
        return manifest

    @abstractmethod
    def prepared(self) -> Dataset: ...

    @abstractmethod
    def stages(self) -> Iterator[tuple[str, Task, Schedule]]:
        """Each is trained before the next is asked for. The last is named `MAIN`."""

    @abstractmethod
    def graphs(self) -> Graphs: ...

    @abstractmethod
    def judge(self, manifest: Manifest, engine: Engine, dev: Sequence[Corpus]) -> DevRun: ...

    @abstractmethod
    def exercise(self, engine: Engine) -> None:
        """Pass typical inputs through every graph, to fix int8's ranges on."""

    def before_export(self) -> DevRun:
        """Any last work on the float network, and then its dev scores."""
        return self.judge(self.manifest, TorchEngine(self.graphs()), self.corpora.dev)

    def validate(self) -> Scores:
        engine = TorchEngine(self.graphs())
        dev = self.judge(self.manifest, engine, self.corpora.dev)
        scores = {f"dev {self.MEASURE}": dev.mean}
        for corpus in self._watched:
            scores |= self.judge(self.manifest, engine, [corpus]).details(dev.threshold)
        return scores

    def task(self, objective: nn.Module) -> Task:
        """The main stage, for a method that has one backbone."""
        return Task(
            objective,
            self.network.backbone,
            *self.start.rates,
            self.dataset.batches,
            self.validate,
            self.chooses,
        )

    def analyzer(self, engine: Engine | None = None) -> Analyzer:
        """The network as it stands, in float."""
        return Analyzer(self.manifest, self.start.tokenizer, engine or TorchEngine(self.graphs()))

    def fit(self, accelerator: Accelerator, folder: Path) -> None:
        """Train, or go on from the checkpoints beside `folder`."""
        self.record |= {"devices": accelerator.num_processes, "steps": 0, "epochs": {}}
        for stage, task, schedule in self.stages():
            name = folder.name if stage == MAIN else f"{folder.name}.{stage}"
            checkpoint = Checkpoint(folder.with_name(f"{name}.checkpoint"), self.dataset.fingerprint())
            self._checkpoints.append(checkpoint)
            epochs = fit(task, schedule, self.recipe.seed, accelerator, checkpoint, self.console)
            self.record["epochs"][stage] = list(map(rounded, epochs))
            self.record["steps"] += schedule.steps(task.steps_an_epoch(accelerator.num_processes))
            accelerator.free_memory()

    def remove_checkpoints(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.remove()

    def finish(self, folder: Path) -> Manifest:
        """Export into `folder`, and fit the threshold and the calibration to the exported graphs."""
        in_float, dev = self.before_export(), self.corpora.dev
        scores = {}
        if self.start.folder:
            old = self.start.manifest
            before = self.judge(old, OnnxEngine(self.start.folder, old), dev)
            scores["before"] = before.scores(old.thresholds.mention)

        self.console.print("Exporting to ONNX.")
        files = trainable_files(self.network) | {TOKENIZER: self.start.tokenizer.to_str().encode()}
        for name, content in chain(
            files.items(), export(self.graphs(), self.exercise if self.recipe.int8 else None)
        ):
            (folder / name).write_bytes(content)

        engine = OnnxEngine(folder, self.manifest)
        exported = self.judge(self.manifest, engine, dev)
        scores |= {
            "float": in_float.scores(exported.threshold),
            "exported": exported.scores(exported.threshold),
        }
        calibration = self.manifest.calibration
        if self.chooses:
            # Against the labels as published: `evaluate` scores by those, and a user's may differ as much.
            published = self.corpora.published
            fitted = self.judge(self.manifest, engine, published) if self.recipe.harmonise else exported
            calibration = fitted.calibration(exported.threshold)
        begun = self.start.manifest
        record = {
            "base": begun.name,
            "backbone": begun.training.get("backbone") if self.start.folder else begun.name,
            "recipe": _without_paths(asdict(self.recipe)),
            "data": [*begun.training.get("data", ()), *self.credited_sources()],
            **self.record,
            "measure": self.MEASURE,
            "dev": {stage: rounded(found) for stage, found in scores.items()},
        }
        thresholds = replace(self.manifest.thresholds, mention=exported.threshold)
        return write_manifest(
            folder, replace(self.manifest, thresholds=thresholds, calibration=calibration, training=record)
        )

    def credited_sources(self) -> list[dict[str, Any]]:
        credited = []
        for entry, source, corpus in zip(
            self.dataset.summary, self.recipe.sources, self.corpora.train, strict=True
        ):
            known = BENCHMARKS.get(source.data)
            credit = {"credit": known.credit, "terms": known.terms} if known else {}
            if isinstance(corpus, SoftCorpus):
                sets = [BENCHMARKS[name] for name in corpus.name.split(", ") if name in BENCHMARKS]
                texts = dict.fromkeys(f"texts from {one.credit}" for one in sets)
                credit["credit"] = "; ".join([f"model-labelled by {corpus.teacher}", *texts])
                if sets:
                    credit["terms"] = "; ".join(dict.fromkeys(one.terms for one in sets))
            elif not known and (models := models_behind(source.data)):
                credit["credit"] = f"model-labelled by {', '.join(models)}"
            credited.append(entry | credit | ({"credit": source.labelled_by} if source.labelled_by else {}))
        return credited


def rounded(scores: Scores) -> Scores:
    return {name: round(score, 4) for name, score in scores.items()}


def _without_paths(value: Any) -> Any:
    """A model is shared, so its record names files and not where they were."""
    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_without_paths(item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def train(recipe: Recipe, folder: Path, console: Console, load: Loader = load_corpus) -> Manifest | None:
    """Train by `recipe` and write `folder`. Returns its manifest, or None on all devices but the first."""
    folder = folder.resolve()
    check_destination(folder)
    accelerator = new_accelerator()
    console.quiet = console.quiet or not accelerator.is_main_process
    with accelerator.main_process_first():  # Only one process downloads.
        run = find_run(recipe.method)(recipe, folder.name, console, load)
    run.fit(accelerator, folder)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    with replacing(folder) as new:
        manifest = run.finish(new)
        dev = {stage: sum(sets.values()) for stage, sets in manifest.training["dev"].items()}
        in_place = run.start.folder and run.start.folder.resolve() == folder
        if in_place and not (run.chooses and dev["exported"] >= dev["before"]):
            console.print(
                printable(f"The starting model may be the better, so it is kept as {copy_beside(folder)}.")
            )
    run.remove_checkpoints()
    return manifest
