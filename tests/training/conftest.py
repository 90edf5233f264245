import csv
import itertools

import pytest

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
        f"naming = {{ teacher = '{tiny_backbone}', steps = 100 }}\n"
        "schedule = { epochs = 25, learning_rate = 1e-3, head_learning_rate = 2e-3, precision = 'fp32' }\n"
    )
    return path
