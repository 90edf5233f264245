"""Throughput per core on Spark, against the plain library on the same sentences and cores.

    python benchmarks/spark.py

Spark has an executor process for each core, and reads and writes Parquet. Its time includes starting the
Python workers and loading the model, but not starting the cluster.
"""

import argparse
import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from record import cores, save
from sentencex import segment

import aspectra
import aspectra.spark
from aspectra.corpora import load_texts

SETS = ("text-hotels-chicago", "text-opentable", "text-apps-amazon", "text-apps-play")


def on_spark(texts: list[str], folder: Path) -> tuple[float, int]:
    """Seconds, and the number of mentions."""
    (folder / "in").mkdir()
    for part in range(cores()):
        pq.write_table(pa.table({"text": texts[part :: cores()]}), folder / "in" / f"{part}.parquet")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master(f"local-cluster[{cores()},1,1024]").config(
        "spark.ui.enabled", False
    )
    with builder.config("spark.scheduler.minRegisteredResourcesRatio", 1).getOrCreate() as session:
        reviews = session.read.parquet(str(folder / "in"))
        started = time.perf_counter()
        aspectra.spark.analyze(reviews, "text").write.parquet(str(folder / "out"))
        seconds = time.perf_counter() - started
    return seconds, sum(map(len, pq.read_table(folder / "out")["mentions"].to_pylist()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sentences", type=int, default=100_000)
    count = parser.parse_args().sentences
    pieces = (piece.strip() for name in SETS for text in load_texts(name) for piece in segment("en", text))
    texts = list(islice(dict.fromkeys(filter(None, pieces)), count))
    started = time.perf_counter()
    mentions = sum(len(document.mentions) for document in aspectra.load().pipe(texts))
    runs = {"library": (time.perf_counter() - started, mentions)}
    with tempfile.TemporaryDirectory() as folder:
        runs["spark"] = on_spark(texts, Path(folder))
    result = {
        name: {
            "seconds": round(seconds, 1),
            "per_core": round(len(texts) / seconds / cores(), 1),
            "mentions": found,
        }
        for name, (seconds, found) in runs.items()
    }
    words = round(sum(len(text.split()) for text in texts) / len(texts), 1)
    save("spark", {"sets": SETS, "sentences": len(texts), "words_per_sentence": words, **result}, "pyspark")


if __name__ == "__main__":
    main()
