"""Throughput per core on Spark, against the plain library on the same sentences and cores.

    python benchmarks/spark.py

Spark has an executor process for each core, and reads and writes Parquet. Its time includes starting the
Python workers and loading the model, but not starting the cluster.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from record import cores, save
from scale import SETS, real_sentences

import aspectra
import aspectra.spark

SENTENCES = 40_000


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
    texts = real_sentences(SENTENCES)
    with tempfile.TemporaryDirectory() as folder:  # Spark first, as it is the one that may fail to start.
        runs = {"spark": on_spark(texts, Path(folder))}
    started, analyzer = time.perf_counter(), aspectra.load()
    mentions = sum(len(document.mentions) for document in analyzer.pipe(texts))
    runs["library"] = time.perf_counter() - started, mentions
    result = {
        name: {
            "seconds": round(seconds, 1),
            "per_core": round(len(texts) / seconds / cores(), 1),
            "mentions": found,
        }
        for name, (seconds, found) in runs.items()
    }
    words = round(sum(len(text.split()) for text in texts) / len(texts), 1)
    sizes = {"sets": SETS, "sentences": len(texts), "words_per_sentence": words}
    save("spark", {"model": analyzer.name, **sizes, **result}, "pyspark")


if __name__ == "__main__":
    main()
