"""The settings of the generator that are compared, and how a run of one is scored."""

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from markdown_tables import NOT_RUN, ranged, spread
from quads import measured
from record import found_in
from runs import SEEDS, Bench, Spec, note

from aspectra.methods.dot.decoder import DotSettings
from aspectra.train.recipe import find_run

Record = Mapping[str, Any]
VARIANTS: dict[str, dict[str, Any]] = {
    "DOT": {},
    "Paraphrase": {"template": "paraphrase"},
    "MvP, 5 views": {"template": "mvp", "views": 5},
    "a guiding count": {"count": "guiding"},
    "a longer first stage": {"first_stage": 1.0},
    "a single stage": {"first_stage": 0},
    "one view": {"views": 1},
    "random views": {"ranking": "random"},
    "without all three": {"first_stage": 0, "ranking": "random"},
    "opinions in stage 1": {"first_stage_opinions": True},
    "ranked for each sentence": {"ranking": "sentence"},
}
"""They differ under `[model]` alone, so all writers take the same steps on the same batches."""


def on(data: str, backbone: str, variant: str = "DOT") -> Spec:
    changes = {"sources": [{"data": data}], "backbone.name": f"google-t5/{backbone}"}
    return Spec(f"{backbone} {data} {variant}", "dot/short", changes | {"model": VARIANTS[variant]})


def small(variant: str = "DOT") -> Spec:
    return on("asqp-rest15", "t5-small", variant)


def changed(manifest: Any, **settings: Any) -> Any:
    """`manifest`, with other settings of its `Generation`."""
    return replace(manifest, own=DotSettings(replace(manifest.own.generation, **settings)))


def written(run: Any, corpus: Any) -> list[Any]:
    """The mentions of each example, in float."""
    return found_in(run.analyzer(), corpus)


def scores(run: Any) -> dict[str, Any]:
    """On the test split. A writer that learned from a guiding count is also scored with the count forced."""
    from aspectra.corpora import load_corpus

    test = load_corpus(run.recipe.sources[0].data, "test")
    found = {"steps": run.record["steps"], "float": measured(test, written(run, test))}
    if run.generation.counted:
        found["dev_count_accuracy"] = round(100 * run.record["epochs"]["count"][-1]["dev count accuracy"], 2)
        found["count_accuracy"] = round(100 * run.count_accuracy([test]), 2)
    if run.generation.count == "guiding":
        own, run.manifest = run.manifest, changed(run.manifest, count="forced")
        dev = round(100 * run.validate()["dev F1"], 2)
        found["forced"] = {"dev": dev, **measured(test, written(run, test))}
        run.manifest = own
    return found


def train_all(
    bench: Bench,
    specs: Iterable[Spec],
    seeds: Sequence[int] = SEEDS,
    more: Callable[[Spec, Any], dict[str, Any]] = lambda spec, run: {},
) -> None:
    """Train and score. `more` gives further scores of a run."""
    find_run("dot")
    gc.collect()
    gc.freeze()  # Every step builds tries, and each full collection would walk all that torch has loaded.
    for spec, seed in bench.pending(specs, seeds):
        run = bench.trained(spec, seed)
        note(spec, run, views=run.generation.views[: run.generation.used], **scores(run), **more(spec, run))
        run.remove_checkpoints()


def dev_f1(run: Record) -> float:
    return 100 * run["epochs"]["dev F1"][run["chosen"]]


def strict_f1(run: Record) -> float:
    return run["float"]["f1"]


def against_dot(spec: Spec, score: Callable[[Record], float]) -> str | None:
    """The difference from DOT, seed by seed."""
    own, dot = spec.finished(), small().finished()
    gaps = [score(own[seed]) - score(dot[seed]) for seed in own if seed in dot]
    return spread(gaps) if gaps and spec != small() else None


COLUMNS = ("seeds", "dev F1", "strict F1", "filtered F1", "count accuracy")


def cells(spec: Spec) -> list[object]:
    """`COLUMNS` in float. One seed has the test set's interval, and several their standard deviation."""
    runs = list(spec.finished().values())
    if not runs:
        return [None, None, NOT_RUN, None, None]
    strict = list(map(strict_f1, runs))
    return [
        len(runs),
        spread(list(map(dev_f1, runs))),
        spread(strict) if runs[1:] else ranged(strict[0], runs[0]["float"]["interval"]),
        spread([run["float"]["filtered"] for run in runs]),
        spread([run["count_accuracy"] for run in runs]) if "count_accuracy" in runs[0] else None,
    ]
