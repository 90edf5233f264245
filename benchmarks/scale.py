"""Time and peak memory of `aspectra analyze --report` on a small and a large export of real reviews.

    python benchmarks/scale.py

Each size is a fresh process, timed from start to exit, so loading the model and writing the page count.
`aspectra report` then regroups the saved results, under a themes file with one issue added.
"""

import argparse
import csv
import datetime
import json
import multiprocessing
import random
import tempfile
from pathlib import Path
from typing import Any

from record import PROGRAM, save, timed

SETS = (
    "text-apps-amazon",
    "text-apps-play",
    "text-hotels-chicago",
    "text-opentable",
    "text-dmaste-home",
    "export-yelp",
)


def write_exports(exports: dict[int, Path]) -> None:
    """A CSV file for each size, from one seeded shuffle. Dates and ratings are random, for the report."""
    from aspectra.corpora import load_texts

    rng = random.Random(0)
    pool = list({text: name for name in SETS for text in load_texts(name)}.items())
    if max(exports) > len(pool):
        raise SystemExit(f"The sets hold only {len(pool):,} distinct reviews. Ask for a smaller size.")
    rng.shuffle(pool)
    for size, path in exports.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("id", "date", "product", "rating", "text"))
            for number, (text, name) in enumerate(pool[:size], 1):
                date = datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(730))
                writer.writerow((number, date, name, rng.randint(1, 5), text))


def measure(export: Path, size: int, flags: list[str]) -> dict[str, Any]:
    results, page = export.with_suffix(".jsonl"), export.with_suffix(".html")
    seconds, peak = timed(PROGRAM, "analyze", export, "-o", results, "--report", page, *flags)
    themes = page.with_suffix(".themes.toml")
    added = '[complaints]\n"Refund owed" = ["still waiting for my refund"]\n'
    themes.write_text(themes.read_text("utf-8").replace("[complaints]\n", added), "utf-8")
    regroup_seconds, regroup_peak = timed(PROGRAM, "report", results, "-o", page)
    rows = characters = mentions = 0
    with results.open("rb") as lines:
        for record in map(json.loads, lines):
            rows += 1
            characters += len(record["text"])
            mentions += len(record["mentions"])
    if rows != size:
        raise SystemExit(f"{size:,} reviews gave {rows:,} results.")
    return {
        "model": record["model"],
        "reviews": size,
        "characters": characters,
        "mentions": mentions,
        "seconds": seconds,
        "reviews_per_second": round(size / seconds, 1),
        "peak_rss_mb": peak,
        "page_mb": round(page.stat().st_size / 1e6, 2),
        "regroup_seconds": regroup_seconds,
        "regroup_peak_rss_mb": regroup_peak,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000, 50_000])
    parser.add_argument("--model", help="a model folder, in place of the bundled model")
    arguments = parser.parse_args()
    flags = ["--model", arguments.model] if arguments.model else []
    with tempfile.TemporaryDirectory() as folder:
        exports = {size: Path(folder, f"reviews-{size}.csv") for size in arguments.sizes}
        # This process must never hold the texts: see `timed`.
        builder = multiprocessing.Process(target=write_exports, args=(exports,))
        builder.start()
        builder.join()
        if builder.exitcode:
            raise SystemExit(builder.exitcode)
        runs = [measure(export, size, flags) for size, export in exports.items()]
    save("scale", {"sets": SETS, "runs": runs})


if __name__ == "__main__":
    main()
