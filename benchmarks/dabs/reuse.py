"""Figure 2 and Table 13: one shared encoding against one for each aspect. Run it on an idle machine.

FLOPs are counted by torch on the float network. Times are those of the exported int8 models, from raw text.
"""

import random
import time
from collections.abc import Callable, Sequence
from statistics import fmean, median, quantiles
from typing import Any

from markdown_tables import table
from plots import panels
from record import load, save
from runs import SEEDS, Bench

from dabs.common import SETS, aspects_of, base_size, train_all

MOST, SENTENCES = 8, 64
SHARED, AGAIN, PAIR = "DABS", "DABS, encoded for each aspect", "sentence + aspect"
PARTS = ("encoder-only", "DORA-only", "ACBS-only", "DABS")
Questions = Sequence[Any]


def _labelled(data: str) -> list[Any]:
    from aspectra import Input
    from aspectra.corpora import load_corpus

    examples = load_corpus(data, "test").examples
    return [Input(e.text, aspects=aspects) for e in examples if (aspects := aspects_of(e))]


def _with_aspects(count: int) -> list[Any]:
    """The same Rest14 sentences for every count. Random words make up for too few labelled aspects."""
    import re

    from aspectra import Input

    rng, found = random.Random(0), []
    for question in _labelled("rest14"):
        labelled = [(span.start, span.end) for span in question.aspects]
        words = [word.span() for word in re.finditer(r"[A-Za-z]+", question.text)]
        places = list(dict.fromkeys([*labelled, *rng.sample(words, len(words))]))
        if len(places) >= MOST:
            found.append(Input(question.text, aspects=places[:count]))
    return rng.sample(found, SENTENCES)


def _apart(questions: Questions) -> list[Any]:
    from aspectra import Input

    return [Input(question.text, aspects=[aspect]) for question in questions for aspect in question.aspects]


def _gflops(analyzer: Any, questions: Questions) -> float:
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:  # It sees no fused kernel.
        list(analyzer.pipe(questions))
    return counter.get_total_flops() / 1e9


def _seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def _times(analyzer: Any, requests: Sequence[Questions]) -> dict[str, float]:
    """The latency of one sentence's questions, and the throughput of them all as a stream."""

    def answer(questions: Questions) -> None:
        list(analyzer.pipe(questions))

    whole = [question for request in requests for question in request]
    stream = min(_seconds(answer, whole) for _ in range(2))
    each = [1000 * _seconds(answer, request) for request in requests]
    return {
        "p50_ms": round(median(each), 2),
        "p95_ms": round(quantiles(each, n=20)[-1], 2),
        "sentences_per_second": round(len(requests) / stream, 2),
    }


def _compared(counted: dict[str, Any], timed: dict[str, Any], questions: Questions) -> dict[str, Any]:
    found = {}
    for name, model in ((SHARED, SHARED), (AGAIN, SHARED), (PAIR, PAIR)):
        requests = [_apart([question]) if name == AGAIN else [question] for question in questions]
        total = _gflops(counted[model], [question for request in requests for question in request])
        found[name] = {"gflops": round(total / len(questions), 3), **_times(timed[model], requests)}
    return {"aspects": round(fmean(len(question.aspects) for question in questions), 2), **found}


def _agreement(analyzer: Any) -> dict[str, float]:
    questions = _labelled("lap14")
    together = [{m.aspect: m for m in document.mentions} for document in analyzer.pipe(questions)]
    pairs = [
        (shared[aspect], analyzer(question.text, aspects=aspect).mentions[0])
        for question, shared in zip(questions, together, strict=True)
        for aspect in question.aspects
    ]
    return {
        "aspects": len(pairs),
        "same": sum(one.sentiment == other.sentiment for one, other in pairs),
        "largest_gap": round(max(abs(a.scores[k] - b.scores[k]) for a, b in pairs for k in a.scores), 4),
    }


def _costs(analyzer: Any) -> dict[str, float]:
    """The cost model's two terms: encoding a sentence, and reading one aspect from that."""
    questions = _with_aspects(1)
    fixed = median(_seconds(analyzer.read, question.text) for question in questions)
    marginal = median(_seconds(analyzer.read(q.text).query, q.aspects) for q in questions)
    return {"fixed_ms": round(1000 * fixed, 2), "marginal_ms": round(1000 * marginal, 2)}


