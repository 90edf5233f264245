"""Time and peak memory of turning a file of labels into training batches, at two sizes.

    python benchmarks/preparation.py

The rows are made up, with a distinct text for every two. Each size is a fresh process, which times its own
work, from opening the file to the first epoch's batches.
"""

import csv
import multiprocessing
import random
import resource
import tempfile
import time
from pathlib import Path

from record import peak_mb, save

SIZES = (5_000, 50_000)
PARTS = ("lid", "handle", "charging cable", "screen", "strap", "manual", "fan", "front pocket")
VERDICTS = {"sturdy": "positive", "lovely": "positive", "flimsy": "negative", "far too noisy": "negative"}


def write_labels(path: Path, rows: int) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("text", "aspect", "opinion", "sentiment"))
        for number in range(rows // 2):
            pairs = list(zip(rng.sample(PARTS, 2), rng.sample(sorted(VERDICTS), 2), strict=True))
            text = f"After {number} days " + ", and ".join(f"the {part} is {word}" for part, word in pairs)
            writer.writerows((f"{text}.", part, word, VERDICTS[word]) for part, word in pairs)


def prepare(path: Path) -> dict[str, float]:
    from aspectra.methods.spans.recipe import SpansRecipe
    from aspectra.model.folder import BUNDLED, read_tokenizer
    from aspectra.text.segments import Segmenter
    from aspectra.train.dataset import Dataset, load_corpora
    from aspectra.train.recipe import Source

    recipe = SpansRecipe(sources=(Source(str(path)),))
    segmenter = Segmenter(read_tokenizer(BUNDLED), recipe.max_tokens, "en")
    before, started = _peak_mb(), time.perf_counter()
    dataset = Dataset(recipe, load_corpora(recipe), segmenter, recipe.model.max_span_words)
    dataset.fingerprint()
    return {
        "batches": len(dataset.batches(0)),
        "seconds": round(time.perf_counter() - started, 2),
        "added_mb": round(_peak_mb() - before, 1),
    }


def _peak_mb() -> float:
    return peak_mb(resource.getrusage(resource.RUSAGE_SELF))


def main() -> None:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            write_labels(path := Path(folder, f"labels-{rows}.csv"), rows)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                runs.append({"rows": rows, **pool.apply(prepare, (path,))})
    save("preparation", {"runs": runs})


if __name__ == "__main__":
    main()
