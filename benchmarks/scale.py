"""Time and peak memory of `analyze` and `report` on a small and a large export of real reviews.

    python benchmarks/scale.py

Each step is a fresh process, timed from start to exit: `analyze` without a report, `report` on its results,
and `report` again to regroup them, under a themes file with one issue added.
"""

import csv
import datetime
import json
import multiprocessing
import random
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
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
SIZES = (5_000, 50_000)


@cache
def real_reviews() -> list[tuple[str, str]]:
    """Each distinct review with its set, in one seeded shuffle."""
    from aspectra.corpora import load_texts

    pool = list({text: name for name in SETS for text in load_texts(name)}.items())
    random.Random(0).shuffle(pool)
    return pool


def real_sentences(count: int) -> list[str]:
    from aspectra.text.sentences import sentence_starts

    pieces = (
        text[start:end].strip()
        for text, _ in real_reviews()
        for start, end in pairwise([*sentence_starts(text, "en"), None])
    )
    return list(islice(filter(None, pieces), count))


def write_exports(exports: dict[int, Path]) -> None:
    """A CSV file for each size. Dates and ratings are random, for the report."""
    rng, pool = random.Random(0), real_reviews()
    if max(exports) > len(pool):
        raise SystemExit(f"The sets hold only {len(pool):,} distinct reviews.")
    for size, path in exports.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("id", "date", "product", "rating", "text"))
            for number, (text, name) in enumerate(pool[:size], 1):
                date = datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(730))
                writer.writerow((number, date, name, rng.randint(1, 5), text))


def steps(export: Path, size: int) -> Iterator[dict[str, Any]]:
    """The figures of each step, as it ends."""
    results, page = export.with_suffix(".jsonl"), export.with_suffix(".html")
    seconds, peak = timed(PROGRAM, "analyze", export, "-o", results)
    rows = characters = mentions = 0
    with results.open("rb") as lines:
        for record in map(json.loads, lines):
            rows += 1
            characters += len(record["text"])
            mentions += len(record["mentions"])
    if rows != size:
        raise SystemExit(f"{size:,} reviews gave {rows:,} results.")
    yield {
        "model": record["model"],
        "reviews": size,
        "characters": characters,
        "mentions": mentions,
        "seconds": seconds,
        "reviews_per_second": round(size / seconds, 1),
        "peak_rss_mb": peak,
    }
    seconds, peak = timed(PROGRAM, "report", results, "-o", page)
    yield {
        "report_seconds": seconds,
        "report_peak_rss_mb": peak,
        "page_mb": round(page.stat().st_size / 1e6, 2),
    }
    themes = page.with_suffix(".themes.toml")
    added = '[complaints]\n"Added: refund owed" = ["still waiting for my refund"]\n'
    themes.write_text(themes.read_text("utf-8").replace("[complaints]\n", added), "utf-8")
    seconds, peak = timed(PROGRAM, "report", results, "-o", page)
    yield {"regroup_seconds": seconds, "regroup_peak_rss_mb": peak}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        exports = {size: Path(folder, f"reviews-{size}.csv") for size in SIZES}
        # This process must never hold the texts: see `timed`.
        builder = multiprocessing.Process(target=write_exports, args=(exports,))
        builder.start()
        builder.join()
        if builder.exitcode:
            raise SystemExit(builder.exitcode)
        runs: list[dict[str, Any]] = []
        for size, export in exports.items():
            runs.append({})
            for figures in steps(export, size):
                runs[-1] |= figures
                save("scale", {"sets": SETS, "runs": runs})


if __name__ == "__main__":
    main()