def _parts() -> dict[str, Any]:
    """One aspect a sentence, in torch and untrained, which changes no cost."""
    from rich.console import Console

    from aspectra.methods.dabs.training import DabsRun

    questions, found = _with_aspects(1), {}
    for name in PARTS:
        run = DabsRun(base_size("lap14", name).read(SEEDS[0]), name, Console(quiet=True))
        total, backbone = (
            sum(w.numel() for w in part.parameters()) for part in (run.network.eval(), run.network.backbone)
        )
        found[name] = {
            "added_millions": round((total - backbone) / 1e6, 2),
            "gflops": round(_gflops(run.analyzer(), questions) / len(questions), 3),
            **_times(run.analyzer(), [[question] for question in questions]),
        }
    return found


def main(bench: Bench) -> None:
    import aspectra

    if not load("dabs/reuse"):
        specs = {name: base_size("lap14", name) for name in (SHARED, PAIR)}
        train_all(bench, specs.values(), SEEDS[:1])
        trained = {name: bench.trained(spec) for name, spec in specs.items()}
        counted = {name: run.analyzer() for name, run in trained.items()}
        timed = {name: aspectra.load(bench.exported(spec, run=trained[name])) for name, spec in specs.items()}
        result = {
            "agreement": _agreement(timed[SHARED]),
            "cost_model": _costs(timed[SHARED]),
            "by_count": [_compared(counted, timed, _with_aspects(count)) for count in range(1, MOST + 1)],
            "by_set": {data: _compared(counted, timed, _labelled(data)) for data in SETS},
            "parts": _parts(),
        }
        save("dabs/reuse", result, "torch")
    _plot(load("dabs/reuse"))


def _saved(row: dict[str, Any], other: str) -> float:
    return 100 * (1 - row[SHARED]["gflops"] / row[other]["gflops"])


def _faster(row: dict[str, Any], other: str) -> float:
    return row[SHARED]["sentences_per_second"] / row[other]["sentences_per_second"]


def _plot(result: dict[str, Any]) -> None:
    rows, counts = result["by_count"], range(1, MOST + 1)
    fixed, marginal = result["cost_model"].values()
    with panels("dabs-reuse", 3) as (latency, model, frontier):
        for name in (SHARED, AGAIN, PAIR):
            (line,) = latency.plot(counts, [row[name]["p50_ms"] for row in rows], marker="o", label=name)
            latency.plot(counts, [row[name]["p95_ms"] for row in rows], ":", color=line.get_color())
        latency.set(xlabel="aspects, M", ylabel="ms a sentence: p50, and p95 dotted")
        model.plot(
            counts,
            [row[AGAIN]["p50_ms"] / row[SHARED]["p50_ms"] for row in rows],
            marker="o",
            label="measured, p50",
        )
        model.plot(
            counts, [m * (fixed + marginal) / (fixed + m * marginal) for m in counts], label="cost model"
        )
        model.set(xlabel="aspects, M", ylabel="speed-up over encoding for each aspect")
        points = [(_saved(row, PAIR), _faster(row, PAIR)) for row in rows]
        frontier.plot(*zip(*points, strict=True), marker="o")
        for count, point in zip(counts, points, strict=True):
            frontier.annotate(str(count), point, (-10, 4), textcoords="offset points")
        frontier.set(xlabel="FLOPs saved against sentence + aspect, %", ylabel="times its throughput, by M")
        for axes in (latency, model):
            axes.legend(frameon=False, fontsize=8)


def results() -> str:
    if not (result := load("dabs/reuse")):
        return table((), [])
    named = {f"M = {round(row['aspects'])}": row for row in result["by_count"]}
    named |= {f"`{data}`, M = {row['aspects']:.2f}": row for data, row in result["by_set"].items()}
    rows = (
        (
            name,
            row[SHARED]["gflops"],
            *(f"{_saved(row, other):.0f}% / {_faster(row, other):.2f}" for other in (PAIR, AGAIN)),
            *(f"{row[one]['p50_ms']:.0f} / {row[one]['p95_ms']:.0f}" for one in (SHARED, PAIR)),
        )
        for name, row in named.items()
    )
    header = (
        "",
        "GFLOPs a sentence",
        "FLOPs saved / times the throughput, against sentence + aspect",
        "against encoding for each aspect",
        "p50 / p95, ms",
        "of sentence + aspect",
    )
    same = result["agreement"]
    return (
        f"{table(header, rows)}\n\nOf {same['aspects']} Lap14 aspects, {same['same']} get the same sentiment "
        "from a shared encoding as from their own. "
        f"The largest difference in a probability is {same['largest_gap']}."
    )


def parts() -> str:
    rows = ((name, *found.values()) for name, found in load("dabs/reuse").get("parts", {}).items())
    return table(
        ("M = 1, fp32", "added weights, millions", "GFLOPs", "p50, ms", "p95", "sentences a second"), rows
    )
