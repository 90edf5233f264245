"""Time and peak memory of `aspectra analyze --report` on a small and a large export of real reviews.

    python benchmarks/scale.py

Writes benchmarks/results/scale.json. Each size is a fresh process, timed from its start to its exit, so
loading the model and writing the page count. Needs Linux or macOS.
"""

import argparse
import csv
import datetime
import json
import multiprocessing
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

SETS = ("text-apps-amazon", "text-apps-play", "text-hotels-chicago", "text-opentable", "export-yelp")
RESULTS = Path(__file__).parent / "results" / "scale.json"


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
    program = str(Path(sys.executable).with_name("aspectra"))
    command = [program, "analyze", str(export), "-o", str(results), "--report", str(page), *flags]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(program, command, os.environ), 0)
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"aspectra analyze failed on {size:,} reviews.")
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
        "seconds": round(seconds, 1),
        "reviews_per_second": round(size / seconds, 1),
        "peak_rss_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, 1),
        "page_mb": round(page.stat().st_size / 1e6, 2),
    }


def hardware() -> dict[str, Any]:
    if sys.platform == "darwin":
        cpu = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
        cores = os.cpu_count()
    else:
        names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
        cpu = names[0].partition(":")[2] if names else platform.machine()
        cores = len(os.sched_getaffinity(0))
    return {"cpu": cpu.strip(), "cores": cores, "system": f"{platform.system()} {platform.machine()}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000, 50_000])
    parser.add_argument("--model", help="a model folder, in place of the bundled model")
    parser.add_argument("--output", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    flags = ["--model", arguments.model] if arguments.model else []
    with tempfile.TemporaryDirectory() as folder:
        exports = {size: Path(folder, f"reviews-{size}.csv") for size in arguments.sizes}
        # A child's peak memory starts from its parent's, so this process must never hold the texts.
        builder = multiprocessing.Process(target=write_exports, args=(exports,))
        builder.start()
        builder.join()
        if builder.exitcode:
            raise SystemExit(builder.exitcode)
        runs = [measure(export, size, flags) for size, export in exports.items()]
    versions = {"python": platform.python_version(), **{p: version(p) for p in ("aspectra", "onnxruntime")}}
    summary = json.dumps({"sets": SETS, "hardware": hardware(), "versions": versions, "runs": runs}, indent=2)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(summary + "\n")
    print(summary)


if __name__ == "__main__":
    main()
