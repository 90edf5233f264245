import csv
import itertools

import pytest
from click.testing import CliRunner
from rich.console import Console

from aspectra.cli import main
from aspectra.train.loop import new_accelerator
from aspectra.train.recipe import find_run, read_recipe

ASPECTS = {"soup": "Food", "bread": "Food", "waiter": "Service", "room": "Rooms"}
OPINIONS = {"good": "positive", "great": "positive", "bad": "negative", "awful": "negative"}


@pytest.fixture(scope="session")
def labels_file(tmp_path_factory):
    """Every "the A was O but the B was P" of a toy language."""
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "aspect", "opinion", "category", "sentiment"])
        for aspects, opinions in itertools.product(
            *(itertools.permutations(x, 2) for x in (ASPECTS, OPINIONS))
        ):
            text = " but ".join(f"the {a} was {o}" for a, o in zip(aspects, opinions, strict=True))
            writer.writerows(
                [text, a, o, ASPECTS[a], OPINIONS[o]] for a, o in zip(aspects, opinions, strict=True)
            )
    return path


@pytest.fixture(scope="session")
def recipe_file(tmp_path_factory, tiny_backbone, labels_file):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(
        f"sources = [{{ data = '{labels_file}' }}]\n"
        f"backbone = {{ name = '{tiny_backbone}', freeze_embeddings = false }}\n"
        "model = { levels = 2, span_width = 32 }\n"
        f"naming = {{ teacher = '{tiny_backbone}', keep = 1, steps = 100 }}\n"
        "schedule = { epochs = 25, learning_rate = 1e-3, head_learning_rate = 2e-3, precision = 'fp32' }\n"
    )
    return path


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """Trains by a recipe with changes, and gives the run without exporting it."""

    def fit(recipe_file, changes):
        recipe = read_recipe(recipe_file, changes)
        run = find_run(recipe.method)(recipe, "toy", Console(quiet=True))
        run.fit(new_accelerator(), tmp_path_factory.mktemp("run") / "toy")
        return run

    return fit


@pytest.fixture(scope="session")
def command():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
