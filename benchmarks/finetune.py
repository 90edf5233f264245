"""What labels of a domain add to the bundled model: `aspectra train --from default` on parts of Lap14.

    python benchmarks/finetune.py

Each size is the start of one seeded shuffle of the training sentences that have an aspect, written to a CSV
file. Every setting is the command's default. The time is that of the whole command.
"""

import csv
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

from record import PROGRAM, save, timed

import aspectra
from aspectra.corpora import load_corpus
from aspectra.scoring import evaluate
from aspectra.types import Corpus, Example

SIZES = (50, 200, 500)


def write_labels(path: Path, examples: Sequence[Example]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("text", "aspect", "sentiment", "start", "end"))
        writer.writerows(
            (example.text, m.aspect.text, m.sentiment, m.aspect.start, m.aspect.end)
            for example in examples
            for m in example.mentions
        )


def training_sentences() -> list[Example]:
    labelled = [example for example in load_corpus("lap14", "train").examples if example.mentions]
    random.Random(0).shuffle(labelled)
    return labelled


def fine_tuned(examples: Sequence[Example], folder: Path) -> tuple[Path, float]:
    """A model in `folder`, and the seconds that it took."""
    labels, model = folder / "labels.csv", folder / "model"
    write_labels(labels, examples)
    return model, timed(PROGRAM, "train", labels, "--from", "default", "-o", model)[0]


def scores(model: Path | None, test: Corpus) -> dict[str, object]:
    result = evaluate(aspectra.load(model), test)
    return {
        "pair_f1": round(100 * result.scores["pair"].f1, 2),
        "interval": [round(100 * end, 1) for end in result.scores["pair"].f1_interval],
        "given_accuracy": round(100 * result.given.accuracy, 2),
    }


def main() -> None:
    labelled, test = training_sentences(), load_corpus("lap14", "test")
    runs = [{"sentences": 0, "seconds": None, **scores(None, test)}]
    result = {"model": aspectra.load().name, "test_texts": len(test.examples), "runs": runs}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            model, seconds = fine_tuned(labelled[:size], Path(folder))
            runs.append({"sentences": size, "seconds": seconds, **scores(model, test)})
        save("finetune", result, "torch")


if __name__ == "__main__":
    main()
