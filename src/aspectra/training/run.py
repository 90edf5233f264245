"""One training run, from a recipe to a model folder."""

import random
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

import torch
from rich.console import Console

from aspectra.corpora import BENCHMARKS, load_corpus
from aspectra.errors import InputError
from aspectra.nn.extractor import Extractor
from aspectra.runtime.categories import wording
from aspectra.runtime.engine import Engine, OnnxEngine
from aspectra.runtime.folder import TOKENIZER
from aspectra.runtime.manifest import Calibration, Manifest
from aspectra.text.segments import Segment, Segmenter
from aspectra.training.backbones import load_backbone
from aspectra.training.checkpoint import Checkpoint
from aspectra.training.dataset import Dataset, Loader, load_corpora
from aspectra.training.export import export
from aspectra.training.graphs import TorchEngine
from aspectra.training.loop import Task, fit, new_accelerator
from aspectra.training.naming import CategoryLoss
from aspectra.training.objective import SpansObjective
from aspectra.training.recipe import Backbone, Recipe
from aspectra.training.saving import check_destination, replacing, write_manifest
from aspectra.training.selection import DevRun, large_enough
from aspectra.training.start import start
from aspectra.training.teaching import Teacher, teach
from aspectra.training.weights import trainable_files
from aspectra.types import Corpus, Coverage

_CALIBRATION_SENTENCES = 1000


def train(recipe: Recipe, folder: Path, console: Console, load: Loader = load_corpus) -> Manifest | None:
    """Train by `recipe` and write `folder`. Returns its manifest, or None on all devices but the first."""
    folder = folder.resolve()
    check_destination(folder)
    accelerator = new_accelerator()
    console.quiet = console.quiet or not accelerator.is_main_process
    torch.manual_seed(recipe.seed)
    with accelerator.main_process_first():  # Only one process downloads.
        run = _Run(recipe, folder.name, console, load)
    checkpoint = Checkpoint(folder.with_name(f"{folder.name}.checkpoint"), run.dataset.fingerprint())
    epochs = fit(run.task(), recipe.schedule, recipe.seed, accelerator, checkpoint, console)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    with replacing(folder) as new:
        manifest = run.finish(new, epochs, accelerator.num_processes)
    checkpoint.remove()
    return manifest


