"""The bundled model from raw text to results, against one bare pass of roberta-base in torch.

    python benchmarks/speed.py

The baseline gets every advantage: its texts are tokenised and sorted beforehand, nothing is decoded, and the
best of its precisions and batch sizes counts. Run nothing else on the machine.
"""

import subprocess
from collections.abc import Iterator
from functools import partial

import torch
from record import PROGRAM, cores, median_seconds, review_sentences, save
from transformers import AutoModel, AutoTokenizer

import aspectra

BASELINE = "FacebookAI/roberta-base"
SENTENCE = "The food was excellent but the service was terrible."


def baselines(texts: list[str]) -> Iterator[dict[str, object]]:
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    ordered = sorted(texts, key=lambda text: len(tokenizer(text)["input_ids"]))
    precisions = {"fp32": torch.float32}
    if torch.cpu._is_avx512_bf16_supported():  # Elsewhere it is emulated, and far slower.
        precisions["bf16"] = torch.bfloat16
    for precision, dtype in precisions.items():
        model = AutoModel.from_pretrained(BASELINE, dtype=dtype, add_pooling_layer=False).eval()
        for size in (16, 64):
            batches = [
                tokenizer(ordered[at : at + size], padding=True, return_tensors="pt")
                for at in range(0, len(ordered), size)
            ]
            rate = len(texts) / median_seconds(partial(_encode, model, batches), 1)
            yield {"precision": precision, "batch": size, "sentences_per_second": round(rate, 1)}


@torch.inference_mode()
def _encode(model: torch.nn.Module, batches: list[dict[str, torch.Tensor]]) -> None:
    for batch in batches:
        model(**batch)


def main() -> None:
    texts, analyzer, single = review_sentences(), aspectra.load(), aspectra.load(threads=1)
    torch.set_num_threads(cores())
    command = [PROGRAM, "analyze", "--text", SENTENCE]
    result = {
        "model": analyzer.name,
        "sentences": len(texts),
        "words_per_sentence": round(sum(len(text.split()) for text in texts) / len(texts), 1),
        "sentences_per_second": round(len(texts) / median_seconds(lambda: list(analyzer.pipe(texts)), 5), 1),
        "one_thread": round(len(texts) / median_seconds(lambda: list(single.pipe(texts)), 5), 1),
        "one_call_ms": round(1000 * median_seconds(lambda: list(map(analyzer, texts)), 1) / len(texts), 2),
        "cold_start_seconds": round(
            median_seconds(lambda: subprocess.run(command, capture_output=True, check=True), 5), 2
        ),
        "baseline": list(baselines(texts)),
    }
    save("speed", result, "torch", "transformers")


if __name__ == "__main__":
    main()
