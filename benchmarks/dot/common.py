"""The settings of the generator that are compared, and how a run of one is scored."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from markdown_tables import NOT_RUN, ranged, spread
from quads import measured
from record import found_in
from runs import SEEDS, Bench, Spec, note

_STEPS = 600  # Of DOT's main stage on ASQP Rest15. Its first stage adds a third.
_ONE_STAGE = {"schedule.max_steps": 798, "schedule.epochs": 16}
VARIANTS: dict[str, dict[str, Any]] = {
    "DOT": {},
    "Paraphrase": {"model.template": "paraphrase", **_ONE_STAGE},
    "MvP, 5 views": {"model.template": "mvp", "model.views": 5, **_ONE_STAGE},
    "ranked for each sentence": {"model.ranking": "sentence"},
    "random views": {"model.ranking": "random"},
    "one view": {"model.views": 1},
    "a single stage": {"model.first_stage": 0, **_ONE_STAGE},
    "softmax over the vocabulary": {"model.loss": "vocabulary"},
}
_SMALL = {"backbone.name": "google-t5/t5-small"}


def small(variant: str = "DOT") -> Spec:
    """On ASQP Rest15, each for the same number of steps."""
    changes = {**_SMALL, "schedule.max_steps": _STEPS, **VARIANTS[variant]}
    return Spec(f"t5-small asqp-rest15 {variant}", "dot/short", changes)


def on(data: str, backbone: str) -> Spec:
    changes = {"sources": [{"data": data}], "backbone.name": f"google-t5/{backbone}"}
    return Spec(f"{backbone} {data} DOT", "dot/short", changes)


def train_all(bench: Bench, specs: Iterable[Spec], export: bool = False) -> None:
    """Train, and score the test split once in float. With `export`, keep a folder and score its int8 too."""
    import aspectra
    from aspectra.corpora import load_corpus

    for spec, seed in bench.pending(specs, SEEDS[:1]):
        run = bench.trained(spec, seed)
        test = load_corpus(run.recipe.sources[0].data, "test")
        scores = {"steps": run.record["steps"], "float": measured(test, found_in(run.analyzer(), test))}
        if run.generation.counted:
            scores["count_accuracy"] = round(100 * run.count_accuracy([test]), 2)
        if export:
            scores["int8"] = measured(test, found_in(aspectra.load(bench.exported(spec, seed, run)), test))
        note(spec, run, views=run.generation.views[: run.generation.used], **scores)
        run.remove_checkpoints()


COLUMNS = ("dev F1", "strict F1", "filtered F1", "count accuracy")


def cells(spec: Spec) -> list[str | None]:
    """`COLUMNS` in float. One seed has the test set's interval, and several their standard deviation."""
    runs: list[Mapping[str, Any]] = list(spec.finished().values())
    if not runs:
        return [None, NOT_RUN, None, None]
    strict = [run["float"]["f1"] for run in runs]
    return [
        spread([100 * run["epochs"]["dev F1"][run["chosen"]] for run in runs]),
        spread(strict) if runs[1:] else ranged(strict[0], runs[0]["float"]["interval"]),
        spread([run["float"]["filtered"] for run in runs]),
        f"{fmean(run['count_accuracy'] for run in runs):.1f}" if "count_accuracy" in runs[0] else None,
    ]
