"""The bundled model's speed on real reviews, beside release 1, the model before it and a bare roberta-base.

    python benchmarks/speed.py [FOLDER...]

Run nothing else on the machine. The earlier code and model come from this repository's history. roberta-base
gets every advantage: its texts are tokenised and sorted beforehand, nothing is decoded, and the best of its
batch sizes counts.
"""

import argparse
import io
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from record import cores, found_in, median_seconds, save, timed
from scale import SETS, real_sentences, write_exports

import aspectra
from aspectra.corpora import load_corpus
from aspectra.scoring import score

ROOT = Path(__file__).resolve().parents[1]
RELEASE_1 = "bf717dd"
LARGER_MODEL = "69c1df7", "src/aspectra/models/multi-small-2"
BASELINE = "FacebookAI/roberta-base"
SENTENCE = "The food was excellent but the service was terrible."
REVIEWS, SENTENCES, ROUNDS = (1500, 5000), 1000, 3


def unpacked(commit: str, path: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit, path], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder / path


def analyze(source: Path, *words: object) -> list[object]:
    return ["/usr/bin/env", f"PYTHONPATH={source}", sys.executable, "-m", "aspectra", "analyze", *words]


def from_file(source: Path, export: Path) -> float:
    results = export.with_suffix(".jsonl")
    results.unlink(missing_ok=True)
    return timed(*analyze(source, export, "-o", results))[0]


def cold_start(source: Path) -> float:
    run = partial(subprocess.run, analyze(source, "--text", SENTENCE), capture_output=True, check=True)
    return round(median_seconds(run, 2 * ROUNDS - 1), 2)


def releases(sources: dict[str, Path], export: Path, reviews: int) -> dict[str, Any]:
    """Fresh processes, from start to exit. The two releases take turns, so that both meet the same noise."""
    write_exports({reviews: export})
    turns = [{name: from_file(source, export) for name, source in sources.items()} for _ in range(ROUNDS)]
    return {
        "reviews": reviews,
        "seconds": turns,
        "times_release_1": round(median(turn["release_1"] / turn["now"] for turn in turns), 2),
    }


def rate(analyzer: aspectra.Analyzer, texts: list[str]) -> float:
    return round(len(texts) / median_seconds(lambda: list(analyzer.pipe(texts)), ROUNDS), 1)


def library(texts: list[str]) -> dict[str, Any]:
    """Sentences a second. Two virtual cores may share one real one: `busy_cores` leaves that out."""
    analyzer = aspectra.load()
    on_all_cores = rate(analyzer, texts)
    started, used = time.perf_counter(), time.process_time()
    list(analyzer.pipe(texts))
    busy = (time.process_time() - used) / (time.perf_counter() - started)
    few = texts[:200]
    return {
        "model": analyzer.name,
        "sentences": len(texts),
        "words_per_sentence": round(sum(len(text.split()) for text in texts) / len(texts), 1),
        "sentences_per_second": on_all_cores,
        "busy_cores": round(busy, 2),
        "one_thread": rate(aspectra.load(threads=1), texts),
        "one_call_ms": round(1000 * median_seconds(lambda: list(map(analyzer, few)), 1) / len(few), 2),
    }


def baselines(texts: list[str]) -> Iterator[dict[str, Any]]:
    import torch
    from torch.ao.quantization import quantize_dynamic
    from transformers import AutoModel, AutoTokenizer

    torch.set_num_threads(cores())
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    ordered = sorted(texts, key=lambda text: len(tokenizer(text)["input_ids"]))
    load = partial(AutoModel.from_pretrained, BASELINE, add_pooling_layer=False)
    models = {
        "fp32": partial(load, dtype=torch.float32),
        "int8": lambda: quantize_dynamic(load(dtype=torch.float32), {torch.nn.Linear}),
    }
    if torch.cpu._is_avx512_bf16_supported():  # Elsewhere it is emulated, and far slower.
        models["bf16"] = partial(load, dtype=torch.bfloat16)
    for precision, make in models.items():
        model = make().eval()
        for size in (16, 64):
            batches = [
                tokenizer(ordered[at : at + size], padding=True, truncation=True, return_tensors="pt")
                for at in range(0, len(ordered), size)
            ]
            with torch.inference_mode():
                model(**batches[0])
                started = time.perf_counter()
                for batch in batches:
                    model(**batch)
            speed = len(texts) / (time.perf_counter() - started)
            yield {"precision": precision, "batch": size, "sentences_per_second": round(speed, 1)}


def accuracy_and_speed(model: Path | None, texts: list[str]) -> dict[str, Any]:
    analyzer, test = aspectra.load(model), load_corpus("feedback-en", "test")
    return {
        "name": analyzer.name,
        "overlap_f1": round(100 * score(test, found_in(analyzer, test), "overlap", resamples=0).f1, 1),
        "sentences_per_second": rate(analyzer, texts),
    }


def parts(folder: Path, others: list[Path]) -> Iterator[dict[str, Any]]:
    """The first has all that the README's table needs."""
    sources = {"release_1": unpacked(RELEASE_1, "src", folder / "release"), "now": ROOT / "src"}
    models, texts = [unpacked(*LARGER_MODEL, folder), None, *others], real_sentences(SENTENCES)
    yield {
        "cold_start_seconds": cold_start(sources["now"]),
        "cold_start_seconds_release_1": cold_start(sources["release_1"]),
        **library(texts),
    }
    yield {"baseline": list(baselines(texts))}
    yield {"files": [releases(sources, folder / "reviews.csv", reviews) for reviews in REVIEWS]}
    yield {"models": [accuracy_and_speed(model, texts) for model in models]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "folders", type=Path, nargs="*", help="more models for the table of accuracy and speed"
    )
    others, result = parser.parse_args().folders, {"sets": SETS}
    for other in others:
        aspectra.load(other)  # To fail now, and not after minutes.
    with tempfile.TemporaryDirectory() as folder:
        for part in parts(Path(folder), others):
            result |= part
            save("speed", result, "torch", "transformers")


if __name__ == "__main__":
    main()
