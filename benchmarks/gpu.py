"""The bundled model on a GPU: its speed from raw text to results, and how far it agrees with int8 on the CPU.

    python benchmarks/gpu.py

With `--device cpu`, the GPU's code runs on the CPU and nothing is saved.
"""

import argparse
import json
import time
from collections.abc import Sequence

import torch
from record import found_in, median_seconds, save

from aspectra import Analyzer, Mention, load
from aspectra.corpora import load_corpus, load_texts
from aspectra.model import folder
from aspectra.model.method import find_torch_engine
from aspectra.scoring import score

REVIEWS, LABELLED = "text-apps-play", "feedback-en"
MOST_REVIEWS = 6000
Found = Sequence[Sequence[Mention]]


def agreement(one: Found, other: Found) -> float:
    """The F1 of one's mentions against the other's, exact in both spans and the sentiment."""
    first, second = (
        {(row, m.aspect, m.opinion, m.sentiment) for row, own in enumerate(found) for m in own}
        for found in (one, other)
    )
    return round(200 * len(first & second) / (len(first) + len(second)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda")
    arguments, path = parser.parse_args(), folder.BUNDLED
    manifest, tokenizer = folder.read_manifest(path), folder.read_tokenizer(path)
    engine = find_torch_engine(manifest.method)(path, arguments.device)
    analyzer, int8 = Analyzer(manifest, tokenizer, engine), load(path, threads=2)

    dev = load_corpus(LABELLED, "dev")
    found = {"gpu": found_in(analyzer, dev), "int8": found_in(int8, dev)}

    texts, run, waits = load_texts(REVIEWS)[:MOST_REVIEWS], engine.run, []

    def timed_run(*given: object, **options: object) -> object:
        started = time.perf_counter()
        outputs = run(*given, **options)
        waits.append(time.perf_counter() - started)
        return outputs

    engine.run, started = timed_run, time.perf_counter()
    mentions = sum(len(document.mentions) for document in analyzer.pipe(texts))
    seconds, in_engine = time.perf_counter() - started, sum(waits)
    sentences = sum(map(len, map(manifest.segmenter(tokenizer), texts)))
    result = {
        "model": analyzer.name,
        "set": REVIEWS,
        "reviews": len(texts),
        "sentences": sentences,
        "mentions": mentions,
        "reviews_per_second": round(len(texts) / seconds),
        "sentences_per_second": round(sentences / seconds),
        "share_in_engine": round(in_engine / seconds, 2),
        "one_call_ms": round(1000 * median_seconds(lambda: analyzer(dev.examples[0].text), 20), 1),
        "compared_sentences": len(dev.examples),
        "overlap_f1": {
            name: round(100 * score(dev, own, "overlap", resamples=0).f1, 1) for name, own in found.items()
        },
        "same_mentions_f1": agreement(*found.values()),
    }
    if arguments.device == "cpu":
        print(json.dumps(result, indent=2))
    else:
        peak = round(torch.cuda.max_memory_allocated(arguments.device) / 1e6)
        gpu = {"gpu": torch.cuda.get_device_name(arguments.device), "peak_gpu_mb": peak}
        save("gpu", gpu | result, "torch", "transformers")


if __name__ == "__main__":
    main()
