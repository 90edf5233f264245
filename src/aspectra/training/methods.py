"""Training by a recipe of any method."""

from pathlib import Path
from typing import Any

from rich.console import Console

from aspectra.corpora import load_corpus
from aspectra.runtime.manifest import Manifest
from aspectra.training.dabs.run import DabsRun
from aspectra.training.dataset import Loader
from aspectra.training.dot.run import DotRun
from aspectra.training.loop import new_accelerator
from aspectra.training.recipe import Recipe
from aspectra.training.run import Run
from aspectra.training.saving import check_destination, replacing
from aspectra.training.spans.run import SpansRun

RUNS: dict[str, type[Run[Any, Any]]] = {"spans": SpansRun, "dabs": DabsRun, "dot": DotRun}


def train(recipe: Recipe, folder: Path, console: Console, load: Loader = load_corpus) -> Manifest | None:
    """Train by `recipe` and write `folder`. Returns its manifest, or None on all devices but the first."""
    folder = folder.resolve()
    check_destination(folder)
    accelerator = new_accelerator()
    console.quiet = console.quiet or not accelerator.is_main_process
    with accelerator.main_process_first():  # Only one process downloads.
        run = RUNS[recipe.method](recipe, folder.name, console, load)
    run.fit(accelerator, folder)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    with replacing(folder) as new:
        manifest = run.finish(new)
    run.remove_checkpoints()
    return manifest
