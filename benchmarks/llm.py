"""A prompted LLM, 5-shot, on Lap14's given aspects and ASQP Rest15's quads, beside our models.

    python benchmarks/llm.py http://localhost:8080/v1 SmolLM2-1.7B-Instruct --about "Q4_0, llama.cpp"

Each sentence's answer is kept under out/llm, so the same command goes on where it stopped. The sentences are
the first of a seeded shuffle, so a larger --given or --quads asks only about the new ones. Requests go one at
a time. The bundled model is scored and timed on the same sentences.
"""

import argparse
import json
import random
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from dabs.common import base_size, scores
from dot.common import small
from markdown_tables import NOT_RUN, ranged, spread, table
from quads import measured
from record import load, save

GIVEN, QUADS = "lap14", "asqp-rest15"
SHOTS = 5
# Table 2 of the DABS paper: 5-shot accuracy and macro-F1 on Lap14.
QUOTED_GIVEN = {
    "Llama-3-8B-Instruct": (64.80, 55.79),
    "Qwen3-8B": (68.02, 62.24),
    "GPT-3.5 Turbo": (65.48, 59.74),
}
# The DOT paper's main results: quad F1 on ASQP Rest15.
QUOTED_QUADS = {"GPT-4o": 40.45}


def sampled(data: str, count: int | None) -> Any:
    from aspectra.corpora import load_corpus

    corpus = load_corpus(data, "test")
    examples = [e for e in corpus.examples if data == QUADS or any(m.aspect for m in e.mentions)]
    random.Random(0).shuffle(examples)
    return replace(corpus, examples=tuple(examples[:count]))


def questions(corpus: Any, data: str) -> tuple[list[Any], list[str]]:
    """What to pipe, and the categories of the training split to choose among."""
    from aspectra import Input
    from aspectra.corpora import load_corpus

    if data == GIVEN:
        return [
            Input(e.text, aspects=[m.aspect for m in e.mentions if m.aspect]) for e in corpus.examples
        ], []
    names = {m.category for example in load_corpus(data, "train").examples for m in example.mentions}
    return [example.text for example in corpus.examples], sorted(names)


def answered(analyzer: Any, items: list[Any], categories: list[str], path: Path) -> list[dict[str, Any]]:
    """Each item's document, seconds and counts: from `path`, and for the rest from the server."""
    lines = (
        path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
    )  # A kill may cut the last short.
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    rows = list(map(json.loads, lines))
    counted = ("input_tokens", "output_tokens", "dropped")
    for item in items[len(rows) :]:
        before, started = {name: getattr(analyzer.usage, name) for name in counted}, time.perf_counter()
        (document,) = analyzer.pipe([item], categories=categories)
        counts = {name: getattr(analyzer.usage, name) - before[name] for name in counted}
        rows.append({"document": document.to_dict(), "seconds": time.perf_counter() - started, **counts})
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(rows[-1]), file=file)
        print(
            f"{len(rows)} of {len(items)}: {rows[-1]['seconds']:.1f} s", document.error or "", file=sys.stderr
        )
    return rows[: len(items)]


def scored(data: str, corpus: Any, documents: list[Any], seconds: float) -> dict[str, Any]:
    from aspectra.scoring import score_given

    found = [document.mentions for document in documents]
    result = {"sentences": len(found), "seconds": round(seconds, 3)}
    if data == QUADS:
        return result | measured(corpus, found)
    given = score_given(corpus, found)
    return result | {
        "accuracy": round(100 * given.accuracy, 2),
        "interval": [round(100 * edge, 2) for edge in given.accuracy_interval],
        "macro_f1": round(100 * given.macro_f1, 2),
    }


def run(data: str, count: int | None, asked: argparse.Namespace) -> dict[str, Any]:
    import aspectra

    corpus = sampled(data, count)
    items, categories = questions(corpus, data)
    llm = aspectra.load(
        f"llm:{asked.name}", llm_url=asked.url, llm_examples=data, llm_shots=SHOTS, llm_timeout=900, threads=1
    )
    rows = answered(llm, items, categories, asked.work / f"{data}-{llm.fingerprint}.jsonl")
    documents = [aspectra.Document.from_dict(row["document"]) for row in rows]
    totals = {name: sum(row[name] for row in rows) for name in rows[0] if name != "document"}
    own = scored(data, corpus, documents, totals.pop("seconds"))
    failed = sum(document.status == "error" for document in documents)
    systems = {f"{asked.name} ({asked.about}), {SHOTS}-shot": own | totals | {"failed": failed}}

    bundled = aspectra.load()
    list(bundled.pipe(items[:1], categories=categories))
    started = time.perf_counter()
    documents = list(bundled.pipe(items, categories=categories))
    seconds = time.perf_counter() - started
    return systems | {f"{bundled.name}, bundled, not trained on it": scored(data, corpus, documents, seconds)}


def _measured_rows(data: str, main: str, other: str) -> list[tuple[object, ...]]:
    systems = load("llm").get(data, {})
    rows = [
        (
            name,
            s["sentences"],
            ranged(s[main], s["interval"]),
            s[other],
            f"{s['sentences'] / s['seconds']:,.2f}",
        )
        for name, s in systems.items()
    ]
    return rows or [("a prompted LLM", None, NOT_RUN, None, None)]


def given_table() -> str:
    seeds = list(scores(base_size(GIVEN)).values())
    ours = spread([seed.accuracy for seed in seeds]), spread([seed.macro_f1 for seed in seeds])
    rows = [
        *_measured_rows(GIVEN, "accuracy", "macro_f1"),
        ("our DABS, roberta-base, trained on it", "all", *ours, None),
        *((f"{name}, 5-shot, quoted", "all", *quoted, None) for name, quoted in QUOTED_GIVEN.items()),
    ]
    return table(
        (f"`{GIVEN}`, given aspects", "sentences", "accuracy", "macro-F1", "sentences a second"), rows
    )


def quads_table() -> str:
    runs = [run["float"] for run in small().finished().values()]
    ours = (spread([run[name] for run in runs]) for name in ("f1", "filtered"))
    rows = [
        *_measured_rows(QUADS, "f1", "filtered"),
        ("our DOT, t5-small, trained briefly on it", "all", *ours, None),
        *((f"{name}, quoted", "all", quoted, None, None) for name, quoted in QUOTED_QUADS.items()),
    ]
    return table((f"`{QUADS}`, quads", "sentences", "F1", "filtered F1", "sentences a second"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url")
    parser.add_argument("name", help="the model's name on the server")
    parser.add_argument("--about", required=True, help="its precision and its server, for the tables")
    parser.add_argument("--given", type=int, metavar="N", help=f"sentences of {GIVEN}; by default all")
    parser.add_argument("--quads", type=int, metavar="N", default=150, help=f"sentences of {QUADS}")
    parser.add_argument("--work", type=Path, default=Path("out/llm"))
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    save("llm", {QUADS: run(QUADS, asked.quads, asked), GIVEN: run(GIVEN, asked.given, asked)}, "openai")


if __name__ == "__main__":
    main()
