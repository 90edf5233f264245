"""`aspectra train`."""

import textwrap
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import click

from aspectra.cli.console import notice
from aspectra.cli.labels import label_options, load_labels
from aspectra.errors import InputError, require_torch

if TYPE_CHECKING:
    from aspectra.corpora import LabelOptions


@click.command()
@click.argument("data", required=False)
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="The model folder to write.",
)
@click.option(
    "--method",
    metavar="NAME",
    help="spans, dabs (given aspects only) or dot (a T5 generator).  [default: spans]",
)
@click.option(
    "--backbone", metavar="B", help="A pretrained model: a folder, or a name on the Hugging Face Hub."
)
@click.option("--from", "start_from", metavar="M", help="Fine-tune this model; 'default' is the bundled one.")
@click.option(
    "--epochs", metavar="N", type=click.IntRange(min=1), help="Passes over the data.  [default: 10]"
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(min=0), help="Decides every random choice.  [default: 42]"
)
@click.option(
    "--max-steps",
    metavar="N",
    type=click.IntRange(min=1),
    help="Shorten the run to this many steps, to try it.",
)
@click.option(
    "--recipe", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A TOML file of settings."
)
@label_options
def train(
    data: str | None,
    folder: Path,
    method: str | None,
    backbone: str | None,
    start_from: str | None,
    epochs: int | None,
    seed: int | None,
    max_steps: int | None,
    recipe: Path | None,
    labels: "LabelOptions",
) -> None:
    """Train a model on DATA: a benchmark's id, or a file of labels.

    DATA and the flags win over a recipe. Run the same command again to resume a run that was stopped.
    """
    if backbone and start_from:
        raise InputError("Give --backbone or --from, not both: a trained model has its backbone.")
    require_torch("Training")
    from rich.console import Console

    from aspectra.model.method import find_method
    from aspectra.train import run
    from aspectra.train.recipe import read_recipe

    overrides = {
        "sources": data and [{"data": data}],
        "method": method,
        "backbone.name": backbone,
        "start_from": "" if backbone else start_from,
        "seed": seed,
        "schedule.epochs": epochs,
        "schedule.max_steps": max_steps,
    }
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    manifest = run.train(
        read_recipe(recipe, overrides),
        folder,
        console,
        lambda data, split: load_labels(data, None, labels, default_split=split),
    )
    if manifest is not None:
        dev = {stage: 100 * fmean(sets.values()) for stage, sets in manifest.training["dev"].items()}
        _summarise(manifest.training["measure"], dev)
        if manifest.categories:
            notice(textwrap.shorten(f"Its default categories: {', '.join(manifest.categories)}", 200))
        aspects = " --aspects A,B" * (not find_method(manifest.method).decoder.finds_aspects)
        notice(f"Wrote {folder}. Use it with: aspectra analyze --model {folder}{aspects} ...")


def _summarise(measure: str, dev: dict[str, float]) -> None:
    if "before" not in dev:
        notice(f"Dev {measure}: {dev['exported']:.1f} ({dev['float']:.1f} before export).")
    else:
        notice(f"Dev {measure}: {dev['before']:.1f} before, {dev['exported']:.1f} after.")
        if dev["exported"] < dev["before"]:
            notice("On the dev data, the new model is WORSE than its start. Add labels, or keep the old one.")
    if dev["float"] - dev["exported"] > 2:
        notice("Int8 cost over 2 points. With enough dev data to trust that, set 'int8 = false' in a recipe.")