class _Run:
    def __init__(self, recipe: Recipe, name: str, console: Console, load: Loader) -> None:
        self._recipe, self._console = recipe, console
        self._corpora = load_corpora(recipe, load)
        self._start = start(recipe)
        extractor, base = self._start.extractor, self._start.manifest
        self._teacher = _teacher(recipe, extractor)
        self._segmenter = segmenter = Segmenter(self._start.tokenizer, base.max_tokens, base.languages[0])
        self.dataset = Dataset(recipe, self._corpora, segmenter, extractor.config.max_span_words)
        for entry in self.dataset.summary:
            console.print(f"{entry['data']}: {entry['sentences']:,} sentences")
            for reason, count in entry["left_out"].items():
                console.print(f"  {count:,} left out: {reason}")
        self._categories = CategoryLoss(
            recipe, self.dataset.units, segmenter, extractor.naming, base.thresholds.category
        )
        coverages = (base.coverage, *(corpus.coverage for corpus in self._corpora.train))
        self._manifest = replace(
            base,
            name=recipe.name or name,
            categories=self._categories.defaults or base.categories,
            coverage=Coverage(*map(any, zip(*map(astuple, coverages), strict=True))),
        )
        self._mixes = recipe.selection.styles or ({recipe.styles[0]: 1.0},)
        self._chooses = large_enough(self._corpora.dev)
        if not self._chooses:
            console.print(
                "The dev data is too small to choose on, so the last epoch and the usual threshold stay."
            )

    def task(self) -> Task:
        extractor = self._start.extractor
        return Task(
            SpansObjective(extractor, self._categories, pairs_always=self._start.manifest.coverage.opinions),
            extractor.backbone,
            self._start.learning_rate,
            self._start.head_learning_rate,
            self.dataset.batches,
            lambda: self._in_style(self._mixes[0]).mean,
            keep_best=self._chooses,
        )

    def finish(self, folder: Path, epochs: list[float], devices: int) -> Manifest:
        """Teach names, choose the style, export, and fit the threshold and calibration to the graphs."""
        extractor, recipe = self._start.extractor, self._recipe
        if self._teacher:
            self._console.print("Teaching the names of categories.")
            teach(extractor, self._teacher, self.dataset.units, self._categories, self._segmenter, recipe)
            thresholds = replace(self._manifest.thresholds, category=recipe.naming.threshold)
            self._manifest = replace(self._manifest, thresholds=thresholds)

        tried = [(self._in_style(mix), mix) for mix in self._mixes]
        in_float, mix = max(tried, key=lambda entry: entry[0].mean)
        self._set_style(mix)

        self._console.print("Exporting to ONNX.")
        files = export(extractor, self._samples() if recipe.int8 else None) | trainable_files(extractor)
        files[TOKENIZER] = self._start.tokenizer.to_str().encode()
        scores = {}
        if self._start.folder:
            before = self._on_dev(self._start.manifest, OnnxEngine(self._start.folder))
            scores["before"] = before.scores(self._start.manifest.thresholds.mention)
        for name, content in files.items():
            (folder / name).write_bytes(content)

        exported = self._on_dev(self._manifest, OnnxEngine(folder))
        scores |= {
            "float": in_float.scores(exported.threshold),
            "exported": exported.scores(exported.threshold),
        }
        record = {
            "base": self._start.manifest.name,
            "recipe": _without_paths(asdict(recipe)),
            "data": [*self._start.manifest.training.get("data", ()), *self._credited_sources()],
            "devices": devices,
            "epoch_f1": [round(score, 4) for score in epochs],
            "styles": [{"mix": mix, "f1": round(run.mean, 4)} for run, mix in tried],
            "dev_f1": {stage: {k: round(v, 4) for k, v in found.items()} for stage, found in scores.items()},
        }
        manifest = replace(
            self._manifest,
            thresholds=replace(self._manifest.thresholds, mention=exported.threshold),
            calibration=self._calibration(exported, folder) if self._chooses else self._manifest.calibration,
            training=record,
        )
        return write_manifest(folder, manifest)

    def _calibration(self, exported: DevRun, folder: Path) -> Calibration:
        """Against the labels as published: `evaluate` scores by those, and a user's may differ as much."""
        if not self._recipe.harmonise:
            return exported.calibration(exported.threshold)
        return self._on_dev(self._manifest, OnnxEngine(folder), self._corpora.published).calibration(
            exported.threshold
        )

    def _samples(self) -> list[Segment]:
        """What int8's ranges are fixed on. Names and other bare phrases reach further than sentences do."""
        units = self.dataset.units
        units = random.Random(self._recipe.seed).sample(units, min(len(units), _CALIBRATION_SENTENCES))
        terms = [
            unit.words(term)
            for unit in units
            for label in unit.labels[:1]
            for term in (label.aspect, label.opinion)
            if term.explicit
        ]
        texts = dict.fromkeys([*map(wording, self._manifest.categories), *self._categories.wordings, *terms])
        return [*(unit.segment for unit in units), *filter(None, map(self._segmenter.phrase, texts))]

    def _credited_sources(self) -> list[dict[str, Any]]:
        known = (BENCHMARKS.get(source.data) for source in self._recipe.sources)
        return [
            entry | ({"credit": benchmark.credit, "terms": benchmark.terms} if benchmark else {})
            for entry, benchmark in zip(self.dataset.summary, known, strict=True)
        ]

    def _set_style(self, mix: dict[str, float]) -> None:
        self._start.extractor.style.copy_(
            torch.tensor([[mix.get(style, 0.0) for style in self._recipe.styles]])
        )

    def _in_style(self, mix: dict[str, float]) -> DevRun:
        self._set_style(mix)
        return self._on_dev(self._manifest, TorchEngine(self._start.extractor))

    def _on_dev(self, manifest: Manifest, engine: Engine, dev: Sequence[Corpus] = ()) -> DevRun:
        return DevRun(
            manifest, self._start.tokenizer, engine, dev or self._corpora.dev, self._recipe.selection.task
        )


def _teacher(recipe: Recipe, extractor: Extractor) -> Teacher | None:
    """Loaded before training, so that a wrong name costs no time."""
    if not recipe.naming.teacher:
        return None
    teacher = load_backbone(Backbone(recipe.naming.teacher))
    widths = teacher[0].config.hidden_size, extractor.backbone.config.hidden_size
    if widths[0] != widths[1]:
        raise InputError(f"naming.teacher must be as wide as the backbone: {widths[1]}, not {widths[0]}.")
    return teacher


def _without_paths(value: Any) -> Any:
    """A model is shared, so its record names files and not where they were."""
    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_without_paths(item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
